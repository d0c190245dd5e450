"""No output is destroyed."""

from pathlib import Path

import numpy as np
import pytest

from wrenchbench import testing
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.common.files import superseding

pytestmark = pytest.mark.usefixtures("users_folder", "brief_films")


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
