"""Depth from a calibrated pair of cameras."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from pydantic import PositiveFloat

from wrenchbench.common.errors import InputError
from wrenchbench.common.settings import Settings
from wrenchbench.demonstrations.transforms import Lens, Transform

BLOCK = 5  # pixels
MIN_DISPARITY = 0.5  # pixels; what has less is put at that depth
MIN_MATCHED = 0.25  # of the pixels
SUBPIXELS = 16  # the matcher gives disparities in sixteenths of a pixel
RANGE_STEP = 16  # pixels; its range of disparities must be a multiple of this


class StereoCalibration(Settings):
    """Describes a stereo pair: each camera's lens, and the pose between them."""

    left: Lens
    right: Lens
    right_from_left: Transform  # the R and T of cv2.stereoCalibrate, in metres
    nearest: PositiveFloat = 0.2  # m; nothing is closer to the cameras than this


class _Match(NamedTuple):
    disparity: np.ndarray  # pixels
    matched: np.ndarray  # where the disparity holds
    colours: np.ndarray  # the rectified left image


class Stereo:
    """Rectifies pairs of `shape`, (height, width), at `scale` times their size, and matches them semi-globally.

    Attributes:
        focal: The focal length of the rectified images, in pixels.
    """

    def __init__(self, calibration: StereoCalibration, shape: tuple[int, int], scale: float = 1.0) -> None:
        transform = np.array(calibration.right_from_left)
        size = shape[::-1]
        if not -transform[0, 3] > np.abs(transform[1:3, 3]).max():
            raise InputError(
                f"right_from_left has the position {transform[:3, 3].round(3)}. With the right camera to the right of "
                "the left one, its x is negative and the largest. Are the cameras swapped, or is the pose inverted?"
            )
        scaled_size = tuple(round(scale * side) for side in size)
        left_matrix, left_distortion = calibration.left.arrays()
        right_matrix, right_distortion = calibration.right.arrays()
        left_turn, right_turn, left_projection, right_projection, self._reprojection, _, _ = cv2.stereoRectify(
            left_matrix,
            left_distortion,
            right_matrix,
            right_distortion,
            imageSize=size,
            R=transform[:3, :3].copy(),
            T=transform[:3, 3:].copy(),
            alpha=0,
            newImageSize=scaled_size,
        )
        self._left_maps = cv2.initUndistortRectifyMap(
            left_matrix, left_distortion, left_turn, left_projection, scaled_size, cv2.CV_16SC2
        )
        self._right_maps = cv2.initUndistortRectifyMap(
            right_matrix, right_distortion, right_turn, right_projection, scaled_size, cv2.CV_16SC2
        )
        self.focal = left_projection[0, 0]
        self._unturn = left_turn
        blur = max(round(1 / scale), 1)
        self._blur = blur if blur % 2 else blur + 1  # an even kernel would shift the image
        most_disparity = min(-right_projection[0, 3] / calibration.nearest, scaled_size[0])
        self._range = RANGE_STEP * math.ceil(most_disparity / RANGE_STEP)
        self._matcher = cv2.StereoSGBM.create(
            minDisparity=0,
            numDisparities=self._range,
            blockSize=BLOCK,
            P1=8 * BLOCK**2,
            P2=64 * BLOCK**2,
            disp12MaxDiff=1,
            uniquenessRatio=5,
            speckleWindowSize=30,
            speckleRange=1,
            mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
        )

    def points(self, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns each rectified pixel's point in the left camera's frame, in metres, and its colour: (n, 3) each."""
        disparity, matched, colours = self._match(left, right)
        points = cv2.reprojectImageTo3D(_filled(disparity, matched).clip(MIN_DISPARITY), self._reprojection)
        return points.reshape(-1, 3) @ self._unturn, colours.reshape(-1, 3)

    def check(self, left: np.ndarray, right: np.ndarray) -> None:
        """Raises `InputError` if too little of a pair can be matched, or if more can with its images swapped."""
        share = self._match(left, right).matched.mean()
        swapped_share = self._match(right, left).matched.mean()
        if share < max(MIN_MATCHED, swapped_share):
            raise InputError(
                f"Only {share:.0%} of the first stereo pair could be matched, and {swapped_share:.0%} the other way "
                "round. Check the calibration, and that left and right are not swapped."
            )

    def _match(self, left: np.ndarray, right: np.ndarray) -> _Match:
        left = self._rectified(left, self._left_maps)
        right = self._rectified(right, self._right_maps)
        padded = self._matcher.compute(self._padded(left), self._padded(right))
        disparity = padded[:, self._range :].astype(np.float32) / SUBPIXELS
        matched = (disparity > 0) & (disparity <= np.arange(disparity.shape[1]))
        return _Match(disparity=disparity, matched=matched, colours=left)

    def _rectified(self, image: np.ndarray, maps: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        blurred = cv2.blur(image, (self._blur, self._blur))
        return cv2.remap(blurred, *maps, interpolation=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def _padded(self, image: np.ndarray) -> np.ndarray:
        """Widens an image to the left, since the matcher gives nothing within its range of that edge."""
        return cv2.copyMakeBorder(image, top=0, bottom=0, left=self._range, right=0, borderType=cv2.BORDER_REPLICATE)


def _filled(disparity: np.ndarray, matched: np.ndarray) -> np.ndarray:
    """What only one camera sees lies behind its neighbours, so it takes the further of the two in its row."""
    sides = []
    for order in (slice(None), slice(None, None, -1)):
        known = np.where(matched, disparity, np.inf)[:, order]
        columns = np.where(matched[:, order], np.arange(disparity.shape[1]), 0)
        nearest = np.maximum.accumulate(columns, axis=1)
        sides.append(np.take_along_axis(known, nearest, axis=1)[:, order])
    return np.nan_to_num(np.minimum(*sides), posinf=0.0)
