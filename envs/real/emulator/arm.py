"""A UR controller as `ur_rtde` sees it: RTDE, the dashboard, and the port that takes its script."""

import struct
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wrenchbench.controllers.frames import rotation_vector
from wrenchbench.controllers.poses import pose
from wrenchbench.controllers.wrenches import transformed
from wrenchbench.envs.real.config import NOMINAL_TCP, matrix_of
from wrenchbench.envs.real.devices import rtde
from wrenchbench.envs.real.devices.framing import Framer
from wrenchbench.envs.real.emulator.network import LineServer, Peer, Server
from wrenchbench.envs.real.emulator.plant import Plant
from wrenchbench.envs.sensors import ANGLE, VELOCITY, WRIST, SensorModel

DASHBOARD_PORT, SCRIPT_PORT = 29999, 30003
VERSION = (5, 23, 0, 0)
STOPPED, PLAYING, READY, DONE = 1, 2, 1, 2
NOTHING, SERVO_STOP, SERVO_L, SET_TCP, SET_WATCHDOG, STOP_SCRIPT = 0, 16, 24, 29, 35, 255
COMMAND, STATUS = "input_int_register_0", "output_int_register_0"
SENSOR_OFFSET = np.array([1.5, -2.0, 2.5, 0.05, -0.04, 0.03])  # which a tare must remove
NOMINAL_FROM_FLANGE = np.linalg.inv(matrix_of(NOMINAL_TCP))


@dataclass
class Session:
    framer: Framer = field(default_factory=rtde.framer)
    inputs: list[tuple[list[str], struct.Struct]] = field(default_factory=list)
    outputs: list[tuple[str, tuple]] = field(default_factory=list)  # each field, and its value until it has one
    layout: struct.Struct | None = None
    streaming: bool = False


