"""A user's own policy, beside the reference methods."""

import re
import shutil

import pytest
from support import command

import wrenchbench
from wrenchbench.assets import CHECKPOINTS
from wrenchbench.benchmarks.scoring.results import Results

pytestmark = pytest.mark.usefixtures("users_folder")


@pytest.mark.parametrize("name", ["muse", "full", "expert", "position_only"])
def test_a_checkpoint_that_has_a_reference_methods_name_is_scored_itself(name, brief_films):
    shutil.copy(CHECKPOINTS / "no_er.safetensors", f"{name}.safetensors")
    options = ["--tasks", "VaseWipe", "--episodes", 1, "--workers", 1, "--out", "out"]
    assert command("evaluate", "--policy", f"{name}.safetensors", *options) == 0
    (row,) = Results.load("out/results.json").rows
    assert row.records == wrenchbench.evaluate(wrenchbench.load_policy("no_er"), "VaseWipe", 1).records


BROKEN = """
import numpy as np
class Policy:
    def __init__(self, task): self.task = task
    def reset(self, instruction, seed): self.seed = seed
    def act(self, observation): return np.zeros(3) if self.seed else 1 / 0
    def predict_wrench(self): return "<b>"
"""


@pytest.mark.filterwarnings("ignore:.*scored 0 through faults")
def test_a_broken_policy_fails_its_own_episodes_beside_the_reference_methods(tmp_path, capsys, brief_films):
    (tmp_path / "mine.py").write_text(BROKEN)
    options = ["--policy", "mine:Policy", "--tasks", "VaseWipe", "--episodes", 2, "--workers", 1, "--out", "out"]
    assert command("evaluate", *options, "--suite", "forward_transfer", "--methods", "muse") == 0
    muse, mine = Results.load("out/results.json").rows
    assert (muse.score, mine.score, mine.method) == (1, 0, "mine:Policy")
    assert mine.records[0].failure == "policy_error: ZeroDivisionError: division by zero"
    assert re.match(r"bad_action: .*shape \(7,\), and this one has shape \(3,\)", mine.records[1].failure)
    assert re.search("mine:Policy - muse.*Faults.*ZeroDivisionError", capsys.readouterr().out, re.DOTALL)

    assert command("evaluate", *options, "--suite", "cross_modal", "--methods", "last") == 0
    results = Results.load("out/results.json")
    assert [row.method for row in results.rows] == ["last"] and "ZeroDivisionError" in results.faults["mine:Policy"]


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("absent:make", "Cannot import absent:make: ModuleNotFoundError"),
        ("absent.py:make", "there is no file"),
        ("json:make", "has no attribute 'make'"),
        ("json:JSONDecoder", "needs reset.* and JSONDecoder lacks one"),
    ],
)
def test_a_policy_that_cannot_be_made_is_refused_at_once(policy, message, capsys, tmp_path):
    assert command("evaluate", "--policy", policy, "--workers", 1) == 2
    assert re.search(message, capsys.readouterr().err) and not list(tmp_path.iterdir())
