"""Task-space admittance: M a = clip(K e) - D v + wrench - expected wrench.

The reference acts only through the spring, so a jump of the reference or of the stiffness never jumps the arm.
"""

import numpy as np

from wrenchbench.common.jit import jit, jit_no_alloc
from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.arm import forward_kinematics, joint_velocity
from wrenchbench.controllers.frames import (
    Mat,
    Vec,
    add,
    apply,
    apply_transposed,
    combine,
    limit,
    put_vec,
    scale,
    sub,
    turn_between,
    unit,
    vec_at,
)

MASS = 3.0  # kg
INERTIA = 0.02  # kg·m²
MAX_SPRING_FORCE, MAX_SPRING_TORQUE = 70.0, 8.0
MAX_SPEED, MAX_ANGULAR_SPEED = 0.2, 1.75

# The rows of a controller's state: commanded joint angles and speeds, the commanded twist, and room to work.
JOINTS, JOINT_SPEEDS, TWIST, FACTOR, JACOBIAN, STATE_ROWS = 0, 1, 2, 3, 9, 15
# The reference's first and last position and rotation, both stiffnesses, and the expected force and torque.
Spring = tuple[tuple[Vec, Vec], tuple[Mat, Mat], tuple[Mat, float], tuple[Vec, Vec]]


def state_at_rest(joints: np.ndarray) -> np.ndarray:
    state = np.zeros((STATE_ROWS, 6))
    state[JOINTS] = joints
    return state


@jit
def stiffness_matrix(soft: float, stiff: float, soft_direction: Vec) -> Mat:
    """soft u u' + stiff (I - u u'), which has no singular direction."""
    u = unit(soft_direction)
    v = scale(u, soft - stiff)
    return (
        add(scale(u, v[0]), (stiff, 0.0, 0.0)),
        add(scale(u, v[1]), (0.0, stiff, 0.0)),
        add(scale(u, v[2]), (0.0, 0.0, stiff)),
    )


@jit
def spring_of(previous: np.ndarray, command: np.ndarray) -> Spring:
    """What stays the same through a step, in which the reference glides from `previous` to `command`."""
    return (
        (vec_at(previous, cmd.POSITION), vec_at(command, cmd.POSITION)),
        (cmd.rotation_of(previous), cmd.rotation_of(command)),
        (
            stiffness_matrix(command[cmd.SOFT], command[cmd.STIFF], vec_at(command, cmd.SOFT_DIRECTION)),
            command[cmd.ROTATIONAL],
        ),
        (vec_at(command, cmd.WRENCH), vec_at(command, cmd.WRENCH + 3)),
    )


@jit_no_alloc
def control(state: np.ndarray, spring: Spring, phase: float, wrench_tool: np.ndarray, dt: float) -> None:
    """Advances `state` by `dt`. `phase` goes from 0 to 1 in a step."""
    accelerate(state, spring, phase, wrench_tool, dt)
    move(state, dt)


@jit_no_alloc
def accelerate(state: np.ndarray, spring: Spring, phase: float, wrench_tool: np.ndarray, dt: float) -> Vec:
    """Sets the twist, and returns the commanded position."""
    positions, rotations, (stiffness, rotational_stiffness), expected = spring
    twist = state[TWIST]
    position, rotation = forward_kinematics(state[JOINTS], state[JACOBIAN:])

    error = sub(combine(positions[0], 1.0 - phase, positions[1], phase), position)
    pull = limit(apply(stiffness, apply_transposed(rotation, error)), MAX_SPRING_FORCE)
    force = apply(rotation, add(pull, sub(vec_at(wrench_tool, 0), expected[0])))
    velocity = scale(combine(vec_at(twist, 0), MASS, force, dt), 1.0 / (MASS + dt * cmd.DAMPING))
    put_vec(twist, 0, limit(velocity, MAX_SPEED))

    before, after = turn_between(rotation, rotations[0]), turn_between(rotation, rotations[1])
    pull = limit(scale(combine(before, 1.0 - phase, after, phase), rotational_stiffness), MAX_SPRING_TORQUE)
    torque = add(pull, apply(rotation, sub(vec_at(wrench_tool, 3), expected[1])))
    velocity = scale(combine(vec_at(twist, 3), INERTIA, torque, dt), 1.0 / (INERTIA + dt * cmd.ROTATIONAL_DAMPING))
    put_vec(twist, 3, limit(velocity, MAX_ANGULAR_SPEED))
    return position


@jit_no_alloc
def move(state: np.ndarray, dt: float) -> None:
    """Turns the joints by the twist, after `accelerate`."""
    joints, speeds = state[JOINTS], state[JOINT_SPEEDS]
    joint_velocity(joints, state[JACOBIAN:], state[TWIST], dt, state[FACTOR:JACOBIAN], speeds)
    for j in range(6):
        joints[j] += dt * speeds[j]
