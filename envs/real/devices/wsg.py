"""The WSG 50's binary protocol, with its stock commands, none of which keeps it moving if the host goes quiet."""

import binascii
import struct
import time
from contextlib import suppress

import numpy as np

from wrenchbench.envs.real.config import Gripper
from wrenchbench.envs.real.devices.framing import CONNECT_TIMEOUT, Framer, Link
from wrenchbench.envs.real.streams import Fault, Stream

PREAMBLE, MAX_PAYLOAD = b"\xaa\xaa\xaa", 128
DISCONNECT, HOME, MOVE, STOP, ACKNOWLEDGE, FORCE_LIMIT, STATE, WIDTH = 0x07, 0x20, 0x21, 0x22, 0x24, 0x32, 0x40, 0x43
SUCCESS, NOT_HOMED, RUNNING, UNKNOWN, ABORTED, PENDING, BLOCKED = 0, 3, 4, 14, 19, 26, 29
REFERENCED, FAULTS = 1, 0b111101 << 12  # bits of the state: fast stop; temperature, power, current and finger faults
STROKE, FORCES = 110.0, (5.0, 80.0)  # mm; and N of both fingers together
PERIOD_MS, DEAD_BAND, HOMING_TIMEOUT = 10, 0.0005, 15.0
TABLE = [binascii.crc_hqx(bytes([byte]), 0) for byte in range(256)]


def checksum(data: bytes) -> int:
    """CCITT's table under an update that shifts the other way."""
    crc = 0xFFFF
    for byte in data:
        crc = TABLE[(crc ^ byte) & 0xFF] ^ (crc >> 8)
    return crc


def packet(command: int, payload: bytes = b"") -> bytes:
    body = PREAMBLE + struct.pack("<BH", command, len(payload)) + payload
    return body + struct.pack("<H", checksum(body))


def framer() -> Framer:
    def size(head: bytes) -> int:
        length = int.from_bytes(head[4:], "little")
        return (8 + length) * (head.startswith(PREAMBLE) and length <= MAX_PAYLOAD)

    return Framer(6, size, lambda frame: checksum(frame) == 0)


class Wsg:
    def __init__(self, config: Gripper) -> None:
        self.config, self.link, self._framer = config, Link("the gripper", config.host, config.port), framer()
        self.stream = Stream("the gripper", config, noisy=False)
        self._sent: tuple[float, float] | None = None
        self._state, self._in_control = 0, False
        start = time.monotonic()
        self._ask(WIDTH, struct.pack("<BH", 1, PERIOD_MS))
        self.stream.round_trip = time.monotonic() - start
        self._ask(STATE, struct.pack("<BH", 1, 2 * PERIOD_MS))

    @property
    def width(self) -> float:
        return float(self.stream.latest[0])

    def take_control(self) -> None:
        """A gripper that has just been switched on opens fully, to find its place."""
        self._ask(ACKNOWLEDGE, b"ack")
        self._ask(STATE, struct.pack("<BH", 1, 2 * PERIOD_MS))
        if not self._state & REFERENCED:
            self._ask(HOME, b"\x01", HOMING_TIMEOUT)
        self._in_control = True

    def poll(self, now: float) -> list[int]:
        """Returns the commands that have finished."""
        finished = []
        for frame in self._framer.feed(self.link.receive()):
            command, status, payload = frame[3], int.from_bytes(frame[6:8], "little"), frame[8:-2]
            if status == RUNNING and command == MOVE:
                self._sent = None
            elif status not in (SUCCESS, PENDING, ABORTED, BLOCKED):
                raise Fault("gripper_fault", f"the gripper answered command {command:#04x} with status {status}")
            elif command == WIDTH and len(payload) == 4:
                self.stream.push(now, np.array([struct.unpack("<f", payload)[0] / 1e3 - self.config.pads]))
            elif command == STATE:
                self._state = int.from_bytes(payload, "little")
            finished += [command] * (status != PENDING)
        if self._in_control and self._state & FAULTS:
            raise Fault("gripper_fault", f"the gripper's state is {self._state:#x}")
        return finished

    def move(self, width: float, grip_force: float) -> None:
        """It clamps on whatever it meets. A new target takes a stop, so none is sent that would only renew a grasp."""
        force = float(np.clip(2 * grip_force, *FORCES))
        if self._sent and abs(force - self._sent[1]) < 1:
            still = np.ptp(self.stream.since(time.monotonic() - 0.05)[1]) < DEAD_BAND / 5
            if abs(width - self._sent[0]) < DEAD_BAND or (still and max(width, self._sent[0]) < self.width - 0.004):
                return
        target = float(np.clip(1e3 * (width + self.config.pads), 0.0, STROKE))
        motion = packet(MOVE, struct.pack("<Bff", 0, target, 1e3 * self.config.speed))
        self.link.send(packet(STOP) + packet(FORCE_LIMIT, struct.pack("<f", force)) + motion)
        self._sent = (width, force)

    def forget(self) -> None:
        """The next target is sent, whatever the last was."""
        self._sent = None

    def close(self) -> None:
        with suppress(Fault):
            self.link.send(packet(STOP) * self._in_control + packet(DISCONNECT))
        self.link.close()

    def _ask(self, command: int, payload: bytes, timeout: float = CONNECT_TIMEOUT) -> None:
        self.link.send(packet(command, payload))
        deadline = time.monotonic() + timeout
        while command not in self.poll(time.monotonic()):
            if time.monotonic() > deadline:
                raise Fault("lost_link", f"{self.link.name} does not answer. Is CRC on in its web interface?")
            time.sleep(0.0002)
