"""The emulator's own loop, its rig file, and its stand-in for the operator."""

import gc
import json
import select
import sys
import time
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.common.settings import validate, write_yaml
from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.controllers.frames import rotation_vector
from wrenchbench.controllers.wrenches import transformed
from wrenchbench.envs.real.config import RigFile
from wrenchbench.envs.real.devices.rtde import RATE
from wrenchbench.envs.real.dynamics import save_dynamics
from wrenchbench.envs.real.emulator import gels
from wrenchbench.envs.real.emulator.arm import Controller, Dashboard, ScriptPort
from wrenchbench.envs.real.emulator.gripper import Gripper
from wrenchbench.envs.real.emulator.network import LineServer
from wrenchbench.envs.real.emulator.operator import FAULTS, HOST, PROCESS_FAULTS
from wrenchbench.envs.real.emulator.plant import Plant
from wrenchbench.envs.real.emulator.sensors import CoinFts, NetFtBox, Video
from wrenchbench.envs.registry import task_class
from wrenchbench.envs.sensors import CAMERAS, SensorModel
from wrenchbench.envs.sim.bare import fitted_estimator
from wrenchbench.envs.sim.rig import PHYSICS_HZ, SPLITS

VIDEO_TICKS = 16  # 31 frames a second
VIDEO_STAGGER = 4  # ticks between two cameras' frames, so that no tick draws more than one
MAX_LAG = 0.01  # s; when it falls further behind, the emulator lets that time go
SHOVE = np.array([0.0, 0.0, -32.0])  # N in tool axes, which the fault "force" applies
WORKSPACE = ((0.15, -0.5, 0.0), (0.85, 0.5, 0.7))  # m, the lowest and highest corner


def serve(task: str, folder: Path | str, image_size: int, until_input_ends: bool = False) -> None:
    """Runs an emulator in this process, and prints a line once it is ready.

    Args:
        task: The simulated task behind the devices.
        folder: Where to write the rig file and the devices' calibrations.
        image_size: The side of the cameras' frames, in pixels.
        until_input_ends: Whether to return when the standard input ends, and not run for ever.

    Raises:
        InputError: If the task is unknown, a port is taken, or the folder has a real robot's rig file.
    """
    emulator = Emulator(task, Path(folder), image_size)
    print(f"Serving {task} on {HOST}. Its rig file is {emulator.rig_file}", flush=True)
    emulator.run([sys.stdin] if until_input_ends else [])


