"""Pins the rig. A change that fails here changes the tasks, which then need a new version and new checkpoints."""

from pathlib import Path

import numpy as np
import pytest
from conftest import make

import wrenchbench

DATA = Path(__file__).parent / "data"
# For each stream: the most that a step may be off, and the most on average.
TOLERANCES = {"proprio": (2e-3, 1e-4), "finger_wrench": (2.0, 0.02), "joint_state": (2.0, 0.02)}


def replay(task, actions):
    env = make(task, sensors=[*TOLERANCES, "wrist_rgb"], control="target", image_size=48)
    env.reset(seed=0)
    observations = [env.step(action)[0] for action in actions]
    streams = {name: np.stack([observation[name] for observation in observations]) for name in env.observation_space}
    return {
        "proprio": streams["proprio"],
        "finger_wrench": streams["finger_wrench"].mean(axis=2),
        "joint_state": streams["joint_state"].mean(axis=1),
        "wrist_rgb": streams["wrist_rgb"][::20],
    }


@pytest.mark.parametrize("task", wrenchbench.tasks())
def test_the_golden_actions_give_the_golden_trajectory(task):
    golden = np.load(DATA / f"{task}.npz")
    streams = replay(task, golden["action"])
    for name, (most, mean) in TOLERANCES.items():
        error = np.abs(streams[name] - golden[name])
        assert error.max() < most and error.mean() < mean, name
    assert np.abs(streams["wrist_rgb"].astype(int) - golden["wrist_rgb"]).mean() < 0.5
