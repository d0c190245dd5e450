"""Pins the rig and the tasks. A task that a change makes fail here needs a new version and new checkpoints."""

import numpy as np
import pytest
from support import DATA
from support.golden import IMAGE_TOLERANCES, REWARD_TOLERANCE, TOLERANCES, VERDICT, do_nothing, replay

import wrenchbench


@pytest.mark.parametrize("task", wrenchbench.tasks())
def test_the_golden_actions_give_the_golden_trajectory(task):
    golden = np.load(DATA / f"{task}.npz")
    streams = replay(task, np.concatenate((golden["action"], golden["later_action"])))
    for name in VERDICT:
        assert streams[name].tolist() == golden[name].tolist(), name
    assert streams["score"][-1] == 1.0
    for name, (most, mean) in (TOLERANCES | {"reward": REWARD_TOLERANCE}).items():
        error = np.abs(streams[name] - golden[name])
        assert error.max() < most and error.mean() < mean, name
    for name, mean in IMAGE_TOLERANCES.items():
        assert np.abs(streams[name].astype(float) - golden[name]).mean() < mean, name


@pytest.mark.parametrize("task", wrenchbench.tasks())
def test_doing_nothing_ends_at_the_golden_step_with_the_golden_cause(task):
    golden = np.load(DATA / f"{task}.npz")
    ending = do_nothing(task)
    assert ending == {name: golden[name].item() for name in ending}
