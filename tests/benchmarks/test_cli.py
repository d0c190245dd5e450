"""The command line's errors."""

import re

import pytest
from support import command


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--suite", "backward"], "Unknown suite 'backward'.*backward_transfer, cross_modal"),
        (
            ["run", "--suite", "backward_transfer", "--methods", "muse,act"],
            "Unknown backward_transfer method 'act'.*pretrain_only",
        ),
        (
            ["run", "--suite", "backward_transfer", "--tasks", "Wipe"],
            "Unknown backward_transfer task 'Wipe'.*WhiteboardWipe",
        ),
        (["run", "--suite", "backward_transfer", "--split", "train"], "Valid choices: validation, test"),
        (["run", "--suite", "backward_transfer", "--profile", "paper"], "Add --retrain"),
        (["run", "--suite", "muse_ablations"], "No checkpoint is shipped for full, .*Add --retrain"),
        (["run", "--suite", "forward_transfer", "--training-seeds", 2], "shipped for .*muse.seed1, .*Add --retrain"),
        (
            ["run", "--suite", "cross_modal", "--methods", "last", "--training-seeds", 2],
            "needs a method that is trained",
        ),
        (["run", "--suite", "cross_modal", "--modality", "tactile"], "shipped for the tactile modality. Add --retrain"),
        (["run", "--suite", "cross_modal", "--modality", "touch"], "Valid choices: wrench, tactile"),
        (["run", "--suite", "visuotactile", "--modality", "tactile"], "needs a transfer suite.*cross_modal"),
        (["run", "--suite", "visuotactile", "--conditions", "dark"], "Unknown condition 'dark'"),
        (["run", "--suite", "force_ladder", "--conditions", "touch_removed"], "policies have touch"),
        (["collect", "--tasks", "VaseWipe", "Peg"], "Unknown task 'Peg'"),
        (["collect", "--sensors", "sonar"], "Unknown sensor 'sonar'"),
        (["train", "mues"], "Did you mean 'muse'"),
        (["evaluate", "--policy", "muse", "--tasks", "Peg"], "Unknown task 'Peg'"),
        (["collect", "--tasks", ""], "Unknown task ''"),
        (["collect", "--tasks", "--episodes", "1"], "--tasks needs at least one name"),
        (["compare", "--tasks", "VaseWipe", "absent.json", "muse"], "Cannot read absent.json"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command(*arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert re.search(message, line) and not [path for path in tmp_path.rglob("*") if path.is_file()]
