"""What every rig can observe, and the imperfections of the 120 Hz streams."""

from dataclasses import astuple, dataclass

import numpy as np
from gymnasium import spaces

from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.common.jit import jit
from wrenchbench.controllers.command import ACTION_HZ, POSITION, ROTATION, SAMPLE_HZ, WIDTH
from wrenchbench.controllers.frames import apply_transposed, mat_of, put_vec, vec_at

STEPS_PER_FRAME = 4  # at the cameras' default rate, which is that of demonstrations
SAMPLES = SAMPLE_HZ // ACTION_HZ  # in one step
# The channels of one sample.
LEFT, RIGHT, WRIST, ANGLE, VELOCITY, TORQUE, CHANNELS = 0, 6, 12, 18, 24, 30, 36

SHAPES = {
    "proprio": (16,),
    "wrist_wrench": (SAMPLES, 6),
    "finger_wrench": (2, SAMPLES, 6),
    "joint_state": (SAMPLES, 3, 6),
}
STREAMS = ("wrist_wrench", "finger_wrench", "joint_state")  # at 120 Hz
CAMERAS = {"wrist_rgb": "wrist", "external_rgb": "external"}
TACTILE = ("tactile_depth", "tactile_rgb")  # at every step
SENSORS = (*SHAPES, *CAMERAS, *TACTILE, "state")
DEFAULT_SENSORS = ("proprio", "wrist_wrench", "finger_wrench", "wrist_rgb")
MAX_DELAY = 10 * SAMPLE_HZ
TACTILE_SHAPE, MAX_TACTILE_SHAPE = (24, 32), (240, 320)  # rows and columns
_FLAT = np.arange(SAMPLES * CHANNELS).reshape(SAMPLES, CHANNELS)
_PLACES = {
    "wrist_wrench": _FLAT[:, WRIST:ANGLE].copy(),
    "finger_wrench": np.array([_FLAT[:, LEFT:RIGHT], _FLAT[:, RIGHT:WRIST]]),
    "joint_state": _FLAT[:, ANGLE:].reshape(SAMPLES, 3, 6).copy(),
}


def sensor_space(name: str, image_size: int, tactile_shape: tuple[int, ...], state_size: int) -> spaces.Box:
    """The space of one sensor's observations.

    Args:
        name: One of `SENSORS`.
        image_size: The side of a camera's image, in pixels.
        tactile_shape: A gel's rows and columns.
        state_size: The length of the task's privileged state.

    Returns:
        A box of `uint8` for images, and of `float32` in SI units for the rest.

    Raises:
        InputError: If no space is defined for the name.
    """
    check_choice("sensor", name, (*SHAPES, *CAMERAS, "tactile_depth", "tactile_rgb", "state"))
    if name in CAMERAS:
        return spaces.Box(0, 255, (image_size, image_size, 3), np.uint8)
    if name == "tactile_rgb":
        return spaces.Box(0, 255, (2, *tactile_shape, 3), np.uint8)
    if name == "tactile_depth":
        return spaces.Box(0.0, 0.005, (2, *tactile_shape), np.float32)
    return spaces.Box(-np.inf, np.inf, (state_size,) if name == "state" else SHAPES[name], np.float32)


def read_stream(name: str, samples: np.ndarray) -> np.ndarray:
    """One 120 Hz sensor's observation, copied out of a step's samples (SAMPLES, CHANNELS)."""
    return samples.take(_PLACES[name])


def sample_times(steps: np.ndarray, delay: int) -> np.ndarray:
    """When the 120 Hz samples that are observed at these times were taken, (len(steps), SAMPLES)."""
    return steps[:, None] + (np.arange(1 - SAMPLES, 1) - delay) / SAMPLE_HZ


@dataclass(frozen=True)
class SensorModel:
    """Noise is the deviation of a sample, drift that of the bias after one second, and range where a channel clips."""

    force_noise: float = 0.1  # N
    torque_noise: float = 0.003  # N·m
    force_drift: float = 0.02
    torque_drift: float = 0.0005
    force_range: float = 50.0
    torque_range: float = 10.0
    angle_noise: float = 2e-5  # rad
    velocity_noise: float = 1e-3  # rad/s
    joint_torque_noise: float = 0.05  # N·m
    delay: int = 1  # samples at 120 Hz

    def __post_init__(self) -> None:
        if not all(value >= 0 for value in astuple(self)):
            raise InputError(f"Sensor settings must be zero or more: {self}")
        if not isinstance(self.delay, int | np.integer) or self.delay > MAX_DELAY:
            raise InputError(f"delay is a whole number of 120 Hz samples up to {MAX_DELAY}, and {self.delay} is not.")

    def table(self) -> np.ndarray:
        """Each channel's noise, drift in one step, and range: (3, CHANNELS)."""
        wrench = np.array(
            [
                (self.force_noise, self.torque_noise),
                np.array((self.force_drift, self.torque_drift)) / np.sqrt(ACTION_HZ),
                (self.force_range, self.torque_range),
            ]
        )
        joints = [(self.angle_noise, self.velocity_noise, self.joint_torque_noise), (0.0,) * 3, (np.inf,) * 3]
        return np.hstack((np.tile(wrench.repeat(3, axis=1), 3), np.repeat(joints, 6, axis=1)))


NOISELESS = SensorModel(0.0, 0.0, 0.0, 0.0, angle_noise=0.0, velocity_noise=0.0, joint_torque_noise=0.0)


@jit
def measure(
    sample: int,
    true: np.ndarray,
    queue: np.ndarray,
    bias: np.ndarray,
    table: np.ndarray,
    normal: np.ndarray,
    out: np.ndarray,
) -> None:
    """What the sensors report when the `sample`th of a step's samples is `true`.

    Args:
        queue: (delay + SAMPLES, CHANNELS), the samples in flight; advanced in place.
        bias: (CHANNELS,), the drift since the tare; advanced in place.
        normal: (SAMPLES + 1, CHANNELS), the step's standard normal draws.
    """
    delay = len(queue) - SAMPLES
    for c in range(CHANNELS):
        if sample == 0:
            bias[c] += table[1, c] * normal[SAMPLES, c]
            for i in range(delay):
                queue[i, c] = queue[i + SAMPLES, c]
        queue[delay + sample, c] = true[c]
        out[c] = min(max(queue[sample, c] + bias[c] + table[0, c] * normal[sample, c], -table[2, c]), table[2, c])


@jit
def read_proprio(position: np.ndarray, rotation: np.ndarray, width: float, start: np.ndarray, out: np.ndarray) -> None:
    """`start` is the rotation at the episode's start. Each rotation is nine values."""
    tool = mat_of(rotation)
    put_vec(out, POSITION, vec_at(position, 0))
    out[WIDTH] = width
    for column in range(2):
        put_vec(out, ROTATION + 3 * column, tool[column])
        put_vec(out, WIDTH + 1 + 3 * column, apply_transposed(mat_of(start), tool[column]))
