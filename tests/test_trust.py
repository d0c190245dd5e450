"""No run publishes stale scores or destroys another's, and no policy can change its test or end the run unexplained."""

import os
import random
import re
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from conftest import EXAMPLES, command
from safetensors.numpy import save_file

import wrenchbench
from wrenchbench import testing
from wrenchbench.assets import CHECKPOINTS
from wrenchbench.benchmarks.checks.regression import check_alike, compare
from wrenchbench.benchmarks.scoring.conditions import Impaired
from wrenchbench.benchmarks.scoring.force_prediction import evaluate_forces
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.common.files import superseding
from wrenchbench.common.supervision import WorkerLost
from wrenchbench.envs.registry import expert_of
from wrenchbench.policies.modalities import Depths

pytestmark = pytest.mark.usefixtures("users_folder", "brief_films")

POLICY = """
import ctypes, json, os, sys, time
from pathlib import Path
import numpy as np
from safetensors.numpy import load_file

class Sinking:
    env_kwargs = {{"sensors": ["proprio"]}}
    def __init__(self):
        {make}
    def reset(self, instruction, seed):
        with open("played.log", "a") as log:
            print(seed, file=log)
        self.speed = 1.0
        if seed == 13 and Path("stop").exists():
            {stop}
        if seed >= 5:
            {later}
    def act(self, observation):
        return -self.speed * np.eye(7)[2]
"""
INTERRUPTED = 130
PROBE = [0, 1, 0, 1]


def write_policy(make="pass", later="pass", stop="raise KeyboardInterrupt"):
    Path("pol.py").write_text(POLICY.format(make=make, later=later, stop=stop))
    Path("stop").touch()


def evaluate(*options, episodes=15):
    """The exit status, and the episodes that were played."""
    Path("played.log").write_text("")
    usual = [
        "--policy",
        "pol.py:Sinking",
        "--tasks",
        "PegInsert",
        "--episodes",
        episodes,
        "--workers",
        1,
        "--out",
        "out",
    ]
    status = command("evaluate", *usual, *(options or ("--timeout", 0)))
    return status, [int(seed) for seed in Path("played.log").read_text().split()]


def write_weights(speed):
    Path("experts").mkdir(exist_ok=True)
    Path("speed.json").write_text(str(speed))
    for name in ("speed.safetensors", *(f"experts/{seed}.safetensors" for seed in range(15))):
        save_file({"speed": np.array([speed])}, name)
    return str(speed)


@pytest.mark.parametrize(
    ("make", "later"),
    [
        ("self.later = json.load(open('speed.json'))", "self.speed = self.later"),
        ("self.later = float(os.environ['SPEED'])", "self.speed = self.later"),
        ("self.later = load_file('speed' + '.safe' + 'tensors')['speed'][0]", "self.speed = self.later"),
        ("pass", "self.speed = json.load(open('speed.json'))"),
        ("pass", "self.speed = load_file(f'experts/{seed}.safetensors')['speed'][0]"),
    ],
)
def test_a_run_goes_on_only_with_the_same_weights_even_if_the_first_episodes_are_alike(make, later, monkeypatch):
    write_policy(make, later)
    monkeypatch.setenv("SPEED", write_weights(0.9))
    assert evaluate() == (INTERRUPTED, [*PROBE, *range(14)])
    assert evaluate() == (INTERRUPTED, [*PROBE, 13])
    monkeypatch.setenv("SPEED", write_weights(0.4))
    Path("stop").unlink()
    assert evaluate() == (0, [*PROBE, *range(15), 0])
    (row,) = Results.load("out/results.json").rows
    assert row.records[5].steps > 1.5 * row.records[4].steps


@pytest.mark.parametrize(("declared", "again"), [("", range(14)), ("; self.identity = 'v1'", [13])])
def test_a_policy_that_cannot_be_read_starts_again_unless_it_declares_an_identity(declared, again, capsys):
    write_policy("self.session = ctypes.pointer(ctypes.c_int())" + declared)
    evaluate()
    assert evaluate() == (INTERRUPTED, [*PROBE, *again])
    assert ("declares an `identity`" in capsys.readouterr().err) == (not declared)


