"""Wrenches from one frame to another."""

import numpy as np

from wrenchbench.common.jit import jit
from wrenchbench.controllers.frames import add, apply, cross, mat_of, put_vec, vec_at


@jit
def transformed(wrench_b: np.ndarray, a_from_b: np.ndarray) -> np.ndarray:
    """Returns a wrench, given in b's axes about b's origin, in a's axes about a's origin."""
    rotation = mat_of(a_from_b[:3, :3].flatten())
    wrench_a = np.empty(6)
    force = apply(rotation, vec_at(wrench_b, 0))
    put_vec(wrench_a, 0, force)
    put_vec(wrench_a, 3, add(apply(rotation, vec_at(wrench_b, 3)), cross(a_from_b[:3, 3], force)))
    return wrench_a


def finger_sensor_axes(side: float) -> np.ndarray:
    """Returns a CoinFT's axes in the tool's, on the finger at `side` (1 or -1) along x. Its z points into the gap."""
    return np.array([[0.0, 0.0, -side], [0.0, -side, 0.0], [-1.0, 0.0, 0.0]])
