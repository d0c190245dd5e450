"""The hardware rig against the emulator, through the unmodified `ur_rtde`, pyserial and OpenCV.

These hold whatever else the machine is doing: `wrenchbench robot speed` has the timings.
"""

import itertools
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import yaml
from support import command, make
from support.tracks import CALIBRATION, circle

import wrenchbench
from wrenchbench.benchmarks.real_robot import record_episode
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.demonstrations.recorder import Recorder
from wrenchbench.demonstrations.replay.studio import BASE_FROM_BOARD
from wrenchbench.demonstrations.replay.track_files import write_track
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.env import WrenchEnv
from wrenchbench.envs.real.dynamics import load_dynamics
from wrenchbench.envs.real.emulator.launch import emulated
from wrenchbench.envs.real.emulator.operator import EmulatedOperator
from wrenchbench.envs.real.operator import Scene
from wrenchbench.envs.sensors import SENSORS

pytestmark = [
    pytest.mark.emulator,
    pytest.mark.xdist_group("emulator"),
    pytest.mark.filterwarnings("ignore:The arm has stopped"),
]
SENSED = [name for name in SENSORS if name != "state"]
SIDEWAYS = np.array([0, 0.15, 0, 0, 0, 0, 0])
STILL = np.zeros(7)


class Lab:
    def __init__(self, rig):
        self.values = yaml.safe_load(rig.read_text())
        self.folder = rig.parent
        values = self.values
        for device in (
            values["arm"],
            values["gripper"],
            values["fingers"],
            values["net_ft"],
            *values["cameras"].values(),
            *values["gels"],
        ):
            device["timeout"] = 0.5
        self.operator = EmulatedOperator(values["emulator"])

    def rig(self, **changes):
        (self.folder / "test.yaml").write_text(yaml.safe_dump(self.values | changes))
        return self.folder / "test.yaml"

    def make(self, changes=None, **options):
        return gymnasium.make("wrenchbench/Real-v0", rig=self.rig(**changes or {}), **options)

    def position(self):
        return np.array(self.operator.ask("status")["position"])

    def assert_stopped(self, for_good=True):
        """Waits until the emulator's own clock has seen a quarter of a second without motion."""
        for _ in range(100):
            status = self.operator.ask("status")
            if status["now"] - status["moved"] > 0.25 and status["playing"] != for_good:
                return
            time.sleep(0.05)
        pytest.fail(f"The arm has not stopped: {status}")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with emulated("VaseWipe", tmp_path_factory.mktemp("lab")) as rig:
        lab = Lab(rig)
        with closing(lab.operator):
            yield lab


def conform(env):
    """What holds on any rig, with the eraser held over the vase. Returns the first observation, and the mean joints."""
    first, info = env.reset(seed=0)
    assert first in env.observation_space and info["instruction"] == "erase the drawing on the vase"
    assert set(info) == {"instruction", "score", "is_success", "failure", "peak_force"}
    np.testing.assert_allclose(first["finger_wrench"][..., 0].mean(axis=1), (20, -20), atol=0.6)
    np.testing.assert_allclose(first["wrist_wrench"].mean(axis=0)[:3], (0, 0, 0.07 * 9.81), atol=0.3)

    def after(action, steps):
        for _ in range(steps):
            observation, reward, terminated, truncated, _ = env.step(action)
            assert observation in env.observation_space and isinstance(reward, float) and not (terminated or truncated)
        return observation

    # A compliant arm is never quite still, and the torque that accelerates it cancels only over time.
    held = [after(STILL, 1) for _ in range(20)]
    still = held[-1]
    joints = np.mean([observation["joint_state"] for observation in held], axis=(0, 1))
    np.testing.assert_allclose(still["proprio"], first["proprio"], atol=2e-3)
    assert not any(np.shares_memory(first[name], still[name]) for name in first)
    after(np.array([0.2, -0.1, 0, 0, 0, 0.4, 0]), 5)
    moved = after(STILL, 10)["proprio"]
    np.testing.assert_allclose(moved[:3] - still["proprio"][:3], (0.01, -0.005, 0), atol=1.5e-3)
    assert np.arctan2(moved[11], moved[10]) == pytest.approx(-0.1, abs=0.01)

    pressed = still
    while pressed["wrist_wrench"][:, 2].mean() > -4:
        pressed = after(np.array([0, 0, -0.15, 0, 0, 0, 0]), 1)  # twice this lands within 2 N of the stop
    pressed = after(STILL, 8)
    np.testing.assert_allclose(
        pressed["finger_wrench"].sum(axis=0).mean(axis=0), pressed["wrist_wrench"].mean(axis=0), atol=0.7
    )
    while not any((step := env.step(np.array([0, 0, -0.4, 0, 0, 0, 0])))[2:4]):
        pass
    assert step[2] and (step[4]["score"], step[4]["failure"]) == (0, "force_limit") and step[4]["peak_force"] > 20
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(STILL)
    return first, joints


