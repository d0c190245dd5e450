"""Task names, and how to make their envs and scripts. Importing this loads no simulator."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NamedTuple

import gymnasium

from wrenchbench.common import user_code
from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.envs import step_limit

if TYPE_CHECKING:
    from wrenchbench.envs.policy import Policy


class TaskEntry(NamedTuple):
    """What must be known of one of our tasks in order to register it without importing it.

    Attributes:
        module: The module of `wrenchbench.envs.tasks` that defines a class of the task's name.
        version: The number in the task's id. Raise it with any change to the task's episodes or verdicts.
        max_steps: The class's `max_steps`. A test holds the two equal.
        group: "papers" for the tasks of the papers that the project implements, "variants" for harder versions of
            those, or "hidden_force" for the tasks whose hidden state only force reveals.
    """

    module: str
    version: int
    max_steps: int
    group: str = "papers"


TASKS = {
    "WhiteboardWipe": TaskEntry(module="wipe", version=0, max_steps=200),
    "VaseWipe": TaskEntry(module="wipe", version=0, max_steps=200),
    "RagWipe": TaskEntry(module="wipe", version=0, max_steps=200),
    "SpongeWipe": TaskEntry(module="wipe", version=0, max_steps=200),
    "PegInsert": TaskEntry(module="insert", version=0, max_steps=220),
    "PegInsertDiverse": TaskEntry(module="insert", version=0, max_steps=220),
    "RectangularPegInsert": TaskEntry(module="insert", version=0, max_steps=220),
    "PurplePegInsert": TaskEntry(module="insert", version=0, max_steps=220),
    "WhitePegInsert": TaskEntry(module="insert", version=0, max_steps=220),
    "GreenPegInsert": TaskEntry(module="insert", version=0, max_steps=220),
    "EthernetInsert": TaskEntry(module="fittings", version=0, max_steps=220),
    "ConnectorInsert": TaskEntry(module="fittings", version=0, max_steps=220),
    "LightbulbInsert": TaskEntry(module="fittings", version=0, max_steps=220),
    "SkewerZucchini": TaskEntry(module="fittings", version=0, max_steps=220),
    "PickPlace": TaskEntry(module="pick_place_variants", version=0, max_steps=200),
    "CanInBowl": TaskEntry(module="pick_place_variants", version=0, max_steps=200),
    "WhiteCupOnSaucer": TaskEntry(module="pick_place_variants", version=0, max_steps=200),
    "PickPlaceDiverse": TaskEntry(module="pick_place_variants", version=0, max_steps=200),
    "PepperInPot": TaskEntry(module="pick_place_variants", version=0, max_steps=200),
    "GrapesInPot": TaskEntry(module="pick_place_variants", version=0, max_steps=200),
    "PepperOnPlate": TaskEntry(module="pick_place_variants", version=0, max_steps=200),
    "BeansInBowl": TaskEntry(module="pick_place_variants", version=0, max_steps=200),
    "PearInBowl": TaskEntry(module="pick_place_variants", version=0, max_steps=200),
    "BlockInBowl": TaskEntry(module="pick_place_variants", version=0, max_steps=200),
    "PizzaInBin": TaskEntry(module="pick_place_variants", version=0, max_steps=200),
    "RedCupOnSaucer": TaskEntry(module="pick_place_variants", version=0, max_steps=200),
    "ThrowInBin": TaskEntry(module="throw", version=0, max_steps=160),
    "OpenDrawer": TaskEntry(module="opening", version=0, max_steps=200),
    "OpenCupboard": TaskEntry(module="opening", version=0, max_steps=200),
    "PushDisc": TaskEntry(module="push", version=0, max_steps=240),
    "PushT": TaskEntry(module="push", version=0, max_steps=240),
    "LiftBottle": TaskEntry(module="bottle", version=0, max_steps=200),
    "PullKey": TaskEntry(module="key", version=0, max_steps=200),
    "InsertHole": TaskEntry(module="seating", version=0, max_steps=200),
    "InsertHDMI": TaskEntry(module="seating", version=0, max_steps=200),
    "InsertTube": TaskEntry(module="seating", version=0, max_steps=200),
    "PullDrawer": TaskEntry(module="levers", version=0, max_steps=200),
    "PressToaster": TaskEntry(module="levers", version=0, max_steps=200),
    "Scoop": TaskEntry(module="scoop", version=0, max_steps=200),
    "RigidScoop": TaskEntry(module="rigid_scoop", version=0, max_steps=220, group="variants"),
    "CrustScrape": TaskEntry(module="hidden_force.scrape", version=0, max_steps=200, group="hidden_force"),
    "CurvedCrustScrape": TaskEntry(module="hidden_force.scrape", version=0, max_steps=200, group="hidden_force"),
    "BentBore": TaskEntry(module="hidden_force.bore", version=0, max_steps=140, group="hidden_force"),
    "SquareBentBore": TaskEntry(module="hidden_force.bore", version=0, max_steps=140, group="hidden_force"),
    "ClickSeat": TaskEntry(module="hidden_force.click", version=0, max_steps=120, group="hidden_force"),
    "ClickBattery": TaskEntry(module="hidden_force.click", version=0, max_steps=120, group="hidden_force"),
    "Dose": TaskEntry(module="hidden_force.dose", version=0, max_steps=160, group="hidden_force"),
    "PourOff": TaskEntry(module="hidden_force.dose", version=0, max_steps=160, group="hidden_force"),
}
GROUPS = ("hidden_force", "papers", "variants")
HIDDEN_GROUPS = ("hidden_force",)  # whose tasks have models of their own, and come first in a report
EVALUATION_TASKS = ("WhiteboardWipe", "PegInsertDiverse", "PickPlaceDiverse", "VaseWipe", "PegInsert", "PickPlace")
REAL_ID = "wrenchbench/Real-v0"
REAL_STEPS = 400  # a real rig's step limit, unless it is given one or a simulated task's name


def tasks(group: str | None = None) -> list[str]:
    """Lists the benchmark's tasks.

    Args:
        group: "hidden_force" for the tasks whose hidden state only force reveals, "papers" for those of the papers
            that the project implements, or "variants" for harder versions of those. By default, all are listed.

    Returns:
        Their names, such as "PegInsert". `env_id` turns a name into the task's Gymnasium id.

    Raises:
        InputError: If there is no such group.
    """
    if group is not None:
        check_choice("group of tasks", group, GROUPS)
    return [task for task, entry in TASKS.items() if group in (None, entry.group)]


def group_of(task: str) -> str | None:
    """Returns the group of one of our tasks, or None for any other name."""
    return TASKS[task].group if task in TASKS else None


def expanded(names: Sequence[str]) -> list[str]:
    """Returns these names of tasks, with a group's tasks in the place of its name, and each one once."""
    return list(dict.fromkeys(task for name in names for task in (tasks(name) if name in GROUPS else [name])))


