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
        deadband: The force that the controller does not feel when the task is scored, in N. A task whose cue is a slow
            force needs one above that force, or the arm's motion gives the cue away. It is set on the class.
        motor_encoders: Whether poses come from noisy encoders on the motors, which do not see the joints sag under a
            load. It is set on the class.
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
    deadband: ClassVar[float] = 0.0
    motor_encoders: ClassVar[bool] = False
    view: ClassVar[View | None] = None

    instruction: str
    mjcf: Any
    starts_holding: bool
    _potential: float | None = None
    _met_steps = 0
    __outcome: Verdict | None = None
    __committed_steps = 0

    @abstractmethod
    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        """Draws an episode.

        Args:
            rng: The only source of randomness that the task may use.
            held_out: Whether to add the variations that demonstrations never show, as the validation and test
                splits do.
        """

    def hide(self, rng: np.random.Generator) -> None:  # noqa: B027
        """Draws the hidden state: what no camera shows, and only a sense reveals. It is optional.

        It is called after the constructor. An episode and its *twin* differ only in what is drawn here.

        Args:
            rng: A generator of its own, which is another one in the twin.
        """

    @classmethod
    def has_hidden_state(cls) -> bool:
        """Returns whether the class gives `hide`."""
        return cls.hide is not Task.hide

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

    def sight(self, world: World) -> np.ndarray:
        """Gives in a few numbers all that a camera could tell and a policy needs, such as where a fixture stands.

        It stands for vision in an `ObservingScript` and in `wrenchbench certify`. A task with a hidden state must give
        its own, since by default it is the whole of `state`.

        Args:
            world: The scene as it is now.

        Returns:
            An array of one fixed length. It must be the same in twins whose hands have moved alike.
        """
        return self.state(world)

    def truth(self, world: World) -> np.ndarray:
        """Gives what the expert's `feel` would return if it never erred. `wrenchbench certify` teaches it to its probe.

        Args:
            world: The scene as it is now.

        Returns:
            An array as long as the expert's cue. By default it is empty.
        """
        return np.empty(0)

    def commit(self, failure: str = "") -> None:
        """Settles the outcome for good, so that a policy cannot try again. Call it in `judge`. The first call counts.

        The episode goes on for half a second, so that demonstrations show the decisive act through. In that time
        `judge` gives only the reward, and only a safety stop can change the outcome.

        Args:
            failure: The cause of the failure, or "" for a success.
        """
        if self.__outcome is None:
            self.__outcome = Verdict(score=0.0 if failure else 1.0, failure=failure)

    @property
    def committed(self) -> bool:
        """Whether `commit` has settled the outcome."""
        return self.__outcome is not None

    def binding_verdict(self, world: World, at_limit: bool = False) -> Verdict:
        """Gives the verdict of `judge`, or the committed one. The rig calls this after each step.

        Args:
            world: The scene after the step.
            at_limit: Whether this is the episode's last step, at which a committed outcome is not held back.

        Returns:
            The verdict that counts.
        """
        verdict = self.judge(world)
        if self.__outcome is None:
            return verdict
        self.__committed_steps += 1
        if at_limit or self.__committed_steps > HOLD_STEPS:
            return self.__outcome._replace(reward=verdict.reward)
        return Verdict(reward=verdict.reward)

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
    holder: Any = task
    if not inspect.isabstract(task):
        holder = task(np.random.default_rng(0), False)
        for name in ("hide", "sight", "truth", "commit"):
            if not callable(getattr(holder, name)):
                raise InputError(
                    f"{task.__name__} has an attribute {name!r}, which is a method of every Task. Rename it."
                )
        holder.hide(np.random.default_rng(1))
    needed = ("max_steps", "state_size", "instruction", "mjcf", "starts_holding")
    missing = sorted(task.__abstractmethods__) or [name for name in needed if not hasattr(holder, name)]
    if missing:
        raise InputError(f"The task {task.__name__} lacks {', '.join(missing)}.")
    if not isinstance(task.max_steps, int | np.integer) or task.max_steps < 1:
        raise InputError(f"{task.__name__}.max_steps is {task.max_steps!r}; it must be a whole number above 0.")
    if not isinstance(task.version, int | np.integer) or isinstance(task.version, bool) or task.version < 0:
        raise InputError(f"{task.__name__}.version is {task.version!r}; it must be a whole number of at least 0.")
    return task
