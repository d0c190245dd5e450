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
    """The wrench from joint torque, at 120 Hz on the arm's own clock."""

    def __init__(self, config: RigFile, joints: Joints) -> None:
        self._parameters, self._joints = load_dynamics(config.arm.dynamics).parameters, joints  # type: ignore[arg-type]
        self._from_nominal = np.linalg.inv(matrix_of(config.arm.tcp)) @ matrix_of(NOMINAL_TCP)
        self._state, self._rows = np.zeros((estimator.STATE_ROWS, 6)), deque[np.ndarray](maxlen=64)
        self.stream, self.bias, self._edge = Stream("the joints' wrench", config.arm, noisy=False), np.zeros(6), 0.0

    @property
    def steady(self) -> np.ndarray:
        return transformed(self._state[estimator.STEADY], self._from_nominal) - self.bias

    def poll(self, now: float) -> None:
        self._rows.extend(self._joints.fresh)
        while self._rows and (edge := max(self._edge, self._rows[0][0])) + 1 / SAMPLE_HZ <= self._rows[-1][0]:
            rows, self._edge = np.array(self._rows), edge + 1 / SAMPLE_HZ
            sample = interval_means(rows[:, 0].copy(), rows[:, 1:].copy(), np.array([edge, self._edge]))
            estimator.estimate(self._parameters, self._state, sample.reshape(3, 6))
            self.stream.push(now, transformed(self._state[estimator.WRENCH], self._from_nominal) - self.bias)


class Station(ExitStack):
    """Opening it moves nothing. `wrenches` are the sources that the rig has, by their names in the rig file."""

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
        first = [self.arm, self.gripper, *[self.joints] * bool(self.joints)]
        self.devices: list[Any] = first + [source for source in self.wrenches.values() if source is not self.arm]

    def poll(self, now: float) -> None:
        for device in self.devices:
            if isinstance(device, CoinFts):
                device.width = self.gripper.width
            elif isinstance(device, NetFtBox):
                device.base_from_tcp = self.arm.pose
            device.poll(now)

    def check(self, now: float) -> None:
        for device in self.devices:
            device.stream.check(now)

    def listen(self, seconds: float) -> float:
        """Polls for a while, and then checks. Returns when it began."""
        self.poll(time.monotonic())  # the first may have code to compile
        start = time.monotonic()
        while (now := time.monotonic()) < start + seconds:
            self.poll(now)
            time.sleep(max(now + 1 / RATE - time.monotonic(), 0.0))
        self.poll(now := time.monotonic())
        self.check(now)
        return start

    def tare(self) -> None:
        for source in self.wrenches.values():
            source.tare(time.monotonic() - TARE_SECONDS)

    def felt(self) -> np.ndarray:
        """The net wrench that the admittance acts on."""
        source = self.wrenches[self.config.wrench]
        return source.steady if isinstance(source, LiveEstimate) else net(source.stream.latest)

    def samples(self, edges: np.ndarray) -> np.ndarray:
        """The means between `edges`, in the channels of the simulated rig. Those of absent devices are zero."""
        samples, wrist = np.zeros((len(edges) - 1, CHANNELS), np.float32), self.config.wrench.replace("fingers", "arm")
        samples[:, WRIST:ANGLE] = self.wrenches[wrist].stream.means(edges)
        if "fingers" in self.wrenches:
            samples[:, LEFT:WRIST] = self.wrenches["fingers"].stream.means(edges)
        if self.joints:
            samples[:, ANGLE:] = self.joints.stream.means(edges)
        return samples


def net(wrenches: np.ndarray) -> np.ndarray:
    """Of one wrench, or of both fingers', along the last axis."""
    return wrenches if wrenches.shape[-1] == 6 else wrenches[..., :6] + wrenches[..., 6:]
