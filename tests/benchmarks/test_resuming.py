"""A run goes on only from work that is still good, and explains what has stopped it."""

import re
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file
from support import command

from wrenchbench.assets import CHECKPOINTS
from wrenchbench.benchmarks.scoring.results import Results

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("users_folder", "brief_films")]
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
def test_a_crash_or_a_hang_is_one_line_and_finished_episodes_are_kept(stop, message, capsys, recwarn):
    write_policy(stop=stop)
    assert evaluate("--timeout", 10)[0] == 2
    assert re.search(f"Error: The policy.*{message}", capsys.readouterr().err.splitlines()[-1])
    assert not Path("out/results.json").exists() and not any("worker" in str(one.message) for one in recwarn)
    Path("stop").unlink()
    assert evaluate() == (0, [*PROBE, 13, 14, 0])
