"""The wrench that the admittance must have felt, told from poses and commands alone.

A yielding arm is a force sensor, since the admittance turns force into motion. Policies that have no force input are
given this estimate in order to learn whether a task needs anything more.
"""

import numpy as np

from wrenchbench.common.jit import jit
from wrenchbench.controllers import admittance
from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.arm import inverse_kinematics
from wrenchbench.controllers.frames import (
    add,
    apply,
    apply_transposed,
    put_vec,
    rotation_from_6d,
    scale,
    sub,
    turn_between,
    vec_at,
)

TICKS = 24  # of the controller in a step, as at the simulator's usual rate
CORRECTIONS = 3  # of the wrench in each step
SPRING_SHARE = 0.6  # about how much of a step's final deflection the spring feels on average
# The load that moves the tool by 1 m, or 1 rad, against the damping within a step, of which some goes in speeding up.
DRAG = cmd.DAMPING / (1 / cmd.ACTION_HZ - admittance.MASS / cmd.DAMPING)
ROTATIONAL_DRAG = cmd.ROTATIONAL_DAMPING / (1 / cmd.ACTION_HZ - admittance.INERTIA / cmd.ROTATIONAL_DAMPING)


class Deflection:
    """Runs a copy of the admittance beside the arm, and finds the steady wrench that makes it move as the arm has.

    What lies inside the controller's deadband moves nothing, and so is not found.

    Args:
        proprio: (16,), the first observation of an episode, in which the arm is at rest.
    """

    def __init__(self, proprio: np.ndarray) -> None:
        pose = np.asarray(proprio, float)
        position = pose[cmd.POSITION : cmd.ROTATION].copy()
        rotation = rotation_from_6d(pose[cmd.ROTATION : cmd.WIDTH].copy())
        self._state = admittance.state_at_rest(inverse_kinematics(position, rotation))
        self._previous = cmd.target_action(position, rotation, pose[cmd.WIDTH])
        self._wrench = np.zeros(6)

    def wrench(self, command: np.ndarray, proprio: np.ndarray) -> np.ndarray:
        """Estimates the mean wrench of the step that has just passed. Call it after every step.

        Args:
            command: (23,), the step's target action.
            proprio: (16,), the observation after it.

        Returns:
            (6,), the world's force and torque on the tool in N and N·m, in tool axes about the TCP.
        """
        command = np.array(command, float)
        _explain(self._state, self._previous, command, np.asarray(proprio, float), self._wrench)
        self._previous = command
        return self._wrench.copy()


@jit
def _explain(
    state: np.ndarray, previous: np.ndarray, command: np.ndarray, proprio: np.ndarray, wrench: np.ndarray
) -> None:
    """Corrects `wrench` until the step ends at the measured pose, and advances `state` by that step."""
    spring = admittance.spring_of(previous, command, 0.0)
    dt = 1.0 / (cmd.ACTION_HZ * TICKS)
    measured_rotation = cmd.rotation_of(proprio)
    no_errors = np.zeros(6)
    start = state.copy()
    for attempt in range(CORRECTIONS + 1):
        state[:] = start
        for tick in range(TICKS):
            admittance.control(state, spring, (tick + 1) / TICKS, wrench, dt)
        if attempt == CORRECTIONS:
            break
        position, rotation = admittance.motor_pose(state, no_errors, dt)
        shift = apply_transposed(rotation, sub(vec_at(proprio, cmd.POSITION), position))
        turn = apply_transposed(rotation, turn_between(rotation, measured_rotation))
        force = add(scale(shift, DRAG), scale(apply(spring.stiffness, shift), SPRING_SHARE))
        torque = scale(turn, ROTATIONAL_DRAG + SPRING_SHARE * spring.rotational_stiffness)
        put_vec(wrench, 0, add(vec_at(wrench, 0), force))
        put_vec(wrench, 3, add(vec_at(wrench, 3), torque))
