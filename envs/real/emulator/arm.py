"""A UR controller as `ur_rtde` sees it: RTDE, the dashboard, and the port that takes its script."""

import struct
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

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

DASHBOARD_PORT = 29999
SCRIPT_PORT = 30003
VERSION = (5, 23, 0, 0)  # of PolyScope
ACCEPTED = b"\x01"
OUTPUT_RECIPE = 1  # the number of a client's only recipe of outputs

# The values of the controller's own fields.
RUNNING = 7  # robot_mode
STOPPED = 1  # runtime_state
PLAYING = 2
POWER_ON_BIT = 0b01  # robot_status_bits
PROGRAM_RUNNING_BIT = 0b10
NORMAL_MODE = 1  # safety_mode
PROTECTIVE_STOP_MODE = 3
NORMAL_BITS = 0x1  # safety_status_bits
PROTECTIVE_STOP_BITS = 0x404

# The script of `ur_rtde` takes its commands from one register, and gives its status in another.
COMMAND = "input_int_register_0"
NOTHING = 0
SERVO_STOP = 16
SERVO_L = 24
SET_TCP = 29
SET_WATCHDOG = 35
STOP_SCRIPT = 255
STATUS = "output_int_register_0"
NO_SCRIPT = 0
READY = 1
DONE = 2

SENSOR_OFFSET = np.array([1.5, -2.0, 2.5, 0.05, -0.04, 0.03])  # N and N·m, which a tare must remove
NOMINAL_FROM_FLANGE = np.linalg.inv(matrix_of(NOMINAL_TCP))


class InputRecipe(NamedTuple):
    """Names the fields of one kind of data packet that a client sends."""

    names: list[str]
    layout: struct.Struct


@dataclass
class Session:
    """Holds what the controller knows of one RTDE client."""

    framer: Framer = field(default_factory=rtde.framer)
    inputs: list[InputRecipe] = field(default_factory=list)
    outputs: list[tuple[str, tuple]] = field(default_factory=list)  # each field, and its value until it has one
    layout: struct.Struct | None = None
    streaming: bool = False


