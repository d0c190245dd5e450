"""What the golden files hold."""

import numpy as np
from support import make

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
