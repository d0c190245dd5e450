"""Any camera that OpenCV opens. A thread keeps its queue empty, so that a frame is never older than it must be."""

import atexit
import threading
import time

import cv2
import numpy as np

from wrenchbench.envs.real.config import Camera
from wrenchbench.envs.real.streams import Fault

FIRST_FRAME_TIMEOUT = 5.0  # s


class Webcam:
    def __init__(self, name: str, config: Camera) -> None:
        self.name, self.config, self.count = f"the {name} camera", config, 0
        patience = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 5000, cv2.CAP_PROP_READ_TIMEOUT_MSEC, 4000]
        self._capture = cv2.VideoCapture(config.source, cv2.CAP_ANY, patience if "://" in str(config.source) else [])
        self._open, self._arrived = True, threading.Event()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        atexit.register(self.close)  # a thread that is still inside OpenCV at the exit aborts the process
        if not self._arrived.wait(FIRST_FRAME_TIMEOUT) or not self.count:
            self.close()
            raise Fault("lost_link", f"{self.name} at {config.source} gives no frame")

    @property
    def time(self) -> float:
        """When the latest frame was taken."""
        return self._latest[0] - self.config.latency

    def check(self, now: float) -> None:
        if (age := now - self._latest[0]) > self.config.timeout:
            raise Fault("stale_sensor", f"nothing from {self.name} for {age:.2f} s")

    def image(self) -> np.ndarray:
        """The whole frame, in RGB."""
        image = cv2.cvtColor(self._latest[1], cv2.COLOR_BGR2RGB)
        return cv2.flip(image, -1) if self.config.upside_down else image

    def close(self) -> None:
        self._open = False
        self._reader.join(FIRST_FRAME_TIMEOUT)
        atexit.unregister(self.close)

    def _read(self) -> None:
        while self._open:
            alive, frame = self._capture.read()
            if alive:
                self._latest, self.count = (time.monotonic(), frame), self.count + 1
            else:
                self._open = False
            self._arrived.set()
        self._capture.release()
