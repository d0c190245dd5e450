"""What tasks and scripts read from a world's bodies: their axes, their loads, and whether they are at rest."""

import math

import numpy as np

from wrenchbench.envs.sim.stepping import LEFT_FINGER, RIGHT_FINGER
from wrenchbench.envs.sim.world import World

# A row of `world.body_rotation` or `world.geom_rotation` is a flattened rotation matrix. These are its columns.
X_AXIS = slice(0, 9, 3)
Y_AXIS = slice(1, 9, 3)
Z_AXIS = slice(2, 9, 3)
# A row of `world.loads` is a torque and then a force.
LOAD_FORCE = slice(3, 6)

FINGER_TOUCH_FORCE = 0.05  # N, above which a finger counts as touching something
RESTING_SPEED = 0.01  # m/s, below which an object is still
RESTING_STEPS = 4  # for which an object must be still to count as placed


def pressed_fingers(world: World) -> list[bool]:
    """Returns whether the left finger, and whether the right one, touches anything."""
    return [
        math.hypot(*world.loads[finger, LOAD_FORCE].tolist()) > FINGER_TOUCH_FORCE
        for finger in (LEFT_FINGER, RIGHT_FINGER)
    ]


def is_still(world: World, dof: int) -> bool:
    """Returns whether the free body whose first degree of freedom is `dof` has stopped travelling."""
    return math.hypot(*world.qvel[dof : dof + 3].tolist()) < RESTING_SPEED


def yaw_of(rotation: np.ndarray) -> float:
    """Returns the angle about the vertical, in radians, of the x axis of a flattened rotation, (9,)."""
    x, y, _ = rotation[X_AXIS].tolist()
    return math.atan2(y, x)
