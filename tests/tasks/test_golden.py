"""Pins the rig. A change that fails here changes the tasks, which then need a new version and new checkpoints."""

import numpy as np
import pytest
from support import DATA
from support.golden import TOLERANCES, replay

import wrenchbench


@pytest.mark.parametrize("task", wrenchbench.tasks())
def test_the_golden_actions_give_the_golden_trajectory(task):
    golden = np.load(DATA / f"{task}.npz")
    streams = replay(task, golden["action"])
    for name, (most, mean) in TOLERANCES.items():
        error = np.abs(streams[name] - golden[name])
        assert error.max() < most and error.mean() < mean, name
    assert np.abs(streams["wrist_rgb"].astype(int) - golden["wrist_rgb"]).mean() < 0.5
