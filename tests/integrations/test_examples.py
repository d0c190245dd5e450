"""Every file in examples/ runs."""

import math
import re
import runpy
import sys

import imageio.v3 as iio
import numpy as np
import pytest
from support import EXAMPLES

import wrenchbench
from wrenchbench import testing

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("users_folder")]


def run_example(name, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    return runpy.run_path(str(EXAMPLES / name), run_name="__main__")


@pytest.mark.parametrize(
    ("name", "arguments", "printed"),
    [
        ("own_policy.py", [], r"Score 0\.[2-9]"),
        ("own_task.py", [], "Stamp conforms"),
        ("dm_control_scene.py", [], r"Score 1, with 5\.\d N"),
        ("own_data.py", [], r"'finger_wrench': \(8, 4, 2, 6, 6\)"),
        ("reinforcement_learning.py", ["--steps", "1", "--episodes", "2"], r"On test episodes: 0\.00"),
    ],
)
def test_an_example_runs(name, arguments, printed, monkeypatch, capsys):
    run_example(name, monkeypatch, *arguments)
    assert re.search(printed, capsys.readouterr().out)


def test_the_gallery_has_a_picture_for_each_task(monkeypatch):
    task_count = len(wrenchbench.tasks())
    monkeypatch.setattr(wrenchbench, "tasks", lambda: ["VaseWipe", "PushT"])
    gallery = run_example("gallery.py", monkeypatch)
    tiles = np.split(iio.imread("gallery.jpg")[:200], gallery["COLUMNS"], axis=1)
    assert [tile.std() > 20 for tile in tiles] == [True, True, False, False, False]

    # The docs' own gallery has as many rows as all the tasks need.
    row_height = gallery["TILE_HEIGHT"] + gallery["CAPTION_HEIGHT"]
    rows = math.ceil(task_count / gallery["COLUMNS"])
    assert iio.improps(EXAMPLES.with_name("docs") / "gallery.jpg").shape[0] == rows * row_height


def test_the_cutaway_shows_both_tasks_done_with_force(monkeypatch):
    monkeypatch.setattr("wrenchbench.benchmarks.reporting.video.STEPS_PER_PICTURE", 40)
    cutaway = run_example("cutaway.py", monkeypatch, "cutaway.mp4")
    pictures = iio.imread("cutaway.mp4", plugin="FFMPEG").astype(int)
    label = pictures[:, : cutaway["BAND_HEIGHT"], :480]
    is_green = (label[..., 1] - label[..., 0] > 50).any(axis=(1, 2))
    assert np.count_nonzero(np.diff(is_green.astype(int)) == 1) == len(cutaway["SHOTS"])


def test_the_example_guards_a_checkpoint(monkeypatch):
    guard = run_example("test_my_checkpoint.py", monkeypatch)
    guard["test_it_gives_the_recorded_actions"]()
    guard["test_its_score_has_not_fallen"]()
    with pytest.raises(AssertionError, match="At step 0"):
        testing.assert_same_actions("no_er", guard["ACTIONS"])
