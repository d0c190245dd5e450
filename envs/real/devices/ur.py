"""The UR5e, through `ur_rtde`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import rtde_control
import rtde_receive

from wrenchbench.controllers.poses import pose
from wrenchbench.controllers.wrenches import transformed
from wrenchbench.envs.real.config import Arm, matrix_of
from wrenchbench.envs.real.devices import rtde
from wrenchbench.envs.real.streams import Fault, Stream, Tared

VARIABLES = ["timestamp", "actual_q", "actual_TCP_pose", "actual_TCP_force", "safety_status_bits", "runtime_state"]
SOUND_BITS = 0b11  # of the safety status: normal or reduced mode
PLAYING = 2  # the runtime state of a program that runs


def wrench_at_tcp(force_base: np.ndarray, base_from_tcp: np.ndarray, flange_from_tcp: np.ndarray) -> np.ndarray:
    """Converts `actual_TCP_force` to tool axes and the TCP.

    Args:
        force_base: The wrench as an e-Series arm gives it, (6,): in base axes, with its moment about the flange.
        base_from_tcp: The TCP's pose in the base frame, (4, 4).
        flange_from_tcp: The TCP's pose in the flange's frame, (4, 4).

    Returns:
        The wrench, (6,), in N and N·m.
    """
    flange = -flange_from_tcp[:3, :3].T @ flange_from_tcp[:3, 3]
    return transformed(force_base, pose(flange, base_from_tcp[:3, :3].T))


@contextmanager
def _as_faults() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise Fault("lost_link", f"the arm: {error}") from error


class Ur(Tared):
    """Reads the arm, and moves it once `take_control` has been called. The library's errors become a `Fault`.

    Attributes:
        stream: The wrench of the arm's own sensor, (6,), in tool axes and about the TCP.
        pose: The TCP's latest pose in the base frame, (4, 4).
        angles: The latest joint angles, (6,), in radians.
    """

    @_as_faults()
    def __init__(self, config: Arm) -> None:
        # The library's handshakes have no timeout, and hold the interpreter's lock.
        probe = rtde.Client(config.host)
        probe.link.close()
        self.config = config
        self._tcp = matrix_of(config.tcp)
        self._control: Any = None
        self._receive = rtde_receive.RTDEReceiveInterface(config.host, rtde.RATE, VARIABLES)
        self.stream = Stream("the arm", config, silence="frozen_stream")
        self.stream.round_trip = probe.round_trip
        self.bias = np.zeros(6)
        self._stamp = -1.0
        self.pose = np.eye(4)
        self.angles = np.zeros(6)

    @_as_faults()
    def take_control(self) -> None:
        """Starts the arm's program, with a watchdog that stops it if this process goes quiet."""
        self._check_safety()
        self._control = rtde_control.RTDEControlInterface(self.config.host, rtde.RATE)
        if not (self._control.setTcp(self.config.tcp) and self._control.setWatchdog(1 / self.config.timeout)):
            raise Fault("lost_link", "the arm did not take its settings")

    def poll(self, now: float) -> None:
        """Takes in the arm's state, if it is new, and raises a `Fault` if the arm has stopped.

        Only the time stamp shows a frozen link: the library goes on giving old values and taking commands.
        """
        receive = self._receive
        control = self._control
        if not receive.isConnected() or (control and not control.isConnected()):
            raise Fault("lost_link", "the arm hung up")
        if (stamp := receive.getTimestamp()) == self._stamp:
            return
        self._stamp = stamp
        values = np.array([receive.getActualTCPPose(), receive.getActualTCPForce(), receive.getActualQ()])
        if not np.isfinite(values).all():
            raise Fault("nan", "the arm gave a value that is not finite")
        tcp_pose, tcp_force, angles = values
        self._check_safety()
        if control and receive.getRuntimeState() != PLAYING:
            raise Fault("protective_stop", "the arm's program was stopped")
        self.pose = matrix_of(tcp_pose)
        self.angles = angles
        self.stream.push(now, wrench_at_tcp(tcp_force, self.pose, self._tcp) - self.bias, raw=tcp_force.tobytes())

    @_as_faults()
    def servo(self, target: np.ndarray) -> None:
        """Sends the TCP's target for the next tick, (6,): a position and a rotation vector in the base frame."""
        if not np.isfinite(target).all():
            raise Fault("nan", "the controller's pose is not finite")
        unused = 0.0  # servoL takes a speed and an acceleration, and ignores them
        if not self._control.servoL(
            target.tolist(), unused, unused, 1 / rtde.RATE, self.config.lookahead, self.config.gain
        ):
            cause = "protective_stop" if self._receive.isConnected() else "lost_link"
            raise Fault(cause, "the arm refused to move")

    @_as_faults()
    def rest(self, from_motion: bool) -> None:
        """Ends the servoing if the arm comes `from_motion`, and otherwise only keeps the watchdog quiet."""
        if from_motion:
            self._control.servoStop()
        else:
            self._control.kickWatchdog()

    def close(self) -> None:
        """Stops the arm's program, and disconnects. Without targets the arm already holds still; this makes it last."""
        if self._control:
            with suppress(RuntimeError):
                if self._control.isConnected():
                    self._control.stopScript()
                self._control.disconnect()
        self._receive.disconnect()

    def _check_safety(self) -> None:
        if self._receive.getSafetyStatusBits() & ~SOUND_BITS:
            raise Fault("protective_stop", "the arm is in a safety stop, which must be released at its pendant")
