"""The 23 values that command a rig for one step, and the small moves that RL and the experts build them from."""

import numpy as np
from numpy.typing import ArrayLike

from wrenchbench.common.jit import jit
from wrenchbench.controllers.frames import (
    Mat,
    add,
    apply_transposed,
    exp,
    from_columns,
    limit,
    product,
    put_vec,
    scale,
    sub,
    turn_between,
    vec_at,
)

ACTION_HZ, SAMPLE_HZ = 20, 120  # of commands, and of the wrench and joint sensors
# Where each field of a command starts.
POSITION, ROTATION, WIDTH, GRIP_FORCE = 0, 3, 9, 10
SOFT, STIFF, SOFT_DIRECTION, ROTATIONAL, WRENCH = 11, 12, 13, 16, 17

MAX_WIDTH = 0.11
DEFAULT_GRIP_FORCE = 20.0  # N on each finger
DEFAULT_STIFFNESS = 1000.0  # N/m
DEFAULT_ROTATIONAL_STIFFNESS = 10.0  # N·m/rad
DAMPING = 250.0  # N·s/m, of the admittance
ROTATIONAL_DAMPING = 1.5  # N·m·s/rad

# A move is seven values: translation and rotation in base axes, and a change of width.
MOVE_SCALE = np.array([0.01, 0.01, 0.01, 0.05, 0.05, 0.05, 0.01])
# How far moves may take the reference from the tool, so that pushing on a wall or a limit winds nothing up.
LEASH, ROTATIONAL_LEASH, WIDTH_LEASH = 0.1, 0.5, 0.02


def target_action(
    position: ArrayLike,
    rotation: ArrayLike,
    width: float,
    *,
    grip_force: float = DEFAULT_GRIP_FORCE,
    stiffness: float = DEFAULT_STIFFNESS,
    soft_stiffness: float | None = None,
    soft_direction: ArrayLike = (0.0, 0.0, 1.0),
    rotational_stiffness: float = DEFAULT_ROTATIONAL_STIFFNESS,
    wrench: ArrayLike = (0.0,) * 6,
) -> np.ndarray:
    """Builds an action for `control="target"`.

    Args:
        position: Of the TCP in the base frame, in metres.
        rotation: A (3, 3) matrix, or its first two columns as six values, as `proprio` has them.
        width: Between the pads, in metres.
        grip_force: The most that each finger may squeeze with, in newtons.
        stiffness: In N/m, across `soft_direction`.
        soft_stiffness: In N/m, along `soft_direction`; the same as `stiffness` if left out.
        soft_direction: In tool axes.
        rotational_stiffness: In N·m/rad.
        wrench: What the world is expected to exert on the tool, in tool axes. The arm pushes until it feels that.
    """
    rotation = np.asarray(rotation)
    columns = rotation[:, :2].T.ravel() if rotation.shape == (3, 3) else rotation
    for name, value, size in (
        ("position", position, 3),
        ("rotation", columns, 6),
        ("soft_direction", soft_direction, 3),
        ("wrench", wrench, 6),
    ):
        if np.shape(value) != (size,):
            raise ValueError(f"{name} needs {size} values, and has shape {np.shape(value)}")
    scalars = (width, grip_force, stiffness if soft_stiffness is None else soft_stiffness, stiffness)
    return np.concatenate((position, columns, scalars, soft_direction, (rotational_stiffness,), wrench), dtype=float)


@jit
def rotation_of(pose: np.ndarray) -> Mat:
    """The rotation of a command or of `proprio`, which begin alike."""
    return from_columns(vec_at(pose, ROTATION), vec_at(pose, ROTATION + 3))


@jit
def drag(move_tool: np.ndarray) -> np.ndarray:
    """The expected wrench that carries the tool through `move_tool` in one step without stretching the spring."""
    wrench = np.empty(6)
    put_vec(wrench, 0, scale(vec_at(move_tool, 0), -DAMPING * ACTION_HZ))
    put_vec(wrench, 3, scale(vec_at(move_tool, 3), -ROTATIONAL_DAMPING * ACTION_HZ))
    return wrench


@jit
def moved(command: np.ndarray, move: np.ndarray, proprio: np.ndarray) -> np.ndarray:
    """`command` with its reference shifted by `move`."""
    position, rotation = vec_at(proprio, POSITION), rotation_of(proprio)
    shift, turn = vec_at(move, 0), vec_at(move, 3)
    lead = turn_between(rotation, product(exp(turn), rotation_of(command)))
    reference = product(exp(limit(lead, ROTATIONAL_LEASH)), rotation)
    result = command.copy()
    put_vec(result, POSITION, add(position, limit(sub(add(vec_at(command, POSITION), shift), position), LEASH)))
    put_vec(result, ROTATION, reference[0])
    put_vec(result, ROTATION + 3, reference[1])
    result[WIDTH] = min(max(command[WIDTH] + move[6], proprio[WIDTH] - WIDTH_LEASH, 0.0), MAX_WIDTH)
    put_vec(result, WRENCH, apply_transposed(rotation, shift))
    put_vec(result, WRENCH + 3, apply_transposed(rotation, turn))
    for i, value in enumerate(drag(result[WRENCH:])):
        result[WRENCH + i] = value
    return result
