"""The entry point behind `gymnasium.make`."""

from typing import Any

from wrenchbench.envs.env import WrenchEnv
from wrenchbench.envs.registry import task_class
from wrenchbench.envs.sensors import SensorModel
from wrenchbench.envs.sim.rig import PHYSICS_HZ, SimRig


def make_env(
    task: str, split: str = "train", noise: bool | SensorModel = True, physics_hz: int = PHYSICS_HZ, **options: Any
) -> WrenchEnv:
    return WrenchEnv(SimRig(task_class(task), split, noise, physics_hz), **options)


make_env.metadata = WrenchEnv.metadata  # type: ignore[attr-defined]  # Gymnasium looks here for the render modes
