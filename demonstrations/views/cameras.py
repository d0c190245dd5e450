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
NEAREST = 0.16  # m; nothing in a scene is closer to the cameras


class StereoRecorder:
    """Films a simulated rig with a stereo pair.

    Attributes:
        rig: The rig that is filmed.
        size: The side of the images, in pixels, which is twice the external camera's.
        pairs: The left and right images so far, each (size, size, 3).
    """

    def __init__(self, rig: SimRig, image_size: int) -> None:
        self.rig = rig
        self.size = 2 * image_size
        self.pairs: list[tuple[np.ndarray, np.ndarray]] = []

    def shoot(self) -> None:
        """Adds the scene as it is now to `pairs`."""
        left = self._left()
        right = View(left.pose @ LEFT_FROM_RIGHT, left.fovy)
        snapshot = self.rig.cameras.snapshot
        self.pairs.append((snapshot(left, self.size, self.size), snapshot(right, self.size, self.size)))

    def calibration(self) -> StereoCalibration:
        """Returns the pair's exact calibration."""
        lens = Lens.centred(focal_length(self._left().fovy, self.size), self.size, self.size)
        return StereoCalibration(
            left=lens, right=lens, right_from_left=np.linalg.inv(LEFT_FROM_RIGHT).tolist(), nearest=NEAREST
        )

    def _left(self) -> View:
        place, fovy = self.rig.external
        return View(place, 2 * math.degrees(math.atan(math.tan(math.radians(fovy) / 2) / FIELD)))
