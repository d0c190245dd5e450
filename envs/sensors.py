"""What a rig can observe, and the imperfections of the 120 Hz streams.

Each sensor is declared once, in `_DECLARATIONS`. The env's observations and spaces, the recorder, episodes, the exports
and the sensors that a real rig offers all follow from that table.
"""

from collections.abc import Callable
from dataclasses import astuple, dataclass
from enum import Enum
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.common.jit import jit
from wrenchbench.controllers.command import ACTION_HZ, POSITION, ROTATION, SAMPLE_HZ, WIDTH
from wrenchbench.controllers.frames import apply_transposed, mat_of, put_vec, vec_at

STEPS_PER_FRAME = 4  # at the cameras' default rate, which is that of demonstrations
SAMPLES = SAMPLE_HZ // ACTION_HZ  # in one step
MAX_DELAY = 10 * SAMPLE_HZ  # samples
TACTILE_SHAPE = (24, 32)  # rows and columns
MAX_TACTILE_SHAPE = (240, 320)
WRENCH_SOURCES = ("sensor", "joint_torque")  # of the wrist's wrench

# Where each group of six channels starts in a 120 Hz sample: three wrenches, and then the joints.
LEFT = 0
RIGHT = 6
WRIST = 12
ANGLE = 18
VELOCITY = 24
TORQUE = 30
CHANNELS = 36

# `proprio` begins as a command does, and ends with the rotation relative to the episode's start.
RELATIVE_ROTATION = WIDTH + 1
PROPRIO_SIZE = RELATIVE_ROTATION + 6

# The rows of `SensorModel.table`.
NOISE = 0
DRIFT = 1
RANGE = 2


class Kind(Enum):
    """How often a sensor gives a new reading, and which of the env's options sets its size."""

    STEP = "one reading at each step"
    STREAM = "the 120 Hz samples of each step"
    CAMERA = "a frame at the rate `camera_hz`, which is held between captures"
    TACTILE = "an image of each gel at each step"


class Sizes(NamedTuple):
    """The sizes of observations that an env's options and its task choose."""

    image_shape: tuple[int, int]  # a camera's rows and columns
    tactile_shape: tuple[int, ...]  # a gel's rows and columns
    state_size: int


@dataclass(frozen=True, kw_only=True)
class Sensor:
    """The declaration of one key of the observation.

    Attributes:
        name: The key, which also names the stream in an episode.
        kind: Its rate, and which option sets its size.
        shape: That of an observation. For a camera or the gels it is that of one pixel, such as (3,) or (). None
            stands for the length of the task's state.
        read: Takes a rig and the env's `Sizes`, and returns a new array of the observation's shape and dtype. A real
            rig is asked only if `on_real_rig` holds, so a simulated sensor may use all that `SimRig` has.
        on_real_rig: Takes a `RigFile`, and tells whether that rig has the devices which the sensor needs.
        dtype: That of an observation. Datasets and exports take `uint8` to mean an RGB image.
        bounds: The least and the greatest value.
        camera: For `Kind.CAMERA`, which of the rig's cameras takes the frames.
        privileged: Whether it reveals what no real sensor could.
    """

    name: str
    kind: Kind
    shape: tuple[int, ...] | None
    read: Callable[[Any, Sizes], np.ndarray]
    on_real_rig: Callable[[Any], bool]
    dtype: Any = np.float32
    bounds: tuple[float, float] = (-np.inf, np.inf)
    camera: str = ""
    privileged: bool = False

    def space(self, sizes: Sizes) -> spaces.Box:
        """Returns the space of the sensor's observations in an env with these sizes."""
        shape = (sizes.state_size,) if self.shape is None else self.shape
        if self.kind is Kind.CAMERA:
            shape = (*sizes.image_shape, *shape)
        elif self.kind is Kind.TACTILE:
            shape = (2, *sizes.tactile_shape, *shape)
        low, high = self.bounds
        return spaces.Box(low, high, shape, self.dtype)


def _stream(name: str, on_real_rig: Callable[[Any], bool]) -> Sensor:
    """Declares a 120 Hz sensor whose channels are listed in `_PLACES`."""
    return Sensor(
        name=name,
        kind=Kind.STREAM,
        shape=_PLACES[name].shape,
        read=lambda rig, sizes: read_stream(name, rig.samples),
        on_real_rig=on_real_rig,
    )


def _rgb_camera(name: str, camera: str) -> Sensor:
    """Declares the colour image of one of the rig's cameras."""
    return Sensor(
        name=name,
        kind=Kind.CAMERA,
        shape=(3,),
        dtype=np.uint8,
        bounds=(0, 255),
        camera=camera,
        read=lambda rig, sizes: rig.frame(camera, *sizes.image_shape),
        on_real_rig=lambda config: camera in config.cameras,
    )