class Emulator(LineServer):
    """Serves the operator's requests itself, and the devices through servers of their own."""

    def __init__(self, task: str, folder: Path, image_size: int = 96) -> None:
        self.task = task
        self.plant = Plant(task_class(task))
        rng = np.random.default_rng(0)
        if (taken := folder / "rig.yaml").exists() and b"\nemulator: " not in taken.read_bytes():
            raise InputError(f"{taken} is a real robot's. Choose another folder.")
        self.arm = Controller(self.plant, rng)
        super().__init__()
        folder.mkdir(parents=True, exist_ok=True)
        self.gripper = Gripper(self.plant)
        self.net_ft = NetFtBox(self.plant, rng)
        self.fingers = CoinFts(self.plant, rng, folder.resolve())
        draws = {name: partial(self._photograph, name, image_size) for name in CAMERAS.values()}
        draws |= {name: partial(self._touch, index) for index, name in enumerate(("left", "right"))}
        self.videos = {
            name: Video(draw, ticks=VIDEO_TICKS, offset=VIDEO_STAGGER * index)
            for index, (name, draw) in enumerate(draws.items())
        }
        self._servers = [self, self.arm, Dashboard(self.arm), ScriptPort(self.arm), self.gripper, *self.videos.values()]
        self._fault = ""
        self._injected = 0.0
        self._judging = False
        self.rig_file = self._write_rig_file(folder.resolve())
        self._warm_up(draws.values())

    def run(self, lifeline: list[Any]) -> None:
        """Ticks in real time, until any of the files in `lifeline` can be read."""
        gc.freeze()
        due = time.monotonic()
        while True:
            sockets = [each for server in self._servers for each in server.sockets()]
            ready, _, _ = select.select(sockets + lifeline, [], [], 0.0)
            readable = set(ready)
            if not readable.isdisjoint(lifeline):
                return
            for server in self._servers:
                server.serve(readable)
            self._tick()
            due = max(due + 1 / RATE, time.monotonic() - MAX_LAG)
            time.sleep(max(due - time.monotonic(), 0.0))

    def answer(self, line: str) -> str:
        """Calls the method that a JSON list names first, with the rest as arguments, and returns its result as JSON."""
        try:
            method, *arguments = json.loads(line)
            check_choice("request", method, ("clear", "set_up", "push", "inject", "status"))
            return json.dumps({"answer": getattr(self, method)(*arguments)})
        except (ValueError, TypeError) as error:
            return json.dumps({"error": str(error)})

    def clear(self) -> None:
        """Does as an operator does: mends what was broken, releases a stop, and empties the hand."""
        self._fault = ""
        self.arm.fault = ""
        self._judging = False
        self.arm.set_protective_stop(False)
        self.plant.clear()

    def set_up(self, task: str | None, split: str, seed: int) -> tuple[str, bool]:
        """Lays out an episode's scene, and returns its instruction and whether the hand starts with a tool."""
        check_choice("split", split, SPLITS)
        if task not in (None, self.task):
            raise InputError(f"The emulator serves {self.task}, and not {task}.")
        self.gripper.finish()
        scene = self.plant.set_up(split, seed)
        self._judging = True
        return scene.instruction, bool(scene.starts_holding)

    def push(self, force_tool: list[float]) -> None:
        """Presses on the hand with a force in N and in tool axes, until the next push or scene."""
        self.plant.push(np.array(force_tool, float))

    def inject(self, fault: str) -> None:
        """Starts one of `FAULTS`, which lasts until `clear`."""
        check_choice("fault", fault, FAULTS)
        self._fault = fault
        self.arm.fault = fault
        self._injected = self.plant.clock
        if fault == "force":
            self.plant.push(SHOVE)
        elif fault == "protective_stop":
            self.arm.set_protective_stop(True)
        elif fault in PROCESS_FAULTS:
            self._tell({"fault": fault})

    def status(self) -> dict[str, Any]:
        """Reports whether the arm's program runs, where the TCP is, and when it last moved and a fault was injected.

        Times are the emulator's own, in seconds.
        """
        return {
            "now": self.plant.clock,
            "injected": self._injected,
            "moved": self.plant.moved,
            "playing": self.arm.playing,
            "position": self.plant.world.tcp_position.tolist(),
        }

    def _warm_up(self, draws: Collection[Callable[[], np.ndarray]]) -> None:
        """Loads the compiled code, which must not happen while a client waits."""
        for change in (self.plant.clear, partial(self.plant.set_up, "train", 0)):
            change()
            self.plant.tick()
            self.plant.judge()
            for draw in draws:
                draw()
        self.plant.aim(self.plant.tcp)
        transformed(np.zeros(6), self.plant.tcp)
        rotation_vector(np.eye(3))

    def _tick(self) -> None:
        self.arm.control()
        self.gripper.control()
        self.plant.tick()
        self.arm.publish()
        self.fingers.publish(self._fault)
        self.net_ft.publish(self._fault)
        self.gripper.publish()
        tick = round(self.plant.clock * RATE)
        if self._fault != "stale_camera":
            for video in self.videos.values():
                video.publish(tick)
        if self._judging and tick % (RATE // ACTION_HZ) == 0:
            verdict = self.plant.judge()
            self._judging = verdict.score < 1 and not verdict.failure
            self._tell({"verdict": [float(verdict.score), float(verdict.reward), verdict.failure, verdict.shortfall]})

    def _tell(self, message: dict[str, Any]) -> None:
        for peer in self.peers:
            peer.send(json.dumps(message).encode() + b"\n")

    def _photograph(self, camera: str, size: int) -> np.ndarray:
        return self.plant.rig.frame(camera, size)

    def _touch(self, finger: int) -> np.ndarray:
        return self.plant.rig.touch("tactile_rgb", *gels.SHAPE)[finger]

    def _write_rig_file(self, folder: Path) -> Path:
        save_dynamics(fitted_estimator(SensorModel(), PHYSICS_HZ), folder / "dynamics.json")
        gels.ball_calibration().save(folder / "gel.json")
        sources = {name: {"source": f"tcp://{HOST}:{video.port}"} for name, video in self.videos.items()}
        values = {
            "arm": {"host": HOST, "dynamics": "dynamics.json"},
            "gripper": {"host": HOST, "port": self.gripper.port},
            "limits": {"workspace": WORKSPACE},
            "fingers": {"port": self.fingers.port, "left": self.fingers.finger, "right": self.fingers.finger},
            "net_ft": self.net_ft.config,
            "cameras": {name: sources[name] for name in CAMERAS.values()},
            "gels": [sources[side] | {"border": 0.0, "calibration": "gel.json"} for side in ("left", "right")],
            "emulator": self.port,
        }
        path = folder / "rig.yaml"
        write_yaml(validate(RigFile, values, path), path)
        return path
