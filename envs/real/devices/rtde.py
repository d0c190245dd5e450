"""Universal Robots' RTDE, version 2, and a reader of the joint torques, which `ur_rtde` does not give to Python."""

import re
import struct
import time
from collections.abc import Sequence

import numpy as np

from wrenchbench.envs.real.config import Arm
from wrenchbench.envs.real.devices.framing import CONNECT_TIMEOUT, Framer, Link
from wrenchbench.envs.real.streams import Fault, Stream

PORT, RATE = 30004, 500
PROTOCOL, VERSION, OUTPUTS, INPUTS, START, PAUSE, DATA, TEXT = b"VvOISPUM"
MAX_SIZE, MAX_TEXT = 4096, 520
FORMATS = {"DOUBLE": "d", "VECTOR3D": "3d", "VECTOR6D": "6d", "VECTOR6INT32": "6i", "UINT64": "Q", "INT32": "i"}
FORMATS |= {"UINT32": "I"}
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


def packet(kind: int, payload: bytes = b"") -> bytes:
    return struct.pack(">HB", 3 + len(payload), kind) + payload


def framer(data_size: int | None = None) -> Framer:
    """Once its recipe is known, a reader takes only data packets of that size, and text."""

    def size(head: bytes) -> int:
        length, kind = struct.unpack(">HB", head)
        if data_size is None:
            return length * (kind in b"VvOISPUM" and 3 <= length <= MAX_SIZE)
        return length * ((kind, length) == (DATA, data_size) or (kind == TEXT and 3 <= length <= MAX_TEXT))

    return Framer(3, size)


def type_of(name: str) -> str:
    return next((kind for kind, pattern in FIELDS.items() if re.fullmatch(pattern, name)), "NOT_FOUND")


def layout(types: Sequence[str]) -> struct.Struct:
    """Of a data packet's payload, which begins with its recipe's number."""
    return struct.Struct(">B" + "".join(FORMATS[kind] for kind in types))


class Client:
    """A connection that only reads."""

    def __init__(self, host: str) -> None:
        self.link, self._framer = Link("the arm", host, PORT), framer()
        try:
            self.ask(PROTOCOL, struct.pack(">H", 2))
            start = time.monotonic()
            self.version = struct.unpack(">4I", self.ask(VERSION))
            self.round_trip = time.monotonic() - start
        except Fault:
            self.link.close()
            raise

    def ask(self, kind: int, payload: bytes = b"") -> bytes:
        self.link.send(packet(kind, payload))
        deadline = time.monotonic() + CONNECT_TIMEOUT
        while time.monotonic() < deadline:
            for reply in self._framer.feed(self.link.receive()):
                if reply[2] == kind:
                    return reply[3:]
            time.sleep(0.0002)
        raise Fault("lost_link", f"{self.link.name} does not answer")


class Joints(Client):
    """Angles, speeds and torques, with every packet kept. `fresh` has those of the last poll, timed by the arm."""

    def __init__(self, config: Arm) -> None:
        super().__init__(config.host)
        types = self.ask(OUTPUTS, struct.pack(">d", RATE) + ",".join(JOINT_FIELDS).encode())[1:].decode().split(",")
        if "NOT_FOUND" in types:
            self.close()
            raise Fault("bad_setup", "joint torques need PolyScope 5.23 or later")
        self._layout = layout(types)
        self.ask(START)
        self._framer = framer(3 + self._layout.size)
        self.stream, self.fresh = Stream("the arm's joints", config), np.empty((0, 19))

    def poll(self, now: float) -> None:
        packets = [each for each in self._framer.feed(self.link.receive()) if each[2] == DATA]
        self.fresh = np.array([self._layout.unpack(each[3:])[1:] for each in packets]).reshape(-1, 19)
        if packets:
            self.stream.push(now, self.fresh[:, 1:].mean(axis=0), packets[-1], len(packets))

    def close(self) -> None:
        self.link.close()
