"""Strict position control, and the free motion from which an arm learns its own dynamics."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.poses import pose

# Critically damped, so that the corners between steps set nothing ringing.
STIFFNESSES: dict[str, Any] = {"stiffness": 5200.0, "rotational_stiffness": 28.0}
EXERCISE_SECONDS = 40
EXERCISE_SWING = np.array([0.07, 0.12, 0.06, 0.4, 0.6, 0.5])  # m and rad, in base axes
EXERCISE_RATES = (0.61, 0.47, 0.83, 0.71, 0.53, 0.89)  # rad/s, of each axis's swing
PACE_RATE = 1.9  # rad/s, at which the pace comes and goes


def strict_actions(poses: np.ndarray, width: float) -> np.ndarray:
    """Returns the `control="target"` actions that take the TCP from `poses[0]` through the rest.

    In an env with `yielding=False`, it does so whatever it meets.
    """
    moves = np.linalg.inv(poses[:-1]) @ poses[1:]
    moves = np.hstack((moves[:, :3, 3], Rotation.from_matrix(moves[:, :3, :3]).as_rotvec()))
    return np.array(
        [
            cmd.target_action(goal[:3, 3], goal[:3, :3], width, wrench=cmd.drag(move), **STIFFNESSES)
            for goal, move in zip(poses[1:], moves, strict=True)
        ]
    )


def exercise(start: np.ndarray) -> np.ndarray:
    """Returns poses about `start`, one a step. Each axis swings at its own rate, and the pace comes and goes."""
    times = np.arange(EXERCISE_SECONDS * cmd.ACTION_HZ)[:, None] / cmd.ACTION_HZ
    progress = times - np.sin(PACE_RATE * times) / PACE_RATE
    swing = EXERCISE_SWING * np.sin(progress * EXERCISE_RATES)
    return pose(start[:3, 3] + swing[:, :3], Rotation.from_rotvec(swing[:, 3:]).as_matrix() @ start[:3, :3])
