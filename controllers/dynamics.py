"""The arm's joint torques in free motion, as a linear function of its parameters.

Each link has ten, in the frame that turns with its joint: mass, mass × centre (3), and inertia about the origin
(xx, yy, zz, xy, xz, yz). Each joint then has a rotor inertia, viscous friction, an offset, and Coulomb friction that
sets in over each of `FRICTION_SPEEDS`.
"""

import math
from typing import NamedTuple

import numpy as np

from wrenchbench.common.jit import jit
from wrenchbench.controllers.arm import next_joint, turned
from wrenchbench.controllers.frames import Vec, add, combine, cross, dot, put_vec, scale, sub, vec_at

GRAVITY = 9.81  # m/s²
FRICTION_SPEEDS = (0.01, 0.025, 0.07)  # rad/s
LINK_SIZE = 10
JOINT_SIZE = 3 + len(FRICTION_SPEEDS)
SIZE = LINK_SIZE + JOINT_SIZE
INERTIA_ENTRIES = ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))

# Where each group of a link's parameters starts.
MASS = 0
FIRST_MOMENT = 1
INERTIA = 4
COULOMB = LINK_SIZE + 3


class Link(NamedTuple):
    """The nominal values of one link and of its joint."""

    mass: float  # kg
    centre: Vec  # m
    inertias: Vec  # kg·m², the principal ones
    rotor_inertia: float  # kg·m²
    viscous_friction: float  # N·m·s/rad
    coulomb_friction: float  # N·m


# What is known before any fit: a UR5e with the gripper, with every value 10% too high or too low.
NOMINAL = (
    Link(
        mass=4.137,
        centre=(0.0, -0.0017, 0.1506),
        inertias=(0.0113, 0.0113, 0.0073),
        rotor_inertia=0.45,
        viscous_friction=2.2,
        coulomb_friction=1.8,
    ),
    Link(
        mass=7.252,
        centre=(-0.1913, 0.0, 0.1247),
        inertias=(0.0136, 0.1205, 0.1205),
        rotor_inertia=0.55,
        viscous_friction=1.8,
        coulomb_friction=2.2,
    ),
    Link(
        mass=3.131,
        centre=(-0.2664, 0.0, 0.0239),
        inertias=(0.0045, 0.0343, 0.0343),
        rotor_inertia=0.45,
        viscous_friction=2.2,
        coulomb_friction=1.8,
    ),
    Link(
        mass=1.233,
        centre=(0.0, -0.018, 0.1184),
        inertias=(0.0023, 0.002, 0.0023),
        rotor_inertia=0.11,
        viscous_friction=0.45,
        coulomb_friction=0.55,
    ),
    Link(
        mass=1.43,
        centre=(0.0, 0.0147, 0.1077),
        inertias=(0.0028, 0.0024, 0.0028),
        rotor_inertia=0.09,
        viscous_friction=0.55,
        coulomb_friction=0.45,
    ),
    Link(
        mass=1.517,
        centre=(0.0, 0.0, 0.1392),
        inertias=(0.0019, 0.0036, 0.0023),
        rotor_inertia=0.11,
        viscous_friction=0.45,
        coulomb_friction=0.55,
    ),
)


def nominal_parameters() -> np.ndarray:
    """Returns the parameters of the nominal arm, (6, SIZE)."""
    rows = []
    for link in NOMINAL:
        parallel_axis = np.dot(link.centre, link.centre) * np.eye(3) - np.outer(link.centre, link.centre)
        inertia = np.diag(link.inertias) + link.mass * parallel_axis
        first_moment = np.multiply(link.mass, link.centre)
        entries = [inertia[entry] for entry in INERTIA_ENTRIES]
        offset = 0.0
        coulomb = np.full(len(FRICTION_SPEEDS), link.coulomb_friction / len(FRICTION_SPEEDS))
        rows.append((link.mass, *first_moment, *entries, link.rotor_inertia, link.viscous_friction, offset, *coulomb))
    return np.array(rows)


@jit
def regressor(angles: np.ndarray, speeds: np.ndarray, accelerations: np.ndarray) -> np.ndarray:
    """Returns each joint's torque for a unit of each parameter, (6, 6, SIZE), by Newton-Euler in base axes."""
    torques = np.zeros((6, 6, SIZE))
    joints = np.empty((6, 6))
    origin = (0.0, 0.0, 0.0)
    x = (1.0, 0.0, 0.0)
    y = (0.0, 1.0, 0.0)
    z = (0.0, 0.0, 1.0)
    spin = (0.0, 0.0, 0.0)
    spin_rate = (0.0, 0.0, 0.0)
    acceleration = (0.0, 0.0, GRAVITY)
    for link in range(6):
        put_vec(joints[link], 0, origin)
        put_vec(joints[link], 3, z)
        x, y = turned(x, y, angles[link])
        spin_rate = add(spin_rate, combine(z, accelerations[link], cross(spin, z), speeds[link]))
        spin = add(spin, scale(z, speeds[link]))

        loads = torques[: link + 1, link]
        axes = (x, y, z)
        _share(acceleration, (0.0, 0.0, 0.0), origin, joints, loads[:, MASS])
        for k in range(3):
            force = _swing(spin, spin_rate, axes[k])
            _share(force, cross(axes[k], acceleration), origin, joints, loads[:, FIRST_MOMENT + k])
        for index, (j, k) in enumerate(INERTIA_ENTRIES):
            a = axes[j]
            b = scale(axes[k], 0.5 if j == k else 1.0)
            momentum = combine(a, dot(b, spin), b, dot(a, spin))
            change = combine(a, dot(b, spin_rate), b, dot(a, spin_rate))
            _share((0.0, 0.0, 0.0), add(change, cross(spin, momentum)), origin, joints, loads[:, INERTIA + index])

        put_vec(loads[link], LINK_SIZE, (accelerations[link], speeds[link], 1.0))
        for index, onset in enumerate(FRICTION_SPEEDS):
            loads[link, COULOMB + index] = math.tanh(speeds[link] / onset)
        following, y, z = next_joint(link, origin, x, y, z)
        acceleration = add(acceleration, _swing(spin, spin_rate, sub(following, origin)))
        origin = following
    return torques


@jit
def _swing(spin: Vec, spin_rate: Vec, offset: Vec) -> Vec:
    """Returns how much more a point of a link accelerates than one `offset` behind it."""
    return add(cross(spin_rate, offset), cross(spin, cross(spin, offset)))


@jit
def _share(force: Vec, moment: Vec, origin: Vec, joints: np.ndarray, out: np.ndarray) -> None:
    """Fills `out` with what a wrench about `origin` asks of the first joints, each given by a point and an axis."""
    for j in range(len(out)):
        out[j] = dot(vec_at(joints[j], 3), add(moment, cross(sub(origin, vec_at(joints[j], 0)), force)))
