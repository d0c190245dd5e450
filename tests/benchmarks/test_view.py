"""Videos of single episodes."""

import re

import imageio.v3 as iio
import numpy as np
import pytest
from support import command

pytestmark = pytest.mark.usefixtures("users_folder")


def test_without_a_display_view_writes_a_video_with_touch_and_forces(monkeypatch, capsys):
    monkeypatch.setattr("wrenchbench.benchmarks.reporting.view.has_viewer", lambda: False)
    assert command("view", "InsertHDMI", "--policy", "act_touch") == 0
    frames, steps = iio.imread("runs/view.mp4", plugin="FFMPEG"), re.search(r"in (\d+) steps", capsys.readouterr().out)
    assert frames.shape == ((int(steps[1]) + 1) // 2 + 1, 360, 480 + 240 + 480, 3)
    assert all(
        np.abs(np.diff(panel[[0, -1]].astype(int), axis=0)).max() > 50 for panel in np.split(frames, [480, 720], 2)
    )
