"""The entry point behind `gymnasium.make("wrenchbench/Real-v0", rig=...)`."""

import importlib
from pathlib import Path
from typing import Any

from wrenchbench.common.errors import InputError, check_choice, needing_extra
from wrenchbench.common.settings import read_yaml, validate
from wrenchbench.controllers.admittance import checked_deadband
from wrenchbench.envs.env import WrenchEnv, changed_options, option_names
from wrenchbench.envs.real.config import RigFile
from wrenchbench.envs.real.operator import Console, Operator
from wrenchbench.envs.registry import REAL_STEPS, task_class, tasks
from wrenchbench.envs.sensors import CAMERAS, DECLARED, DEFAULT_SENSORS, WRENCH_SOURCES


def check_extra() -> None:
    """Raises an `InputError` unless the `robot` extra is installed."""
    with needing_extra("robot", "A real rig"):
        for name in ("rtde_control", "serial"):
            importlib.import_module(name)


def load_rig(path: str | Path) -> RigFile:
    """Reads and checks a rig file, and raises an `InputError` if it cannot be used."""
    check_extra()
    return read_yaml(RigFile, Path(path).expanduser())


def usual_operator(config: RigFile) -> Any:
    """Returns the console, or the emulated operator if the rig file names an emulator."""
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
    deadband: float | None = None,
    **options: Any,
) -> WrenchEnv:
    """Makes the env of a real rig. Nothing is connected before its first reset.

    Args:
        rig: The path of the rig file.
        operator: Who sets up each episode and scores it. By default, a person at the console does.
        task: The task to ask the operator for. A simulated task's name also sets the step limit and the deadband.
        split: The split to ask the operator for.
        max_steps: The step limit, at 20 Hz. It is the named task's by default, and otherwise 400.
        yielding: Whether the controller gives way to the wrench that it feels.
        wrench_source: "sensor" for the rig file's source, or "joint_torque" for an estimate in its place.
        deadband: The force that the controller does not feel, in N. It is the named task's by default, and otherwise 0.
        options: Those of `WrenchEnv`.

    Returns:
        The env.

    Raises:
        InputError: If an option or the rig file cannot be used, or the rig has no device for one of the sensors.
    """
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
    if deadband is None:
        deadband = task_class(task).deadband if task in tasks() else 0.0
    real = RealRig(
        config,
        operator or usual_operator(config),
        sensors=DEFAULT_SENSORS,
        task=task,
        split=split,
        max_steps=max_steps,
        yielding=yielding,
        deadband=checked_deadband(deadband),
    )
    env = WrenchEnv(real, **options)
    env.setup["options"] |= changed_options(make_env, yielding=yielding, wrench_source=wrench_source)
    available = available_sensors(config)
    for name in env.sensors:
        if name not in available:
            raise InputError(f"{rig} has nothing that gives {name}. Valid choices: {', '.join(available)}.")
    real.sensors = env.sensors
    if env.render_mode:
        real.sensors += tuple(name for name in CAMERAS if name in available)
    return env


def available_sensors(config: RigFile) -> list[str]:
    """Returns the sensors for which a rig has the devices."""
    return [name for name, sensor in DECLARED.items() if sensor.on_real_rig(config)]


OPTIONS = option_names(make_env)
make_env.metadata = WrenchEnv.metadata  # type: ignore[attr-defined]  # Gymnasium looks here for the render modes
