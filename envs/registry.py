"""Task names, and how to make their envs and scripts. Importing this loads no simulator."""

from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import gymnasium

from wrenchbench.common import user_code
from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.envs import step_limit

if TYPE_CHECKING:
    from wrenchbench.envs.policy import Policy

_TASKS_OF_MODULE = {
    "wipe": "WhiteboardWipe VaseWipe RagWipe SpongeWipe",
    "insert": "PegInsert PegInsertDiverse RectangularPegInsert PurplePegInsert WhitePegInsert GreenPegInsert",
    "fittings": "EthernetInsert ConnectorInsert LightbulbInsert SkewerZucchini",
    "pick_place_variants": "PickPlace CanInBowl WhiteCupOnSaucer PickPlaceDiverse PepperInPot GrapesInPot "
    "PepperOnPlate BeansInBowl PearInBowl BlockInBowl PizzaInBin RedCupOnSaucer",
    "throw": "ThrowInBin",
    "opening": "OpenDrawer OpenCupboard",
    "push": "PushDisc PushT",
    "bottle": "LiftBottle",
    "key": "PullKey",
    "seating": "InsertHole InsertHDMI InsertTube",
    "levers": "PullDrawer PressToaster",
    "scoop": "Scoop",
}
# Each module's `max_steps`, which is stated here too so that registering imports no task.
_STEP_LIMITS = {
    "wipe": 200,
    "insert": 220,
    "fittings": 220,
    "pick_place_variants": 200,
    "throw": 160,
    "opening": 200,
    "push": 240,
    "bottle": 200,
    "key": 200,
    "seating": 200,
    "levers": 200,
    "scoop": 200,
}
EVALUATION_TASKS = ("WhiteboardWipe", "PegInsertDiverse", "PickPlaceDiverse", "VaseWipe", "PegInsert", "PickPlace")
REAL_ID = "wrenchbench/Real-v0"
REAL_STEPS = 400  # a real rig's step limit, unless it is given one or a simulated task's name
_MODULES = {task: module for module, names in _TASKS_OF_MODULE.items() for task in names.split()}


def tasks() -> list[str]:
    """The tasks' names. Each is registered with Gymnasium as "wrenchbench/<name>-v0"."""
    return list(_MODULES)


def env_id(task: str) -> str:
    """The Gymnasium id of one of `tasks()`, or of a user's `module:Class` or `file.py:Class`, which it registers."""
    if not user_code.is_reference(task):
        check_choice("task", task, _MODULES)
        return f"wrenchbench/{task}-v0"
    name = f"wrenchbench/{'.'.join(user_code.module_and_name(task))}-v0"
    found = task_class(task)
    known = gymnasium.registry.get(name)
    if known is None or known.kwargs["task"] is not found or known.max_episode_steps != found.max_steps:
        gymnasium.registry.pop(name, None)  # the class may have been defined anew, as in a notebook
        _register(name, found, found.max_steps)
    return name


def short_name(task: str) -> str:
    """What the files of a task, or of a dataset's folder, are called."""
    return PurePath(task).name.rpartition(":")[2]


def origin(name: str) -> str:
    """How provenance names a task or a dataset."""
    return env_id(name) if name in _MODULES else short_name(name)


def is_task(name: str) -> bool:
    return name in _MODULES or user_code.is_reference(name)


def task_class(task: str) -> Any:
    if user_code.is_reference(task):
        from wrenchbench.envs.sim.task import checked

        found = user_code.imported(task)
        with user_code.reading(user_code.module_and_name(task)[0]), user_code.without_exit(task):
            return checked(found)
    check_choice("task", task, _MODULES)
    return gymnasium.envs.registration.load_env_creator(f"wrenchbench.envs.tasks.{_MODULES[task]}:{task}")


def register() -> None:
    for task, module in _MODULES.items():
        _register(env_id(task), task, _STEP_LIMITS[module])
    gymnasium.register(
        REAL_ID,
        "wrenchbench.envs.real.make:make_env",
        disable_env_checker=True,
        nondeterministic=True,
        **step_limit.registration(REAL_ID, REAL_STEPS),
    )


def _register(name: str, task: Any, max_steps: int) -> None:
    gymnasium.register(
        name,
        "wrenchbench.envs.sim.make:make_env",
        vector_entry_point="wrenchbench.envs.vector:WrenchVectorEnv",
        kwargs={"task": task},
        disable_env_checker=True,
        order_enforce=False,  # the env does that itself
        **step_limit.registration(name, max_steps),
    )


def make_expert(env: gymnasium.Env) -> "Policy":
    """The scripted expert for a simulated env, in either control mode. Reset it after the env."""
    rig = getattr(env.unwrapped, "rig", None)
    if not hasattr(rig, "task_class"):
        raise InputError(
            f"Experts need a simulated wrenchbench env. Valid choices: {', '.join(map(env_id, _MODULES))}."
        )
    return expert_of(rig.task_class).for_env(env)  # type: ignore[union-attr]


def expert_of(task: Any, disturbed: bool = False) -> Any:
    """The script of a task, given by its name or class."""
    found = task_class(task) if isinstance(task, str) else task
    if "expert" not in found.scripts:
        raise InputError(f"{found.__name__} has no expert. Give it scripts = {{'expert': YourScript}}.")
    return found.scripts["expert"](disturbed=disturbed)
