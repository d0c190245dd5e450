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

PERIOD = 1 / RATE  # s
GRACE = 0.025  # s past a command's end, after which the arm holds still
GUARD_TICKS = 4  # whose mean wrench is held to the limit, as a 120 Hz sample is in simulation
MAX_LAG = 0.03  # m between the commanded and the measured TCP
BRAKING = 20.0  # 1/s; the most speed towards a wall of the workspace, for each metre left
WORKSPACE_TOLERANCE = 0.002  # m by which the TCP may start outside the workspace
TIMED_SECONDS = 600  # for which the ticks' periods are kept


class Reading(NamedTuple):
    """Holds what the loop has measured in one step."""

    samples: np.ndarray  # (6, channels), at 120 Hz, in the channels of the simulated rig
    pose: np.ndarray  # (4, 4), of the TCP in the base frame
    width: float  # m between the pads
    peak_force: float  # N, since `begin`


class Order(NamedTuple):
    """Tells the loop to move its reference from one command to the next, within one step."""

    previous: np.ndarray
    command: np.ndarray
    start: float  # s, on the monotonic clock


@jit
def advance(
    state: np.ndarray,
    sent: np.ndarray,
    previous: np.ndarray,
    command: np.ndarray,
    phase: float,
    wrench: np.ndarray,
    deadband: float,
    box: np.ndarray,
    speeds: np.ndarray,
    lead: float,
) -> np.ndarray:
    """Runs one tick of the admittance, which slides along the walls of the workspace.

    Args:
        state: The admittance's state, which is updated in place.
        sent: The joint angles of the pose that was last sent, (6,), which are updated in place.
        previous: The last step's command.
        command: This step's command.
        phase: How much of the step has passed, from 0 to 1.
        wrench: What the world exerts on the tool, (6,), in N and N·m, in tool axes and about the TCP.
        deadband: The force that the admittance does not feel, in N.
        box: The workspace's lowest and highest corner in the base frame, (2, 3), in metres.
        speeds: The TCP's highest speed and angular speed, (2,), in m/s and rad/s.
        lead: How many seconds `sent` runs ahead of the admittance. It is never faster than `speeds`.

    Returns:
        The pose to send, (6,): a position and a rotation vector in the base frame.
    """
    spring = admittance.spring_of(previous, command, deadband)
    position = admittance.accelerate(state, spring, phase, wrench, PERIOD)
    lowest = box[0]
    highest = box[1]
    max_speed, max_angular_speed = speeds
    twist = state[admittance.TWIST]
    for axis in range(3):
        least = BRAKING * (lowest[axis] - position[axis])
        most = BRAKING * (highest[axis] - position[axis])
        twist[axis] = min(max(twist[axis], least), most)
    put_vec(twist, 0, limit(vec_at(twist, 0), max_speed))
    put_vec(twist, 3, limit(vec_at(twist, 3), max_angular_speed))
    admittance.move(state, PERIOD)
    step = state[admittance.JOINTS] + lead * state[admittance.JOINT_SPEEDS] - sent
    asked = (state[admittance.JACOBIAN :] * step.reshape(6, 1)).sum(axis=0) / PERIOD
    excess = max(norm(vec_at(asked, 0)) / max_speed, norm(vec_at(asked, 3)) / max_angular_speed, 1.0)
    sent += step / excess
    return pose_of(sent)


@jit
def pose_of(joints: np.ndarray) -> np.ndarray:
    """Returns the TCP's position and rotation vector in the base frame, (6,), at the joint angles (6,)."""
    position, rotation = forward_kinematics(joints, np.empty((6, 6)))
    return np.array(position + log(rotation))


def warm_up() -> None:
    """Loads the compiled code, which must not happen while the arm moves."""
    still = cmd.target_action(np.zeros(3), np.eye(3), 0.0)
    advance(
        state=admittance.state_at_rest(np.ones(6)),
        sent=np.ones(6),
        previous=still,
        command=still,
        phase=0.0,
        wrench=np.zeros(6),
        deadband=0.0,
        box=np.zeros((2, 3)),
        speeds=np.ones(2),
        lead=0.0,
    )
    here = matrix_of(pose_of(np.array(HOME)))
    inverse_kinematics(here[:3, 3].copy(), rotation_from_6d(here.T[:2, :3].flatten()), HOME)
    rotation_vector(np.eye(3))