def test_weights_that_change_during_a_run_stop_it(capsys):
    Path("mine.safetensors").write_bytes((CHECKPOINTS / "muse.safetensors").read_bytes())
    write_policy("ctypes.CDLL(None).rename(b'other', b'mine.safetensors')")  # as another process would
    Path("other").write_bytes((CHECKPOINTS / "no_er.safetensors").read_bytes())
    Path("suite.yaml").write_text("title: a\ntasks: [VaseWipe]\npolicies: {a: mine.safetensors, b: 'pol.py:Sinking'}")
    assert command("run", "--suite", "suite.yaml", "--episodes", 1, "--workers", 1, "--timeout", 0) == 2
    assert "mine.safetensors changed during the run" in capsys.readouterr().err
    assert not Path("runs/suite/results.json").exists()


@pytest.mark.parametrize(("written", "status"), [("speed.safetensors", 2), ("experts/1.safetensors", 0)])
def test_a_file_that_is_only_named_stops_the_run_if_the_policy_has_changed_with_it(written, status):
    make = "self.weights = load_file('speed.safetensors'), 'experts'"
    write_policy(make, stop=f"ctypes.CDLL(None).rename(b'other', b'{written}')")
    write_weights(0.9)
    save_file({"speed": np.array([0.4])}, "other")
    assert evaluate()[0] == status


def test_a_short_trial_keeps_the_results_and_the_progress_of_other_runs():
    write_policy()
    evaluate(episodes=8)
    evaluate()
    assert evaluate(episodes=2)[0] == 0 and Results.load("out/results.json").rows[0].episodes == 2
    (earlier,) = Path("out/earlier").iterdir()
    assert Results.load(earlier / "results.json").rows[0].episodes == 8
    assert sorted(file.name for file in earlier.iterdir()) == ["report.html", "results.csv", "results.json"]
    Path("stop").unlink()
    assert evaluate() == (0, [*PROBE, 13, 14, 0])
    assert len(list(Path("out/earlier").iterdir())) == 2 and not Path("out/.progress").exists()


def test_an_output_supersedes_only_what_differs_and_only_once_it_is_whole():
    def write(**files):
        with superseding(Path("out")) as scratch:
            for name, text in files.items():
                (scratch / name).write_text(text)
        return sorted((file.name, file.read_text()) for file in Path("out/earlier").glob("*/*"))

    assert write(a="1", b="1") == write(a="1") == []
    assert write(a="2", b="1") == [("a", "1")]
    assert write(a="3") == [("a", "1"), ("a", "2")]
    with pytest.raises(TypeError):
        write(a="4", b=None)
    assert (
        sorted(file.name for file in Path("out").iterdir()) == ["a", "b", "earlier"]
        and Path("out/a").read_text() == "3"
    )


def test_training_and_recording_keep_the_files_that_they_supersede(study):
    Path("out").mkdir()
    Path("out/muse.safetensors").write_text("a long run's")
    study.build(["muse"], Path("out"), workers=1)
    for episodes in (2, 1):
        testing.record_scores("expert", ["InsertHDMI"], "out/scores.json", episodes)
        testing.record_actions("muse", "VaseWipe", "out/actions.npz", steps=episodes)
    kept = {file.name: file for file in Path("out/earlier").glob("*/*")}
    assert kept["muse.safetensors"].read_text() == "a long run's"
    assert Results.load(kept["scores.json"]).rows[0].episodes == len(np.load(kept["actions.npz"])["action"]) == 2


