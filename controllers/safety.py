"""The safety stop on the net wrench."""

import numpy as np

from wrenchbench.common.jit import jit
from wrenchbench.controllers.frames import norm, vec_at

FORCE_LIMIT = 20.0  # N
TORQUE_LIMIT = 6.0  # N·m


@jit
def over_limit(wrench: np.ndarray) -> bool:
    """Tells whether the force or the torque of a wrench, (6,), is great enough to stop the arm."""
    return norm(vec_at(wrench, 0)) > FORCE_LIMIT or norm(vec_at(wrench, 3)) > TORQUE_LIMIT