class Loop:
    """Drives a station's arm and gripper, and raises a `Fault` at any limit. The arm is at rest until `begin`.

    The control process calls `tick`. The other public methods are the requests that the policy's process makes.
    """

    def __init__(self, station: Station, config: RigFile, yielding: bool, deadband: float) -> None:
        self.station = station
        self.limits = config.limits
        self.yielding = yielding
        self.deadband = deadband
        self._box = np.array(self.limits.workspace)
        self._speeds = np.array((self.limits.speed, self.limits.angular_speed))
        self._lead = config.arm.lead
        # The arm's own sensor also feels what hits the palm.
        self._guards = [station.wrenches[name].stream for name in {"arm", config.wrench} - {"joint_torque"}]
        self._recent: deque[list[np.ndarray]] = deque(maxlen=GUARD_TICKS)
        self._order: Order | None = None
        self._state: np.ndarray | None = None
        self.periods: deque[float] = deque(maxlen=TIMED_SECONDS * RATE)
        self.peak_force = 0.0
        self._last = time.monotonic()

    def tick(self, now: float) -> None:
        """Polls the devices, checks the limits, and sends the arm its next pose. `now` is on the monotonic clock."""
        station = self.station
        order = self._order
        station.poll(now)
        period = now - self._last
        self._last = now
        if self._state is None:
            station.arm.rest(from_motion=False)
            return
        station.check(now)
        self._guard()
        if order and now < order.start + 1 / cmd.ACTION_HZ + GRACE:
            self.periods.append(period)
            phase = min(max((now + PERIOD - order.start) * cmd.ACTION_HZ, 0.0), 1.0)
            felt = station.felt() if self.yielding else np.zeros(6)
            self._target = advance(
                self._state,
                self._sent,
                order.previous,
                order.command,
                phase,
                felt,
                self.deadband,
                self._box,
                self._speeds,
                self._lead,
            )
        else:
            self._state[admittance.TWIST] = 0.0
        station.arm.servo(self._target)

    def begin(self) -> None:
        """Holds the arm where it is. Each arm has its own calibration, so the joints are those of the nominal one."""
        arm = self.station.arm
        position = arm.pose[:3, 3].copy()
        rotation = arm.pose[:3, :3].copy()
        if np.abs(position - position.clip(*self._box)).max() > WORKSPACE_TOLERANCE:
            raise Fault("outside_workspace", f"the TCP is at {position.round(3)}; move it into limits.workspace")
        try:
            self._state = admittance.state_at_rest(inverse_kinematics(position, rotation, tuple(arm.angles.tolist())))
        except ValueError as error:
            raise Fault("bad_setup", "the arm is at a singularity, or arm.tcp is far from the nominal one") from error
        self._sent = self._state[admittance.JOINTS].copy()
        self._target = pose_of(self._sent)
        self._order = None
        self.peak_force = 0.0
        self._recent.clear()
        self.station.gripper.forget()

    def rest(self) -> None:
        """Stops servoing the arm, until the next `begin`."""
        if self._state is not None:
            self._state = None
            self._order = None
            self.station.arm.rest(from_motion=True)

    def tare(self) -> None:
        """Takes the latest readings of every wrench as zero."""
        self.station.check(self._last)
        self.station.tare()

    def follow(self, order: Order) -> None:
        """Starts on a new command. It raises a `Fault` if the command is not finite, or is too far from the TCP."""
        tcp = self.station.arm.pose
        command = order.command
        if not np.isfinite(command).all():
            raise Fault("nan", "a command is not finite")
        distance = math.dist(command[: cmd.ROTATION], tcp[:3, 3])
        angle = np.linalg.norm(rotation_vector(rotation_from_6d(command[cmd.ROTATION : cmd.WIDTH]) @ tcp[:3, :3].T))
        if distance > self.limits.step or angle > self.limits.angular_step:
            raise Fault("step_limit", f"the reference is {distance:.3f} m and {angle:.2f} rad from the TCP")
        self._order = order
        self.station.gripper.move(command[cmd.WIDTH], command[cmd.GRIP_FORCE])

    def hold(self) -> None:
        """Drops the current command, so that the arm holds still until the next."""
        self._order = None

    def read(self, end: float) -> Reading:
        """Returns the step's samples that end at `end` on the monotonic clock, and the latest pose."""
        edges = end + np.arange(-SAMPLES, 1) / cmd.SAMPLE_HZ
        return Reading(
            samples=self.station.samples(edges),
            pose=self.station.arm.pose,
            width=self.station.gripper.width,
            peak_force=self.peak_force,
        )

    def timings(self) -> np.ndarray:
        """Returns the periods of the latest ticks that followed a command, in seconds."""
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
