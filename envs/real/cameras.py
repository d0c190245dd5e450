"""A rig's cameras and gels, which are read in the policy's process."""

from contextlib import ExitStack, closing

import cv2
import numpy as np

from wrenchbench.common.images import crop_and_resize
from wrenchbench.envs.real.config import Camera, RigFile
from wrenchbench.envs.real.devices.camera import Webcam
from wrenchbench.envs.real.devices.gelsight import GelCalibration, cleaned
from wrenchbench.envs.sensors import CAMERAS, TACTILE

GELS = ("left gel", "right gel")


class RigCameras(ExitStack):
    """Opens those of a rig's cameras and gels that `sensors` need, and holds them by name in `cameras`."""

    def __init__(self, config: RigFile, sensors: tuple[str, ...]) -> None:
        super().__init__()
        needed = {CAMERAS[sensor] for sensor in sensors if sensor in CAMERAS}
        wanted: dict[str, Camera] = {name: camera for name, camera in config.cameras.items() if name in needed}
        self._gels = config.gels if config.gels and set(TACTILE) & set(sensors) else ()
        wanted |= dict(zip(GELS, self._gels, strict=False))
        files = [gel.calibration for gel in self._gels if gel.calibration and "tactile_depth" in sensors]
        self._calibrations = [GelCalibration.load(file) for file in files]
        with ExitStack() as stack:
            self.cameras = {name: stack.enter_context(closing(Webcam(name, each))) for name, each in wanted.items()}
            self.push(stack.pop_all())

    def check(self, now: float) -> None:
        """Raises a `Fault` if any camera has stopped delivering frames by the monotonic time `now`."""
        for camera in self.cameras.values():
            camera.check(now)

    def tare(self) -> None:
        """Takes the gels' present images as the untouched ones, from which depth is measured."""
        self._untouched = self._cleaned() if self._calibrations else []

    def time_of(self, sensor: str) -> float:
        """Returns the monotonic time of the latest frame of a camera's or the gels' sensor, in seconds."""
        return self.cameras[CAMERAS.get(sensor, GELS[0])].time

    def touch(self, sensor: str, rows: int, columns: int) -> np.ndarray:
        """Reads both gels, as `Rig.touch` describes."""
        if sensor == "tactile_rgb":
            images = zip(GELS, self._gels, strict=True)
            return np.array(
                [crop_and_resize(self.cameras[name].image(), rows, columns, gel.border) for name, gel in images]
            )
        gels = zip(self._calibrations, self._cleaned(), self._untouched, strict=True)
        depths = [calibration.depth(image, untouched) for calibration, image, untouched in gels]
        return np.array([cv2.resize(depth, (columns, rows), interpolation=cv2.INTER_AREA) for depth in depths])

    def _cleaned(self) -> list[np.ndarray]:
        return [cleaned(self.cameras[name].image(), gel.border) for name, gel in zip(GELS, self._gels, strict=True)]
