"""A user's own learning method."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file
from support import EXAMPLES, command
from support.examples import edited

from wrenchbench.benchmarks.scoring.results import Results

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("users_folder")]
TINY = ["--profile", EXAMPLES / "tiny.yaml", "--workers", 1]


def test_a_users_method_enters_the_three_transfer_suites(tmp_path, brief_films):
    shutil.copy(EXAMPLES / "own_method.py", "mine.py")
    text = edited((EXAMPLES / "own_method.yaml").read_text(), {"own_method.py": "mine.py", "steps: 300": "steps: 20"})
    options = ["--methods", "cloner", "cloner_pretrained", "--episodes", 1, *TINY, "--cache", "cache"]
    found = {}
    for suite, task in (
        ("backward_transfer", "WhiteboardWipe"),
        ("forward_transfer", "VaseWipe"),
        ("cross_modal", "VaseWipe"),
    ):
        (tmp_path / "study.yaml").write_text(edited(text, {"extends: backward_transfer": f"extends: {suite}"}))
        assert command("run", "--suite", "study.yaml", "--tasks", task, *options) == 0
        found[suite] = Results.load("runs/study/results.json")
        assert len(list(tmp_path.glob("cache/models/*.done"))) == 2  # each stage has run once
    assert not any(row.records[0].is_fault for suite in found.values() for row in suite.scored)
    adapted, pretrained = found["cross_modal"].rows
    assert adapted.ft_error < pretrained.ft_error / 2 and (tmp_path / "runs/study/checkpoints/cloner").is_dir()
    unpacked = [set(json.loads(path.read_bytes())["layouts"]) for path in tmp_path.glob("cache/corpora/*/index.json")]
    assert sorted(map(sorted, unpacked)) == [
        ["finger_wrench", "items", "proprio", "wrist_rgb"],
        ["items", "proprio", "wrist_rgb"],
    ]

    with (tmp_path / "mine.py").open("a") as file:
        file.write("# edited\n")
    assert command("run", "--suite", "study.yaml", "--tasks", "VaseWipe", *options) == 0
    assert len(list(tmp_path.glob("cache/models/*.done"))) == 4


def test_a_learner_can_ask_for_the_hidden_force_tasks_alone(brief_films):
    shutil.copy(EXAMPLES / "own_method.py", "mine.py")
    Path("study.yaml").write_text(
        "extends: backward_transfer\nlearners: {cloner: {source: mine.py:Cloner, options: {steps: 2}}}"
    )
    options = ["--methods", "cloner", "--tasks", "hidden_force", "--episodes", 1, *TINY, "--cache", "cache"]
    assert command("run", "--suite", "study.yaml", *options) == 0
    assert Results.load("runs/study/results.json").tasks == ["CrustScrape", "BentBore", "ClickSeat", "Dose"]
    assert sorted(path.name for path in Path("cache").glob("demonstrations/*/*")) == ["BentBore", "SquareBentBore"]


def test_a_learner_trains_with_further_seeds(brief_films, capsys):
    shutil.copy(EXAMPLES / "own_method.py", "mine.py")
    learner = "{source: mine.py:Cloner, options: {steps: 2}, stages: [pretrain], seed: 5}"
    Path("study.yaml").write_text(f"extends: backward_transfer\nlearners: {{cloner: {learner}}}")
    options = ["--methods", "cloner", "--tasks", "WhiteboardWipe", "--episodes", 1, "--timeout", 0, *TINY]
    assert command("run", "--suite", "study.yaml", "--training-seeds", 2, *options) == 0
    own = Results.load("runs/study/results.json").provenance["own"]
    assert {name: entry["seed"] for name, entry in own.items()} == {"cloner": 5, "cloner.seed1": 6}
    assert own["cloner"]["weights"] != own["cloner.seed1"]["weights"] and "Training seeds" in capsys.readouterr().out


LEARNER = """
import importlib, json
from pathlib import Path
import numpy as np
from safetensors.numpy import load_file
from nets import fitting
START = "start"

class Fixed:
    env_kwargs = {"sensors": ["proprio"]}
    def __init__(self, action): self.action = action
    def reset(self, instruction, seed): pass
    def act(self, observation): return self.action

class Method:
    def pretrain(self, data, out):
        with open("trained.log", "a") as log:
            print(*(file.name for file in out.iterdir()), file=log)
        parts = [fitting.PART, json.loads(Path("settings.json").read_text())]
        parts.append(importlib.import_module("plug" + "in").PART)
        parts.append(load_file(f"{START}.safetensors")["part"][0])
        (out / "partial").touch()
        if Path("stop").exists():
            raise KeyboardInterrupt
        np.save(out / "action.npy", [0, 0, -1, *parts])
    def policy(self, folder): return Fixed(np.load(folder / "action.npy"))
"""


def test_a_learner_trains_again_when_anything_that_it_read_has_changed(brief_films):
    def learned():
        options = ["--profile", "tiny.yaml", "--workers", 1, "--timeout", 0, "--cache", "cache"]
        status = command("run", "--suite", "suite.yaml", *options)
        sys.modules.pop("plugin", None)  # as in a new process
        newest = max(Path("runs/suite/checkpoints/mine").glob("*/action.npy"), key=lambda file: file.stat().st_mtime_ns)
        return status, np.load(newest)[3:].tolist(), Path("trained.log").read_text().splitlines()

    Path("nets").mkdir()
    Path("method.py").write_text(LEARNER)
    Path("suite.yaml").write_text(
        "title: a\ntasks: [InsertHDMI]\nepisodes: 1\nlearners: {mine: {source: method.py:Method, stages: [pretrain]}}"
    )
    Path("tiny.yaml").write_text("extends: cpu\nepisodes: {pretraining: {InsertHDMI: 1}, finetuning: {InsertHDMI: 1}}")
    changes = [
        lambda part: Path("nets/fitting.py").write_text(f"PART = {part}"),
        lambda part: Path("settings.json").write_text(str(part)),
        lambda part: Path("plugin.py").write_text(f"PART = {part}"),
        lambda part: save_file({"part": np.array([float(part)])}, "start.safetensors"),
    ]
    for change in changes:
        change(0)
    assert learned() == learned() == (0, [0, 0, 0, 0], [""])
    for count, change in enumerate(changes, 1):
        change(0.5)
        assert learned() == (0, [0.5] * count + [0] * (4 - count), [""] * (count + 1))
    assert len(list(Path("runs/suite/checkpoints/mine").iterdir())) == 5

    Path("stop").touch()
    for part in (0.25, 0.75):  # an interrupted stage is taken up again, but not with other inputs
        changes[1](part)
        assert learned()[0] == 130
    Path("stop").unlink()
    assert learned() == (0, [0.5, 0.75, 0.5, 0.5], [""] * 7 + ["partial"])
