"""Universal Robots' RTDE, version 2, and a reader of the joint torques, which `ur_rtde` does not give to Python."""

import re
import struct
import time
from collections.abc import Sequence

import numpy as np

from wrenchbench.envs.real.config import Arm
from wrenchbench.envs.real.devices.framing import CONNECT_TIMEOUT, POLL_INTERVAL, Framer, Link
from wrenchbench.envs.real.streams import Fault, Stream

PORT = 30004
RATE = 500  # Hz
PROTOCOL_VERSION = 2

HEADER = struct.Struct(">HB")  # a packet's whole length, and its kind
KIND = 2  # the byte that has the kind
PAYLOAD = slice(HEADER.size, None)
# The kinds of packet.
PROTOCOL = ord("V")
VERSION = ord("v")
OUTPUTS = ord("O")
INPUTS = ord("I")
START = ord("S")
PAUSE = ord("P")
DATA = ord("U")
TEXT = ord("M")
KINDS = frozenset((PROTOCOL, VERSION, OUTPUTS, INPUTS, START, PAUSE, DATA, TEXT))
MAX_SIZE = 4096  # bytes in any packet
MAX_TEXT = 520  # bytes in one of text
FREQUENCY = struct.Struct(">d")  # in Hz, with which a request for outputs begins
CONTROLLER_VERSION = struct.Struct(">4I")

# Each type's format for `struct`.
FORMATS = {
    "DOUBLE": "d",
    "VECTOR3D": "3d",
    "VECTOR6D": "6d",
    "VECTOR6INT32": "6i",
    "UINT64": "Q",
    "INT32": "i",
    "UINT32": "I",
}
NOT_FOUND = "NOT_FOUND"  # the type of a field that the controller does not have
# A pattern of the fields' names, for each type.
FIELDS = {
    "DOUBLE": r"timestamp|actual_(execution_time|momentum|main_voltage|robot_voltage|robot_current)|speed_scaling"
    r"|target_speed_fraction|standard_analog_(in|out)put[01]|payload|(in|out)put_double_register_\d+",
    "VECTOR6D": r"(target|actual)_(q|qd|current|TCP_pose|TCP_speed)|target_(qdd|moment)|joint_control_output"
    r"|actual_(TCP_force|joint_voltage|current_as_torque)|joint_temperatures|ft_raw_wrench|payload_inertia"
    r"|external_force_torque",
    "VECTOR3D": "actual_tool_accelerometer|payload_cog",
    "VECTOR6INT32": "joint_mode",
    "UINT64": "actual_digital_(in|out)put_bits",
    "INT32": r"(robot|safety)_mode|(in|out)put_int_register_\d+",
    "UINT32": "runtime_state|(robot|safety)_status_bits",
}
JOINT_FIELDS = ("timestamp", "actual_q", "actual_qd", "actual_current_as_torque")
JOINT_COLUMNS = 19  # a time, and six of each of the others


def packet(kind: int, payload: bytes = b"") -> bytes:
    """Encodes a packet."""
    return HEADER.pack(HEADER.size + len(payload), kind) + payload


def framer(data_size: int | None = None) -> Framer:
    """Returns a framer of RTDE's packets. With the `data_size` of a recipe, it takes only such data, and text."""

    def size(head: bytes) -> int:
        length, kind = HEADER.unpack(head)
        if data_size is None:
            is_plausible = kind in KINDS and HEADER.size <= length <= MAX_SIZE
        elif kind == TEXT:
            is_plausible = HEADER.size <= length <= MAX_TEXT
        else:
            is_plausible = kind == DATA and length == data_size
        return length if is_plausible else 0

    return Framer(HEADER.size, size)


def type_of(name: str) -> str:
    """Returns the type that a controller gives for a field, or `NOT_FOUND`."""
    return next((kind for kind, pattern in FIELDS.items() if re.fullmatch(pattern, name)), NOT_FOUND)


def layout(types: Sequence[str]) -> struct.Struct:
    """Returns the layout of a data packet's payload, which begins with its recipe's number."""
    return struct.Struct(">B" + "".join(FORMATS[kind] for kind in types))


class Client:
    """Connects to an arm's controller, only to read from it.

    Attributes:
        link: The connection.
        version: The four numbers of the controller's version.
        round_trip: The time from a request to its answer, in seconds.
    """

    def __init__(self, host: str) -> None:
        self.link = Link("the arm", host, PORT)
        self._framer = framer()
        try:
            self.ask(PROTOCOL, struct.pack(">H", PROTOCOL_VERSION))
            start = time.monotonic()
            self.version = CONTROLLER_VERSION.unpack(self.ask(VERSION))
            self.round_trip = time.monotonic() - start
        except Fault:
            self.link.close()
            raise

    def ask(self, kind: int, payload: bytes = b"") -> bytes:
        """Sends a request, and returns its answer's payload. It raises a `Fault` if none comes in time."""
        self.link.send(packet(kind, payload))
        deadline = time.monotonic() + CONNECT_TIMEOUT
        while time.monotonic() < deadline:
            for reply in self._framer.feed(self.link.receive()):
                if reply[KIND] == kind:
                    return reply[PAYLOAD]
            time.sleep(POLL_INTERVAL)
        raise Fault("lost_link", f"{self.link.name} does not answer")


class Joints(Client):
    """Reads the joints' angles, speeds and torques, in rad, rad/s and N·m.

    Attributes:
        stream: Their means over each poll, (18,).
        fresh: Every packet of the last poll, (packets, 19), each with the arm's own time first.
    """

    def __init__(self, config: Arm) -> None:
        super().__init__(config.host)
        answer = self.ask(OUTPUTS, FREQUENCY.pack(RATE) + ",".join(JOINT_FIELDS).encode())
        types = answer[1:].decode().split(",")  # after the recipe's number
        if NOT_FOUND in types:
            self.close()
            raise Fault("bad_setup", "joint torques need PolyScope 5.23 or later")
        self._layout = layout(types)
        self.ask(START)
        self._framer = framer(HEADER.size + self._layout.size)
        self.stream = Stream("the arm's joints", config)
        self.fresh = np.empty((0, JOINT_COLUMNS))

    def poll(self, now: float) -> None:
        """Takes in the packets that have arrived. It never waits."""
        packets = [each for each in self._framer.feed(self.link.receive()) if each[KIND] == DATA]
        self.fresh = np.array([self._layout.unpack(each[PAYLOAD])[1:] for each in packets]).reshape(-1, JOINT_COLUMNS)
        if packets:
            self.stream.push(now, self.fresh[:, 1:].mean(axis=0), raw=packets[-1], count=len(packets))

    def close(self) -> None:
        """Closes the connection."""
        self.link.close()
