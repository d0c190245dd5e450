"""Poses and cameras, as calibration files and recordings give them."""

from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, model_validator
from scipy.spatial.transform import Rotation, Slerp

from wrenchbench.common.settings import Settings
from wrenchbench.controllers.poses import pose

MAX_DISTANCE = 5.0  # m; further than this, the unit is wrong
ROTATION_TOLERANCE = 0.02  # values that were rounded to two decimals pass
MAX_OFF_CENTRE = 0.15  # of an image's side, between its middle and the principal point
Triple = tuple[float, float, float]
Quadruple = tuple[float, float, float, float]


def is_rigid(poses: np.ndarray) -> np.ndarray:
    """Returns whether each of the matrices, (..., 4, 4), is a rotation and a translation."""
    finite = np.isfinite(poses).all(axis=(-2, -1))
    poses = np.where(finite[..., None, None], poses, 0.0).clip(-1e9, 1e9)
    rotations = poses[..., :3, :3]
    skew = np.abs(rotations @ rotations.swapaxes(-1, -2) - np.eye(3)).max(axis=(-2, -1))
    has_last_row = np.abs(poses[..., 3, :] - (0, 0, 0, 1)).max(axis=-1) < 1e-6
    return has_last_row & (skew < ROTATION_TOLERANCE) & (np.linalg.det(rotations) > 0)


def interpolated(known: np.ndarray, poses: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Interpolates poses: positions along lines, and rotations along the shortest arcs.

    Args:
        known: The poses' times, (n,), which must rise.
        poses: The poses, (n, 4, 4).
        times: The times that are wanted, (m,). Beyond the ends of `known`, the first and last pose hold.

    Returns:
        The poses at `times`, (m, 4, 4).
    """
    positions = np.column_stack([np.interp(times, known, axis) for axis in poses[:, :3, 3].T])
    rotations = Slerp(known, Rotation.from_matrix(poses[:, :3, :3]))(times.clip(known[0], known[-1]))
    return pose(positions, rotations.as_matrix())


class _Parts(Settings):
    position: Triple
    rotation: tuple[Triple, Triple, Triple] | None = None
    quaternion_xyzw: Quadruple | None = None
    quaternion_wxyz: Quadruple | None = None


def _from_parts(value: dict) -> np.ndarray:
    """Builds a pose from a position, and either a rotation matrix or a quaternion."""
    if "quaternion" in value:
        raise ValueError("the quaternion's order is not stated: call it quaternion_xyzw or quaternion_wxyz")
    parts = _Parts.model_validate(value)
    if len(value) != 2 or None in value.values():
        raise ValueError("position needs one of rotation, quaternion_xyzw and quaternion_wxyz")
    quaternion = parts.quaternion_xyzw or parts.quaternion_wxyz
    if quaternion is None:
        return pose(parts.position, np.array(parts.rotation))
    if abs(np.linalg.norm(quaternion) - 1) > ROTATION_TOLERANCE:
        raise ValueError("the quaternion's length is not 1")
    scalar_first = parts.quaternion_wxyz is not None
    return pose(parts.position, Rotation.from_quat(quaternion, scalar_first=scalar_first).as_matrix())


def _as_matrix(value: Any) -> list:
    if isinstance(value, dict):
        value = _from_parts(value)
    try:
        matrix = np.array(value, float).reshape(4, 4)
    except (TypeError, ValueError):
        raise ValueError("a pose is a 4×4 matrix, or a position with a rotation or a quaternion") from None
    if not is_rigid(matrix):
        raise ValueError("this is not a rotation beside a position, over a last row of 0 0 0 1")
    if (distance := np.linalg.norm(matrix[:3, 3])) > MAX_DISTANCE:
        raise ValueError(f"the position is {distance:.0f} m away: it must be in metres, and looks like millimetres")
    return pose(matrix[:3, 3], Rotation.from_matrix(matrix[:3, :3]).as_matrix()).tolist()


Transform = Annotated[list[list[float]], BeforeValidator(_as_matrix)]


class Lens(Settings):
    """Describes a camera by OpenCV's camera matrix, in pixels, and its distortion coefficients."""

    matrix: tuple[Triple, Triple, Triple]
    distortion: tuple[float, ...] = (0.0,) * 5

    @model_validator(mode="after")
    def _check(self) -> "Lens":
        if self.matrix[2] != (0, 0, 1) or min(self.matrix[0][0], self.matrix[1][1]) <= 0:
            raise ValueError("matrix must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], in pixels")
        if len(self.distortion) not in (4, 5, 8, 12, 14):
            raise ValueError("distortion must have 4, 5, 8, 12 or 14 coefficients")
        return self

    @staticmethod
    def centred(focal: float, height: int, width: int) -> "Lens":
        """Returns a lens without distortion, whose axis meets the image's middle. All three are in pixels."""
        return Lens(matrix=((focal, 0.0, (width - 1) / 2), (0.0, focal, (height - 1) / 2), (0.0, 0.0, 1.0)))

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the camera matrix, (3, 3), and the distortion coefficients, as OpenCV takes them."""
        return np.array(self.matrix), np.array(self.distortion)

    def problem_with(self, image: np.ndarray) -> str:
        """Says why an image cannot be from this lens, or returns "" if it can.

        A lens holds for one size of image, whose middle is near its principal point.
        """
        height, width = image.shape[:2]
        cx = self.matrix[0][2]
        cy = self.matrix[1][2]
        if abs(cx / width - 0.5) > MAX_OFF_CENTRE or abs(cy / height - 0.5) > MAX_OFF_CENTRE:
            return f"is {width}×{height}, and the camera's matrix is for images of about {2 * cx:.0f}×{2 * cy:.0f}"
        return ""
