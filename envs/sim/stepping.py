"""The compiled loop: one 50 ms step of control, physics and sensing."""

import math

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
    RIGHT,
    SAMPLES,
    TORQUE,
    VELOCITY,
    WRIST,
    measure,
    read_proprio,
)
from wrenchbench.envs.sim.native import call

# Indices into every scene, which begins with rig.xml.
ARM_ROOT, HAND, LEFT_FINGER, RIGHT_FINGER, TCP_SITE = 1, 6, 7, 8, 0
SERVO_LEAD = 0.01  # s, the servos' kv / kp: commanding this far ahead feeds the joint speed forward
JOINT_FRICTION = (2.0, 2.0, 2.0, 0.5, 0.5, 0.5)  # N·m
STICTION_SPEED = 0.02  # rad/s, below which friction fades to zero
MAX_LINK_FORCE = 50.0  # N on a link above the wrist sensor, where a real arm makes a protective stop

RUNNING, STOPPED, COLLIDED, DIVERGED = 0, 1, 2, 3


@jit_no_alloc
def read_wrenches(
    external: np.ndarray, centre: np.ndarray, position: np.ndarray, rotation: np.ndarray, out: np.ndarray
) -> None:
    """The world's wrench on each finger and on the whole hand, in tool axes about the TCP.

    `external` is cfrc_ext, which holds contact and applied loads about `centre`, and no weight or inertia.
    """
    tool, lever = mat_of(rotation), sub(centre, position)
    for body, start in ((LEFT_FINGER, LEFT), (RIGHT_FINGER, RIGHT), (HAND, WRIST)):
        force = vec_at(external[body], 3)
        put_vec(out, start, apply_transposed(tool, force))
        put_vec(out, start + 3, apply_transposed(tool, add(vec_at(external[body], 0), cross(lever, force))))
    for i in range(6):
        out[WRIST + i] += out[LEFT + i] + out[RIGHT + i]


@jit
def sense(sample: int, true: np.ndarray, sensors: tuple, normal: np.ndarray, out: np.ndarray) -> None:
    """`sensors` has the arguments of `measure`, and an estimator's parameters, which may be empty, and its state."""
    queue, drift, noise_table, parameters, recovery = sensors
    measure(sample, true, queue, drift, noise_table, normal, out)
    if len(parameters):
        estimator.estimate(parameters, recovery, out[ANGLE:].astype(np.float64).reshape(3, 6))
        out[WRIST:ANGLE] = recovery[estimator.WRENCH]


@jit_no_alloc
def tick_once(
    mj_step: int,
    model: int,
    data: int,
    arrays: tuple,
    joints: np.ndarray,
    speeds: np.ndarray,
    width: float,
    grip_force: float,
    now: np.ndarray,
) -> bool:
    """One physics step under the servos. Fills `now` with its true channels, unless it returns False: it diverged."""
    qpos, qvel, ctrl, applied, bias, servo_gains, external, centre, position, rotation, warnings = arrays
    for j in range(6):
        ctrl[j] = joints[j] + SERVO_LEAD * speeds[j]
        now[ANGLE + j], now[VELOCITY + j] = qpos[j], qvel[j]
        now[TORQUE + j] = bias[j]  # the arm's own controller carries gravity and Coriolis loads
        applied[j] = bias[j] - JOINT_FRICTION[j] * qvel[j] / math.sqrt(qvel[j] ** 2 + STICTION_SPEED**2)
    drive = finger_force(width, qpos[6] + qpos[7], grip_force)
    applied[6], applied[7] = bias[6] + drive, bias[7] + drive

    call(mj_step, model, data)

    for count in warnings:
        if count:
            return False
    read_wrenches(external, centre, position, rotation, now)
    for j in range(6):
        now[ANGLE + j], now[VELOCITY + j] = (now[ANGLE + j] + qpos[j]) / 2, (now[VELOCITY + j] + qvel[j]) / 2
        # The integrator applies the servo's torque at the step's end; qfrc_actuator has that at its start.
        now[TORQUE + j] += servo_gains[j] * (ctrl[j] - qpos[j] - SERVO_LEAD * qvel[j])
    return True


@jit_nogil
def advance(
    mj_step: int,
    physics: tuple,
    sensors: tuple,
    controller: np.ndarray,
    previous: np.ndarray,
    command: np.ndarray,
    yielding: bool,
    normal: np.ndarray,
    samples: np.ndarray,
    measured: np.ndarray,
    start: np.ndarray,
    proprio: np.ndarray,
) -> tuple[int, float]:
    """Fills `samples` with the true means over each 1/120 s, `measured` and `proprio`.

    Returns the status and the peak net force. With an estimator among the `sensors`, its wrench is what the controller
    feels and what the wrist reports.
    """
    (model, data, ticks_per_sample, arrays), (parameters, recovery) = physics, sensors[3:]
    dt, share = 1.0 / (cmd.SAMPLE_HZ * ticks_per_sample), 1.0 / ticks_per_sample
    spring, status, peak = admittance.spring_of(previous, command), RUNNING, 0.0
    now = np.empty(CHANNELS)
    net, joints, speeds = now[WRIST:ANGLE], controller[admittance.JOINTS], controller[admittance.JOINT_SPEEDS]
    felt = np.zeros(6) if not yielding else recovery[estimator.STEADY] if len(parameters) else net
    read_wrenches(arrays[6], arrays[7], arrays[8], arrays[9], now)
    samples[:] = 0.0
    for sample in range(SAMPLES):
        for tick in range(ticks_per_sample):
            if status == RUNNING:
                phase = (sample + (tick + 1) / ticks_per_sample) / SAMPLES
                admittance.control(controller, spring, phase, felt, dt)
            if not tick_once(
                mj_step, model, data, arrays, joints, speeds, command[cmd.WIDTH], command[cmd.GRIP_FORCE], now
            ):
                return DIVERGED, peak
            for c in range(CHANNELS):
                samples[sample, c] += now[c] * share
        sense(sample, samples[sample], sensors, normal, measured[sample])
        peak = max(peak, norm(vec_at(samples[sample], WRIST)))
        if over_limit(samples[sample, WRIST:ANGLE]):
            status = STOPPED
        for link in range(ARM_ROOT, HAND):
            if status == RUNNING and norm(vec_at(arrays[6][link], 3)) > MAX_LINK_FORCE:
                status = COLLIDED
        if status != RUNNING:
            speeds[:] = 0.0
    read_proprio(arrays[8], arrays[9], arrays[0][6] + arrays[0][7], start, proprio)
    return status, peak
