"""The 500 Hz loop: the simulator's admittance, within the rig file's limits."""

import math
import time
from collections import deque
from typing import NamedTuple

import numpy as np

from wrenchbench.common.jit import jit
from wrenchbench.controllers import admittance
from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.arm import HOME, forward_kinematics, inverse_kinematics
from wrenchbench.controllers.frames import limit, log, norm, put_vec, rotation_from_6d, rotation_vector, vec_at
from wrenchbench.envs.real.config import RigFile, matrix_of
from wrenchbench.envs.real.devices.rtde import RATE
from wrenchbench.envs.real.station import Station, net
from wrenchbench.envs.real.streams import Fault
from wrenchbench.envs.sensors import SAMPLES

PERIOD = 1 / RATE
GRACE = 0.025  # s past a command's end, after which the arm holds still
GUARD_TICKS = 4  # whose mean wrench is held to the limit, as a 120 Hz sample is in simulation
MAX_LAG = 0.03  # m between the commanded and the measured TCP
BRAKING = 20.0  # 1/s; the most speed towards a wall of the workspace, for each metre left


class Reading(NamedTuple):
    samples: np.ndarray
    pose: np.ndarray
    width: float
    peak_force: float


class Order(NamedTuple):
    previous: np.ndarray
    command: np.ndarray
    start: float


@jit
def advance(
    state: np.ndarray,
    sent: np.ndarray,
    previous: np.ndarray,
    command: np.ndarray,
    phase: float,
    wrench: np.ndarray,
    box: np.ndarray,
    speeds: np.ndarray,
    lead: float,
) -> np.ndarray:
    """One tick of the admittance, which slides along the walls of `box`. Returns the pose to send, as UR has it.

    `sent` are that pose's joints. They run `lead` seconds ahead, but never faster than `speeds`.
    """
    position = admittance.accelerate(state, admittance.spring_of(previous, command), phase, wrench, PERIOD)
    twist = state[admittance.TWIST]
    for axis in range(3):
        least, most = BRAKING * (box[0, axis] - position[axis]), BRAKING * (box[1, axis] - position[axis])
        twist[axis] = min(max(twist[axis], least), most)
    put_vec(twist, 0, limit(vec_at(twist, 0), speeds[0]))
    put_vec(twist, 3, limit(vec_at(twist, 3), speeds[1]))
    admittance.move(state, PERIOD)
    step = state[admittance.JOINTS] + lead * state[admittance.JOINT_SPEEDS] - sent
    asked = (state[admittance.JACOBIAN :] * step.reshape(6, 1)).sum(axis=0) / PERIOD
    sent += step / max(norm(vec_at(asked, 0)) / speeds[0], norm(vec_at(asked, 3)) / speeds[1], 1.0)
    return pose_of(sent)


@jit
def pose_of(joints: np.ndarray) -> np.ndarray:
    position, rotation = forward_kinematics(joints, np.empty((6, 6)))
    return np.array(position + log(rotation))


def warm_up() -> None:
    """Loads the compiled code, which must not happen while the arm moves."""
    still = cmd.target_action(np.zeros(3), np.eye(3), 0.0)
    advance(
        admittance.state_at_rest(np.ones(6)),
        np.ones(6),
        still,
        still,
        0.0,
        np.zeros(6),
        np.zeros((2, 3)),
        np.ones(2),
        0.0,
    )
    here = matrix_of(pose_of(np.array(HOME)))
    inverse_kinematics(here[:3, 3].copy(), rotation_from_6d(here.T[:2, :3].flatten()), HOME)
    rotation_vector(np.eye(3))


