"""Rigid transforms as (..., 4, 4) matrices. `a_from_b` maps points of frame b into frame a, and is b's pose in a.

A camera's axes are OpenCV's: x right, y down, z forward.
"""

import numpy as np
from numpy.typing import ArrayLike

from wrenchbench.controllers.frames import rotation_from_6d

AIM_ERROR = 0.25  # of a camera's move: how far its aim lands from where it was


def pose(position: ArrayLike, rotation: np.ndarray) -> np.ndarray:
    """Returns the (..., 4, 4) transforms of positions (..., 3) and rotations (..., 3, 3)."""
    result = np.zeros((*np.shape(position)[:-1], 4, 4))
    result[..., :3, :3] = rotation
    result[..., :3, 3] = position
    result[..., 3, 3] = 1.0
    return result


def looking_at(eye: ArrayLike, target: ArrayLike, down: ArrayLike = (0.0, 0.0, -1.0)) -> np.ndarray:
    """Returns the pose of a camera at `eye` that looks at `target`, with its y axis as near to `down` as can be."""
    forward_down_left = rotation_from_6d(np.append(np.subtract(target, eye), down).astype(float))
    right_down_forward = forward_down_left[:, ::-1] * (-1.0, 1.0, 1.0)
    return pose(eye, right_down_forward)


def nearby(rng: np.random.Generator, distance: float, focus: float) -> np.ndarray:
    """Returns a camera's pose in its own frame, after a random move of `distance`, aimed near a point `focus` ahead."""
    move, miss = rng.normal(size=(2, 3))
    aim = (0.0, 0.0, focus) + AIM_ERROR * distance * miss / np.linalg.norm(miss)
    return looking_at(distance * move / np.linalg.norm(move), aim, (0.0, 1.0, 0.0))
