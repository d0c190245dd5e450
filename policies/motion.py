"""Actions as the networks see them: achieved poses, relative to the present one, and widths.

A pose k steps away is given as its mean speed, through asinh, so that a millimetre of insertion and a sweep across the
table both count.
"""

import numpy as np

from wrenchbench.common.jit import jit
from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.frames import (
    add,
    apply,
    apply_transposed,
    exp,
    log,
    product,
    put_vec,
    sub,
    transposed,
    vec_at,
)
from wrenchbench.policies.config import ACTION_SIZE

KNEE = np.array([0.001, 0.001, 0.001, 0.004, 0.004, 0.004])  # m and rad in a step, where linear turns logarithmic
LARGEST = 4.0  # beyond the arm's top speed


@jit
def encode(poses: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Encodes `proprio` rows that are 1, 2, ... steps before or after `present`, as (len(poses), ACTION_SIZE)."""
    actions = np.empty((len(poses), ACTION_SIZE))
    axes = cmd.rotation_of(present)
    for k, pose in enumerate(poses):
        put_vec(actions[k], 0, apply_transposed(axes, sub(pose, present)))
        put_vec(actions[k], 3, log(product(transposed(axes), cmd.rotation_of(pose))))
        actions[k, 6] = pose[cmd.WIDTH]
    actions[:, :6] = scaled(actions[:, :6])
    return actions.astype(np.float32)


@jit
def scaled(moves: np.ndarray) -> np.ndarray:
    """Scales displacements (..., steps, 6) in metres and radians to what the networks see."""
    return np.arcsinh(moves / (np.arange(1, moves.shape[-2] + 1).reshape(-1, 1) * KNEE))


@jit
def displacements(actions: np.ndarray) -> np.ndarray:
    """Undoes `scaled`, and returns (steps, 6) in metres and radians."""
    return np.sinh(np.clip(actions[:, :6], -LARGEST, LARGEST)) * KNEE * np.arange(1, len(actions) + 1).reshape(-1, 1)


@jit
def displaced(pose: np.ndarray, displacement: np.ndarray) -> np.ndarray:
    """Returns the position and 6D rotation of `pose` after a displacement in its own axes."""
    result = np.empty(9)
    axes = cmd.rotation_of(pose)
    put_vec(result, cmd.POSITION, add(pose, apply(axes, displacement)))
    turned = product(axes, exp(vec_at(displacement, 3)))
    put_vec(result, cmd.ROTATION, turned[0])
    put_vec(result, cmd.ROTATION + 3, turned[1])
    return result