def env_id(task: str) -> str:
    """Returns the Gymnasium id of a task's current version. A user's task is imported and registered first.

    Args:
        task: One of `tasks()`, or a user's `module:Class` or `file.py:Class`.

    Returns:
        An id for `gymnasium.make`, such as "wrenchbench/PegInsert-v0" or "wrenchbench/own_task.Stamp-v0".

    Raises:
        InputError: If the name is unknown, or the user's class cannot be imported or is no complete `Task`.
    """
    if not user_code.is_reference(task):
        check_choice("task", task, TASKS)
        return f"wrenchbench/{task}-v{TASKS[task].version}"
    module, class_name = user_code.module_and_name(task)
    found = task_class(task)
    name = f"wrenchbench/{module}.{class_name}-v{found.version}"
    known = gymnasium.registry.get(name)
    if known is None or known.kwargs["task"] is not found or known.max_episode_steps != found.max_steps:
        gymnasium.registry.pop(name, None)  # the class may have been defined anew, as in a notebook
        _register(name, found, found.max_steps)
    return name


def short_name(task: str) -> str:
    """Returns what the files of a task, or of a dataset's folder, are called."""
    return PurePath(task).name.rpartition(":")[2]


def origin(name: str) -> str:
    """Returns how provenance names a task or a dataset: one of our tasks by its id, and the rest by short name."""
    return env_id(name) if name in TASKS else short_name(name)


def is_task(name: str) -> bool:
    """Tells whether a name is that of one of our tasks, or has the form of a reference to a user's."""
    return name in TASKS or user_code.is_reference(name)


def task_class(task: str) -> Any:
    """Imports and returns the class of a task. It takes the names that `env_id` takes, and raises as that does."""
    if user_code.is_reference(task):
        from wrenchbench.envs.sim.task import checked

        found = user_code.imported(task)
        with user_code.reading(user_code.module_and_name(task)[0]), user_code.without_exit(task):
            return checked(found)
    check_choice("task", task, TASKS)
    return gymnasium.envs.registration.load_env_creator(f"wrenchbench.envs.tasks.{TASKS[task].module}:{task}")


def register() -> None:
    """Registers every task and the real rig with Gymnasium. Importing `wrenchbench` calls this."""
    for task, entry in TASKS.items():
        _register(env_id(task), task, entry.max_steps)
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
    """Makes the scripted expert of an env's task. It reads the simulator's true state.

    Args:
        env: A simulated env, with or without wrappers, in either control mode.

    Returns:
        A policy that acts in this env only. Reset it after each reset of the env.

    Raises:
        InputError: If the env is not a simulated one of ours, or its task has no expert.
    """
    rig = getattr(env.unwrapped, "rig", None)
    if not hasattr(rig, "task_class"):
        raise InputError(f"Experts need a simulated wrenchbench env. Valid choices: {', '.join(map(env_id, TASKS))}.")
    return expert_of(rig.task_class).for_env(env)  # type: ignore[union-attr]


def expert_of(task: Any, disturbed: bool = False) -> Any:
    """Makes the scripted expert of a task, not yet bound to an env.

    Args:
        task: A name that `env_id` takes, or a task's class.
        disturbed: Whether the expert is pushed off its course now and then, as it is in demonstrations.

    Returns:
        A script, whose `for_env(env)` gives the policy.

    Raises:
        InputError: If the task is unknown, or has no expert.
    """
    found = task_class(task) if isinstance(task, str) else task
    if "expert" not in found.scripts:
        raise InputError(f"{found.__name__} has no expert. Give it scripts = {{'expert': YourScript}}.")
    return found.scripts["expert"](disturbed=disturbed)
