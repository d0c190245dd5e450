"""The hardware rig."""

import math
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from wrenchbench.common.errors import InputError
from wrenchbench.common.images import crop_and_resize
from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.frames import rotation_vector
from wrenchbench.controllers.gripper import OPEN_WIDTH, SQUEEZE
from wrenchbench.envs.real.cameras import RigCameras
from wrenchbench.envs.real.config import RigFile, matrix_of
from wrenchbench.envs.real.loop import GRACE, PERIOD, Order, Reading
from wrenchbench.envs.real.operator import Operator
from wrenchbench.envs.real.process import ControlProcess
from wrenchbench.envs.real.station import TARE_SECONDS
from wrenchbench.envs.real.streams import Fault
from wrenchbench.envs.rig import PORTRAIT_SHAPE, Verdict
from wrenchbench.envs.sensors import CAMERAS, PROPRIO_SIZE, read_proprio

STEP = 1 / cmd.ACTION_HZ
HOMING = np.array([0.003, 0.015])  # m and rad in a step
MAX_HOMING_STEPS = 1200
MAX_FINGER_STEPS = 60
FINGERS_AT_REST = 0.0002  # m; the fingers have stopped once three readings of their width lie this close


class RealRig:
    """The `Rig` that drives hardware.

    Nothing is connected before the first reset, and nothing moves before the operator has said that it may.

    Args:
        config: The rig file.
        operator: Who sets up each episode and scores it.
        sensors: The sensors whose devices are opened.
        task: The task to ask the operator for, if any.
        split: The split to ask the operator for.
        max_steps: The step limit, at which the operator scores the episode.
        yielding: Whether the controller gives way to the wrench that it feels.
        deadband: The force that it does not feel, in N.

    Attributes:
        fault: Why the arm has stopped, until the next reset clears it.
    """

    state_size = 0
    has_twins = False
    proprio: np.ndarray
    _reading: Reading
    _due: float  # when the present step ends

    def __init__(
        self,
        config: RigFile,
        operator: Operator,
        sensors: tuple[str, ...],
        task: str | None,
        split: str,
        max_steps: int,
        yielding: bool,
        deadband: float,
    ) -> None:
        self.config = config
        self.operator = operator
        self.sensors = sensors
        self.yielding = yielding
        self.deadband = deadband
        self.task = task
        self.split = split
        self.max_steps = max_steps
        latency = max(device.latency for device in (config.arm, config.fingers, config.net_ft) if device)
        self.delay = math.ceil((latency + 2 * PERIOD) * cmd.SAMPLE_HZ)
        self.fault: Fault | None = None
        self.time = 0.0
        self.peak_force = 0.0
        self._process: Any = None
        self._cameras: Any = None

    def reset(self, seed: int, twin: bool = False) -> None:
        """Homes and tares the arm, and has the operator set up the scene. It raises `InputError` after a fault."""
        with self._stopping_on_errors():
            self._rest()
            self.operator.clear(str(self.fault or ""))
            try:
                self._make_ready()
                scene = self.operator.set_up(self.task, self.split, seed)
                self._begin()
                if scene.holding:
                    self._move_fingers(0.0)
            except Fault as fault:
                self._stop(fault)
                raise InputError(f"The rig is not ready ({fault}).") from fault
        self.instruction = scene.instruction
        self._steps = 0
        self._start_rotation = self._reading.pose[:3, :3]
        self._start = self._due
        self._take(self._reading)
        squeeze = SQUEEZE if scene.holding else 0.0
        width = max(self.proprio[cmd.WIDTH] - squeeze, 0.0)
        self.command = cmd.target_action(self.proprio[: cmd.ROTATION], self._start_rotation, width)

    def step(self, command: np.ndarray) -> Verdict:
        """Follows `command` for 50 ms. A fault stops the arm, and ends the episode as a failure."""
        self._steps += 1
        with self._stopping_on_errors():
            try:
                if self.fault:
                    raise self.fault
                self._advance(command)
                verdict = self.operator.watch() or Verdict()
                if verdict.score == 1 or verdict.failure:
                    self._process.ask("hold")
                elif self._steps >= self.max_steps:
                    self._process.ask("hold")
                    verdict = self.operator.judge()
            except Fault as fault:
                self._stop(fault)
                warnings.warn(f"The arm has stopped ({fault}).", stacklevel=2)
                return Verdict(reward=-1.0, failure=fault.cause)
        return verdict

    def abort(self, cause: str) -> None:
        """Stops the arm until the operator has confirmed the next reset."""
        self._stop(Fault(cause, "in the policy's process"))

    def frame(self, camera: str, rows: int, columns: int | None = None) -> np.ndarray:
        """Returns a camera's latest image, cropped and resized as `Rig.frame` describes."""
        return crop_and_resize(self._cameras.cameras[camera].image(), rows, columns or rows)

    def touch(self, sensor: str, rows: int, columns: int) -> np.ndarray:
        """Returns both gels' latest reading, as `Rig.touch` describes."""
        return self._cameras.touch(sensor, rows, columns)

    def age(self, sensor: str) -> float:
        """Returns how many seconds before `time` a camera or the gels took their latest frame."""
        return self._start + self.time - self._cameras.time_of(sensor)

    def render(self) -> np.ndarray:
        """Returns the external camera's image, or else the wrist's. It raises `InputError` if neither is open."""
        cameras = self._cameras.cameras if self._cameras else {}
        if not (shown := [cameras[name] for name in reversed(CAMERAS.values()) if name in cameras]):
            raise InputError("Rendering a real rig needs a camera in its rig file, and a reset.")
        return crop_and_resize(shown[0].image(), *PORTRAIT_SHAPE)

    def privileged_state(self) -> np.ndarray:
        """Raises `InputError`, since nothing measures a real scene's true state."""
        raise InputError("A real rig has no privileged state.")

    def get_state(self) -> Any:
        """Raises `InputError`, since a real scene cannot be saved."""
        raise InputError("A real rig's state cannot be saved or restored.")

    def set_state(self, state: Any) -> None:
        """Raises `InputError`, since a real scene cannot be restored."""
        self.get_state()

    def periods(self) -> np.ndarray:
        """Returns the control loop's periods while it followed commands, in seconds."""
        return self._process.ask("timings")

    def close(self) -> None:
        """Disconnects every device, and dismisses the operator."""
        self._disconnect()
        self.operator.close()

    def _rest(self) -> None:
        """Brings the arm to rest, which also finds out whether it has stopped since the last step."""
        try:
            if self._process and not self.fault:
                self._process.ask("rest")
                self._cameras.check(time.monotonic())
        except Fault as fault:
            self._stop(fault)

    def _make_ready(self) -> None:
        """Connects if need be, opens the hand, goes home, tares, and comes to rest."""
        self._rest()  # the operator may have taken the arm over at its pendant
        if self.fault or not self._process:
            self._disconnect()
            self.fault = None
            self._cameras = RigCameras(self.config, self.sensors)
            self._process = ControlProcess(self.config, "joint_state" in self.sensors, self.yielding, self.deadband)
        self._begin()
        self._move_fingers(OPEN_WIDTH)
        if self.config.home:
            self._go(matrix_of(self.config.home))
        self._process.ask("rest")
        time.sleep(TARE_SECONDS)
        self._process.ask("tare")
        self._cameras.tare()

    def _begin(self) -> None:
        time.sleep(STEP + self.delay / cmd.SAMPLE_HZ)  # a step's samples of how things are now
        self._process.ask("begin")
        self._start = time.monotonic()
        self._due = self._start
        reading = self._read()
        self._start_rotation = reading.pose[:3, :3]
        self._take(reading)
        self.command = cmd.target_action(
            reading.pose[:3, 3], reading.pose[:3, :3], np.clip(reading.width, 0, cmd.MAX_WIDTH)
        )

    def _move_fingers(self, width: float) -> None:
        command = self.command.copy()
        command[cmd.WIDTH] = width
        widths = [self._reading.width]
        while len(widths) < 4 or (np.ptp(widths[-3:]) > FINGERS_AT_REST and len(widths) < MAX_FINGER_STEPS):
            self._advance(command)
            widths.append(self._reading.width)

    def _go(self, goal: np.ndarray) -> None:
        for _ in range(MAX_HOMING_STEPS):
            here = self._reading.pose
            way = np.stack((goal[:3, 3] - here[:3, 3], rotation_vector(goal[:3, :3] @ here[:3, :3].T)))
            steps = (np.linalg.norm(way, axis=1) / HOMING).max()
            if steps < 0.3:
                return
            self._advance(cmd.moved(self.command, np.append(way / max(steps, 4.0), 0.0), self.proprio))
        raise Fault("bad_setup", "the arm did not get home")

    def _advance(self, command: np.ndarray) -> None:
        """Keeps to a 50 ms grid while the policy is on time, and starts a new one after the arm has had to wait."""
        if (now := time.monotonic()) > self._due + GRACE:
            self._due = now
        self._cameras.check(now)
        self._process.ask("follow", Order(self.command, command, self._due))
        self.command = command
        self._due = self._due + STEP
        time.sleep(max(self._due - time.monotonic(), 0.0))
        self._take(self._read())
        self._cameras.check(time.monotonic())

    def _read(self) -> Reading:
        return self._process.ask("read", self._due - self.delay / cmd.SAMPLE_HZ)

    def _take(self, reading: Reading) -> None:
        self._reading = reading
        self.samples = reading.samples
        self.peak_force = reading.peak_force
        self.time = self._due - self._start
        self.proprio = np.empty(PROPRIO_SIZE)
        rotation = reading.pose[:3, :3].flatten()
        start = self._start_rotation.flatten()
        read_proprio(reading.pose[:3, 3].copy(), rotation, float(reading.width), start, self.proprio)

    def _stop(self, fault: Fault) -> None:
        self.fault = self.fault or fault
        if self._process:
            self._process.stop()
            self.peak_force = max(self.peak_force, self._process.peak_force)

    def _disconnect(self) -> None:
        for part in (self._process, self._cameras):
            if part is not None:
                part.close()
        self._process = None
        self._cameras = None

    @contextmanager
    def _stopping_on_errors(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.abort("interrupted" if isinstance(error, KeyboardInterrupt) else "exception")
            raise
