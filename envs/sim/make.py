"""The entry point behind `gymnasium.make`."""

from typing import Any

from wrenchbench.common.errors import check_choice
from wrenchbench.controllers.estimator import Estimator
from wrenchbench.envs.env import WrenchEnv, changed_options, option_names
from wrenchbench.envs.registry import task_class
from wrenchbench.envs.sensors import WRENCH_SOURCES, SensorModel
from wrenchbench.envs.sim.rig import PHYSICS_HZ, SimRig
from wrenchbench.envs.sim.task import Task


def make_env(
    task: str | type[Task],
    split: str = "train",
    noise: bool | SensorModel = True,
    physics_hz: int = PHYSICS_HZ,
    moved_camera: float = 0.0,
    yielding: bool = True,
    wrench_source: str | Estimator = "sensor",
    deadband: float | None = None,
    motor_encoders: bool | None = None,
    **options: Any,
) -> WrenchEnv:
    """Makes the simulated env of a task.

    Args:
        task: One of `wrenchbench.tasks()`, a user's `module:Class` or `file.py:Class`, or the class itself.
        split: "train", "validation" or "test".
        noise: Whether the 120 Hz streams have noise and drift, or a model of their imperfections.
        physics_hz: The rate of the physics and of the controller in Hz, a multiple of 120 from 360 up.
        moved_camera: How far each episode moves the external camera, in metres.
        yielding: Whether the controller gives way to the wrench that it feels.
        wrench_source: "sensor", or "joint_torque" or an `Estimator` for an estimate in the wrist sensor's place.
        deadband: The force that the controller does not feel, in N. It is the task's by default.
        motor_encoders: Whether `proprio` and `joint_state` come from noisy encoders on the motors, which do not see the
            joints sag. It is the task's choice by default.
        options: Those of `WrenchEnv`.

    Returns:
        The env, with the task's step limit.

    Raises:
        InputError: If an option is unknown, or its value cannot be used.
    """
    for name in options:
        check_choice("option", name, OPTIONS)
    rig = SimRig(
        task_class(task) if isinstance(task, str) else task,
        split=split,
        noise=noise,
        physics_hz=physics_hz,
        moved_camera=moved_camera,
        yielding=yielding,
        deadband=deadband,
        motor_encoders=motor_encoders,
    )
    if isinstance(wrench_source, Estimator):
        rig.estimator = wrench_source
    elif wrench_source != "sensor":
        from wrenchbench.envs.sim.bare import fitted_estimator  # scipy is slow to import

        check_choice("wrench_source", wrench_source, WRENCH_SOURCES)
        rig.estimator = fitted_estimator(rig.sensor_model, rig.physics_hz)
    env = WrenchEnv(rig, **options)
    env.setup["options"] |= changed_options(make_env, yielding=yielding, wrench_source=wrench_source)
    return env


OPTIONS = [name for name in option_names(make_env) if name != "task"]
make_env.metadata = WrenchEnv.metadata  # type: ignore[attr-defined]  # Gymnasium looks here for the render modes
