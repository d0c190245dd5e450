"""The UR5e, through `ur_rtde`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
import rtde_control
import rtde_receive

from wrenchbench.controllers.poses import pose
from wrenchbench.controllers.wrenches import transformed
from wrenchbench.envs.real.config import Arm, matrix_of
from wrenchbench.envs.real.devices import rtde
from wrenchbench.envs.real.streams import Fault, Stream, Tared

VARIABLES = ["timestamp", "actual_q", "actual_TCP_pose", "actual_TCP_force", "safety_status_bits", "runtime_state"]
SOUND_BITS, PLAYING = 0b11, 2  # normal or reduced mode


def wrench_at_tcp(force_base: np.ndarray, base_from_tcp: np.ndarray, flange_from_tcp: np.ndarray) -> np.ndarray:
    """An e-Series arm gives `actual_TCP_force` in base axes, and its moment about the flange."""
    flange = -flange_from_tcp[:3, :3].T @ flange_from_tcp[:3, 3]
    return transformed(force_base, pose(flange, base_from_tcp[:3, :3].T))


@contextmanager
def _as_faults() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise Fault("lost_link", f"the arm: {error}") from error


class Ur(Tared):
    """Reads the arm. It cannot move it until `take_control`."""

    @_as_faults()
    def __init__(self, config: Arm) -> None:
        # The library's handshakes have no timeout, and hold the interpreter's lock.
        probe = rtde.Client(config.host)
        probe.link.close()
        self.config, self._tcp, self._control = config, matrix_of(config.tcp), None
        self._receive = rtde_receive.RTDEReceiveInterface(config.host, rtde.RATE, VARIABLES)
        self.stream = Stream("the arm", config, silence="frozen_stream")
        self.stream.round_trip = probe.round_trip
        self.bias, self._stamp = np.zeros(6), -1.0
        self.pose, self.angles = np.eye(4), np.zeros(6)

    @_as_faults()
    def take_control(self) -> None:
        self._check_safety()
        self._control = control = rtde_control.RTDEControlInterface(self.config.host, rtde.RATE)
        if not (control.setTcp(self.config.tcp) and control.setWatchdog(1 / self.config.timeout)):
            raise Fault("lost_link", "the arm did not take its settings")

    def poll(self, now: float) -> None:
        """Lost or frozen, the library goes on giving old values and taking commands."""
        receive, control = self._receive, self._control
        if not receive.isConnected() or (control and not control.isConnected()):
            raise Fault("lost_link", "the arm hung up")
        if (stamp := receive.getTimestamp()) == self._stamp:
            return
        self._stamp = stamp
        values = np.array([receive.getActualTCPPose(), receive.getActualTCPForce(), receive.getActualQ()])
        if not np.isfinite(values).all():
            raise Fault("nan", "the arm gave a value that is not finite")
        self._check_safety()
        if control and receive.getRuntimeState() != PLAYING:
            raise Fault("protective_stop", "the arm's program was stopped")
        self.pose, self.angles = matrix_of(values[0]), values[2]
        self.stream.push(now, wrench_at_tcp(values[1], self.pose, self._tcp) - self.bias, values[1].tobytes())

    @_as_faults()
    def servo(self, target: np.ndarray) -> None:
        """To a position and a rotation vector."""
        if not np.isfinite(target).all():
            raise Fault("nan", "the controller's pose is not finite")
        if not self._control.servoL(target.tolist(), 0.0, 0.0, 1 / rtde.RATE, self.config.lookahead, self.config.gain):  # type: ignore[attr-defined]
            cause = "protective_stop" if self._receive.isConnected() else "lost_link"
            raise Fault(cause, "the arm refused to move")

    @_as_faults()
    def rest(self, from_motion: bool) -> None:
        self._control.servoStop() if from_motion else self._control.kickWatchdog()  # type: ignore[attr-defined]

    def close(self) -> None:
        """With no more targets the arm already holds still. Stopping the program makes that last."""
        if self._control:
            with suppress(RuntimeError):
                if self._control.isConnected():
                    self._control.stopScript()
                self._control.disconnect()
        self._receive.disconnect()

    def _check_safety(self) -> None:
        if self._receive.getSafetyStatusBits() & ~SOUND_BITS:
            raise Fault("protective_stop", "the arm is in a safety stop, which must be released at its pendant")
