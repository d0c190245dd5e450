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
    """Draws one of the keys of `shares`, whose values are their probabilities."""
    return list(shares)[rng.choice(len(shares), p=list(shares.values()))]


class Task(ABC):
    """One episode of a task: the constructor draws it, and the methods build and judge it.

    An instance holds only plain data, so that it can be copied, and it never steps physics. The class's name seeds its
    episodes, so renaming it changes them. Lengths are in metres, and poses are in the arm's base frame.

    Attributes:
        max_steps: The step limit, at 20 Hz. It is set on the class.
        state_size: The length of what `state` returns. It is set on the class.
        version: The number in the Gymnasium id of a user's task. Raise it on the class when the episodes or verdicts
            change. The benchmark's own tasks have their versions in `wrenchbench.envs.registry.TASKS`.
        scripts: The task's `Script` classes by name: "expert", and "blind" for the force ladder. It is optional.
        view: A camera that takes the place of the rig's external one. It is optional.
        instruction: The episode's goal in words.
        mjcf: MJCF sections to add to the rig, as text, or a PyMJCF model. Episodes with the same text share a
            compiled model, so vary poses in `arrange` and colours in `paint`.
        starts_holding: Whether the fingers begin closed on something.
    """

    max_steps: ClassVar[int]
    state_size: ClassVar[int]
    version: ClassVar[int] = 0
    scripts: ClassVar[dict[str, Any]] = {}
    view: ClassVar[View | None] = None

    instruction: str
    mjcf: Any
    starts_holding: bool
    _potential: float | None = None
    _met_steps = 0

    @abstractmethod
    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        """Draws an episode.

        Args:
            rng: The only source of randomness that the task may use.
            held_out: Whether to add the variations that demonstrations never show, as the validation and test
                splits do.
        """

    @abstractmethod
    def arrange(self, world: World) -> None:
        """Places the hand, the fixtures and the objects, at each reset.

        Args:
            world: The scene at its default state. Use its `place_hand` and `place`.
        """

    def paint(self, world: World) -> None:  # noqa: B027
        """Sets the colours and textures that vary between episodes, at each reset and each restored snapshot.

        Args:
            world: The scene, whose model earlier episodes may have painted. Use its `colour` and `texture`.
        """

    @abstractmethod
    def judge(self, world: World) -> Verdict:
        """Scores the episode after every step in which the arm has not made a safety stop.

        Args:
            world: The scene after the step.

        Returns:
            The score, the reward, and any cause of failure.
        """

    @abstractmethod
    def state(self, world: World) -> np.ndarray:
        """Gives the privileged `state` observation.

        Args:
            world: The scene as it is now.

        Returns:
            An array of shape (state_size,).
        """

    def hold(self, met: bool) -> float:
        """Measures how long a goal has stayed met. Call it once at every step.

        Args:
            met: Whether the goal is met now.

        Returns:
            A share that rises from 0 to 1 while the goal stays met for half a second, and is 0 when it is not met.
        """
        self._met_steps = self._met_steps + 1 if met else 0
        return min(self._met_steps / (HOLD_STEPS + 1), 1.0)

    def progress(self, potential: float) -> float:
        """Turns a potential into a dense reward, so that going round in circles earns nothing.

        Args:
            potential: How well the episode stands now. Higher is better.

        Returns:
            The rise since the last call, or 0 at the first.
        """
        before = self._potential
        self._potential = potential
        return 0.0 if before is None else potential - before


def checked(task: Any) -> type[Task]:
    """Returns a user's task class, or raises an `InputError` that says what it lacks."""
    if not (isinstance(task, type) and issubclass(task, Task)):
        raise InputError(f"{task!r} is not a subclass of wrenchbench.Task.")
    holder = task if inspect.isabstract(task) else task(np.random.default_rng(0), False)
    needed = ("max_steps", "state_size", "instruction", "mjcf", "starts_holding")
    missing = sorted(task.__abstractmethods__) or [name for name in needed if not hasattr(holder, name)]
    if missing:
        raise InputError(f"The task {task.__name__} lacks {', '.join(missing)}.")
    if not isinstance(task.max_steps, int | np.integer) or task.max_steps < 1:
        raise InputError(f"{task.__name__}.max_steps is {task.max_steps!r}; it must be a whole number above 0.")
    if not isinstance(task.version, int | np.integer) or isinstance(task.version, bool) or task.version < 0:
        raise InputError(f"{task.__name__}.version is {task.version!r}; it must be a whole number of at least 0.")
    return task