def test_both_rigs_conform_and_see_the_same(lab):
    with lab.make(sensors=SENSED, task="VaseWipe") as real, make("VaseWipe", sensors=SENSED) as simulated:
        assert (real.observation_space, real.action_space) == (simulated.observation_space, simulated.action_space)
        assert lab.make(control="target").action_space == make("VaseWipe", control="target").action_space
        (seen, joints) = conform(real)
        (expected, expected_joints) = conform(simulated)
    np.testing.assert_allclose(seen["proprio"], expected["proprio"], atol=2e-3)
    np.testing.assert_allclose(joints[:2], expected_joints[:2], atol=0.01)
    np.testing.assert_allclose(joints[2], expected_joints[2], atol=0.1, rtol=0.06)
    for name, most in (("wrist_rgb", 3), ("external_rgb", 3), ("tactile_rgb", 12)):
        assert np.abs(seen[name].astype(int) - expected[name]).mean() < most


class Drifting:
    """Moves sideways, and meets `trouble` at its fourth step."""

    def __init__(self, trouble=lambda: None):
        self.trouble = trouble

    def reset(self, instruction, seed):
        self.steps = 0

    def act(self, observation):
        self.steps += 1
        action = self.trouble() if self.steps == 4 else None
        return SIDEWAYS if action is None else action


def assert_whole(store, seed):
    streams = store.read(seed, succeeded=False).streams
    steps = len(streams["action"])
    assert steps >= 3 and len(streams["proprio"]) == len(streams["finger_wrench"]) == steps + 1
    assert len(streams["wrist_rgb"]) == steps // 4 + 1 and all(np.isfinite(values).all() for values in streams.values())


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return Store(tmp_path_factory.mktemp("episodes"))


def ctrl_c():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    try:
        signal.raise_signal(signal.SIGINT)
    finally:
        signal.signal(signal.SIGINT, before)


def failing():
    raise ZeroDivisionError


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("force", "force_limit"),
        ("stale_sensor", "stale_sensor"),
        ("stale_camera", "stale_sensor"),
        ("lost_link", "lost_link"),
        ("frozen_stream", "frozen_stream"),
        ("frozen_sensor", "frozen_stream"),
        ("protective_stop", "protective_stop"),
        ("nan", "nan"),
        ("exception", "interrupted"),
        pytest.param(lambda: np.full(7, np.nan), "bad_action", id="nan_action"),
        pytest.param(failing, "policy_error", id="policy_error"),
        pytest.param(ctrl_c, "interrupted", id="ctrl_c"),
    ],
)
def test_a_fault_stops_the_arm_for_good_and_keeps_the_episodes(lab, store, fault, cause):
    policy = Drifting(fault if callable(fault) else lambda: lab.operator.inject(fault))
    seed = len(store.seeds(False))
    with closing(Recorder(lab.make(max_steps=60))) as env:
        with suppress(KeyboardInterrupt, RuntimeError):
            record_episode(env, policy, seed, store)
        assert store.read(seed, succeeded=False).failure.startswith(cause)
        lab.assert_stopped()
        place = lab.position()
        assert env.unwrapped.rig.step(env.unwrapped.rig.command).failure and np.abs(lab.position() - place).max() < 1e-4
        for earlier in range(seed + 1):
            assert_whole(store, earlier)


