"""Action spaces, and the checks that stand between a policy and the arm."""

from typing import NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from wrenchbench.common.errors import InputError
from wrenchbench.common.jit import jit
from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.frames import cross, norm, vec_at

MAX_STIFFNESS = 1e5  # N/m
MAX_ROTATIONAL_STIFFNESS = 500.0  # N·m/rad


class _Entry(NamedTuple):
    """One value of a target action, with its range in SI units."""

    name: str
    low: float
    high: float


def _vector(prefix: str, bound: float) -> list[_Entry]:
    return [_Entry(f"{prefix}{axis}", low=-bound, high=bound) for axis in "xyz"]


_TARGET = (
    *_vector("position ", bound=1.5),
    *_vector("rotation column 1 ", bound=2.0),
    *_vector("rotation column 2 ", bound=2.0),
    _Entry("width", low=0.0, high=cmd.MAX_WIDTH),
    _Entry("grip force", low=0.0, high=40.0),
    _Entry("soft stiffness", low=0.0, high=MAX_STIFFNESS),
    _Entry("stiffness", low=0.0, high=MAX_STIFFNESS),
    *_vector("soft direction ", bound=2.0),
    _Entry("rotational stiffness", low=0.0, high=MAX_ROTATIONAL_STIFFNESS),
    *_vector("expected F", bound=100.0),
    *_vector("expected M", bound=10.0),
)
ENTRIES = {  # the names of an action's values, in each control mode
    "delta": ("dx", "dy", "dz", "rx", "ry", "rz", "dwidth"),
    "target": tuple(entry.name for entry in _TARGET),
}
TARGET_LOW = np.array([entry.low for entry in _TARGET])
TARGET_HIGH = np.array([entry.high for entry in _TARGET])
# How far out of range float32's rounding may put an entry, as when a wrapper rescales an action at its bound.
TARGET_SLACK = 1e-6 * np.maximum(TARGET_HIGH - TARGET_LOW, 1.0)
# A target's faults, beside an entry that is out of range.
NO_ROTATION = len(_TARGET)
NO_DIRECTION = len(_TARGET) + 1


def action_space(control: str) -> spaces.Box:
    """Returns the `float32` action space of "delta" or "target" control."""
    if control == "delta":
        return spaces.Box(-1.0, 1.0, (7,), np.float32)
    return spaces.Box(TARGET_LOW.astype(np.float32), TARGET_HIGH.astype(np.float32))


def to_command(action: ArrayLike, control: str, previous: np.ndarray, proprio: np.ndarray) -> np.ndarray:
    """Checks an action and turns it into a command.

    Args:
        action: (7,) in delta control, which is clipped to [-1, 1], or (23,) in target control, which must be in range.
        control: "delta" or "target".
        previous: (23,), the last command, which a delta moves.
        proprio: (16,), where the tool is now.

    Returns:
        A new (23,) `float64` command.

    Raises:
        InputError: If the action has the wrong shape, or a value that cannot be used.
    """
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
        bad = _scale_delta(values)
        if bad >= 0:
            raise InputError(f"action[{bad}] ({entries[bad]}) is {values[bad]}; it must be a number from -1 to 1.")
        return cmd.moved(previous, values, proprio)
    bad = _first_fault(values)
    if bad < 0:
        return values
    if bad < len(entries):
        raise InputError(
            f"action[{bad}] ({entries[bad]}) is {values[bad]:.8g}; "
            f"it must be from {TARGET_LOW[bad]:g} to {TARGET_HIGH[bad]:g}, in SI units."
        )
    if bad == NO_ROTATION:
        raise InputError("action[3:9] (rotation) must be two columns that are neither zero nor parallel.")
    raise InputError("action[13:16] (soft direction) must not be zero while the two stiffnesses differ.")


def checked_batch(batch: ArrayLike, control: str, ignored: np.ndarray) -> np.ndarray:
    """Checks an action for each env of a vector.

    Args:
        batch: (envs, 7) or (envs, 23).
        control: "delta" or "target".
        ignored: (envs,) booleans that mark the envs whose actions may hold any numbers.

    Returns:
        A `float64` copy of the actions.

    Raises:
        InputError: If the batch has the wrong shape, or an env would refuse its action.
    """
    shape = (len(ignored), len(ENTRIES[control]))
    try:
        values = np.array(batch, dtype=float)
    except (TypeError, ValueError, OverflowError, RuntimeError) as error:  # the last for a tensor with a gradient
        raise InputError(f"The actions must be an array of shape {shape}.") from error
    if values.shape != shape:
        raise InputError(f"control={control!r} takes actions of shape {shape}, and these have shape {values.shape}.")
    index = _first_bad_row(values, ignored, control == "target")
    if index >= 0:
        try:  # this raises the error that a single env would, before it reads the empty arrays
            to_command(values[index], control, previous=np.empty(0), proprio=np.empty(0))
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
    """Returns the first entry of a target that is out of range, NO_ROTATION, NO_DIRECTION, or -1.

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