class Loop:
    """At rest until `begin`. Its other public methods are the policy's process's requests."""

    def __init__(self, station: Station, config: RigFile, yielding: bool) -> None:
        self.station, self.limits, self.yielding = station, config.limits, yielding
        self._box = np.array(self.limits.workspace)
        self._bounds = (self._box, np.array((self.limits.speed, self.limits.angular_speed)), config.arm.lead)
        # The arm's own sensor also feels what hits the palm.
        self._guards = [station.wrenches[name].stream for name in {"arm", config.wrench} - {"joint_torque"}]
        self._recent: deque[list[np.ndarray]] = deque(maxlen=GUARD_TICKS)
        self._order: Order | None = None
        self._state: np.ndarray | None = None
        self.periods: deque[float] = deque(maxlen=600 * RATE)
        self.peak_force, self._last = 0.0, time.monotonic()

    def tick(self, now: float) -> None:
        station, order = self.station, self._order
        station.poll(now)
        period, self._last = now - self._last, now
        if self._state is None:
            station.arm.rest(from_motion=False)
            return
        station.check(now)
        self._guard()
        if order and now < order.start + 1 / cmd.ACTION_HZ + GRACE:
            self.periods.append(period)
            phase = min(max((now + PERIOD - order.start) * cmd.ACTION_HZ, 0.0), 1.0)
            felt = station.felt() if self.yielding else np.zeros(6)
            self._target = advance(self._state, self._sent, order.previous, order.command, phase, felt, *self._bounds)
        else:
            self._state[admittance.TWIST] = 0.0
        station.arm.servo(self._target)

    def begin(self) -> None:
        """Holds the arm where it is. Each arm has its own calibration, so the joints are those of the nominal one."""
        arm = self.station.arm
        position, rotation = arm.pose[:3, 3].copy(), arm.pose[:3, :3].copy()
        if np.abs(position - position.clip(*self._box)).max() > 0.002:
            raise Fault("outside_workspace", f"the TCP is at {position.round(3)}; move it into limits.workspace")
        try:
            self._state = admittance.state_at_rest(inverse_kinematics(position, rotation, tuple(arm.angles.tolist())))
        except ValueError as error:
            raise Fault("bad_setup", "the arm is at a singularity, or arm.tcp is far from the nominal one") from error
        self._sent = self._state[admittance.JOINTS].copy()
        self._target, self._order, self.peak_force = pose_of(self._sent), None, 0.0
        self._recent.clear()
        self.station.gripper.forget()

    def rest(self) -> None:
        if self._state is not None:
            self._state = self._order = None
            self.station.arm.rest(from_motion=True)

    def tare(self) -> None:
        self.station.check(self._last)
        self.station.tare()

    def follow(self, order: Order) -> None:
        tcp, command = self.station.arm.pose, order.command
        if not np.isfinite(command).all():
            raise Fault("nan", "a command is not finite")
        distance = math.dist(command[: cmd.ROTATION], tcp[:3, 3])
        angle = np.linalg.norm(rotation_vector(rotation_from_6d(command[cmd.ROTATION : cmd.WIDTH]) @ tcp[:3, :3].T))
        if distance > self.limits.step or angle > self.limits.angular_step:
            raise Fault("step_limit", f"the reference is {distance:.3f} m and {angle:.2f} rad from the TCP")
        self._order = order
        self.station.gripper.move(command[cmd.WIDTH], command[cmd.GRIP_FORCE])

    def hold(self) -> None:
        self._order = None

    def read(self, end: float) -> Reading:
        """The step's samples that end at `end`, and the latest pose."""
        edges = end + np.arange(-SAMPLES, 1) / cmd.SAMPLE_HZ
        return Reading(self.station.samples(edges), self.station.arm.pose, self.station.gripper.width, self.peak_force)

    def timings(self) -> np.ndarray:
        return np.array(self.periods)

    def _guard(self) -> None:
        self._recent.append([net(stream.latest) for stream in self._guards])
        means = np.add.reduce(self._recent) / GUARD_TICKS
        force, torque = np.sqrt((means**2).reshape(-1, 2, 3).sum(axis=2).max(axis=0))
        self.peak_force = max(self.peak_force, float(force))
        if force > self.limits.force or torque > self.limits.torque:
            raise Fault("force_limit", f"{force:.1f} N and {torque:.1f} N·m")
        if (lag := math.dist(self._target[:3], self.station.arm.pose[:3, 3])) > MAX_LAG:
            raise Fault("step_limit", f"the arm is {1e3 * lag:.0f} mm from where it is sent")
