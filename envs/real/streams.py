"""A device's timestamped readings, and the faults that stop the arm."""

import time
from collections import deque

import numpy as np

from wrenchbench.controllers.resampling import interval_means
from wrenchbench.envs.real.config import Device

KEPT = 1500  # readings; three seconds of the control loop's


class Fault(Exception):
    """`cause` becomes the episode's failure."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(cause, detail)
        self.cause, self.detail = cause, detail

    def __str__(self) -> str:
        return f"{self.cause}: {self.detail}"


class Stream:
    """A live sensor is never quite still, so a `noisy` one that repeats itself counts as frozen."""

    def __init__(self, name: str, device: Device, noisy: bool = True, silence: str = "stale_sensor") -> None:
        self.name, self.device, self.noisy, self._silence = name, device, noisy, silence
        self.readings: deque[tuple[float, np.ndarray]] = deque(maxlen=KEPT)
        self.count = 0  # of the device's own samples, several of which may make one reading
        self.round_trip: float | None = None  # s, from a request to its answer
        self._heard = self._changed = time.monotonic()
        self._raw = b""

    @property
    def latest(self) -> np.ndarray:
        return self.readings[-1][1]

    def push(self, now: float, values: np.ndarray, raw: bytes = b"", count: int = 1) -> None:
        if not np.isfinite(values).all():
            raise Fault("nan", f"{self.name} gave a value that is not finite")
        self.readings.append((now - self.device.latency, values))
        self._heard, self.count = now, self.count + count
        if raw != self._raw or not self.noisy:
            self._changed, self._raw = now, raw

    def check(self, now: float) -> None:
        if now - self._heard > self.device.timeout:
            raise Fault(self._silence, f"nothing from {self.name} for {now - self._heard:.2f} s")
        if now - self._changed > self.device.timeout:
            raise Fault("frozen_stream", f"{self.name} has repeated itself for {now - self._changed:.2f} s")

    def since(self, start: float) -> tuple[np.ndarray, np.ndarray]:
        """The times and values from the last reading before `start` on. Another thread may push meanwhile."""
        readings, first = list(self.readings), -1
        while first > -len(readings) and readings[first][0] > start:
            first -= 1
        times, values = zip(*readings[first:], strict=True)
        return np.array(times), np.array(values)

    def means(self, edges: np.ndarray) -> np.ndarray:
        return interval_means(*self.since(edges[0]), edges)


class Tared:
    """A source of wrenches, which takes `bias` off each reading before it goes into `stream`."""

    stream: Stream
    bias: np.ndarray

    def tare(self, start: float) -> None:
        self.bias = self.bias + self.stream.since(start)[1].mean(axis=0)
