"""Rigid transforms as (..., 4, 4) matrices. `a_from_b` maps points of frame b into frame a, and is b's pose in a.

A camera's axes are OpenCV's: x right, y down, z forward.
"""

import numpy as np
from numpy.typing import ArrayLike

from wrenchbench.controllers.frames import rotation_from_6d

AIM_ERROR = 0.25  # of a camera's move: how far its aim lands from where it was


def pose(position: ArrayLike, rotation: np.ndarray) -> np.ndarray:
    result = np.zeros((*np.shape(position)[:-1], 4, 4))
    result[..., :3, :3], result[..., :3, 3], result[..., 3, 3] = rotation, position, 1.0
    return result


def looking_at(eye: ArrayLike, target: ArrayLike, down: ArrayLike = (0.0, 0.0, -1.0)) -> np.ndarray:
    """The pose of a camera."""
    z_y_left = rotation_from_6d(np.append(np.subtract(target, eye), down).astype(float))
    return pose(eye, z_y_left[:, ::-1] * (-1.0, 1.0, 1.0))


def nearby(rng: np.random.Generator, distance: float, focus: float) -> np.ndarray:
    """A camera's pose in its own frame, once it is moved in any direction and aimed near a point `focus` ahead."""
    move, miss = rng.normal(size=(2, 3))
    aim = (0.0, 0.0, focus) + AIM_ERROR * distance * miss / np.linalg.norm(miss)
    return looking_at(distance * move / np.linalg.norm(move), aim, (0.0, 1.0, 0.0))
