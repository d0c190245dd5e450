"""The entry point behind `gymnasium.make`."""

import inspect
from typing import Any

from wrenchbench.envs.env import WrenchEnv
from wrenchbench.envs.errors import check_choice
from wrenchbench.envs.registry import task_class
from wrenchbench.envs.sensors import SensorModel
from wrenchbench.envs.sim.rig import PHYSICS_HZ, SimRig

OPTIONS = ["split", "noise", "physics_hz", *list(inspect.signature(WrenchEnv).parameters)[1:]]


def make_env(
    task: str, split: str = "train", noise: bool | SensorModel = True, physics_hz: int = PHYSICS_HZ, **options: Any
) -> WrenchEnv:
    for name in options:
        check_choice("option", name, OPTIONS)
    return WrenchEnv(SimRig(task_class(task), split, noise, physics_hz), **options)


make_env.metadata = WrenchEnv.metadata  # type: ignore[attr-defined]  # Gymnasium looks here for the render modes
