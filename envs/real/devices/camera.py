"""Any camera that OpenCV opens. A thread keeps its queue empty, so that a frame is never older than it must be."""

import atexit
import threading
import time
from typing import NamedTuple

import cv2
import numpy as np

from wrenchbench.envs.real.config import Camera
from wrenchbench.envs.real.streams import Fault

FIRST_FRAME_TIMEOUT = 5.0  # s
# How long OpenCV waits on a camera at a URL, in ms.
URL_TIMEOUTS = (cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 5000, cv2.CAP_PROP_READ_TIMEOUT_MSEC, 4000)
ABOUT_BOTH_AXES = -1  # for `cv2.flip`


class _Frame(NamedTuple):
    arrival: float  # s, on the monotonic clock
    bgr: np.ndarray


class Webcam:
    """Keeps a camera's latest frame.

    Attributes:
        name: What messages call it.
        config: Its section of the rig file.
        count: How many frames have arrived.
    """

    def __init__(self, name: str, config: Camera) -> None:
        """Opens the camera and waits for its first frame. It raises a `Fault` if none comes."""
        self.name = f"the {name} camera"
        self.config = config
        self.count = 0
        timeouts = URL_TIMEOUTS if "://" in str(config.source) else ()
        self._capture = cv2.VideoCapture(config.source, cv2.CAP_ANY, timeouts)
        self._open = True
        self._arrived = threading.Event()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        atexit.register(self.close)  # a thread that is still inside OpenCV at the exit aborts the process
        if not self._arrived.wait(FIRST_FRAME_TIMEOUT) or not self.count:
            self.close()
            raise Fault("lost_link", f"{self.name} at {config.source} gives no frame")

    @property
    def time(self) -> float:
        """This is when the latest frame was taken, in seconds on the monotonic clock."""
        return self._latest.arrival - self.config.latency

    def check(self, now: float) -> None:
        """Raises a `Fault` if no frame has arrived for longer than the camera's timeout."""
        if (age := now - self._latest.arrival) > self.config.timeout:
            raise Fault("stale_sensor", f"nothing from {self.name} for {age:.2f} s")

    def image(self) -> np.ndarray:
        """Returns the whole latest frame, (height, width, 3), in RGB."""
        image = cv2.cvtColor(self._latest.bgr, cv2.COLOR_BGR2RGB)
        return cv2.flip(image, ABOUT_BOTH_AXES) if self.config.upside_down else image

    def close(self) -> None:
        """Stops the thread, which releases the camera."""
        self._open = False
        self._reader.join(FIRST_FRAME_TIMEOUT)
        atexit.unregister(self.close)

    def _read(self) -> None:
        while self._open:
            alive, frame = self._capture.read()
            if alive:
                self._latest = _Frame(time.monotonic(), frame)
                self.count += 1
            else:
                self._open = False
            self._arrived.set()
        self._capture.release()