_FLAT = np.arange(SAMPLES * CHANNELS).reshape(SAMPLES, CHANNELS)
_PLACES = {  # where each value of a 120 Hz sensor lies among a step's flattened samples
    "wrist_wrench": _FLAT[:, WRIST:ANGLE].copy(),
    "finger_wrench": np.array([_FLAT[:, LEFT:RIGHT], _FLAT[:, RIGHT:WRIST]]),
    "joint_state": _FLAT[:, ANGLE:].reshape(SAMPLES, 3, 6).copy(),
}
_DECLARATIONS = (
    Sensor(
        name="proprio",
        kind=Kind.STEP,
        shape=(PROPRIO_SIZE,),
        read=lambda rig, sizes: rig.proprio.astype(np.float32),
        on_real_rig=lambda config: True,
    ),
    _stream("wrist_wrench", on_real_rig=lambda config: True),
    _stream("finger_wrench", on_real_rig=lambda config: bool(config.fingers)),
    _stream("joint_state", on_real_rig=lambda config: True),
    _rgb_camera("wrist_rgb", camera="wrist"),
    _rgb_camera("external_rgb", camera="external"),
    Sensor(
        name="tactile_depth",
        kind=Kind.TACTILE,
        shape=(),
        bounds=(0.0, 0.005),
        read=lambda rig, sizes: rig.touch("tactile_depth", *sizes.tactile_shape),
        on_real_rig=lambda config: bool(config.gels) and all(gel.calibration for gel in config.gels),
    ),
    Sensor(
        name="tactile_rgb",
        kind=Kind.TACTILE,
        shape=(3,),
        dtype=np.uint8,
        bounds=(0, 255),
        read=lambda rig, sizes: rig.touch("tactile_rgb", *sizes.tactile_shape),
        on_real_rig=lambda config: bool(config.gels),
    ),
    Sensor(
        name="state",
        kind=Kind.STEP,
        shape=None,
        privileged=True,
        read=lambda rig, sizes: rig.privileged_state().astype(np.float32),
        on_real_rig=lambda config: False,
    ),
)
DEFAULT_SENSORS = ("proprio", "wrist_wrench", "finger_wrench", "wrist_rgb")

# All of these follow from the declarations.
DECLARED = {sensor.name: sensor for sensor in _DECLARATIONS}
SENSORS = tuple(DECLARED)
STREAMS = tuple(sensor.name for sensor in _DECLARATIONS if sensor.kind is Kind.STREAM)
CAMERAS = {sensor.name: sensor.camera for sensor in _DECLARATIONS if sensor.kind is Kind.CAMERA}
TACTILE = tuple(sensor.name for sensor in _DECLARATIONS if sensor.kind is Kind.TACTILE)
PRIVILEGED = tuple(sensor.name for sensor in _DECLARATIONS if sensor.privileged)
SHAPES = {  # of the sensors whose shape is the same in every env
    sensor.name: sensor.shape
    for sensor in _DECLARATIONS
    if sensor.kind in (Kind.STEP, Kind.STREAM) and sensor.shape is not None
}


def sensor_space(name: str, image_size: int, tactile_shape: tuple[int, ...], state_size: int) -> spaces.Box:
    """Returns the space of one sensor's observations.

    Args:
        name: One of `SENSORS`.
        image_size: The side of a camera's image, in pixels.
        tactile_shape: A gel's rows and columns.
        state_size: The length of the task's privileged state.

    Returns:
        A box of `uint8` for images, and of `float32` in SI units for the rest.

    Raises:
        InputError: If no such sensor is declared.
    """
    check_choice("sensor", name, DECLARED)
    return DECLARED[name].space(Sizes((image_size, image_size), tactile_shape, state_size))


def read_stream(name: str, samples: np.ndarray) -> np.ndarray:
    """Copies one 120 Hz sensor's observation out of a step's samples, (SAMPLES, CHANNELS)."""
    return samples.take(_PLACES[name])


def sample_times(steps: np.ndarray, delay: int) -> np.ndarray:
    """Returns when the 120 Hz samples that are observed at the times `steps` were taken, (len(steps), SAMPLES)."""
    return steps[:, None] + (np.arange(1 - SAMPLES, 1) - delay) / SAMPLE_HZ


