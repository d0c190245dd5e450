"""Rotation vectors and quaternions that change smoothly from row to row.

Each rotation has many rotation vectors and two quaternions. The shortest vector flips at half a turn, which is just
where a hand that points down is.
"""

import numpy as np
from scipy.spatial.transform import Rotation

TURN = 2 * np.pi
LONGEST = 0.75 * TURN  # towards a whole turn, a small rotation changes the vector by more and more


def smooth_vectors(poses: np.ndarray, near: np.ndarray | None = None) -> np.ndarray:
    """Returns the rotation vectors of a path, each as near as can be to the one before.

    Args:
        poses: The path, (n, 4, 4).
        near: A rotation vector (3,) for the first to be near, so that paths agree with each other. It is overruled
            where it would lead the path towards a whole turn. By default, the first vector is the shortest.

    Returns:
        (n, 3), in radians. They may be longer than pi.
    """
    shortest = Rotation.from_matrix(poses[:, :3, :3]).as_rotvec()
    vectors = _followed(shortest, shortest[0] if near is None else near)
    if _longest(vectors) <= LONGEST:
        return vectors
    starts = (shortest[0], -TURN * _axis(shortest[0], vectors[-1]))
    return min((_followed(shortest, start) for start in starts), key=_longest)


def nearest_vectors(poses: np.ndarray, near: np.ndarray) -> np.ndarray:
    """Returns the rotation vectors of poses that accompany a path, such as its commands.

    Args:
        poses: (n, 4, 4).
        near: The path's rotation vectors, (n, 3), in radians.

    Returns:
        (n, 3), each as near as can be to its row of `near`.
    """
    shortest = Rotation.from_matrix(poses[:, :3, :3]).as_rotvec()
    return np.array([_nearest(vector, other) for vector, other in zip(shortest, near, strict=True)])


def quaternions(vectors: np.ndarray, scalar_first: bool) -> np.ndarray:
    """Returns quaternions that never change sign where their rotation vectors are smooth.

    Args:
        vectors: Rotation vectors, (n, 3), in radians.
        scalar_first: Whether the order is wxyz, and not xyzw.

    Returns:
        (n, 4), of unit length.
    """
    return Rotation.from_rotvec(vectors).as_quat(canonical=False, scalar_first=scalar_first)


def _followed(shortest: np.ndarray, previous: np.ndarray) -> np.ndarray:
    vectors = np.empty_like(shortest)
    for index, vector in enumerate(shortest):
        vectors[index] = _nearest(vector, previous)
        previous = vectors[index]
    return vectors


def _nearest(vector: np.ndarray, near: np.ndarray) -> np.ndarray:
    axis = _axis(vector, near)
    return vector + TURN * round(float((near - vector) @ axis) / TURN) * axis


def _axis(vector: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    """Returns a rotation's unit axis. A rotation by zero has none, and takes that of `otherwise`."""
    direction = vector if vector @ vector > 1e-18 else otherwise
    return direction / max(np.sqrt(direction @ direction), 1e-9)


def _longest(vectors: np.ndarray) -> float:
    return float(np.linalg.norm(vectors, axis=1).max())