def test_the_death_of_the_policys_process_stops_the_arm(lab, tmp_path):
    program = f"""if True:
        import os
        from test_real_rig import *
        env = Recorder(gymnasium.make("wrenchbench/Real-v0", rig={str(lab.rig())!r}, max_steps=6))
        store = Store({str(tmp_path)!r})
        record_episode(env, Drifting(), 0, store)
        record_episode(env, Drifting(lambda: os.kill(os.getpid(), signal.SIGKILL)), 1, store)"""
    assert subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parent).returncode == -signal.SIGKILL
    lab.assert_stopped()
    assert Store(tmp_path).seeds(False) == [0]
    assert_whole(Store(tmp_path), 0)


class Witness(EmulatedOperator):
    def clear(self, stop):
        self.stops = [*getattr(self, "stops", []), stop]
        super().clear(stop)


@pytest.mark.parametrize(("deadband", "give"), [(0.0, 0.003), (4.0, 0.0)])
def test_the_arm_does_not_yield_to_a_push_inside_the_deadband(lab, deadband, give):
    with closing(lab.make(sensors=["proprio"], deadband=deadband)) as env:
        first, _ = env.reset(seed=0)
        lab.operator.push("", np.array([0, 3.0, 0]))
        for _ in range(30):
            last, *_ = env.step(STILL)
        lab.operator.push("", np.zeros(3))
    assert np.linalg.norm(last["proprio"][:3] - first["proprio"][:3]) == pytest.approx(give, abs=0.001)


def test_a_late_policy_holds_a_jump_stops_and_only_the_operator_restarts(lab):
    operator = Witness(lab.values["emulator"])
    with lab.make({"wrench": "fingers"}, sensors=["proprio"], control="target", operator=operator) as env:
        start = env.reset(seed=0)[0]["proprio"]
        endless = wrenchbench.target_action(start[:3], start[3:9], 0.0, stiffness=0.0, wrench=(10, 0, 0, 0, 0, 0))
        env.step(endless)
        lab.assert_stopped(for_good=False)
        assert 0.0003 < lab.position()[1] - start[1] < 0.004
        resumed = [env.step(endless) for _ in range(10)][-1]
        assert not resumed[2] and resumed[0]["proprio"][1] - start[1] > 0.008
        assert (
            env.step(wrenchbench.target_action(start[:3] + (0, 0.3, 0), start[3:9], 0.0))[4]["failure"] == "step_limit"
        )
        lab.assert_stopped()
        env.reset(seed=0)
        assert not env.step(endless)[2] and [stop.partition(":")[0] for stop in operator.stops] == ["", "step_limit"]


def test_a_reset_goes_home_and_the_net_ft_leaves_out_the_hands_weight(lab, monkeypatch):
    monkeypatch.setattr(EmulatedOperator, "set_up", lambda *_: Scene("", False))
    home = (0.47, 0.03, 0.28, 2.2214, -2.2214, 0.0)
    with lab.make({"wrench": "net_ft", "home": home}, sensors=["proprio", "wrist_wrench"]) as env:
        np.testing.assert_allclose(env.reset(seed=1)[0]["proprio"][:3], home[:3], atol=0.002)
        tilted = [env.step(np.array([0, 0, 0, 0.8, 0, 0, 0]))[0] for _ in range(10)][-1]
        assert abs(tilted["proprio"][5]) > 0.15 and np.abs(tilted["wrist_wrench"].mean(axis=0)).max() < 0.4


def test_evaluate_gives_the_usual_report_and_goes_on_where_it_stopped(lab, tmp_path):
    options = [
        "--policy",
        "muse",
        "--tasks",
        "VaseWipe",
        "--rig",
        lab.rig(),
        "--split",
        "validation",
        "--out",
        tmp_path,
    ]
    assert command("evaluate", *options, "--episodes", 1) == 0
    (first,) = Results.load(tmp_path / "results.json").rows
    assert command("evaluate", *options, "--episodes", 2) == 0
    (row,) = Results.load(tmp_path / "results.json").rows
    assert row.records[:1] == first.records and row.score >= 0.5 and row.env_id == "wrenchbench/Real-v0"
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert row.summary in page and page.count("data:video/mp4") == 1


