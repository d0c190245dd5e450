"""A WSG 50's side of its protocol."""

import struct
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wrenchbench.envs.real.devices import wsg
from wrenchbench.envs.real.devices.framing import Framer
from wrenchbench.envs.real.devices.rtde import RATE
from wrenchbench.envs.real.emulator.network import Peer, Server
from wrenchbench.envs.real.emulator.plant import Plant

FORMAT_ERROR = 15  # the status of a payload of the wrong size
HOMING_SPEED = 400.0  # mm/s
ARRIVED = 1e-6  # m from the target
# The format of each command's payload.
PAYLOADS = {
    wsg.MOVE: "<Bff",
    wsg.FORCE_LIMIT: "<f",
    wsg.WIDTH: "<BH",
    wsg.STATE: "<BH",
    wsg.HOME: "<B",
    wsg.STOP: "",
    wsg.ACKNOWLEDGE: "3s",
    wsg.DISCONNECT: "",
}


@dataclass
class _Session:
    framer: Framer = field(default_factory=wsg.framer)
    periods: dict[int, int] = field(default_factory=dict)  # in ticks, of each command's periodic reading; 0 is never


class _Motion(NamedTuple):
    peer: Peer  # who asked for it
    command: int
    width: float  # m
    speed: float  # m/s


class Gripper(Server):
    """Serves the gripper's protocol. It starts unreferenced, as one just switched on does. A stop keeps the grasp."""

    def __init__(self, plant: Plant) -> None:
        super().__init__()
        self.plant = plant
        self._referenced = False
        self._motion: _Motion | None = None

    def greet(self, peer: Peer) -> None:
        """Starts a client's session."""
        peer.session = _Session()

    def hear(self, peer: Peer, data: bytes) -> None:
        """Carries out a client's commands, and answers each with a status."""
        for frame in peer.session.framer.feed(data):
            command = frame[wsg.COMMAND]
            payload = frame[wsg.PAYLOAD]
            if command not in PAYLOADS:
                status = wsg.UNKNOWN
            elif len(payload) != struct.calcsize(PAYLOADS[command]):
                status = FORMAT_ERROR
            else:
                status = self._do(peer, command, struct.unpack(PAYLOADS[command], payload))
            self._reply(peer, command, status)

    def control(self) -> None:
        """Moves the fingers' target by one tick of the motion that is under way."""
        if self._motion:
            width = self._motion.width
            most = self._motion.speed / RATE
            self.plant.width_target += float(np.clip(width - self.plant.width_target, -most, most))
            if abs(self.plant.width_target - width) < ARRIVED:
                self.finish(wsg.SUCCESS)

    def publish(self) -> None:
        """Sends each client the periodic readings that are due."""
        for peer in self.peers:
            for command, ticks in peer.session.periods.items():
                if ticks and round(self.plant.clock * RATE) % ticks == 0:
                    self._reply(peer, command, wsg.SUCCESS)

    def finish(self, status: int = wsg.ABORTED) -> None:
        """Ends the motion that is under way, if any, and tells its client the status."""
        if self._motion:
            if status == wsg.SUCCESS:
                self._referenced = True
            self._reply(self._motion.peer, self._motion.command, status)
        self._motion = None

    def _do(self, peer: Peer, command: int, values: tuple) -> int:
        """Carries out a command with the values of its payload, and returns its status."""
        if command == wsg.MOVE:
            _, width_mm, speed_mm = values
            return self._start(_Motion(peer, command, width=width_mm / 1e3, speed=speed_mm / 1e3))
        if command == wsg.HOME:
            return self._start(_Motion(peer, command, width=wsg.STROKE / 1e3, speed=HOMING_SPEED / 1e3))
        if command == wsg.STOP:
            self.finish()
        elif command == wsg.FORCE_LIMIT:
            (both_fingers,) = values
            self.plant.grip_force = both_fingers / 2
        elif command in (wsg.WIDTH, wsg.STATE):
            flags, period_ms = values
            peer.session.periods[command] = max(period_ms * RATE // 1000, 1) if flags & wsg.PERIODIC else 0
        return wsg.SUCCESS

    def _start(self, motion: _Motion) -> int:
        if self._motion:
            return wsg.RUNNING
        if motion.command == wsg.MOVE and not self._referenced:
            return wsg.NOT_HOMED
        is_reversing = (motion.width - self.plant.width) * (self.plant.width_target - self.plant.width) < 0
        if is_reversing:
            self.plant.width_target = self.plant.width  # it lets go at once
        self._motion = motion
        return wsg.PENDING

    def _reply(self, peer: Peer, command: int, status: int) -> None:
        payload = struct.pack("<H", status)
        if status == wsg.SUCCESS and command == wsg.WIDTH:
            payload += struct.pack("<f", 1e3 * self.plant.width)
        elif status == wsg.SUCCESS and command == wsg.STATE:
            payload += struct.pack("<I", wsg.REFERENCED if self._referenced else 0)
        peer.send(wsg.packet(command, payload))
