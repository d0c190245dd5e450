"""UR5e kinematics, and differential IK within joint, speed and singularity limits."""

import math
from contextlib import suppress

import numpy as np

from wrenchbench.common.jit import jit, jit_no_alloc
from wrenchbench.controllers.frames import (
    Mat,
    Vec,
    add,
    combine,
    cross,
    mat_of,
    put_vec,
    scale,
    sub,
    turn_between,
    vec_at,
)

# Standard Denavit-Hartenberg parameters, from Universal Robots' description of the UR5e.
DH_A = (0.0, -0.425, -0.3922, 0.0, 0.0, 0.0)
DH_D = (0.1625, 0.0, 0.0, 0.1333, 0.0997, 0.0996)
DH_SIN_ALPHA = (1.0, 0.0, 0.0, 1.0, -1.0, 0.0)
DH_COS_ALPHA = (0.0, 1.0, 1.0, 0.0, 0.0, 1.0)
TCP_OFFSET = 0.2  # m, from the flange to the point between the pads

JOINT_LIMITS = (2 * math.pi, 2 * math.pi, 2.8, 2 * math.pi, 2 * math.pi, 2 * math.pi)  # the elbow stops short of itself
MAX_JOINT_SPEED = math.pi  # rad/s
SINGULARITY_DAMPING = 0.015
HOME = (2.87, -math.pi / 2, math.pi / 2, -math.pi / 2, -math.pi / 2, -0.27)


@jit
def turned(x: Vec, y: Vec, angle: float) -> tuple[Vec, Vec]:
    """Returns two axes after a turn about the third."""
    s = math.sin(angle)
    c = math.cos(angle)
    return combine(x, c, y, s), combine(y, c, x, -s)


@jit
def next_joint(j: int, p: Vec, x: Vec, y: Vec, z: Vec) -> tuple[Vec, Vec, Vec]:
    """Returns the origin and the y and z axes at the far end of link j, from its frame. The x axis stays."""
    p = add(p, combine(z, DH_D[j], x, DH_A[j]))
    return p, combine(y, DH_COS_ALPHA[j], z, DH_SIN_ALPHA[j]), combine(z, DH_COS_ALPHA[j], y, -DH_SIN_ALPHA[j])


@jit_no_alloc
def forward_kinematics(joints: np.ndarray, jacobian: np.ndarray) -> tuple[Vec, Mat]:
    """Finds the TCP's pose, and the Jacobian there.

    Args:
        joints: (6,), in rad.
        jacobian: (6, 6). Row j receives the TCP's twist in base axes when joint j turns at unit speed.

    Returns:
        The position in metres and the rotation's columns, in the base frame.
    """
    p = (0.0, 0.0, 0.0)
    x = (1.0, 0.0, 0.0)
    y = (0.0, 1.0, 0.0)
    z = (0.0, 0.0, 1.0)
    for j in range(6):
        put_vec(jacobian[j], 0, p)
        put_vec(jacobian[j], 3, z)
        x, y = turned(x, y, joints[j])
        p, y, z = next_joint(j, p, x, y, z)
    p = add(p, scale(z, TCP_OFFSET))
    for j in range(6):
        put_vec(jacobian[j], 0, cross(vec_at(jacobian[j], 3), sub(p, vec_at(jacobian[j], 0))))
    return p, (x, y, z)


@jit_no_alloc
def damped_solve(rows: np.ndarray, wanted: np.ndarray, lower: np.ndarray, out: np.ndarray) -> None:
    """Fills `out` with the weights that combine `rows` (6, 6) into `wanted`, by damped least squares.

    The damping keeps them small at a singularity. `lower` (6, 6) is room for a Cholesky factor, which is written out
    because LAPACK's call overhead is ten times the work.
    """
    for i in range(6):
        for j in range(i + 1):
            value = SINGULARITY_DAMPING**2 if i == j else 0.0
            for k in range(6):
                value += rows[i, k] * rows[j, k]
            for k in range(j):
                value -= lower[i, k] * lower[j, k]
            lower[i, j] = math.sqrt(value) if i == j else value / lower[j, j]
        value = 0.0
        for k in range(6):
            value += rows[i, k] * wanted[k]
        for k in range(i):
            value -= lower[i, k] * out[k]
        out[i] = value / lower[i, i]
    for i in range(5, -1, -1):
        for k in range(i + 1, 6):
            out[i] -= lower[k, i] * out[k]
        out[i] /= lower[i, i]


@jit_no_alloc
def joint_velocity(
    joints: np.ndarray, jacobian: np.ndarray, twist: np.ndarray, dt: float, room: np.ndarray, out: np.ndarray
) -> None:
    """Fills `out` with the joint speeds for `twist`. At a limit all slow together, so the tool keeps its direction."""
    damped_solve(jacobian, twist, room, out)
    share = 1.0
    for i in range(5, -1, -1):
        margin = max(JOINT_LIMITS[i] - math.copysign(1.0, out[i]) * joints[i], 0.0)
        allowed = min(MAX_JOINT_SPEED, margin / dt)
        if abs(out[i]) * share > allowed:
            share = allowed / abs(out[i])
    for i in range(6):
        out[i] *= share


@jit
def inverse_kinematics(position: np.ndarray, rotation: np.ndarray, near: tuple[float, ...] = HOME) -> np.ndarray:
    """Finds the joint angles that put the TCP at a pose.

    Args:
        position: (3,), in the base frame, in metres.
        rotation: (3, 3), in the base frame.
        near: The angles to start from, which choose the branch.

    Returns:
        (6,), in rad.

    Raises:
        ValueError: If the pose is out of reach.
    """
    joints = np.array(near)
    jacobian = np.empty((6, 6))
    error = np.empty(6)
    speed = np.empty(6)
    dt = 0.1
    for _ in range(100):
        reached_position, reached_rotation = forward_kinematics(joints, jacobian)
        put_vec(error, 0, sub(position, reached_position))
        put_vec(error, 3, turn_between(reached_rotation, mat_of(rotation.ravel())))
        if np.abs(error).max() < 1e-10:
            return joints
        joint_velocity(joints, jacobian, error / dt, dt, np.empty((6, 6)), speed)
        joints += speed * dt
    raise ValueError("the pose is out of the arm's reach")


def joint_walk(poses: np.ndarray, start: tuple[float, ...] = HOME) -> list[tuple[float, ...]]:
    """Returns the joint angles along poses (n, 4, 4), each on the last one's branch, up to any that is out of reach."""
    joints = [start]
    with suppress(ValueError):
        for tcp in poses:
            joints.append(tuple(inverse_kinematics(tcp[:3, 3].copy(), tcp[:3, :3].copy(), joints[-1]).tolist()))
    return joints[1:]
