"""The compiled loop: one 50 ms step of control, physics and sensing."""

import math
from typing import NamedTuple

import numpy as np

from wrenchbench.common.jit import jit, jit_no_alloc, jit_nogil
from wrenchbench.controllers import admittance, estimator
from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.frames import add, apply_transposed, cross, mat_of, norm, put_vec, sub, vec_at
from wrenchbench.controllers.gripper import finger_force
from wrenchbench.controllers.safety import over_limit
from wrenchbench.envs.sensors import (
    ANGLE,
    CHANNELS,
    LEFT,
    NOISE,
    RIGHT,
    SAMPLES,
    TORQUE,
    VELOCITY,
    WRIST,
    measure,
    read_proprio,
)
from wrenchbench.envs.sim.native import call

# Every scene begins with rig.xml, so these indices of its bodies, its site and its joints hold in all of them.
ARM_ROOT = 1
HAND = 6
LEFT_FINGER = 7
RIGHT_FINGER = 8
TCP_SITE = 0
ARM_JOINTS = 6  # how many there are; they come first
LEFT_SLIDE = 6
RIGHT_SLIDE = 7

# MuJoCo's loads have the moment first, where our wrenches have the force first.
LOAD_MOMENT = 0
LOAD_FORCE = 3

SERVO_LEAD = 0.01  # s, the servos' kv / kp: commanding this far ahead feeds the joint speed forward
JOINT_FRICTION = (2.0, 2.0, 2.0, 0.5, 0.5, 0.5)  # N·m
STICTION_SPEED = 0.02  # rad/s, below which friction fades to zero
WIDTH_LEVER = 0.5  # m; under motor encoders, the width's noise is an angle's times this
MAX_LINK_FORCE = 50.0  # N on a link above the wrist sensor, where a real arm makes a protective stop

# The status of a step.
RUNNING = 0
STOPPED = 1
COLLIDED = 2
DIVERGED = 3


class Physics(NamedTuple):
    """A MuJoCo simulation as compiled code sees it. All the arrays but `servo_gains` are live views of its data."""

    model: int  # the address of the mjModel
    data: int  # the address of the mjData
    ticks_per_sample: int  # physics steps in 1/120 s
    qpos: np.ndarray
    qvel: np.ndarray
    ctrl: np.ndarray
    applied: np.ndarray  # qfrc_applied
    bias: np.ndarray  # qfrc_bias
    servo_gains: np.ndarray  # each joint servo's kp
    loads: np.ndarray  # cfrc_ext: contact and applied loads about `centre`, without weight or inertia
    centre: np.ndarray  # (3,), the robot's centre of mass
    tcp_position: np.ndarray  # (3,)
    tcp_rotation: np.ndarray  # (9,), row by row
    warnings: np.ndarray  # how often MuJoCo has given each of its warnings


class Sensing(NamedTuple):
    """The settings and the state of the 120 Hz sensors, which `sense` advances in place."""

    queue: np.ndarray  # (delay + SAMPLES, CHANNELS), the samples in flight
    drift: np.ndarray  # (CHANNELS,), the bias since the tare
    noise_table: np.ndarray  # as `SensorModel.table` gives it
    estimator_parameters: np.ndarray  # empty, unless the wrist's wrench is estimated from joint torque
    estimator_state: np.ndarray  # (estimator.STATE_ROWS, 6)
    motor_encoders: bool  # whether the joints are measured at the motors, before the gears give way


@jit_no_alloc
def gripper_width(physics: Physics) -> float:
    """Returns the distance between the pads, in metres."""
    return physics.qpos[LEFT_SLIDE] + physics.qpos[RIGHT_SLIDE]


