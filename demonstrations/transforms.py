"""Poses and cameras, as calibration files and recordings give them."""

from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, model_validator
from scipy.spatial.transform import Rotation, Slerp

from wrenchbench.common.settings import Settings
from wrenchbench.controllers.poses import pose

MAX_DISTANCE = 5.0  # m; further than this, the unit is wrong
ROTATION_TOLERANCE = 0.02  # values that were rounded to two decimals pass
Triple = tuple[float, float, float]
Quadruple = tuple[float, float, float, float]


def is_rigid(poses: np.ndarray) -> np.ndarray:
    """Whether each of (..., 4, 4) is a rotation and a translation."""
    finite = np.isfinite(poses).all(axis=(-2, -1))
    poses = np.where(finite[..., None, None], poses, 0.0).clip(-1e9, 1e9)
    rotations = poses[..., :3, :3]
    skew = np.abs(rotations @ rotations.swapaxes(-1, -2) - np.eye(3)).max(axis=(-2, -1))
    whole = np.abs(poses[..., 3, :] - (0, 0, 0, 1)).max(axis=-1) < 1e-6
    return whole & (skew < ROTATION_TOLERANCE) & (np.linalg.det(rotations) > 0)


def interpolated(known: np.ndarray, poses: np.ndarray, times: np.ndarray) -> np.ndarray:
    """From (n, 4, 4) at rising `known` times. Beyond their ends, those hold."""
    positions = np.column_stack([np.interp(times, known, axis) for axis in poses[:, :3, 3].T])
    rotations = Slerp(known, Rotation.from_matrix(poses[:, :3, :3]))(times.clip(known[0], known[-1]))
    return pose(positions, rotations.as_matrix())


class _Parts(Settings):
    position: Triple
    rotation: tuple[Triple, Triple, Triple] | None = None
    quaternion_xyzw: Quadruple | None = None
    quaternion_wxyz: Quadruple | None = None


def _as_matrix(value: Any) -> list:
    if isinstance(value, dict):
        if "quaternion" in value:
            raise ValueError("the quaternion's order is not stated: call it quaternion_xyzw or quaternion_wxyz")
        parts = _Parts.model_validate(value)
        if len(value) != 2 or None in value.values():
            raise ValueError("position needs one of rotation, quaternion_xyzw and quaternion_wxyz")
        quaternion = parts.quaternion_xyzw or parts.quaternion_wxyz
        if quaternion and abs(np.linalg.norm(quaternion) - 1) > ROTATION_TOLERANCE:
            raise ValueError("the quaternion's length is not 1")
        turn = quaternion and Rotation.from_quat(quaternion, scalar_first=bool(parts.quaternion_wxyz)).as_matrix()
        value = pose(parts.position, np.array(parts.rotation) if turn is None else turn)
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
    """OpenCV's camera matrix and distortion coefficients."""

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
        return Lens(matrix=((focal, 0.0, (width - 1) / 2), (0.0, focal, (height - 1) / 2), (0.0, 0.0, 1.0)))

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array(self.matrix), np.array(self.distortion)

    def problem_with(self, image: np.ndarray) -> str:
        """A lens holds for one size of image, whose middle is near its principal point."""
        (height, width), (cx, cy) = image.shape[:2], (row[2] for row in self.matrix[:2])
        if abs(cx / width - 0.5) > 0.15 or abs(cy / height - 0.5) > 0.15:
            return f"is {width}×{height}, and the camera's matrix is for images of about {2 * cx:.0f}×{2 * cy:.0f}"
        return ""
