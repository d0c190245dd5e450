"""The arm's joint torques in free motion, as a linear function of its parameters.

Each link has ten, in the frame that turns with its joint: mass, mass × centre (3), and inertia about the origin
(xx, yy, zz, xy, xz, yz). Each joint then has a rotor inertia, viscous friction, an offset, and Coulomb friction that
sets in over each of `FRICTION_SPEEDS`.
"""

import math

import numpy as np

from wrenchbench.common.jit import jit
from wrenchbench.controllers.arm import next_joint, turned
from wrenchbench.controllers.frames import Vec, add, combine, cross, dot, put_vec, scale, sub, vec_at

GRAVITY = 9.81
FRICTION_SPEEDS = (0.01, 0.025, 0.07)  # rad/s
LINK_SIZE, JOINT_SIZE = 10, 3 + len(FRICTION_SPEEDS)
SIZE = LINK_SIZE + JOINT_SIZE
INERTIA_ENTRIES = ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))

# What is known before any fit: a UR5e with the gripper, with every value 10% too high or too low. For each link:
# mass, centre, principal inertias, rotor inertia, viscous friction and Coulomb friction.
NOMINAL = (
    (4.137, (0.0, -0.0017, 0.1506), (0.0113, 0.0113, 0.0073), 0.45, 2.2, 1.8),
    (7.252, (-0.1913, 0.0, 0.1247), (0.0136, 0.1205, 0.1205), 0.55, 1.8, 2.2),
    (3.131, (-0.2664, 0.0, 0.0239), (0.0045, 0.0343, 0.0343), 0.45, 2.2, 1.8),
    (1.233, (0.0, -0.018, 0.1184), (0.0023, 0.002, 0.0023), 0.11, 0.45, 0.55),
    (1.43, (0.0, 0.0147, 0.1077), (0.0028, 0.0024, 0.0028), 0.09, 0.55, 0.45),
    (1.517, (0.0, 0.0, 0.1392), (0.0019, 0.0036, 0.0023), 0.11, 0.45, 0.55),
)


def nominal_parameters() -> np.ndarray:
    """(6, SIZE)."""
    rows = []
    for mass, centre, principal, rotor, viscous, coulomb in NOMINAL:
        inertia = np.diag(principal) + mass * (np.dot(centre, centre) * np.eye(3) - np.outer(centre, centre))
        link = (mass, *np.multiply(mass, centre), *(inertia[entry] for entry in INERTIA_ENTRIES))
        rows.append((*link, rotor, viscous, 0.0, *np.full(len(FRICTION_SPEEDS), coulomb / len(FRICTION_SPEEDS))))
    return np.array(rows)


@jit
def regressor(angles: np.ndarray, speeds: np.ndarray, accelerations: np.ndarray) -> np.ndarray:
    """Each joint's torque for a unit of each parameter, (6, 6, SIZE), by the Newton-Euler recursion in base axes."""
    torques, joints = np.zeros((6, 6, SIZE)), np.empty((6, 6))
    origin, x, y, z = (0.0, 0.0, 0.0), (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
    spin, spin_rate, acceleration = origin, origin, (0.0, 0.0, GRAVITY)
    for link in range(6):
        put_vec(joints[link], 0, origin)
        put_vec(joints[link], 3, z)
        x, y = turned(x, y, angles[link])
        spin_rate = add(spin_rate, combine(z, accelerations[link], cross(spin, z), speeds[link]))
        spin = add(spin, scale(z, speeds[link]))

        loads, axes = torques[: link + 1, link], (x, y, z)
        _share(acceleration, (0.0, 0.0, 0.0), origin, joints, loads[:, 0])
        for k in range(3):
            _share(_swing(spin, spin_rate, axes[k]), cross(axes[k], acceleration), origin, joints, loads[:, 1 + k])
        for index, (j, k) in enumerate(INERTIA_ENTRIES):
            a, b = axes[j], scale(axes[k], 0.5 if j == k else 1.0)
            momentum, change = (
                combine(a, dot(b, spin), b, dot(a, spin)),
                combine(a, dot(b, spin_rate), b, dot(a, spin_rate)),
            )
            _share((0.0, 0.0, 0.0), add(change, cross(spin, momentum)), origin, joints, loads[:, 4 + index])

        put_vec(loads[link], LINK_SIZE, (accelerations[link], speeds[link], 1.0))
        for index, onset in enumerate(FRICTION_SPEEDS):
            loads[link, LINK_SIZE + 3 + index] = math.tanh(speeds[link] / onset)
        following, y, z = next_joint(link, origin, x, y, z)
        origin, acceleration = following, add(acceleration, _swing(spin, spin_rate, sub(following, origin)))
    return torques


@jit
def _swing(spin: Vec, spin_rate: Vec, offset: Vec) -> Vec:
    """How much more a point of a link accelerates than one `offset` behind it."""
    return add(cross(spin_rate, offset), cross(spin, cross(spin, offset)))


@jit
def _share(force: Vec, moment: Vec, origin: Vec, joints: np.ndarray, out: np.ndarray) -> None:
    """What a wrench about `origin` asks of the first `len(out)` joints, each given by a point and an axis."""
    for j in range(len(out)):
        out[j] = dot(vec_at(joints[j], 3), add(moment, cross(sub(origin, vec_at(joints[j], 0)), force)))