@pytest.mark.filterwarnings("ignore:.*scored 0 through faults")
def test_a_policy_that_exits_fails_its_episode_and_a_run_of_only_faults_fails(capsys):
    write_policy(stop="sys.exit(0)")
    assert evaluate()[0] == 0
    faults = [(one.seed, one.failure) for one in Results.load("out/results.json").rows[0].records if one.is_fault]
    assert faults == [(13, "policy_error: SystemExit: 0")]
    write_policy(make="self.act = lambda observation: 1 / 0")
    assert evaluate(episodes=2)[0] == 1 and "every episode ended in a fault" in capsys.readouterr().err
    write_policy(make="1 / 0")
    assert evaluate()[0] == 2 and re.search("ZeroDivisionError.* line 10 of .*pol.py", capsys.readouterr().err)
    write_policy(make="sys.exit()")
    assert evaluate()[0] == 2 and "called sys.exit()" in capsys.readouterr().err
    Path("pol.py").write_text("raise SystemExit")
    assert evaluate()[0] == 2 and "Cannot import pol.py:Sinking: SystemExit" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("stop", "message"),
    [
        ("ctypes.string_at(0)", r"crashed \(Segmentation fault\) while it ran episode 13 of PegInsert"),
        ("os._exit(0)", "exited or was killed.* while it ran episode 13 of PegInsert"),
        ("ctypes.PyDLL(None).sleep(1000)", r"hung while it ran episode 13 of PegInsert, at line 16 of .*pol\.py"),
    ],
)
def test_a_crash_or_a_hang_is_one_line_and_finished_episodes_are_kept(stop, message, capsys):
    write_policy(stop=stop)
    assert evaluate("--timeout", 10)[0] == 2
    assert re.search(f"Error: The policy.*{message}", capsys.readouterr().err.splitlines()[-1])
    assert not Path("out/results.json").exists()
    Path("stop").unlink()
    assert evaluate() == (0, [*PROBE, 13, 14, 0])


class Wandering:
    """Draws its sideways moves from a generator of the given kind."""

    env_kwargs = {"sensors": ["proprio"]}  # noqa: RUF012

    def __init__(self, kind):
        self.kind = kind
        self.generator = np.random.default_rng(0)
        self.episodes = 0

    def reset(self, instruction, seed):
        self.episodes += self.kind == "late"
        if self.kind == "crash":
            os.abort()

    def act(self, observation):
        draws = {
            "own": self.generator.random,
            "once": lambda: vars(self).setdefault("first_place", observation["proprio"][1]) * 10 + 0.5,
            "late": lambda: float(self.episodes > 11),
            "global": lambda: (random.random() + np.random.rand() + torch.rand(1).item()) / 3,  # noqa: NPY002
        }
        return np.array([draws[self.kind]() - 0.5, 0, -1, 0, 0, 0, 0])


@pytest.mark.parametrize("kind", ["own", "once", "late", "global"])
def test_scores_do_not_depend_on_the_workers_whatever_state_a_policy_keeps(kind, recwarn):
    alone, shared = (wrenchbench.evaluate(Wandering(kind), "PegInsert", 13, workers=count) for count in (1, 2))
    assert alone.records == shared.records
    assert any("keeps state" in str(warning.message) for warning in recwarn) == (kind != "global")


def test_a_workers_crash_is_an_error_in_python_too():
    with pytest.raises(WorkerLost, match=r"crashed \(Aborted\)"):
        wrenchbench.evaluate(Wandering("crash"), "PegInsert", 11, workers=2)


def test_a_policy_that_cannot_be_sent_to_workers_gets_advice():
    policy = pressing()
    policy.lock = threading.Lock()
    with pytest.raises(wrenchbench.InputError, match=r"cannot be sent.*lock.*Use one worker"):
        wrenchbench.evaluate(policy, "PegInsert", 11, workers=2)


def test_scoring_leaves_the_callers_generators_as_they_were():
    def draws():
        return random.random(), np.random.rand(), torch.rand(1).item()  # noqa: NPY002

    found = []
    for between in (lambda: None, lambda: wrenchbench.evaluate(Wandering("global"), "PegInsert", 1)):
        random.seed(5), np.random.seed(5), torch.manual_seed(5)  # noqa: NPY002
        between()
        found.append(draws())
    assert found[0] == found[1]


def pressing(**options):
    return SimpleNamespace(
        env_kwargs={"sensors": ["proprio", "finger_wrench"], **options},
        reset=lambda instruction, seed: None,
        act=lambda observation: [0, 0, -0.12, 0, 0, 0, 0],
        predict_wrench=lambda: np.zeros((2, 96, 6)),
    )


