"""The 23 values that command a rig for one step, and the small moves that RL and the experts build them from."""

import numpy as np
from numpy.typing import ArrayLike

from wrenchbench.common.errors import InputError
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

ACTION_HZ = 20  # of commands
SAMPLE_HZ = 120  # of the wrench and joint sensors

# Where each field of a command starts. `target_action` gives their meanings and units.
POSITION = 0
ROTATION = 3
WIDTH = 9
GRIP_FORCE = 10
SOFT = 11
STIFF = 12
SOFT_DIRECTION = 13
ROTATIONAL = 16
WRENCH = 17

MAX_WIDTH = 0.11  # m
DEFAULT_GRIP_FORCE = 20.0  # N on each finger
DEFAULT_STIFFNESS = 1000.0  # N/m
DEFAULT_ROTATIONAL_STIFFNESS = 10.0  # N·m/rad
DAMPING = 250.0  # N·s/m, of the admittance
ROTATIONAL_DAMPING = 1.5  # N·m·s/rad

# A move is seven values: translation and rotation in base axes, and a change of width.
MOVE_WIDTH = 6  # the last of them
MOVE_SCALE = np.array([0.01, 0.01, 0.01, 0.05, 0.05, 0.05, 0.01])
# How far moves may take the reference from the tool, so that pushing on a wall or a limit winds nothing up.
LEASH = 0.1  # m
ROTATIONAL_LEASH = 0.5  # rad
WIDTH_LEASH = 0.02  # m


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
            It is `Fx Fy Fz Mx My Mz` in N and N·m, about the TCP.

    Returns:
        A new (23,) `float64` array. The env checks the values' ranges when it is given the action.

    Raises:
        InputError: If a vector or the rotation has the wrong shape.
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
            raise InputError(f"{name} needs {size} values, and has shape {np.shape(value)}")
    if soft_stiffness is None:
        soft_stiffness = stiffness
    scalars = (width, grip_force, soft_stiffness, stiffness)
    return np.concatenate((position, columns, scalars, soft_direction, (rotational_stiffness,), wrench), dtype=float)


@jit
def rotation_of(pose: np.ndarray) -> Mat:
    """Returns the rotation of a command or of `proprio`, which begin alike."""
    return from_columns(vec_at(pose, ROTATION), vec_at(pose, ROTATION + 3))


@jit
def drag(move_tool: np.ndarray) -> np.ndarray:
    """Returns the expected wrench that carries the tool through `move_tool` in a step without stretching the spring."""
    wrench = np.empty(6)
    put_vec(wrench, 0, scale(vec_at(move_tool, 0), -DAMPING * ACTION_HZ))
    put_vec(wrench, 3, scale(vec_at(move_tool, 3), -ROTATIONAL_DAMPING * ACTION_HZ))
    return wrench


@jit
def moved(command: np.ndarray, move: np.ndarray, proprio: np.ndarray) -> np.ndarray:
    """Shifts a command's reference, and keeps it within a leash of the tool.

    Args:
        command: (23,), the last command.
        move: (7,), a translation in metres and a rotation vector in rad in base axes, and a change of width in metres.
        proprio: (16,), where the tool is now.

    Returns:
        A new command, whose expected wrench cancels the damping of this move.
    """
    position = vec_at(proprio, POSITION)
    rotation = rotation_of(proprio)
    shift = vec_at(move, 0)
    turn = vec_at(move, 3)
    lead = turn_between(rotation, product(exp(turn), rotation_of(command)))
    reference = product(exp(limit(lead, ROTATIONAL_LEASH)), rotation)
    result = command.copy()
    put_vec(result, POSITION, add(position, limit(sub(add(vec_at(command, POSITION), shift), position), LEASH)))
    put_vec(result, ROTATION, reference[0])
    put_vec(result, ROTATION + 3, reference[1])
    result[WIDTH] = min(max(command[WIDTH] + move[MOVE_WIDTH], proprio[WIDTH] - WIDTH_LEASH, 0.0), MAX_WIDTH)
    put_vec(result, WRENCH, apply_transposed(rotation, shift))
    put_vec(result, WRENCH + 3, apply_transposed(rotation, turn))
    for i, value in enumerate(drag(result[WRENCH:])):
        result[WRENCH + i] = value
    return result
