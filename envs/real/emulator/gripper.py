"""A WSG 50's side of its protocol."""

import struct

import numpy as np

from wrenchbench.envs.real.devices import wsg
from wrenchbench.envs.real.devices.rtde import RATE
from wrenchbench.envs.real.emulator.network import Peer, Server
from wrenchbench.envs.real.emulator.plant import Plant

FORMAT_ERROR = 15
PAYLOADS = {wsg.MOVE: "<Bff", wsg.FORCE_LIMIT: "<f", wsg.WIDTH: "<BH", wsg.STATE: "<BH", wsg.HOME: "<B"}
PAYLOADS |= {wsg.STOP: "", wsg.ACKNOWLEDGE: "3s", wsg.DISCONNECT: ""}


class Gripper(Server):
    """It starts unreferenced, as one that has just been switched on. A stop keeps the grasp."""

    def __init__(self, plant: Plant) -> None:
        super().__init__()
        self.plant, self._referenced = plant, False
        self._motion: tuple[Peer, int, float, float] | None = None  # who asked, with what, the width and the speed

    def greet(self, peer: Peer) -> None:
        peer.notes = (wsg.framer(), {})  # and each periodic reading's ticks

    def hear(self, peer: Peer, data: bytes) -> None:
        for frame in peer.notes[0].feed(data):
            command, payload = frame[3], frame[6:-2]
            if command not in PAYLOADS or len(payload) != struct.calcsize(PAYLOADS[command]):
                self._reply(peer, command, FORMAT_ERROR if command in PAYLOADS else wsg.UNKNOWN)
            else:
                self._reply(peer, command, self._do(peer, command, struct.unpack(PAYLOADS[command], payload)))

    def control(self) -> None:
        if self._motion:
            *_, width, speed = self._motion
            self.plant.width_target += float(np.clip(width - self.plant.width_target, -speed / RATE, speed / RATE))
            if abs(self.plant.width_target - width) < 1e-6:
                self.finish(wsg.SUCCESS)

    def publish(self) -> None:
        for peer in self.peers:
            for command, ticks in peer.notes[1].items():
                if ticks and round(self.plant.clock * RATE) % ticks == 0:
                    self._reply(peer, command, wsg.SUCCESS)

    def finish(self, status: int = wsg.ABORTED) -> None:
        if self._motion:
            self._referenced |= status == wsg.SUCCESS
            self._reply(*self._motion[:2], status)
        self._motion = None

    def _do(self, peer: Peer, command: int, values: tuple) -> int:
        if command in (wsg.MOVE, wsg.HOME):
            if self._motion or (command == wsg.MOVE and not self._referenced):
                return wsg.RUNNING if self._motion else wsg.NOT_HOMED
            width, speed = values[1:] if command == wsg.MOVE else (wsg.STROKE, 400.0)
            if (width / 1e3 - self.plant.width) * (self.plant.width_target - self.plant.width) < 0:
                self.plant.width_target = self.plant.width  # it lets go at once
            self._motion = (peer, command, width / 1e3, speed / 1e3)
            return wsg.PENDING
        if command == wsg.STOP:
            self.finish()
        elif command == wsg.FORCE_LIMIT:
            self.plant.grip_force = values[0] / 2
        elif command in (wsg.WIDTH, wsg.STATE):
            peer.notes[1][command] = (values[0] & 1) * max(values[1] * RATE // 1000, 1)
        return wsg.SUCCESS

    def _reply(self, peer: Peer, command: int, status: int) -> None:
        readings = {
            wsg.WIDTH: struct.pack("<f", 1e3 * self.plant.width),
            wsg.STATE: struct.pack("<I", self._referenced),
        }
        peer.send(wsg.packet(command, struct.pack("<H", status) + readings.get(command, b"") * (status == wsg.SUCCESS)))
