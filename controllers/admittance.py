"""Task-space admittance: M a = clip(K e) - D v + wrench - expected wrench.

The reference acts only through the spring, so a jump of the reference or of the stiffness never jumps the arm.
"""

import numpy as np

from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.arm import forward_kinematics, joint_velocity
from wrenchbench.controllers.compiled import compiled, lean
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


def state_at_rest(joints: np.ndarray) -> np.ndarray:
    state = np.zeros((STATE_ROWS, 6))
    state[JOINTS] = joints
    return state


@compiled
def stiffness_matrix(soft: float, stiff: float, soft_direction: Vec) -> Mat:
    """soft u u' + stiff (I - u u'), which has no singular direction."""
    u = unit(soft_direction)
    v = scale(u, soft - stiff)
    return (
        add(scale(u, v[0]), (stiff, 0.0, 0.0)),
        add(scale(u, v[1]), (0.0, stiff, 0.0)),
        add(scale(u, v[2]), (0.0, 0.0, stiff)),
    )


@lean
def control(
    state: np.ndarray, previous: np.ndarray, command: np.ndarray, phase: float, wrench_tool: np.ndarray, dt: float
) -> None:
    """Advances `state` by `dt`. The reference glides from `previous` to `command` as `phase` goes from 0 to 1."""
    accelerate(state, previous, command, phase, wrench_tool, dt)
    move(state, dt)


@lean
def accelerate(
    state: np.ndarray, previous: np.ndarray, command: np.ndarray, phase: float, wrench_tool: np.ndarray, dt: float
) -> Vec:
    """Sets the twist, and returns the commanded position."""
    twist = state[TWIST]
    position, rotation = forward_kinematics(state[JOINTS], state[JACOBIAN:])

    error = sub(combine(vec_at(previous, cmd.POSITION), 1.0 - phase, vec_at(command, cmd.POSITION), phase), position)
    stiffness = stiffness_matrix(command[cmd.SOFT], command[cmd.STIFF], vec_at(command, cmd.SOFT_DIRECTION))
    spring = limit(apply(stiffness, apply_transposed(rotation, error)), MAX_SPRING_FORCE)
    force = apply(rotation, add(spring, sub(vec_at(wrench_tool, 0), vec_at(command, cmd.WRENCH))))
    velocity = scale(combine(vec_at(twist, 0), MASS, force, dt), 1.0 / (MASS + dt * cmd.DAMPING))
    put_vec(twist, 0, limit(velocity, MAX_SPEED))

    before, after = turn_between(rotation, cmd.rotation_of(previous)), turn_between(rotation, cmd.rotation_of(command))
    spring = limit(scale(combine(before, 1.0 - phase, after, phase), command[cmd.ROTATIONAL]), MAX_SPRING_TORQUE)
    torque = add(spring, apply(rotation, sub(vec_at(wrench_tool, 3), vec_at(command, cmd.WRENCH + 3))))
    velocity = scale(combine(vec_at(twist, 3), INERTIA, torque, dt), 1.0 / (INERTIA + dt * cmd.ROTATIONAL_DAMPING))
    put_vec(twist, 3, limit(velocity, MAX_ANGULAR_SPEED))
    return position


@lean
def move(state: np.ndarray, dt: float) -> None:
    """Turns the joints by the twist, after `accelerate`."""
    joints, speeds = state[JOINTS], state[JOINT_SPEEDS]
    joint_velocity(joints, state[JACOBIAN:], state[TWIST], dt, state[FACTOR:JACOBIAN], speeds)
    for j in range(6):
        joints[j] += dt * speeds[j]
