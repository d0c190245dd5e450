"""Task-space admittance: M a = clip(K e) - D v + wrench - expected wrench.

The reference acts only through the spring, so a jump of the reference or of the stiffness never jumps the arm.

A deadband shortens the felt wrench, so that a lighter load moves nothing. It does not apply to the difference from the
expected wrench, since a policy could then lean on its edge and feel through it.
"""

from numbers import Real
from typing import NamedTuple

import numpy as np

from wrenchbench.common.errors import InputError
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
MAX_SPRING_FORCE = 70.0  # N
MAX_SPRING_TORQUE = 8.0  # N·m
MAX_SPEED = 0.2  # m/s
MAX_ANGULAR_SPEED = 1.75  # rad/s
MAX_DEADBAND = 10.0  # N, well under the force at which the arm stops
DEADBAND_LEVER = 0.1  # m; the torque's deadband is the force's times this

# The rows of a controller's state, each of six values.
JOINTS = 0  # the commanded angles
JOINT_SPEEDS = 1
TWIST = 2  # the commanded linear and angular velocity, in base axes
FACTOR = 3  # six rows of room for a Cholesky factor
JACOBIAN = 9  # six rows
STATE_ROWS = 15


class Spring(NamedTuple):
    """What stays the same through a step, in which the reference glides from its start pose to its end pose."""

    start_position: Vec  # in the base frame
    end_position: Vec
    start_rotation: Mat
    end_rotation: Mat
    stiffness: Mat  # N/m, in tool axes
    rotational_stiffness: float  # N·m/rad
    expected_force: Vec  # N, in tool axes
    expected_torque: Vec  # N·m, in tool axes
    deadband: float  # N


def checked_deadband(deadband: object) -> float:
    """Returns a deadband in newtons, or raises an `InputError` if it is no number in the allowed range."""
    if isinstance(deadband, bool) or not isinstance(deadband, Real) or not 0 <= float(deadband) <= MAX_DEADBAND:
        raise InputError(f"deadband is {deadband!r}; it must be from 0 to {MAX_DEADBAND:g} newtons.")
    return float(deadband)


def state_at_rest(joints: np.ndarray) -> np.ndarray:
    """Returns the state, (STATE_ROWS, 6), of a controller that holds these joint angles."""
    state = np.zeros((STATE_ROWS, 6))
    state[JOINTS] = joints
    return state


@jit
def stiffness_matrix(soft: float, stiff: float, soft_direction: Vec) -> Mat:
    """Returns soft u u' + stiff (I - u u') for the unit soft direction u. No direction makes it singular."""
    u = unit(soft_direction)
    v = scale(u, soft - stiff)
    return (
        add(scale(u, v[0]), (stiff, 0.0, 0.0)),
        add(scale(u, v[1]), (0.0, stiff, 0.0)),
        add(scale(u, v[2]), (0.0, 0.0, stiff)),
    )


@jit
def spring_of(previous: np.ndarray, command: np.ndarray, deadband: float) -> Spring:
    """Returns the spring of a step in which the reference glides from the command `previous` to `command`."""
    return Spring(
        start_position=vec_at(previous, cmd.POSITION),
        end_position=vec_at(command, cmd.POSITION),
        start_rotation=cmd.rotation_of(previous),
        end_rotation=cmd.rotation_of(command),
        stiffness=stiffness_matrix(command[cmd.SOFT], command[cmd.STIFF], vec_at(command, cmd.SOFT_DIRECTION)),
        rotational_stiffness=command[cmd.ROTATIONAL],
        expected_force=vec_at(command, cmd.WRENCH),
        expected_torque=vec_at(command, cmd.WRENCH + 3),
        deadband=deadband,
    )


@jit
def beyond_deadband(load: Vec, deadband: float) -> Vec:
    """Returns a force or a torque shortened by `deadband`, to no less than zero."""
    return sub(load, limit(load, deadband)) if deadband > 0.0 else load


@jit_no_alloc
def control(state: np.ndarray, spring: Spring, phase: float, wrench_tool: np.ndarray, dt: float) -> None:
    """Advances the controller by one tick.

    Args:
        state: (STATE_ROWS, 6), which is advanced in place.
        spring: That of the present step.
        phase: How much of the step has passed, from 0 to 1.
        wrench_tool: (6,), the world's wrench on the tool, in tool axes about the TCP.
        dt: The tick's length, in seconds.
    """
    accelerate(state, spring, phase, wrench_tool, dt)
    move(state, dt)


@jit_no_alloc
def accelerate(state: np.ndarray, spring: Spring, phase: float, wrench_tool: np.ndarray, dt: float) -> Vec:
    """Sets the twist, which is the first half of `control`, and returns the TCP's commanded position."""
    twist = state[TWIST]
    position, rotation = forward_kinematics(state[JOINTS], state[JACOBIAN:])
    felt_force = beyond_deadband(vec_at(wrench_tool, 0), spring.deadband)
    felt_torque = beyond_deadband(vec_at(wrench_tool, 3), spring.deadband * DEADBAND_LEVER)

    error = sub(combine(spring.start_position, 1.0 - phase, spring.end_position, phase), position)
    pull = limit(apply(spring.stiffness, apply_transposed(rotation, error)), MAX_SPRING_FORCE)
    force = apply(rotation, add(pull, sub(felt_force, spring.expected_force)))
    velocity = scale(combine(vec_at(twist, 0), MASS, force, dt), 1.0 / (MASS + dt * cmd.DAMPING))
    put_vec(twist, 0, limit(velocity, MAX_SPEED))

    before = turn_between(rotation, spring.start_rotation)
    after = turn_between(rotation, spring.end_rotation)
    pull = limit(scale(combine(before, 1.0 - phase, after, phase), spring.rotational_stiffness), MAX_SPRING_TORQUE)
    torque = add(pull, apply(rotation, sub(felt_torque, spring.expected_torque)))
    velocity = scale(combine(vec_at(twist, 3), INERTIA, torque, dt), 1.0 / (INERTIA + dt * cmd.ROTATIONAL_DAMPING))
    put_vec(twist, 3, limit(velocity, MAX_ANGULAR_SPEED))
    return position


@jit_no_alloc
def move(state: np.ndarray, dt: float) -> None:
    """Turns the joints by the twist, after `accelerate`."""
    joints = state[JOINTS]
    speeds = state[JOINT_SPEEDS]
    joint_velocity(joints, state[JACOBIAN:], state[TWIST], dt, state[FACTOR:JACOBIAN], speeds)
    for j in range(6):
        joints[j] += dt * speeds[j]


@jit_no_alloc
def motor_pose(state: np.ndarray, errors: np.ndarray, dt: float) -> tuple[Vec, Mat]:
    """Finds the TCP's pose as encoders on the motors give it, which do not see the joints sag under a load.

    Like the simulator's own poses, it is that of the last tick's start.

    Args:
        state: The controller's. Only its room to work is changed.
        errors: (6,), each encoder's error in rad.
        dt: The length of a tick, in seconds.

    Returns:
        The position in metres and the rotation's columns, in the base frame.
    """
    angles = state[FACTOR]
    for j in range(6):
        angles[j] = state[JOINTS, j] - dt * state[JOINT_SPEEDS, j] + errors[j]
    return forward_kinematics(angles, state[JACOBIAN:])
