"""Wild actions, interruptions and text. soak.py and interruptions.py do the first two at length."""

import csv
import errno
import subprocess
import sys
import time
import weakref
from pathlib import Path

import mujoco
import numpy as np
import pytest
import soak
from conftest import command, make

import wrenchbench
from wrenchbench.benchmarks.scoring import evaluation
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.demonstrations.collect import collect
from wrenchbench.envs.registry import expert_of


@pytest.mark.parametrize("task", ["SpongeWipe", "PegInsert", "WhiteCupOnSaucer", "OpenDrawer"])
def test_wild_actions_break_nothing(task):
    ends, faults, _ = soak.soak(task, 600)
    assert not faults and ends["force_limit"] and not ends["diverged"]


def test_the_soak_notices_what_goes_through_a_wall():
    env = make("LiftBottle")
    env.reset(seed=0)
    world = env.unwrapped.rig.world
    watch = soak.Watch(world)
    world.geom_position[world.model.geom_bodyid == world.model.body("bottle").id, 0] += 0.3
    watch.look()
    assert len(watch.found) == 1 and "bottle" in watch.found[0] and "went through wall" in watch.found[0]


def test_a_link_above_the_wrist_sensor_stops_the_arm():
    env = make("PickPlace", sensors=["wrist_wrench"])
    env.reset(seed=0)
    world, ends = env.unwrapped.rig.world, []
    for force in (45.0, 55.0):
        world.data.xfrc_applied[world.model.body("forearm").id, 2] = force
        observation, _, _, _, info = env.step(np.zeros(7))
        ends.append(info["failure"])
    assert ends == ["", "arm_collision"] and np.abs(observation["wrist_wrench"]).max() < 1


class Sinking:
    def __init__(self, speed):
        self.speed, self.env_kwargs = speed, {"sensors": ["proprio"]}

    def reset(self, instruction, seed):
        pass

    def act(self, observation):
        return -self.speed * np.eye(7)[2]


def test_a_full_disk_is_one_line_and_the_rerun_fills_the_gaps(tmp_path, monkeypatch, capsys):
    def write_half(path, data):
        with path.open("wb") as file:
            file.write(data[: len(data) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    store = collect("PegInsert", 4, tmp_path, 1, camera_hz=5, tactile_shape=(24, 32))
    whole, wanted = store.seeds(), store.read(1).streams["proprio"]
    store.path(1).unlink()  # as an interrupted larger run leaves it
    arguments = ["collect", "--tasks", "PegInsert", "--episodes", 3, "--out", tmp_path]
    with monkeypatch.context() as disk:
        disk.setattr(Path, "write_bytes", write_half)
        assert command(*arguments) == 2 and "No space left" in capsys.readouterr().err.splitlines()[-1]
    assert not list(store.folder.glob(".*")) and command(*arguments) == 0
    assert store.seeds() == whole and np.array_equal(store.read(1).streams["proprio"], wanted)


def test_a_name_is_no_formula_in_the_exported_table(tmp_path):
    row = wrenchbench.evaluate(expert_of("VaseWipe"), "VaseWipe", 1)
    rows = [row.model_copy(update={"method": name}) for name in ("=SUM(A1)", "-2+3", 'a,"b"', "ü")]
    Results(suite="mine", provenance={}, rows=rows).save_table(tmp_path / "results.csv")
    with (tmp_path / "results.csv").open(encoding="utf-8-sig") as file:
        found = [(line["method"], line["value"]) for line in csv.DictReader(file)]
    assert found == [(name, "1.0") for name in ("'=SUM(A1)", "'-2+3", 'a,"b"', "ü")]


def test_compiled_code_follows_a_change_to_what_it_imports(tmp_path):
    (package := tmp_path / "mine").mkdir()
    (package / "outer.py").write_text(
        "from mine.inner import SIZE\nfrom wrenchbench.common.jit import jit\nprint(jit(lambda: SIZE)())"
    )
    for size in (1, 20):
        (package / "inner.py").write_text(f"SIZE = {size}")
        assert int(subprocess.check_output([sys.executable, "-c", "import mine.outer"], cwd=tmp_path)) == size


def test_an_env_stops_mujocos_profiler_but_not_a_users_own_clock():
    def timed():
        (env := make("PressToaster", sensors=["proprio"])).reset(seed=0)
        return env.unwrapped.rig.world.data.timer[mujoco.mjtTimer.mjTIMER_STEP].duration > 0

    mujoco.set_mjcb_time(time.perf_counter)
    assert timed()
    mujoco.set_mjcb_time(None)
    assert not timed()


def test_one_worker_holds_few_policies_at_once():
    alive, most = weakref.WeakSet(), []

    def new():
        alive.add(policy := Sinking(1.0))
        most.append(len(alive))
        return policy

    rows = evaluation.evaluate_all({(str(index), "PegInsert"): new for index in range(5)}, range(1), "test", 1)
    assert len(rows) == 5 and max(most) == 1