@pytest.mark.parametrize(
    "options",
    [
        {"task": "SkewerZucchini"},
        {"split": "train"},
        {"noise": wrenchbench.SensorModel(force_range=0.0, torque_range=0.0)},
        {"physics_hz": 360},
        {"moved_camera": 0.1},
        {"max_episode_steps": 3},
    ],
    ids=lambda options: next(iter(options)),
)
@pytest.mark.parametrize("score", [wrenchbench.evaluate, wrenchbench.evaluate_force])
def test_a_policy_cannot_change_the_test(options, score):
    with pytest.warns(match=f"scored without the {next(iter(options))}"):
        row = score(pressing(**options), "PegInsert", episodes=1)
    assert row == score(pressing(), "PegInsert", episodes=1)
    assert (row.setup["physics_hz"], row.setup["noise"]["force_range"], row.setup["max_steps"]) == (480, 50, 220)


@pytest.mark.parametrize("options", [{"yielding": False}, {"wrench_source": "joint_torque"}, {"grip_force": 5.0}])
def test_a_policys_control_settings_do_not_change_the_forces_that_it_must_predict(options):
    found, usual = (wrenchbench.evaluate_force(policy, "VaseWipe", 1) for policy in (pressing(**options), pressing()))
    assert found.records == usual.records


def test_the_suite_says_what_is_predicted_and_at_what_size():
    def error(policy):
        rows, faults = evaluate_forces({("a", "VaseWipe"): policy}, [0], "test", 1, modality=Depths((6, 8)))
        return faults or rows[0].ft_error

    assert "predict_depth() must give" in error(pressing())["a"]
    small, large = (pressing(sensors=["tactile_depth"], tactile_shape=shape) for shape in ((1, 1), (24, 32)))
    small.predict_depth = large.predict_depth = lambda: np.zeros((2, 16, 48))
    assert error(small) == error(large) > 500


def test_the_caller_may_change_the_test_and_such_rows_are_not_compared_with_others():
    usual = wrenchbench.evaluate(pressing(), "SkewerZucchini", 8)
    changed = wrenchbench.evaluate(pressing(), "SkewerZucchini", 8, conditions={"noise": False, "physics_hz": 360})
    assert changed.privileged and not usual.privileged and changed.records != usual.records
    with pytest.raises(wrenchbench.InputError, match=r"force_noise was 0.1 and is 0.0.*physics_hz was 480 and is 360"):
        compare([usual], [changed])
    check_alike(usual, wrenchbench.evaluate(pressing(image_size=8, yielding=False), "SkewerZucchini", 1))
    with pytest.raises(wrenchbench.InputError, match="Unknown condition 'task'"):
        wrenchbench.evaluate(pressing(), "PegInsert", conditions={"task": "VaseWipe"})


def test_a_policy_that_is_handed_the_env_is_privileged_also_under_a_condition():
    policy = pressing()
    policy.for_env = lambda env: policy
    assert wrenchbench.evaluate(policy, "PegInsert", 1).privileged
    row = wrenchbench.evaluate(Impaired(expert_of("InsertHDMI"), "camera_blanked"), "InsertHDMI", 2)
    assert (row.score, row.privileged, row.setup["condition"]) == (1, True, "camera_blanked")


def test_a_task_whose_score_is_out_of_range_is_refused():
    source = (EXAMPLES / "own_task.py").read_text().replace("Path(__file__)", f"Path({str(EXAMPLES / 'x')!r})")
    assert "float(held == 1.0)" in source
    Path("mine.py").write_text(source.replace("float(held == 1.0)", "1.2 * held"))
    with pytest.raises(wrenchbench.InputError, match=r"score of 1\.\d+ in episode 0\. Scores are from 0 to 1"):
        wrenchbench.evaluate(expert_of("mine:Stamp"), "mine:Stamp", 1)


@pytest.mark.parametrize(
    ("suite", "method", "task"),
    [("forward_transfer", "position_only", "VaseWipe"), ("visuotactile", "act_position_only", "PullKey")],
)
def test_position_control_feels_no_force(suite, method, task):
    options = ["--methods", method, "--tasks", task, "--episodes", 2, "--workers", 1, "--out", "out"]
    assert command("run", "--suite", suite, *options) == 0
    (row,) = Results.load("out/results.json").rows
    assert row.env_kwargs["yielding"] is False and set(row.env_kwargs["sensors"]) == {"proprio", "wrist_rgb"}