class Controller(Server):
    """The uploaded script is not run: this does what it would, for the commands that the driver sends."""

    def __init__(self, plant: Plant, rng: np.random.Generator) -> None:
        super().__init__(rtde.PORT)
        self.plant, self._rng, self._noise = plant, rng, SensorModel().table()[0, WRIST:]
        self.state: dict[str, Any] = {"robot_mode": (7,), "speed_scaling": (1.0,), "target_speed_fraction": (1.0,)}
        self._inputs: dict[str, float] = defaultdict(float)
        self._tcp, self._watchdog, self._heard = np.eye(4), np.inf, 0.0
        self.fault = ""
        self.set_program(False)
        self.set_protective_stop(False)

    def set_program(self, playing: bool) -> None:
        self.playing, self._watchdog, self._inputs[COMMAND] = playing, np.inf, NOTHING
        self.state |= {"runtime_state": (PLAYING if playing else STOPPED,), "robot_status_bits": (1 + 2 * playing,)}
        self.state[STATUS] = (READY * playing,)
        self.plant.halt()

    def set_protective_stop(self, stopped: bool) -> None:
        self.stopped = stopped
        self.state |= {"safety_mode": (3 if stopped else 1,), "safety_status_bits": (0x404 if stopped else 1,)}
        if stopped:
            self.set_program(False)

    def greet(self, peer: Peer) -> None:
        peer.notes = Session()

    def hear(self, peer: Peer, data: bytes) -> None:
        session = peer.notes
        for frame in session.framer.feed(data):
            kind, payload = frame[2], frame[3:]
            if kind != rtde.DATA:
                peer.send(rtde.packet(kind, self._answer(session, kind, payload)))
            elif payload and 0 < payload[0] <= len(session.inputs) and self.fault != "frozen_stream":
                names, layout = session.inputs[payload[0] - 1]
                if len(payload) == layout.size:
                    self._inputs.update(zip(names, layout.unpack(payload)[1:], strict=False))
                    self._heard = self.plant.clock

    def control(self) -> None:
        if self.fault == "lost_link":
            for peer in self.peers:
                peer.alive = False
        if not self.playing:
            return
        command, status = self._inputs[COMMAND], self.state[STATUS][0]
        values = np.array([self._inputs[f"input_double_register_{index}"] for index in range(6)])
        if command == STOP_SCRIPT or self.plant.clock - self._heard > self._watchdog:
            self.set_program(False)
        elif command == SERVO_L:
            if not self.plant.aim(matrix_of(values) @ np.linalg.inv(NOMINAL_FROM_FLANGE @ self._tcp)):
                self.set_protective_stop(True)
        elif command == NOTHING:
            self.state[STATUS] = (READY,)
        elif status == READY:
            self.state[STATUS] = (DONE,)
            if command == SET_TCP:
                self._tcp = matrix_of(values)
            elif command == SET_WATCHDOG:
                self._watchdog = 1 / values[0]
            elif command == SERVO_STOP:
                self.plant.halt()

    def publish(self) -> None:
        listeners = [peer for peer in self.peers if peer.notes.streaming]
        if not listeners or self.fault == "frozen_stream":
            return
        flange = self.plant.tcp @ NOMINAL_FROM_FLANGE
        tcp, measured = flange @ self._tcp, self.plant.true[WRIST:] + self._noise * self._rng.standard_normal(24)
        about_flange = pose(flange[:3, :3] @ NOMINAL_TCP[:3], flange[:3, :3])
        force = transformed(measured[:6] + SENSOR_OFFSET + (np.nan if self.fault == "nan" else 0.0), about_flange)
        angles, speeds, torques = measured[ANGLE - WRIST :].reshape(3, VELOCITY - ANGLE).tolist()
        self.state |= {"timestamp": (self.plant.clock,), "actual_TCP_force": force.tolist(), "actual_q": angles}
        self.state |= {"actual_qd": speeds, "actual_current_as_torque": torques}
        self.state["actual_TCP_pose"] = (*tcp[:3, 3].tolist(), *rotation_vector(tcp[:3, :3].copy()).tolist())
        for peer in listeners:
            values = [value for name, zeros in peer.notes.outputs for value in self.state.get(name, zeros)]
            peer.send(rtde.packet(rtde.DATA, peer.notes.layout.pack(1, *values)))

    def _answer(self, session: Session, kind: int, payload: bytes) -> bytes:
        if kind == rtde.VERSION:
            return struct.pack(">4I", *VERSION)
        if kind not in (rtde.OUTPUTS, rtde.INPUTS):
            session.streaming = kind == rtde.START and session.layout is not None
            return b"\x01"
        names = payload[8 * (kind == rtde.OUTPUTS) :].decode(errors="replace").rstrip(",").split(",")
        types, number = [rtde.type_of(name) for name in names], 0
        if "NOT_FOUND" not in types and kind == rtde.INPUTS:
            session.inputs.append((names, rtde.layout(types)))
            number = len(session.inputs)
        elif "NOT_FOUND" not in types:
            zeros = [(0,) * int(rtde.FORMATS[each][:-1] or 1) for each in types]
            session.outputs, session.layout, number = list(zip(names, zeros, strict=True)), rtde.layout(types), 1
        return bytes([number % 256]) + ",".join(types).encode()


class Dashboard(LineServer):
    def __init__(self, controller: Controller) -> None:
        super().__init__(DASHBOARD_PORT)
        self._controller = controller

    def greet(self, peer: Peer) -> None:
        super().greet(peer)
        peer.send(b"Connected: wrenchbench's emulator\n")

    def answer(self, line: str) -> str:
        if line == "stop":
            self._controller.set_program(False)
        elif line == "unlock protective stop":
            self._controller.set_protective_stop(False)
        answers = {
            "PolyscopeVersion": "URSoftware " + ".".join(map(str, VERSION)),
            "get serial number": "20270000000",
            "is in remote control": "true",
            "stop": "Stopped",
            "unlock protective stop": "Protective stop releasing",
        }
        return answers.get(line, "not emulated")


class ScriptPort(Server):
    END = b"\nend\n"

    def __init__(self, controller: Controller) -> None:
        super().__init__(SCRIPT_PORT)
        self._controller = controller

    def hear(self, peer: Peer, data: bytes) -> None:
        text = (peer.notes or b"") + data
        if self.END in text and not self._controller.stopped:
            self._controller.set_program(True)
        peer.notes = text[1 - len(self.END) :]
