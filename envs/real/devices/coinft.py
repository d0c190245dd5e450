"""Two CoinFT fingers behind UMI-FT's Teensy bridge. They send raw counts, and the wrench is computed here."""

import time
from collections import deque
from contextlib import suppress
from typing import Annotated

import numpy as np
import serial
from pydantic import BaseModel, Field, PositiveFloat

from wrenchbench.common.errors import InputError
from wrenchbench.common.onnx_sessions import session
from wrenchbench.common.settings import read_yaml
from wrenchbench.controllers.frames import rotation_matrix
from wrenchbench.controllers.gripper import SIDES
from wrenchbench.controllers.poses import pose
from wrenchbench.controllers.wrenches import finger_sensor_axes, transformed
from wrenchbench.envs.real.config import Finger, Fingers
from wrenchbench.envs.real.devices.framing import POLL_INTERVAL, Framer
from wrenchbench.envs.real.streams import KEPT, Fault, Stream

HEADER = b"\0\0"
CHANNELS = 12  # of each finger, each a uint16
PACKET_SIZE = 50  # bytes: the header, and both fingers' channels
# The bridge's commands.
IDLE = b"i"
STREAM = b"s"
IDLING_SECONDS = 0.2  # in which an earlier stream's last bytes arrive
READ_BYTES = 4096


def packet(counts: np.ndarray) -> bytes:
    """Encodes both fingers' counts, (2, 12), as the bridge sends them."""
    return HEADER + counts.astype("<u2").tobytes()


def framer() -> Framer:
    """Returns a framer of the bridge's packets."""
    return Framer(len(HEADER), lambda head: PACKET_SIZE if head == HEADER else 0)


def counts_of(frame: bytes) -> np.ndarray:
    """Decodes a packet into the left and the right finger's counts, (2, 12)."""
    return np.frombuffer(frame, "<u2", offset=len(HEADER)).reshape(2, CHANNELS)


def mount(side: float, finger: Finger, width: float = 0.0) -> np.ndarray:
    """Returns a sensor's pose in the tool's frame, (4, 4).

    Args:
        side: 1 for the left finger, which lies at +x, and -1 for the right one.
        finger: Its section of the rig file.
        width: How far the hand is open, in metres.
    """
    axes = finger_sensor_axes(side) @ rotation_matrix(np.array([0.0, 0.0, finger.turn]))
    return pose((side * (finger.depth + width / 2), 0.0, 0.0), axes)


class Norms(BaseModel):
    """Holds the means and deviations that normalise a model's counts (x) and wrench (y), under UMI-FT's names."""

    mu_x: Annotated[list[float], Field(min_length=CHANNELS, max_length=CHANNELS)]
    sd_x: Annotated[list[PositiveFloat], Field(min_length=CHANNELS, max_length=CHANNELS)]
    mu_y: Annotated[list[float], Field(min_length=6, max_length=6)]
    sd_y: Annotated[list[float], Field(min_length=6, max_length=6)]


class Calibration:
    """Turns one CoinFT's counts into a wrench, with its ONNX model."""

    def __init__(self, finger: Finger) -> None:
        norms = read_yaml(Norms, finger.norms)
        self._counts_mean = np.array(norms.mu_x)
        self._counts_scale = np.array(norms.sd_x)
        self._wrench_mean = np.array(norms.mu_y)
        self._wrench_scale = np.array(norms.sd_y)
        try:
            self._session = session(finger.model)
            self(np.zeros(CHANNELS))
        except Exception as error:  # the library's errors share no base
            raise InputError(
                f"{finger.model} is not a CoinFT's model, from `input` (1, 12) to (1, 6): {error}"
            ) from error

    def __call__(self, tared_counts: np.ndarray) -> np.ndarray:
        """Returns the wrench, (6,), in N and N·m and in the sensor's own frame, from its tared counts, (12,)."""
        normalised = ((tared_counts - self._counts_mean) / self._counts_scale).astype(np.float32)
        batch = self._session.run(None, {"input": normalised[None]})[0]
        return batch[0] * self._wrench_scale + self._wrench_mean


class CoinFts:
    """Reads both fingers.

    Attributes:
        stream: The left finger's wrench and then the right one's, (12,), in tool axes and about the TCP.
        width: How far the hand is open, in metres. Set it before each poll, since it places the sensors.
    """

    def __init__(self, config: Fingers) -> None:
        self._fingers = (config.left, config.right)
        self._calibrations = [Calibration(finger) for finger in self._fingers]
        self._unloaded = [calibration(np.zeros(CHANNELS)) for calibration in self._calibrations]
        self._framer = framer()
        self._counts: deque[tuple[float, np.ndarray]] = deque(maxlen=KEPT)
        self._zero: np.ndarray | None = None
        self.width = 0.0
        try:
            self._serial = serial.Serial(config.port, config.baud, timeout=0, write_timeout=1, exclusive=True)
            self._serial.write(IDLE)
            time.sleep(IDLING_SECONDS)
            self._serial.reset_input_buffer()
            self._serial.write(STREAM)
        except OSError as error:
            raise Fault("lost_link", f"cannot open the fingers at {config.port}: {error}") from error
        self.stream = Stream("the fingers", config)
        start = time.monotonic()
        while not self._serial.in_waiting and time.monotonic() < start + config.timeout:
            time.sleep(POLL_INTERVAL)
        self.stream.round_trip = time.monotonic() - start

    def poll(self, now: float) -> None:
        """Pushes the mean of the packets that have arrived as one reading. It never waits."""
        try:
            frames = self._framer.feed(self._serial.read(READ_BYTES))
        except OSError as error:
            raise Fault("lost_link", f"the fingers: {error}") from error
        if not frames:
            return
        counts = np.add.reduce([counts_of(frame) for frame in frames], dtype=float) / len(frames)
        self._counts.append((now, counts))
        if self._zero is None:
            self._zero = counts
        wrenches = np.empty((2, 6))
        for index, tared in enumerate(counts - self._zero):
            place = mount(SIDES[index], self._fingers[index], self.width)
            wrenches[index] = transformed(self._calibrations[index](tared) - self._unloaded[index], place)
        self.stream.push(now, wrenches.ravel(), raw=frames[-1], count=len(frames))

    def tare(self, start: float) -> None:
        """Takes the mean counts since `start` as zero. The wrench cannot be tared, because the model is not linear."""
        self._zero = np.mean([counts for when, counts in self._counts if when >= start], axis=0)

    def close(self) -> None:
        """Stops the bridge's stream, and closes the port."""
        with suppress(OSError):
            self._serial.write(IDLE)
        self._serial.close()
