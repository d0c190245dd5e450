"""The WSG 50's binary protocol, with its stock commands, none of which keeps it moving if the host goes quiet."""

import binascii
import struct
import time
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from wrenchbench.envs.real.config import Gripper
from wrenchbench.envs.real.devices.framing import CONNECT_TIMEOUT, POLL_INTERVAL, Framer, Link
from wrenchbench.envs.real.streams import Fault, Stream

# A packet is the preamble, a command, the payload's length, the payload and a checksum.
PREAMBLE = b"\xaa\xaa\xaa"
COMMAND = 3  # the byte that has the command
LENGTH = slice(4, 6)
PAYLOAD = slice(6, -2)
HEADER_SIZE = 6  # bytes
CHECKSUM_SIZE = 2
MAX_PAYLOAD = 128
# An answer's payload is a status, and then what was asked for.
STATUS = slice(6, 8)
READING = slice(8, -2)

# The commands.
DISCONNECT = 0x07
HOME = 0x20
MOVE = 0x21
STOP = 0x22
ACKNOWLEDGE = 0x24
FORCE_LIMIT = 0x32
STATE = 0x40
WIDTH = 0x43

# The statuses.
SUCCESS = 0
NOT_HOMED = 3
RUNNING = 4
UNKNOWN = 14
ABORTED = 19
PENDING = 26
BLOCKED = 29

# The bits of the state.
REFERENCED = 1
FAULTS = 0b111101 << 12  # fast stop; temperature, power, current and finger faults

PERIODIC = 1  # the flag that asks for a reading again and again
OPENING = b"\x01"  # the direction of homing
STROKE = 110.0  # mm
MIN_FORCE = 5.0  # N, of both fingers together
MAX_FORCE = 80.0
PERIOD_MS = 10  # between two widths
HOMING_TIMEOUT = 15.0  # s
DEAD_BAND = 0.0005  # m; a smaller change of target is not sent
FORCE_DEAD_BAND = 1.0  # N
STILL_SECONDS = 0.05  # for which the width must not have changed, in a grasp
GRASP_DEPTH = 0.004  # m by which the target lies within the measured width, in a grasp
TABLE = [binascii.crc_hqx(bytes([byte]), 0) for byte in range(256)]


class _Target(NamedTuple):
    width: float  # m
    force: float  # N, of both fingers together


def checksum(data: bytes) -> int:
    """Returns the gripper's CRC, which is CCITT's table under an update that shifts the other way."""
    crc = 0xFFFF
    for byte in data:
        crc = TABLE[(crc ^ byte) & 0xFF] ^ (crc >> 8)
    return crc


def packet(command: int, payload: bytes = b"") -> bytes:
    """Encodes a packet, with its checksum."""
    body = PREAMBLE + struct.pack("<BH", command, len(payload)) + payload
    return body + struct.pack("<H", checksum(body))


def framer() -> Framer:
    """Returns a framer of the gripper's packets."""

    def size(head: bytes) -> int:
        length = int.from_bytes(head[LENGTH], "little")
        if not head.startswith(PREAMBLE) or length > MAX_PAYLOAD:
            return 0
        return HEADER_SIZE + length + CHECKSUM_SIZE

    return Framer(HEADER_SIZE, size, intact=lambda frame: checksum(frame) == 0)


class Wsg:
    """Reads the gripper, and moves it once `take_control` has been called.

    Attributes:
        stream: The width between the pads, (1,), in metres.
    """

    def __init__(self, config: Gripper) -> None:
        self.config = config
        self.link = Link("the gripper", config.host, config.port)
        self._framer = framer()
        self.stream = Stream("the gripper", config, noisy=False)
        self._sent: _Target | None = None
        self._state = 0
        self._in_control = False
        start = time.monotonic()
        self._ask(WIDTH, struct.pack("<BH", PERIODIC, PERIOD_MS))
        self.stream.round_trip = time.monotonic() - start
        self._ask(STATE, struct.pack("<BH", PERIODIC, 2 * PERIOD_MS))

    @property
    def width(self) -> float:
        """This is the latest width between the pads, in metres."""
        return float(self.stream.latest[0])

    def take_control(self) -> None:
        """Clears the gripper's faults. One that has just been switched on then opens fully, to find its place."""
        self._ask(ACKNOWLEDGE, b"ack")
        self._ask(STATE, struct.pack("<BH", PERIODIC, 2 * PERIOD_MS))
        if not self._state & REFERENCED:
            self._ask(HOME, OPENING, HOMING_TIMEOUT)
        self._in_control = True

    def poll(self, now: float) -> list[int]:
        """Takes in the packets that have arrived, and returns the commands that have finished. It never waits."""
        finished = []
        for frame in self._framer.feed(self.link.receive()):
            command = frame[COMMAND]
            status = int.from_bytes(frame[STATUS], "little")
            payload = frame[READING]
            if status == RUNNING and command == MOVE:
                self._sent = None
            elif status not in (SUCCESS, PENDING, ABORTED, BLOCKED):
                raise Fault("gripper_fault", f"the gripper answered command {command:#04x} with status {status}")
            elif command == WIDTH and len(payload) == 4:
                (millimetres,) = struct.unpack("<f", payload)
                self.stream.push(now, np.array([millimetres / 1e3 - self.config.pads]))
            elif command == STATE:
                self._state = int.from_bytes(payload, "little")
            if status != PENDING:
                finished.append(command)
        if self._in_control and self._state & FAULTS:
            raise Fault("gripper_fault", f"the gripper's state is {self._state:#x}")
        return finished

    def move(self, width: float, grip_force: float) -> None:
        """Moves the fingers, which clamp on whatever they meet.

        A new target takes a stop, so none is sent that would only renew a grasp.

        Args:
            width: The target between the pads, in metres.
            grip_force: The most that each finger may squeeze with, in newtons.
        """
        force = float(np.clip(2 * grip_force, MIN_FORCE, MAX_FORCE))
        if self._changes_nothing(width, force):
            return
        target = float(np.clip(1e3 * (width + self.config.pads), 0.0, STROKE))
        motion = packet(MOVE, struct.pack("<Bff", 0, target, 1e3 * self.config.speed))
        self.link.send(packet(STOP) + packet(FORCE_LIMIT, struct.pack("<f", force)) + motion)
        self._sent = _Target(width, force)

    def forget(self) -> None:
        """Makes sure that the next target is sent, whatever the last was."""
        self._sent = None

    def close(self) -> None:
        """Stops the fingers if this driver has control of them, and disconnects."""
        stop = packet(STOP) if self._in_control else b""
        with suppress(Fault):
            self.link.send(stop + packet(DISCONNECT))
        self.link.close()

    def _changes_nothing(self, width: float, force: float) -> bool:
        """Returns whether a target is nearly the last one, or only renews the grasp that the fingers are in."""
        sent = self._sent
        if sent is None or abs(force - sent.force) >= FORCE_DEAD_BAND:
            return False
        if abs(width - sent.width) < DEAD_BAND:
            return True
        recent_widths = self.stream.since(time.monotonic() - STILL_SECONDS).values
        is_still = np.ptp(recent_widths) < DEAD_BAND / 5
        return is_still and max(width, sent.width) < self.width - GRASP_DEPTH

    def _ask(self, command: int, payload: bytes, timeout: float = CONNECT_TIMEOUT) -> None:
        self.link.send(packet(command, payload))
        deadline = time.monotonic() + timeout
        while command not in self.poll(time.monotonic()):
            if time.monotonic() > deadline:
                raise Fault("lost_link", f"{self.link.name} does not answer. Is CRC on in its web interface?")
            time.sleep(POLL_INTERVAL)
