"""The emulator's own loop, its rig file, and its stand-in for the operator."""

import gc
import json
import select
import sys
import time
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
MAX_LAG = 0.01  # s; when it falls further behind, the emulator lets that time go
SHOVE = np.array([0.0, 0.0, -32.0])
WORKSPACE = ((0.15, -0.5, 0.0), (0.85, 0.5, 0.7))


def serve(task: str, folder: Path | str, image_size: int, until_input_ends: bool = False) -> None:
    emulator = Emulator(task, Path(folder), image_size)
    print(f"Serving {task} on {HOST}. Its rig file is {emulator.rig_file}", flush=True)
    emulator.run([sys.stdin] if until_input_ends else [])


class Emulator(LineServer):
    """Serves the operator's requests itself, and the devices through servers of their own."""

    def __init__(self, task: str, folder: Path, image_size: int = 96) -> None:
        self.task, self.plant, rng = task, Plant(task_class(task)), np.random.default_rng(0)
        if (taken := folder / "rig.yaml").exists() and b"\nemulator: " not in taken.read_bytes():
            raise InputError(f"{taken} is a real robot's. Choose another folder.")
        self.arm = Controller(self.plant, rng)
        super().__init__()
        folder.mkdir(parents=True, exist_ok=True)
        self.gripper, self.net_ft = Gripper(self.plant), NetFtBox(self.plant, rng)
        self.fingers = CoinFts(self.plant, rng, folder.resolve())
        draws = {name: partial(self._photograph, name, image_size) for name in CAMERAS.values()}
        draws |= {name: partial(self._touch, index) for index, name in enumerate(("left", "right"))}
        self.videos = {name: Video(draw, VIDEO_TICKS, 4 * index) for index, (name, draw) in enumerate(draws.items())}
        self._servers = [self, self.arm, Dashboard(self.arm), ScriptPort(self.arm), self.gripper, *self.videos.values()]
        self._fault, self._injected, self._judging = "", 0.0, False
        self.rig_file = self._write_rig_file(folder.resolve())
        for change in (self.plant.clear, partial(self.plant.set_up, "train", 0)):  # loads the compiled code now
            change()
            self.plant.tick()
            self.plant.judge()
            for draw in draws.values():
                draw()
        self.plant.aim(self.plant.tcp)
        transformed(np.zeros(6), self.plant.tcp)
        rotation_vector(np.eye(3))

    def run(self, lifeline: list[Any]) -> None:
        """Until any of `lifeline` can be read."""
        gc.freeze()
        due = time.monotonic()
        while True:
            sockets = [each for server in self._servers for each in server.sockets()]
            readable = set(select.select(sockets + lifeline, [], [], 0.0)[0])
            if not readable.isdisjoint(lifeline):
                return
            for server in self._servers:
                server.serve(readable)
            self._tick()
            due = max(due + 1 / RATE, time.monotonic() - MAX_LAG)
            time.sleep(max(due - time.monotonic(), 0.0))

    def answer(self, line: str) -> str:
        try:
            verb, *arguments = json.loads(line)
            check_choice("request", verb, ("clear", "set_up", "push", "inject", "status"))
            return json.dumps({"answer": getattr(self, verb)(*arguments)})
        except (ValueError, TypeError) as error:
            return json.dumps({"error": str(error)})

    def clear(self) -> None:
        """As an operator does: mends what was broken, releases a stop, and empties the hand."""
        self._fault = self.arm.fault = ""
        self._judging = False
        self.arm.set_protective_stop(False)
        self.plant.clear()

    def set_up(self, task: str | None, split: str, seed: int) -> tuple[str, bool]:
        check_choice("split", split, SPLITS)
        if task not in (None, self.task):
            raise InputError(f"The emulator serves {self.task}, and not {task}.")
        self.gripper.finish()
        scene, self._judging = self.plant.set_up(split, seed), True
        return scene.instruction, bool(scene.starts_holding)

    def push(self, force_tool: list[float]) -> None:
        self.plant.push(np.array(force_tool, float))

    def inject(self, fault: str) -> None:
        check_choice("fault", fault, FAULTS)
        self._fault = self.arm.fault = fault
        self._injected = self.plant.clock
        if fault == "force":
            self.plant.push(SHOVE)
        elif fault == "protective_stop":
            self.arm.set_protective_stop(True)
        elif fault in PROCESS_FAULTS:
            self._tell({"fault": fault})

    def status(self) -> dict[str, Any]:
        """Times are the emulator's own, in seconds."""
        times = {"now": self.plant.clock, "injected": self._injected, "moved": self.plant.moved}
        return times | {"playing": self.arm.playing, "position": self.plant.world.tcp_position.tolist()}

    def _tick(self) -> None:
        self.arm.control()
        self.gripper.control()
        self.plant.tick()
        self.arm.publish()
        self.fingers.publish(self._fault)
        self.net_ft.publish(self._fault)
        self.gripper.publish()
        tick = round(self.plant.clock * RATE)
        for video in self.videos.values() if self._fault != "stale_camera" else ():
            video.publish(tick)
        if self._judging and tick % (RATE // ACTION_HZ) == 0:
            verdict = self.plant.judge()
            self._judging = verdict.score < 1 and not verdict.failure
            self._tell({"verdict": [float(verdict.score), float(verdict.reward), *verdict[2:]]})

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
        write_yaml(validate(RigFile, values, path := folder / "rig.yaml"), path)
        return path
