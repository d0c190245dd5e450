"""Depth from a calibrated pair of cameras."""

import math

import cv2
import numpy as np
from pydantic import PositiveFloat

from wrenchbench.common.errors import InputError
from wrenchbench.common.settings import Settings
from wrenchbench.demonstrations.transforms import Lens, Transform

BLOCK = 5  # pixels
MIN_DISPARITY = 0.5  # pixels; what has less is put at that depth
MIN_MATCHED = 0.25  # of the pixels


class StereoCalibration(Settings):
    left: Lens
    right: Lens
    right_from_left: Transform  # the R and T of cv2.stereoCalibrate, in metres
    nearest: PositiveFloat = 0.2  # m; nothing is closer to the cameras than this


class Stereo:
    """Rectifies pairs of `shape`, at `scale` times their size, and matches them semi-globally."""

    def __init__(self, calibration: StereoCalibration, shape: tuple[int, int], scale: float = 1.0) -> None:
        transform, size = np.array(calibration.right_from_left), shape[::-1]
        if not -transform[0, 3] > np.abs(transform[1:3, 3]).max():
            raise InputError(
                f"right_from_left has the position {transform[:3, 3].round(3)}. With the right camera to the right of "
                "the left one, its x is negative and the largest. Are the cameras swapped, or is the pose inverted?"
            )
        lenses, small = (calibration.left.arrays(), calibration.right.arrays()), tuple(round(scale * n) for n in size)
        pair = (*lenses[0], *lenses[1], size, transform[:3, :3].copy(), transform[:3, 3:].copy())
        *turns, left, right, self._reprojection, _, _ = cv2.stereoRectify(*pair, alpha=0, newImageSize=small)
        self._maps = [
            cv2.initUndistortRectifyMap(*lens, turn, projection, small, cv2.CV_16SC2)
            for lens, turn, projection in zip(lenses, turns, (left, right), strict=True)
        ]
        self.focal, self._unturn, self._blur = left[0, 0], turns[0], max(round(1 / scale), 1) | 1
        self._range = 16 * math.ceil(min(-right[0, 3] / calibration.nearest, small[0]) / 16)
        smoothness = {"P1": 8 * BLOCK**2, "P2": 64 * BLOCK**2, "mode": cv2.STEREO_SGBM_MODE_SGBM_3WAY}
        self._matcher = cv2.StereoSGBM.create(
            0,
            self._range,
            BLOCK,
            disp12MaxDiff=1,
            uniquenessRatio=5,
            speckleWindowSize=30,
            speckleRange=1,
            **smoothness,
        )

    def points(self, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A point in the left camera's frame for each rectified pixel, and its colour: (n, 3) each."""
        disparity, matched, colours = self._match(left, right)
        points = cv2.reprojectImageTo3D(_filled(disparity, matched).clip(MIN_DISPARITY), self._reprojection)
        return points.reshape(-1, 3) @ self._unturn, colours.reshape(-1, 3)

    def check(self, left: np.ndarray, right: np.ndarray) -> None:
        shares = [self._match(*pair)[1].mean() for pair in ((left, right), (right, left))]
        if shares[0] < max(MIN_MATCHED, shares[1]):
            raise InputError(
                f"Only {shares[0]:.0%} of the first stereo pair could be matched, and {shares[1]:.0%} the other way "
                "round. Check the calibration, and that left and right are not swapped."
            )

    def _match(self, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The disparity, where it holds, and the rectified left image."""
        rectified = [
            cv2.remap(
                cv2.blur(image, (self._blur, self._blur)), *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
            )
            for image, maps in zip((left, right), self._maps, strict=True)
        ]
        # The matcher gives nothing within its range of the left edge.
        padded = [cv2.copyMakeBorder(image, 0, 0, self._range, 0, cv2.BORDER_REPLICATE) for image in rectified]
        disparity = self._matcher.compute(*padded)[:, self._range :].astype(np.float32) / 16
        return disparity, (disparity > 0) & (disparity <= np.arange(disparity.shape[1])), rectified[0]


def _filled(disparity: np.ndarray, matched: np.ndarray) -> np.ndarray:
    """What only one camera sees lies behind its neighbours, so it takes the further of the two in its row."""
    sides = []
    for order in (slice(None), slice(None, None, -1)):
        nearest = np.maximum.accumulate(matched[:, order] * np.arange(disparity.shape[1]), axis=1)
        sides.append(np.take_along_axis(np.where(matched, disparity, np.inf)[:, order], nearest, axis=1)[:, order])
    return np.nan_to_num(np.minimum(*sides), posinf=0.0)
