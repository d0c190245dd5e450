"""What a simulated task must give."""

import inspect
from abc import ABC, abstractmethod
from typing import Any, ClassVar, TypeVar

import numpy as np

from wrenchbench.common.errors import InputError
from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.world import View, World

T = TypeVar("T")
HOLD_STEPS = ACTION_HZ // 2
UPRIGHT_COSINE = 0.99  # 8.1°


def draw(rng: np.random.Generator, shares: dict[T, float]) -> T:
    """One of the keys, each with its share of the draws."""
    return list(shares)[rng.choice(len(shares), p=list(shares.values()))]


class Task(ABC):
    """One episode of a task: the constructor draws it, and the methods build and judge it.

    An instance holds only plain data, so that it can be copied, and it never steps physics.
    """

    max_steps: ClassVar[int]
    state_size: ClassVar[int]
    scripts: ClassVar[dict[str, Any]] = {}  # policy classes by name: "expert", and "blind" for the force ladder
    view: ClassVar[View | None] = None  # takes the place of the rig's external camera

    instruction: str
    mjcf: Any  # sections to add to the rig, or a PyMJCF model; episodes with the same text share a compiled model
    starts_holding: bool
    _potential: float | None = None
    _met_steps = 0

    @abstractmethod
    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        """Draws an episode. `held_out` adds the variations that demonstrations never show."""

    @abstractmethod
    def arrange(self, world: World) -> None:
        """Places the hand, the fixtures and the objects."""

    def paint(self, world: World) -> None:  # noqa: B027
        """Sets the colours and textures that vary between episodes, as they are now."""

    @abstractmethod
    def judge(self, world: World) -> Verdict:
        """Called after every step."""

    @abstractmethod
    def state(self, world: World) -> np.ndarray:
        """The privileged observation, (state_size,)."""

    def hold(self, met: bool) -> float:
        """Call it at every step. It rises from 0 to 1 while a goal stays met for half a second."""
        self._met_steps = self._met_steps + 1 if met else 0
        return min(self._met_steps / (HOLD_STEPS + 1), 1.0)

    def progress(self, potential: float) -> float:
        """A dense reward: the rise in `potential` since the last call, so that going round in circles earns nothing."""
        before, self._potential = self._potential, potential
        return 0.0 if before is None else potential - before


def checked(task: Any) -> type[Task]:
    """A user's task, unless it lacks something."""
    if not (isinstance(task, type) and issubclass(task, Task)):
        raise InputError(f"{task!r} is not a subclass of wrenchbench.envs.sim.task.Task.")
    holder = task if inspect.isabstract(task) else task(np.random.default_rng(0), False)
    needed = ("max_steps", "state_size", "instruction", "mjcf", "starts_holding")
    if missing := sorted(task.__abstractmethods__) or [name for name in needed if not hasattr(holder, name)]:
        raise InputError(f"The task {task.__name__} lacks {', '.join(missing)}.")
    if not isinstance(task.max_steps, int | np.integer) or task.max_steps < 1:
        raise InputError(f"{task.__name__}.max_steps is {task.max_steps!r}; it must be a whole number above 0.")
    return task
