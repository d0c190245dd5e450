"""The entry point behind `gymnasium.make("wrenchbench/Real-v0", rig=...)`."""

import importlib
import inspect
from pathlib import Path
from typing import Any

from wrenchbench.common.errors import InputError, check_choice, needing_extra
from wrenchbench.common.settings import read_yaml, validate
from wrenchbench.envs.env import WrenchEnv, changed_options
from wrenchbench.envs.real.config import RigFile
from wrenchbench.envs.real.operator import Console, Operator
from wrenchbench.envs.registry import REAL_STEPS, task_class, tasks
from wrenchbench.envs.sensors import CAMERAS, DEFAULT_SENSORS
from wrenchbench.envs.sim.make import WRENCH_SOURCES


def check_extra() -> None:
    with needing_extra("robot", "A real rig"):
        for name in ("rtde_control", "serial"):
            importlib.import_module(name)


def load_rig(path: str | Path) -> RigFile:
    check_extra()
    return read_yaml(RigFile, Path(path).expanduser())


def usual_operator(config: RigFile) -> Any:
    from wrenchbench.envs.real.emulator.operator import EmulatedOperator

    return EmulatedOperator(config.emulator) if config.emulator else Console()


def make_env(
    rig: str | Path | None = None,
    operator: Operator | None = None,
    task: str | None = None,
    split: str = "train",
    max_steps: int | None = None,
    yielding: bool = True,
    wrench_source: str = "sensor",
    **options: Any,
) -> WrenchEnv:
    """`task` and `split` are for the operator. A simulated task's name also sets `max_steps`."""
    for name in options:
        check_choice("option of a real rig", name, OPTIONS)
    if rig is None:
        raise InputError('A real rig has no default address. Pass rig="rig.yaml".')
    config = load_rig(rig)
    from wrenchbench.envs.real.rig import RealRig

    check_choice("wrench_source", wrench_source, WRENCH_SOURCES)
    if wrench_source == "joint_torque":
        config = validate(RigFile, config.model_dump() | {"wrench": wrench_source}, rig)
    if max_steps is None:
        max_steps = task_class(task).max_steps if task in tasks() else REAL_STEPS
    elif not isinstance(max_steps, int) or max_steps < 1:
        raise InputError(f"max_steps is {max_steps!r}; it must be a whole number above 0.")
    real = RealRig(config, operator or usual_operator(config), DEFAULT_SENSORS, task, split, max_steps, yielding)
    env = WrenchEnv(real, **options)
    env.setup["options"] |= changed_options(make_env, yielding=yielding, wrench_source=wrench_source)
    available = available_sensors(config)
    for name in env.sensors:
        if name not in available:
            raise InputError(f"{rig} has nothing that gives {name}. Valid choices: {', '.join(available)}.")
    real.sensors = env.sensors + tuple(name for name in CAMERAS if env.render_mode and name in available)
    return env


def available_sensors(config: RigFile) -> list[str]:
    fitted = {
        "finger_wrench": config.fingers,
        **{sensor: camera in config.cameras for sensor, camera in CAMERAS.items()},
        "tactile_rgb": config.gels,
        "tactile_depth": config.gels and all(gel.calibration for gel in config.gels),
    }
    return ["proprio", "wrist_wrench", "joint_state", *(name for name, present in fitted.items() if present)]


OPTIONS = [*list(inspect.signature(make_env).parameters)[:-1], *list(inspect.signature(WrenchEnv).parameters)[1:]]
make_env.metadata = WrenchEnv.metadata  # type: ignore[attr-defined]  # Gymnasium looks here for the render modes
