"""Task names, and how to make their envs and scripts. Importing this loads no simulator."""

from typing import TYPE_CHECKING, Any

import gymnasium

from wrenchbench.envs.errors import InputError, check_choice

if TYPE_CHECKING:
    from wrenchbench.envs.policy import Policy

_TASKS_OF_MODULE = {
    "wipe": "WhiteboardWipe VaseWipe RagWipe SpongeWipe",
    "insert": "PegInsert PegInsertDiverse RectangularPegInsert PurplePegInsert WhitePegInsert GreenPegInsert",
    "fittings": "EthernetInsert ConnectorInsert LightbulbInsert SkewerZucchini",
    "orders": "PickPlace CanInBowl WhiteCupOnSaucer PickPlaceDiverse PepperInPot GrapesInPot PepperOnPlate "
    "BeansInBowl PearInBowl BlockInBowl PizzaInBin RedCupOnSaucer",
    "throw": "ThrowInBin",
    "opening": "OpenDrawer OpenCupboard",
    "push": "PushDisc PushT",
    "bottle": "LiftBottle",
    "key": "PullKey",
    "seating": "InsertHole InsertHDMI InsertTube",
    "levers": "PullDrawer PressToaster",
    "scoop": "Scoop",
}
EVALUATION_TASKS = ("WhiteboardWipe", "PegInsertDiverse", "PickPlaceDiverse", "VaseWipe", "PegInsert", "PickPlace")
REAL_ID = "wrenchbench/Real-v0"
_MODULES = {task: module for module, names in _TASKS_OF_MODULE.items() for task in names.split()}


def tasks() -> list[str]:
    """The tasks' names. Each is registered with Gymnasium as "wrenchbench/<name>-v0"."""
    return list(_MODULES)


def env_id(task: str) -> str:
    check_choice("task", task, _MODULES)
    return f"wrenchbench/{task}-v0"


def task_class(task: str) -> Any:
    check_choice("task", task, _MODULES)
    return gymnasium.envs.registration.load_env_creator(f"wrenchbench.envs.tasks.{_MODULES[task]}:{task}")


def register() -> None:
    for task in _MODULES:
        gymnasium.register(
            env_id(task), "wrenchbench.envs.sim.make:make_env", kwargs={"task": task}, disable_env_checker=True
        )
    gymnasium.register(REAL_ID, "wrenchbench.envs.real.make:make_env", disable_env_checker=True, nondeterministic=True)


def make_expert(env: gymnasium.Env) -> "Policy":
    """The scripted expert for a simulated env, in either control mode. Reset it after the env."""
    rig = getattr(env.unwrapped, "rig", None)
    if not hasattr(rig, "task_class"):
        raise InputError(
            f"Experts need a simulated wrenchbench env. Valid choices: {', '.join(map(env_id, _MODULES))}."
        )
    return rig.task_class.scripts["expert"]().for_env(env)  # type: ignore[union-attr]