@dataclass(frozen=True)
class SensorModel:
    """The imperfections of the simulated 120 Hz streams. Pass one to `gymnasium.make` as `noise`.

    Attributes:
        force_noise: The standard deviation of a force sample, in N.
        torque_noise: The standard deviation of a torque sample, in N·m.
        force_drift: The standard deviation of a force's bias one second after the tare, in N. It is a random walk.
        torque_drift: The standard deviation of a torque's bias one second after the tare, in N·m.
        force_range: The magnitude at which a force channel clips, in N.
        torque_range: The magnitude at which a torque channel clips, in N·m.
        angle_noise: The standard deviation of a joint's angle, in rad.
        velocity_noise: The standard deviation of a joint's velocity, in rad/s.
        joint_torque_noise: The standard deviation of a joint's torque, in N·m.
        delay: How many 120 Hz samples late every stream arrives.

    Raises:
        InputError: If a value is negative, or the delay is not a whole number up to `MAX_DELAY`.
    """

    force_noise: float = 0.1
    torque_noise: float = 0.003
    force_drift: float = 0.02
    torque_drift: float = 0.0005
    force_range: float = 50.0
    torque_range: float = 10.0
    angle_noise: float = 2e-5
    velocity_noise: float = 1e-3
    joint_torque_noise: float = 0.05
    delay: int = 1

    def __post_init__(self) -> None:
        if not all(value >= 0 for value in astuple(self)):
            raise InputError(f"Sensor settings must be zero or more: {self}")
        if not isinstance(self.delay, int | np.integer) or self.delay > MAX_DELAY:
            raise InputError(f"delay is a whole number of 120 Hz samples up to {MAX_DELAY}, and {self.delay} is not.")

    def table(self) -> np.ndarray:
        """Returns each channel's noise, drift in one step, and range, as the rows of a (3, CHANNELS) array."""
        table = np.empty((3, CHANNELS))
        for start in (LEFT, RIGHT, WRIST):
            forces = slice(start, start + 3)
            torques = slice(start + 3, start + 6)
            table[NOISE, forces] = self.force_noise
            table[NOISE, torques] = self.torque_noise
            table[DRIFT, forces] = self.force_drift / np.sqrt(ACTION_HZ)
            table[DRIFT, torques] = self.torque_drift / np.sqrt(ACTION_HZ)
            table[RANGE, forces] = self.force_range
            table[RANGE, torques] = self.torque_range
        table[NOISE, ANGLE:VELOCITY] = self.angle_noise
        table[NOISE, VELOCITY:TORQUE] = self.velocity_noise
        table[NOISE, TORQUE:] = self.joint_torque_noise
        table[DRIFT, ANGLE:] = 0.0
        table[RANGE, ANGLE:] = np.inf
        return table


NOISELESS = SensorModel(
    force_noise=0.0,
    torque_noise=0.0,
    force_drift=0.0,
    torque_drift=0.0,
    angle_noise=0.0,
    velocity_noise=0.0,
    joint_torque_noise=0.0,
)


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
    """Adds delay, drift, noise and clipping to one true sample.

    Args:
        sample: Which of the step's samples this is.
        true: (CHANNELS,), the true values.
        queue: (delay + SAMPLES, CHANNELS), the samples in flight; advanced in place.
        bias: (CHANNELS,), the drift since the tare; advanced in place.
        table: As `SensorModel.table` gives it.
        normal: (SAMPLES + 1, CHANNELS), the step's standard normal draws. The last row drives the drift.
        out: (CHANNELS,), receives what the sensors report.
    """
    delay = len(queue) - SAMPLES
    for channel in range(CHANNELS):
        if sample == 0:
            bias[channel] += table[DRIFT, channel] * normal[SAMPLES, channel]
            for row in range(delay):
                queue[row, channel] = queue[row + SAMPLES, channel]
        queue[delay + sample, channel] = true[channel]
        noisy = queue[sample, channel] + bias[channel] + table[NOISE, channel] * normal[sample, channel]
        out[channel] = min(max(noisy, -table[RANGE, channel]), table[RANGE, channel])


@jit
def read_proprio(position: np.ndarray, rotation: np.ndarray, width: float, start: np.ndarray, out: np.ndarray) -> None:
    """Fills `out` with the `proprio` observation.

    Args:
        position: (3,), of the TCP in the base frame, in metres.
        rotation: (9,), of the TCP in the base frame, row by row.
        width: Between the pads, in metres.
        start: (9,), the rotation at the episode's start.
        out: (PROPRIO_SIZE,).
    """
    tool = mat_of(rotation)
    put_vec(out, POSITION, vec_at(position, 0))
    out[WIDTH] = width
    for column in range(2):
        put_vec(out, ROTATION + 3 * column, tool[column])
        put_vec(out, RELATIVE_ROTATION + 3 * column, apply_transposed(mat_of(start), tool[column]))
