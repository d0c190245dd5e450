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
from wrenchbench.envs.real.devices.framing import Framer
from wrenchbench.envs.real.streams import KEPT, Fault, Stream

HEADER, CHANNELS, PACKET_SIZE = b"\0\0", 12, 50
IDLE, STREAM = b"i", b"s"


def packet(counts: np.ndarray) -> bytes:
    return HEADER + counts.astype("<u2").tobytes()


def framer() -> Framer:
    return Framer(len(HEADER), lambda head: PACKET_SIZE * (head == HEADER))


def counts_of(frame: bytes) -> np.ndarray:
    return np.frombuffer(frame, "<u2", offset=len(HEADER)).reshape(2, CHANNELS)


def mount(side: float, finger: Finger, width: float = 0.0) -> np.ndarray:
    """A sensor's pose in the tool's frame, with the hand open by `width`."""
    axes = finger_sensor_axes(side) @ rotation_matrix(np.array([0.0, 0.0, finger.turn]))
    return pose((side * (finger.depth + width / 2), 0.0, 0.0), axes)


class Norms(BaseModel):
    mu_x: Annotated[list[float], Field(min_length=CHANNELS, max_length=CHANNELS)]
    sd_x: Annotated[list[PositiveFloat], Field(min_length=CHANNELS, max_length=CHANNELS)]
    mu_y: Annotated[list[float], Field(min_length=6, max_length=6)]
    sd_y: Annotated[list[float], Field(min_length=6, max_length=6)]


class Calibration:
    def __init__(self, finger: Finger) -> None:
        self._norms = [np.array(values) for values in read_yaml(Norms, finger.norms).model_dump().values()]
        try:
            self._session = session(finger.model)
            self(np.zeros(CHANNELS))
        except Exception as error:  # the library's errors share no base
            raise InputError(
                f"{finger.model} is not a CoinFT's model, from `input` (1, 12) to (1, 6): {error}"
            ) from error

    def __call__(self, tared_counts: np.ndarray) -> np.ndarray:
        """The wrench in the sensor's own frame."""
        mean_in, scale_in, mean_out, scale_out = self._norms
        given = ((tared_counts - mean_in) / scale_in).astype(np.float32)[None]
        return self._session.run(None, {"input": given})[0][0] * scale_out + mean_out


class CoinFts:
    """The stream has the left finger's wrench and then the right one's, in the tool's frame."""

    def __init__(self, config: Fingers) -> None:
        self._fingers = fingers = (config.left, config.right)
        self._calibrations = [Calibration(finger) for finger in fingers]
        self._unloaded = [calibration(np.zeros(CHANNELS)) for calibration in self._calibrations]
        self._framer, self._counts = framer(), deque[tuple[float, np.ndarray]](maxlen=KEPT)
        self._zero: np.ndarray | None = None
        self.width = 0.0
        try:
            self._serial = serial.Serial(config.port, config.baud, timeout=0, write_timeout=1, exclusive=True)
            self._serial.write(IDLE)
            time.sleep(0.2)
            self._serial.reset_input_buffer()
            self._serial.write(STREAM)
        except OSError as error:
            raise Fault("lost_link", f"cannot open the fingers at {config.port}: {error}") from error
        self.stream, start = Stream("the fingers", config), time.monotonic()
        while not self._serial.in_waiting and time.monotonic() < start + config.timeout:
            time.sleep(0.0002)
        self.stream.round_trip = time.monotonic() - start

    def poll(self, now: float) -> None:
        try:
            frames = self._framer.feed(self._serial.read(4096))
        except OSError as error:
            raise Fault("lost_link", f"the fingers: {error}") from error
        if not frames:
            return
        counts = np.add.reduce([counts_of(frame) for frame in frames], dtype=float) / len(frames)
        self._counts.append((now, counts))
        self._zero = counts if self._zero is None else self._zero
        wrenches = np.empty((2, 6))
        for index, tared in enumerate(counts - self._zero):
            place = mount(SIDES[index], self._fingers[index], self.width)
            wrenches[index] = transformed(self._calibrations[index](tared) - self._unloaded[index], place)
        self.stream.push(now, wrenches.ravel(), frames[-1], len(frames))

    def tare(self, start: float) -> None:
        """Of the counts, because the model is not linear."""
        self._zero = np.mean([counts for when, counts in self._counts if when >= start], axis=0)

    def close(self) -> None:
        with suppress(OSError):
            self._serial.write(IDLE)
        self._serial.close()