class Controller(Server):
    """Serves RTDE. The uploaded script is not run: this does what it would, for the commands that the driver sends.

    Attributes:
        state: The values of each output field, as a sequence.
        fault: The fault that has been injected, or "".
    """

    def __init__(self, plant: Plant, rng: np.random.Generator) -> None:
        super().__init__(rtde.PORT)
        self.plant = plant
        self._rng = rng
        self._noise = SensorModel().table()[0, WRIST:]
        self.state: dict[str, Any] = {
            "robot_mode": (RUNNING,),
            "speed_scaling": (1.0,),
            "target_speed_fraction": (1.0,),
        }
        self._inputs: dict[str, float] = defaultdict(float)
        self._tcp = np.eye(4)
        self._watchdog = np.inf
        self._heard = 0.0
        self.fault = ""
        self.set_program(False)
        self.set_protective_stop(False)

    def set_program(self, playing: bool) -> None:
        """Starts or stops the script. Either way, the arm halts and the watchdog is off."""
        self.playing = playing
        self._watchdog = np.inf
        self._inputs[COMMAND] = NOTHING
        if playing:
            self.state["runtime_state"] = (PLAYING,)
            self.state["robot_status_bits"] = (POWER_ON_BIT | PROGRAM_RUNNING_BIT,)
            self.state[STATUS] = (READY,)
        else:
            self.state["runtime_state"] = (STOPPED,)
            self.state["robot_status_bits"] = (POWER_ON_BIT,)
            self.state[STATUS] = (NO_SCRIPT,)
        self.plant.halt()

    def set_protective_stop(self, stopped: bool) -> None:
        """Enters or releases a protective stop. Entering one also stops the script."""
        self.stopped = stopped
        self.state["safety_mode"] = (PROTECTIVE_STOP_MODE if stopped else NORMAL_MODE,)
        self.state["safety_status_bits"] = (PROTECTIVE_STOP_BITS if stopped else NORMAL_BITS,)
        if stopped:
            self.set_program(False)

    def greet(self, peer: Peer) -> None:
        """Starts a client's session."""
        peer.session = Session()

    def hear(self, peer: Peer, data: bytes) -> None:
        """Answers a client's requests, and takes in its data."""
        session = peer.session
        for frame in session.framer.feed(data):
            kind = frame[rtde.KIND]
            payload = frame[rtde.PAYLOAD]
            if kind != rtde.DATA:
                peer.send(rtde.packet(kind, self._answer(session, kind, payload)))
            elif payload and self.fault != "frozen_stream":
                self._take_inputs(session, payload)

    def control(self) -> None:
        """Does what the script would in one tick, with the command that is in its registers."""
        if self.fault == "lost_link":
            for peer in self.peers:
                peer.alive = False
        if not self.playing:
            return
        command = self._inputs[COMMAND]
        (status,) = self.state[STATUS]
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
                least_hz = values[0]
                self._watchdog = 1 / least_hz
            elif command == SERVO_STOP:
                self.plant.halt()

    def publish(self) -> None:
        """Sends this tick's state, with the sensors' noise, to each client that has started its stream."""
        listeners = [peer for peer in self.peers if peer.session.streaming]
        if not listeners or self.fault == "frozen_stream":
            return
        flange = self.plant.tcp @ NOMINAL_FROM_FLANGE
        tcp = flange @ self._tcp
        measured = self.plant.true[WRIST:] + self._noise * self._rng.standard_normal(len(self._noise))
        wrench = measured[: ANGLE - WRIST] + SENSOR_OFFSET
        if self.fault == "nan":
            wrench[:] = np.nan
        about_flange = pose(flange[:3, :3] @ NOMINAL_TCP[:3], flange[:3, :3])
        angles, speeds, torques = measured[ANGLE - WRIST :].reshape(3, VELOCITY - ANGLE).tolist()
        self.state |= {
            "timestamp": (self.plant.clock,),
            "actual_TCP_force": transformed(wrench, about_flange).tolist(),
            "actual_TCP_pose": tcp[:3, 3].tolist() + rotation_vector(tcp[:3, :3].copy()).tolist(),
            "actual_q": angles,
            "actual_qd": speeds,
            "actual_current_as_torque": torques,
        }
        for peer in listeners:
            values = [value for name, zeros in peer.session.outputs for value in self.state.get(name, zeros)]
            peer.send(rtde.packet(rtde.DATA, peer.session.layout.pack(OUTPUT_RECIPE, *values)))

    def _take_inputs(self, session: Session, payload: bytes) -> None:
        number = payload[0]  # of the recipe, counted from 1
        if not 1 <= number <= len(session.inputs):
            return
        recipe = session.inputs[number - 1]
        if len(payload) == recipe.layout.size:
            _, *values = recipe.layout.unpack(payload)
            self._inputs.update(zip(recipe.names, values, strict=False))
            self._heard = self.plant.clock

    def _answer(self, session: Session, kind: int, payload: bytes) -> bytes:
        if kind == rtde.VERSION:
            return rtde.CONTROLLER_VERSION.pack(*VERSION)
        if kind not in (rtde.OUTPUTS, rtde.INPUTS):
            session.streaming = kind == rtde.START and session.layout is not None
            return ACCEPTED
        if kind == rtde.OUTPUTS:
            payload = payload[rtde.FREQUENCY.size :]
        names = payload.decode(errors="replace").rstrip(",").split(",")
        types = [rtde.type_of(name) for name in names]
        if rtde.NOT_FOUND in types:
            number = 0
        elif kind == rtde.INPUTS:
            session.inputs.append(InputRecipe(names, rtde.layout(types)))
            number = len(session.inputs)
        else:
            session.outputs = [(name, _zeros(field_type)) for name, field_type in zip(names, types, strict=True)]
            session.layout = rtde.layout(types)
            number = OUTPUT_RECIPE
        return bytes([number % 256]) + ",".join(types).encode()


class Dashboard(LineServer):
    """Serves the few requests of the dashboard that `ur_rtde` makes."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(DASHBOARD_PORT)
        self._controller = controller

    def greet(self, peer: Peer) -> None:
        """Sends the line with which a dashboard welcomes a client."""
        super().greet(peer)
        peer.send(b"Connected: wrenchbench's emulator\n")

    def answer(self, line: str) -> str:
        """Carries out a request, and returns what a dashboard would say."""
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
    """Takes a script, and starts the controller's program when its end has arrived."""

    END = b"\nend\n"

    def __init__(self, controller: Controller) -> None:
        super().__init__(SCRIPT_PORT)
        self._controller = controller

    def hear(self, peer: Peer, data: bytes) -> None:
        """Looks for the script's end, which may be split between two pieces."""
        text = (peer.session or b"") + data
        if self.END in text and not self._controller.stopped:
            self._controller.set_program(True)
        peer.session = text[1 - len(self.END) :]


def _zeros(field_type: str) -> tuple:
    """Returns a zero for each value that a field of this type has."""
    layout = struct.Struct(">" + rtde.FORMATS[field_type])
    return layout.unpack(bytes(layout.size))
