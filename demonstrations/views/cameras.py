"""The simulated rig's stereo pair. The external camera's image is the middle of the left one's."""

import math

import numpy as np

from wrenchbench.controllers.poses import pose
from wrenchbench.demonstrations.transforms import Lens
from wrenchbench.demonstrations.views.stereo import StereoCalibration
from wrenchbench.envs.sim.rendering.camera import focal_length
from wrenchbench.envs.sim.rig import SimRig
from wrenchbench.envs.sim.world import View

FIELD = 0.75  # the external camera's share of the left image
LEFT_FROM_RIGHT = pose((0.035, 0.0, 0.0), np.eye(3))
NEAREST = 0.16


class StereoRecorder:
    def __init__(self, rig: SimRig, image_size: int) -> None:
        self.rig, self.size = rig, 2 * image_size
        self.pairs: list[tuple[np.ndarray, np.ndarray]] = []

    def shoot(self) -> None:
        view = self._left()
        left, right = (View(place, view.fovy) for place in (view.pose, view.pose @ LEFT_FROM_RIGHT))
        snapshot = self.rig.cameras.snapshot
        self.pairs.append((snapshot(left, self.size, self.size), snapshot(right, self.size, self.size)))

    def calibration(self) -> StereoCalibration:
        lens = Lens.centred(focal_length(self._left().fovy, self.size), self.size, self.size)
        return StereoCalibration(
            left=lens, right=lens, right_from_left=np.linalg.inv(LEFT_FROM_RIGHT).tolist(), nearest=NEAREST
        )

    def _left(self) -> View:
        place, fovy = self.rig.external
        return View(place, 2 * math.degrees(math.atan(math.tan(math.radians(fovy) / 2) / FIELD)))