@jit_no_alloc
def read_wrenches(physics: Physics, out: np.ndarray) -> None:
    """Puts the world's wrench on each finger and on the whole hand into a sample, in tool axes about the TCP."""
    tool = mat_of(physics.tcp_rotation)
    lever = sub(physics.centre, physics.tcp_position)
    for body, start in ((LEFT_FINGER, LEFT), (RIGHT_FINGER, RIGHT), (HAND, WRIST)):
        force = vec_at(physics.loads[body], LOAD_FORCE)
        moment = add(vec_at(physics.loads[body], LOAD_MOMENT), cross(lever, force))
        put_vec(out, start, apply_transposed(tool, force))
        put_vec(out, start + 3, apply_transposed(tool, moment))
    for i in range(6):
        out[WRIST + i] += out[LEFT + i] + out[RIGHT + i]


@jit
def sense(sample: int, true: np.ndarray, sensing: Sensing, normal: np.ndarray, out: np.ndarray) -> None:
    """Measures one sample as `measure` does. If there is an estimator, its wrench takes the wrist's channels."""
    measure(sample, true, sensing.queue, sensing.drift, sensing.noise_table, normal, out)
    if len(sensing.estimator_parameters):
        joint_state = out[ANGLE:].astype(np.float64).reshape(3, ARM_JOINTS)
        estimator.estimate(sensing.estimator_parameters, sensing.estimator_state, joint_state)
        out[WRIST:ANGLE] = sensing.estimator_state[estimator.WRENCH]


@jit
def read_encoders(
    physics: Physics,
    sensing: Sensing,
    controller: np.ndarray,
    normal: np.ndarray,
    start_rotation: np.ndarray,
    proprio: np.ndarray,
) -> None:
    """Fills `proprio` with the true pose, or with what noisy encoders on the motors give. See `advance`."""
    width = gripper_width(physics)
    if not sensing.motor_encoders:
        read_proprio(physics.tcp_position, physics.tcp_rotation, width, start_rotation, proprio)
        return
    # The joints' channels do not drift, so their draws for the drift are free to use here.
    width += WIDTH_LEVER * sensing.noise_table[NOISE, ANGLE] * normal[SAMPLES, VELOCITY]
    errors = sensing.noise_table[NOISE, ANGLE:VELOCITY] * normal[SAMPLES, ANGLE:VELOCITY]
    position, columns = admittance.motor_pose(controller, errors, 1.0 / (cmd.SAMPLE_HZ * physics.ticks_per_sample))
    read_proprio(np.array(position), np.array(columns).T.flatten(), width, start_rotation, proprio)


@jit_no_alloc
def tick_once(
    mj_step: int,
    physics: Physics,
    joints: np.ndarray,
    speeds: np.ndarray,
    width: float,
    grip_force: float,
    now: np.ndarray,
) -> bool:
    """Runs one physics step under the servos.

    Args:
        mj_step: The address of MuJoCo's `mj_step`.
        physics: The simulation to advance.
        joints: (6,), the commanded joint angles in rad.
        speeds: (6,), the commanded joint speeds in rad/s.
        width: The commanded width, in metres.
        grip_force: The most that each finger may squeeze with, in N.
        now: (CHANNELS,), receives the step's true channels.

    Returns:
        False if the simulation has diverged, in which case `now` holds nothing of use.
    """
    qpos = physics.qpos
    qvel = physics.qvel
    ctrl = physics.ctrl
    bias = physics.bias
    for j in range(ARM_JOINTS):
        ctrl[j] = joints[j] + SERVO_LEAD * speeds[j]
        now[ANGLE + j] = qpos[j]
        now[VELOCITY + j] = qvel[j]
        now[TORQUE + j] = bias[j]  # the arm's own controller carries gravity and Coriolis loads
        friction = JOINT_FRICTION[j] * qvel[j] / math.sqrt(qvel[j] ** 2 + STICTION_SPEED**2)
        physics.applied[j] = bias[j] - friction
    drive = finger_force(width, gripper_width(physics), grip_force)
    physics.applied[LEFT_SLIDE] = bias[LEFT_SLIDE] + drive
    physics.applied[RIGHT_SLIDE] = bias[RIGHT_SLIDE] + drive

    call(mj_step, physics.model, physics.data)

    for count in physics.warnings:
        if count:
            return False
    read_wrenches(physics, now)
    for j in range(ARM_JOINTS):
        now[ANGLE + j] = (now[ANGLE + j] + qpos[j]) / 2
        now[VELOCITY + j] = (now[VELOCITY + j] + qvel[j]) / 2
        # The integrator applies the servo's torque at the step's end; qfrc_actuator has that at its start.
        now[TORQUE + j] += physics.servo_gains[j] * (ctrl[j] - qpos[j] - SERVO_LEAD * qvel[j])
    return True


