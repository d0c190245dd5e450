"""A device's timestamped readings, and the faults that stop the arm."""

import time
from collections import deque
from typing import NamedTuple

import numpy as np

from wrenchbench.controllers.resampling import interval_means
from wrenchbench.envs.real.config import Device

KEPT = 1500  # readings; three seconds of the control loop's


class Fault(Exception):
    """Stops the arm.

    Attributes:
        cause: A short name, such as "lost_link", which becomes the episode's failure.
        detail: What happened, for the user.
    """

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(cause, detail)
        self.cause = cause
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.cause}: {self.detail}"


class Readings(NamedTuple):
    """Holds a span of a stream."""

    times: np.ndarray  # (n,), in seconds on the monotonic clock
    values: np.ndarray  # (n, channels)


class Stream:
    """Keeps a device's latest readings, and notices when they stop. Times are in seconds on the monotonic clock."""

    def __init__(self, name: str, device: Device, noisy: bool = True, silence: str = "stale_sensor") -> None:
        """Starts an empty stream.

        Args:
            name: What messages call the device.
            device: Its latency and timeout.
            noisy: Whether it is a sensor that is never quite still, so that it counts as frozen if it repeats itself.
            silence: The cause of the fault when nothing arrives.
        """
        self.name = name
        self.device = device
        self.noisy = noisy
        self._silence = silence
        self.readings: deque[tuple[float, np.ndarray]] = deque(maxlen=KEPT)
        self.count = 0  # of the device's own samples, several of which may make one reading
        self.round_trip: float | None = None  # s, from a request to its answer
        self._heard = time.monotonic()
        self._changed = self._heard
        self._raw = b""

    @property
    def latest(self) -> np.ndarray:
        """These are the values of the latest reading."""
        _, values = self.readings[-1]
        return values

    def push(self, now: float, values: np.ndarray, raw: bytes = b"", count: int = 1) -> None:
        """Adds a reading, dated back by the device's latency.

        Args:
            now: When it arrived.
            values: Its values, (channels,).
            raw: What the device sent, by which a frozen one is noticed.
            count: How many of the device's own samples it is the mean of.

        Raises:
            Fault: If a value is not finite.
        """
        if not np.isfinite(values).all():
            raise Fault("nan", f"{self.name} gave a value that is not finite")
        self.readings.append((now - self.device.latency, values))
        self._heard = now
        self.count += count
        if raw != self._raw or not self.noisy:
            self._changed = now
            self._raw = raw

    def check(self, now: float) -> None:
        """Raises a `Fault` if the device has been silent, or has repeated itself, for longer than its timeout."""
        if now - self._heard > self.device.timeout:
            raise Fault(self._silence, f"nothing from {self.name} for {now - self._heard:.2f} s")
        if now - self._changed > self.device.timeout:
            raise Fault("frozen_stream", f"{self.name} has repeated itself for {now - self._changed:.2f} s")

    def since(self, start: float) -> Readings:
        """Returns the readings from the last one before `start` on. Another thread may push meanwhile."""
        recent = []
        for reading in reversed(list(self.readings)):
            recent.append(reading)
            when, _ = reading
            if when <= start:
                break
        times, values = zip(*reversed(recent), strict=True)
        return Readings(np.array(times), np.array(values))

    def means(self, edges: np.ndarray) -> np.ndarray:
        """Returns the mean between each two neighbouring times of `edges`, (len(edges) - 1, channels)."""
        times, values = self.since(edges[0])
        return interval_means(times, values, edges)


class Tared:
    """Gives `tare` to a source of wrenches that takes `bias` off each reading before it goes into `stream`."""

    stream: Stream
    bias: np.ndarray

    def tare(self, start: float) -> None:
        """Takes the mean of the readings since `start` as zero."""
        self.bias = self.bias + self.stream.since(start).values.mean(axis=0)
