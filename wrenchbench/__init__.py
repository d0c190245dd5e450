"""A MuJoCo benchmark for robot policies that feel. Importing it registers the tasks with Gymnasium."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

# In a clone that has no links, or an unpacked sdist, the source folders lie beside this one and not in it.
if not Path(__path__[0], "envs").is_dir():
    __path__.append(str(Path(__path__[0]).parent))

from wrenchbench.common.errors import InputError
from wrenchbench.common.progress import quiet
from wrenchbench.envs.registry import env_id, make_expert, register, tasks

if TYPE_CHECKING:
    from wrenchbench.benchmarks.scoring.evaluation import evaluate
    from wrenchbench.benchmarks.scoring.force_prediction import evaluate_force
    from wrenchbench.controllers.command import target_action
    from wrenchbench.envs.rig import Verdict
    from wrenchbench.envs.sensors import SensorModel
    from wrenchbench.envs.sim.task import Task
    from wrenchbench.envs.sim.world import World
    from wrenchbench.envs.tasks.observing import ObservingScript
    from wrenchbench.envs.tasks.script import Script
    from wrenchbench.policies.dataset import EpisodeDataset
    from wrenchbench.policies.loading import load_policy
    from wrenchbench.policies.vt_muse.family import load_encoder

    __version__: str

__all__ = [
    "EpisodeDataset",
    "InputError",
    "ObservingScript",
    "Script",
    "SensorModel",
    "Task",
    "Verdict",
    "World",
    "env_id",
    "evaluate",
    "evaluate_force",
    "load_encoder",
    "load_policy",
    "make_expert",
    "quiet",
    "target_action",
    "tasks",
]

# The module of each name that is imported at its first use, since most of them load MuJoCo or torch.
_LAZY = {
    "EpisodeDataset": "policies.dataset",
    "ObservingScript": "envs.tasks.observing",
    "Script": "envs.tasks.script",
    "SensorModel": "envs.sensors",
    "Task": "envs.sim.task",
    "Verdict": "envs.rig",
    "World": "envs.sim.world",
    "evaluate": "benchmarks.scoring.evaluation",
    "evaluate_force": "benchmarks.scoring.force_prediction",
    "load_encoder": "policies.vt_muse.family",
    "load_policy": "policies.loading",
    "target_action": "controllers.command",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("wrenchbench.common.provenance").VERSION
    if name not in _LAZY:
        raise AttributeError(f"module 'wrenchbench' has no attribute {name!r}")
    return getattr(importlib.import_module(f"wrenchbench.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, "__version__"})


register()