def test_episodes_of_other_weights_or_another_rig_file_are_set_aside(lab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("on_rig.py").write_text(
        "import numpy as np\n"
        "class Net:\n"
        "    env_kwargs = {'sensors': ['proprio']}\n"
        "    def reset(self, instruction, seed): self.action = np.load('weights.npy')\n"
        "    def act(self, observation): return self.action\n"
    )
    episode = Path("out/episodes/VaseWipe/failed/000000.h5")

    def recorded(speed, **changes):
        np.save("weights.npy", speed * SIDEWAYS)
        options = ["--tasks", "VaseWipe", "--episodes", 1, "--max-steps", 3, "--out", "out"]
        assert command("evaluate", "--policy", "on_rig:Net", "--rig", lab.rig(**changes), *options) == 0
        return episode.read_bytes()

    first = recorded(1.0)
    assert recorded(1.0) == first
    assert recorded(-1.0) != first and Store(episode.parents[1]).read(0, succeeded=False).streams["action"][0, 1] < 0
    assert recorded(1.0, wrench="fingers") != first
    assert recorded(1.0) == first  # the first run goes on, although others came between
    assert len(list(Path("out/episodes/earlier").rglob("*.h5"))) == 2


def test_replay_runs_on_the_rig_with_the_wrench_from_its_joints(lab, tmp_path):
    track, tcp = circle(30)
    lift = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0.09], [0, 0, 0, 1]])
    write_track(track, tmp_path / "0.csv")
    board = lift @ BASE_FROM_BOARD
    (tmp_path / "c.yaml").write_text(yaml.safe_dump(CALIBRATION | {"base_from_board": board.tolist()}))
    command("replay", tmp_path / "0.csv", "--calibration", tmp_path / "c.yaml", "--rig", lab.rig(), "--out", tmp_path)
    episode = Store(tmp_path).read(0, succeeded=False)  # the emulator's verdict: this wipes nothing
    assert episode.failure == "nothing_erased" and Store(tmp_path).setup()["env"]["wrench_source"] == "joint_torque"
    np.testing.assert_allclose(episode.streams["proprio"][-1, :3], (lift @ tcp[-1])[:3, 3], atol=0.004)
    assert np.median(np.linalg.norm(episode.streams["wrist_wrench"].mean(axis=1)[:, :3], axis=1)) == pytest.approx(
        0.7, abs=0.5
    )


def test_fit_learns_the_dynamics_on_a_computer_that_is_often_late(lab, tmp_path, monkeypatch):
    step = WrenchEnv.step
    pauses = itertools.cycle([0] * 7 + [0.1])
    monkeypatch.setattr(WrenchEnv, "step", lambda env, action: time.sleep(next(pauses)) or step(env, action))
    monkeypatch.setattr("wrenchbench.controllers.position_control.EXERCISE_SECONDS", 4)
    monkeypatch.setattr(EmulatedOperator, "set_up", lambda *_: Scene("", False))
    lab.operator.ask("set_up", None, "train", 0)
    rig = lab.rig(home=[0.47, 0, 0.22, 2.2214, -2.2214, 0])
    assert command("robot", "fit", rig, "--out", tmp_path / "arm.json") == 0
    with lab.make(sensors=["joint_state"]) as env:
        at_rest = env.reset()[0]["joint_state"]
    assert np.abs(load_dynamics(tmp_path / "arm.json").wrenches(at_rest)[-1, :3]).max() < 2.5


def test_check_moves_nothing_and_finds_a_sensor_that_is_turned(lab, monkeypatch, capsys):
    monkeypatch.setattr("wrenchbench.envs.real.check.LISTENING", 0.5)
    monkeypatch.setattr("wrenchbench.envs.real.check.LEAST_HZ", {"camera": 1, "the gripper": 1, "": 1})
    lab.operator.ask("set_up", None, "train", 0)
    lab.operator.clear("")
    start = lab.position()
    turned = lab.values["net_ft"] | {"mount": [0, 0, 0.02, 0, 0, 0.5 + np.pi]}
    assert command("robot", "check", lab.rig(net_ft=turned)) == 1
    failures = [line for line in capsys.readouterr().out.splitlines() if not line.startswith("ok")]
    assert len(failures) == 2 and all("net_ft" in line and "the sign is wrong" in line for line in failures)
    assert np.abs(lab.position() - start).max() < 5e-4 and not lab.operator.ask("status")["playing"]