@jit_nogil
def advance(
    mj_step: int,
    physics: Physics,
    sensing: Sensing,
    controller: np.ndarray,
    previous: np.ndarray,
    command: np.ndarray,
    yielding: bool,
    deadband: float,
    normal: np.ndarray,
    samples: np.ndarray,
    measured: np.ndarray,
    start_rotation: np.ndarray,
    proprio: np.ndarray,
) -> tuple[int, float]:
    """Runs the controller, the physics and the sensors for one 50 ms step.

    Args:
        mj_step: The address of MuJoCo's `mj_step`.
        physics: The simulation to advance.
        sensing: The sensors to advance. If they have an estimator, its wrench is what the controller feels.
        controller: The admittance's state, which is advanced in place.
        previous: (23,), the last step's command, from which the reference glides.
        command: (23,), this step's command.
        yielding: Whether the controller feels any wrench.
        deadband: The force that it does not feel, in N.
        normal: (SAMPLES + 1, CHANNELS), the standard normal draws for the sensors' noise.
        samples: (SAMPLES, CHANNELS), receives the true means over each 1/120 s.
        measured: (SAMPLES, CHANNELS), receives what the sensors report.
        start_rotation: (9,), the TCP's rotation at the episode's start.
        proprio: (16,), receives the state at the step's end.

    Returns:
        The status, and the peak net force in N.
    """
    ticks_per_sample = physics.ticks_per_sample
    dt = 1.0 / (cmd.SAMPLE_HZ * ticks_per_sample)
    share = 1.0 / ticks_per_sample
    spring = admittance.spring_of(previous, command, deadband)
    joints = controller[admittance.JOINTS]
    speeds = controller[admittance.JOINT_SPEEDS]
    now = np.empty(CHANNELS)
    if not yielding:
        felt = np.zeros(6)
    elif len(sensing.estimator_parameters):
        felt = sensing.estimator_state[estimator.STEADY]
    else:
        felt = now[WRIST:ANGLE]  # a view, which every tick refreshes

    status = RUNNING
    peak = 0.0
    read_wrenches(physics, now)
    samples[:] = 0.0
    for sample in range(SAMPLES):
        for tick in range(ticks_per_sample):
            if status == RUNNING:
                phase = (sample + (tick + 1) / ticks_per_sample) / SAMPLES
                admittance.control(controller, spring, phase, felt, dt)
            if not tick_once(mj_step, physics, joints, speeds, command[cmd.WIDTH], command[cmd.GRIP_FORCE], now):
                return DIVERGED, peak
            if sensing.motor_encoders:
                for j in range(ARM_JOINTS):
                    now[ANGLE + j] = joints[j] - dt * speeds[j] / 2
                    now[VELOCITY + j] = speeds[j]
            for channel in range(CHANNELS):
                samples[sample, channel] += now[channel] * share
        sense(sample, samples[sample], sensing, normal, measured[sample])
        peak = max(peak, norm(vec_at(samples[sample], WRIST)))
        if over_limit(samples[sample, WRIST:ANGLE]):
            status = STOPPED
        for link in range(ARM_ROOT, HAND):
            if status == RUNNING and norm(vec_at(physics.loads[link], LOAD_FORCE)) > MAX_LINK_FORCE:
                status = COLLIDED
        if status != RUNNING:
            speeds[:] = 0.0
    read_encoders(physics, sensing, controller, normal, start_rotation, proprio)
    return status, peak
