"""All the devices that the control loop reads, as one."""

import time
from collections import deque
from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from wrenchbench.controllers import estimator
from wrenchbench.controllers.command import SAMPLE_HZ
from wrenchbench.controllers.resampling import interval_means
from wrenchbench.controllers.wrenches import transformed
from wrenchbench.envs.real.config import NOMINAL_TCP, RigFile, matrix_of
from wrenchbench.envs.real.devices.coinft import CoinFts
from wrenchbench.envs.real.devices.netft import NetFtBox
from wrenchbench.envs.real.devices.rtde import RATE, Joints
from wrenchbench.envs.real.devices.ur import Ur
from wrenchbench.envs.real.devices.wsg import Wsg
from wrenchbench.envs.real.dynamics import load_dynamics
from wrenchbench.envs.real.streams import Stream, Tared
from wrenchbench.envs.sensors import ANGLE, CHANNELS, LEFT, WRIST

TARE_SECONDS = 0.3


class LiveEstimate(Tared):
    """Estimates the wrench from joint torque, at 120 Hz on the arm's own clock."""

    def __init__(self, config: RigFile, joints: Joints) -> None:
        self._parameters = load_dynamics(config.arm.dynamics).parameters  # type: ignore[arg-type]
        self._joints = joints
        self._from_nominal = np.linalg.inv(matrix_of(config.arm.tcp)) @ matrix_of(NOMINAL_TCP)
        self._state = np.zeros((estimator.STATE_ROWS, 6))
        self._rows = deque[np.ndarray](maxlen=64)
        self.stream = Stream("the joints' wrench", config.arm, noisy=False)
        self.bias = np.zeros(6)
        self._edge = 0.0

    @property
    def steady(self) -> np.ndarray:
        """The smoothed estimate that a controller may act on, (6,) in tool axes about the TCP."""
        return transformed(self._state[estimator.STEADY], self._from_nominal) - self.bias

    def poll(self, now: float) -> None:
        """Takes in the joints' new readings, and adds an estimate to the stream for each whole 1/120 s."""
        self._rows.extend(self._joints.fresh)
        while self._rows and (edge := max(self._edge, self._rows[0][0])) + 1 / SAMPLE_HZ <= self._rows[-1][0]:
            rows = np.array(self._rows)
            self._edge = edge + 1 / SAMPLE_HZ
            times = rows[:, 0].copy()
            values = rows[:, 1:].copy()
            sample = interval_means(times, values, np.array([edge, self._edge]))
            estimator.estimate(self._parameters, self._state, sample.reshape(3, 6))
            self.stream.push(now, transformed(self._state[estimator.WRENCH], self._from_nominal) - self.bias)


class Station(ExitStack):
    """Connects to the arm, the gripper and the force sensors. Opening it moves nothing.

    Args:
        config: The rig file.
        joints: Whether to read the joints' states even if no estimate of the wrench needs them.

    Attributes:
        wrenches: The rig's sources of wrenches, by their names in the rig file.
        devices: All that is polled, in that order.
    """

    def __init__(self, config: RigFile, joints: bool) -> None:
        super().__init__()
        self.config = config
        with ExitStack() as stack:
            self.arm = stack.enter_context(closing(Ur(config.arm)))
            self.gripper = stack.enter_context(closing(Wsg(config.gripper)))
            self.wrenches: dict[str, Any] = {"arm": self.arm}
            if config.fingers:
                self.wrenches["fingers"] = stack.enter_context(closing(CoinFts(config.fingers)))
            if config.net_ft:
                self.wrenches["net_ft"] = stack.enter_context(
                    closing(NetFtBox(config.net_ft, matrix_of(config.arm.tcp)))
                )
            needed = joints or config.wrench == "joint_torque"
            self.joints = stack.enter_context(closing(Joints(config.arm))) if needed else None
            if self.joints and config.arm.dynamics:
                self.wrenches["joint_torque"] = LiveEstimate(config, self.joints)
            self.push(stack.pop_all())
        self.devices: list[Any] = [self.arm, self.gripper]
        if self.joints:
            self.devices.append(self.joints)
        self.devices += [source for source in self.wrenches.values() if source is not self.arm]

    def poll(self, now: float) -> None:
        """Takes in what every device has sent by the monotonic time `now`."""
        for device in self.devices:
            if isinstance(device, CoinFts):
                device.width = self.gripper.width
            elif isinstance(device, NetFtBox):
                device.base_from_tcp = self.arm.pose
            device.poll(now)

    def check(self, now: float) -> None:
        """Raises a `Fault` if any device's stream has failed by the monotonic time `now`."""
        for device in self.devices:
            device.stream.check(now)

    def listen(self, seconds: float) -> float:
        """Polls for a while, and then checks. It returns the monotonic time at which it began."""
        self.poll(time.monotonic())  # the first may have code to compile
        start = time.monotonic()
        while (now := time.monotonic()) < start + seconds:
            self.poll(now)
            time.sleep(max(now + 1 / RATE - time.monotonic(), 0.0))
        self.poll(now := time.monotonic())
        self.check(now)
        return start

    def tare(self) -> None:
        """Zeroes every source of wrenches on its last `TARE_SECONDS`."""
        for source in self.wrenches.values():
            source.tare(time.monotonic() - TARE_SECONDS)

    def felt(self) -> np.ndarray:
        """Returns the net wrench that the admittance acts on, (6,) in tool axes about the TCP."""
        source = self.wrenches[self.config.wrench]
        return source.steady if isinstance(source, LiveEstimate) else net(source.stream.latest)

    def samples(self, edges: np.ndarray) -> np.ndarray:
        """Returns the means between `edges`, (len(edges) - 1, CHANNELS). The channels of absent devices are zero."""
        samples = np.zeros((len(edges) - 1, CHANNELS), np.float32)
        wrist = "arm" if self.config.wrench == "fingers" else self.config.wrench
        samples[:, WRIST:ANGLE] = self.wrenches[wrist].stream.means(edges)
        if "fingers" in self.wrenches:
            samples[:, LEFT:WRIST] = self.wrenches["fingers"].stream.means(edges)
        if self.joints:
            samples[:, ANGLE:] = self.joints.stream.means(edges)
        return samples


def net(wrenches: np.ndarray) -> np.ndarray:
    """Returns the sum of both fingers' wrenches, (..., 12), or a single wrench, (..., 6), as it is."""
    return wrenches if wrenches.shape[-1] == 6 else wrenches[..., :6] + wrenches[..., 6:]
