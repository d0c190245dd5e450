"""Action spaces, and the checks that stand between a policy and the arm."""

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from wrenchbench.common.errors import InputError
from wrenchbench.common.jit import jit
from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.frames import cross, norm, vec_at

MAX_STIFFNESS, MAX_ROTATIONAL_STIFFNESS = 1e5, 500.0
_TARGET = (
    *((f"position {axis}", -1.5, 1.5) for axis in "xyz"),
    *((f"rotation column {column} {axis}", -2.0, 2.0) for column in "12" for axis in "xyz"),
    ("width", 0.0, cmd.MAX_WIDTH),
    ("grip force", 0.0, 40.0),
    ("soft stiffness", 0.0, MAX_STIFFNESS),
    ("stiffness", 0.0, MAX_STIFFNESS),
    *((f"soft direction {axis}", -2.0, 2.0) for axis in "xyz"),
    ("rotational stiffness", 0.0, MAX_ROTATIONAL_STIFFNESS),
    *((f"expected F{axis}", -100.0, 100.0) for axis in "xyz"),
    *((f"expected M{axis}", -10.0, 10.0) for axis in "xyz"),
)
ENTRIES = {"delta": ("dx", "dy", "dz", "rx", "ry", "rz", "dwidth"), "target": tuple(entry[0] for entry in _TARGET)}
TARGET_LOW, TARGET_HIGH = (np.array([entry[side] for entry in _TARGET]) for side in (1, 2))
# How far out of range float32's rounding may put an entry, as when a wrapper rescales an action at its bound.
TARGET_SLACK = 1e-6 * np.maximum(TARGET_HIGH - TARGET_LOW, 1.0)
NO_ROTATION, NO_DIRECTION = len(_TARGET), len(_TARGET) + 1  # a target's faults, beside an entry out of range


def action_space(control: str) -> spaces.Box:
    if control == "delta":
        return spaces.Box(-1.0, 1.0, (7,), np.float32)
    return spaces.Box(TARGET_LOW.astype(np.float32), TARGET_HIGH.astype(np.float32))


def to_command(action: ArrayLike, control: str, previous: np.ndarray, proprio: np.ndarray) -> np.ndarray:
    """Checks an action and turns it into a new command. Deltas are clipped to [-1, 1]; targets must be in range."""
    entries = ENTRIES[control]
    try:
        values = np.array(action, dtype=float)
    except (TypeError, ValueError, OverflowError, RuntimeError) as error:  # the last for a tensor with a gradient
        raise InputError(f"An action is {len(entries)} numbers, and this {type(action).__name__} is not.") from error
    if values.shape != (len(entries),):
        raise InputError(
            f"control={control!r} takes an action of shape ({len(entries)},), and this one has shape {values.shape}. "
            "Valid choices: control='delta' with 7 values, or control='target' with 23."
        )
    if control == "delta":
        if (bad := _scale_delta(values)) >= 0:
            raise InputError(f"action[{bad}] ({entries[bad]}) is {values[bad]}; it must be a number from -1 to 1.")
        return cmd.moved(previous, values, proprio)
    if (bad := _first_fault(values)) < 0:
        return values
    if bad < len(entries):
        raise InputError(
            f"action[{bad}] ({entries[bad]}) is {values[bad]:.8g}; "
            f"it must be from {TARGET_LOW[bad]:g} to {TARGET_HIGH[bad]:g}, in SI units."
        )
    raise InputError(
        "action[3:9] (rotation) must be two columns that are neither zero nor parallel."
        if bad == NO_ROTATION
        else "action[13:16] (soft direction) must not be zero while the two stiffnesses differ."
    )


def checked_batch(batch: ArrayLike, control: str, ignored: np.ndarray) -> np.ndarray:
    """An action for each env of a vector. Those of the `ignored` envs may hold any numbers."""
    shape = (len(ignored), len(ENTRIES[control]))
    try:
        values = np.array(batch, dtype=float)
    except (TypeError, ValueError, OverflowError, RuntimeError) as error:  # the last for a tensor with a gradient
        raise InputError(f"The actions must be an array of shape {shape}.") from error
    if values.shape != shape:
        raise InputError(f"control={control!r} takes actions of shape {shape}, and these have shape {values.shape}.")
    if (index := _first_bad_row(values, ignored, control == "target")) >= 0:
        try:
            to_command(values[index], control, np.empty(0), np.empty(0))
        except InputError as error:
            raise InputError(f"In env {index}, {error}") from None
    return values


@jit
def _first_bad_row(values: np.ndarray, ignored: np.ndarray, target: bool) -> int:
    for index, row in enumerate(values):
        bad = _first_fault(row) >= 0 if target else not np.isfinite(row).all()
        if bad and not ignored[index]:
            return index
    return -1


@jit
def _scale_delta(values: np.ndarray) -> int:
    """Turns a delta into a move in place. Returns the first entry that is not finite, or -1."""
    for i in range(len(values)):
        if not np.isfinite(values[i]):
            return i
        values[i] = min(max(values[i], -1.0), 1.0) * cmd.MOVE_SCALE[i]
    return -1


@jit
def _first_fault(values: np.ndarray) -> int:
    """The first entry of a target that is out of range, NO_ROTATION, NO_DIRECTION, or -1.

    An entry that is out of range only by rounding is moved to its bound, in place.
    """
    for i in range(len(values)):
        if not TARGET_LOW[i] - TARGET_SLACK[i] <= values[i] <= TARGET_HIGH[i] + TARGET_SLACK[i]:
            return i
        values[i] = min(max(values[i], TARGET_LOW[i]), TARGET_HIGH[i])
    if norm(cross(vec_at(values, cmd.ROTATION), vec_at(values, cmd.ROTATION + 3))) < 1e-6:
        return NO_ROTATION
    if values[cmd.SOFT] != values[cmd.STIFF] and norm(vec_at(values, cmd.SOFT_DIRECTION)) < 1e-9:
        return NO_DIRECTION
    return -1
