"""The base of scripts that plan from observations alone, such as the expert of a task with a hidden state."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from wrenchbench.common.errors import check_choice
from wrenchbench.envs.tasks.instruments import wrist_wrenches
from wrenchbench.envs.tasks.script import ConfinedScript


class ObservingScript(ConfinedScript):
    """A script that is given only what a policy could observe, so that it must feel a task's hidden state.

    A subclass gives `feel`, `plan` and `kick_size`. Force reaches it in `feel` alone, which boils it down to a few
    numbers, the *cue*. `plan` acts on `cue`, on `sight` and on the hand's measured pose. Its `task` is None,
    `force` and `squeeze` raise, and `world` has only `tcp_position`, `tcp_rotation` and `gripper_width`.

    `wrenchbench certify` runs the same `plan` on a cue that a network guesses without any force sensor. So that this
    is a strong rival, leave thresholds on the cue to `plan`, and list them and the speeds in `ranges`.

    Args:
        disturbed: Whether to tremble and slip.
        settings: Values that take the place of some of the `defaults`.

    Attributes:
        defaults: The expert's own settings, by name. They are set on the class.
        ranges: The least and the most of each setting that is worth searching. They are set on the class.
        settings: Those in force.
        sight: What the task's `sight` gives in this step.
        cue: What `feel` has returned in this step.

    Raises:
        InputError: If a setting is not among the defaults.
    """

    defaults: ClassVar[dict[str, float]] = {}
    ranges: ClassVar[dict[str, tuple[float, float]]] = {}

    sight: np.ndarray
    cue: np.ndarray

    def __init__(self, disturbed: bool = False, settings: Mapping[str, float] | None = None) -> None:
        super().__init__(disturbed)
        for name in settings or {}:
            check_choice("setting", name, self.defaults)
        self.settings = self.defaults | dict(settings or {})

    @abstractmethod
    def feel(self, wrenches: np.ndarray) -> np.ndarray:
        """Reads the cue off the wrist's sensor. It is called once in each step, before `plan`.

        It may remember earlier samples, but `plan` must learn nothing from it except through the result.

        Args:
            wrenches: The last step's six 120 Hz samples, (6, 6), oldest first, with their noise and delay. Each is the
                world's `Fx Fy Fz Mx My Mz` on the hand, in N and N·m, in base axes and about the TCP.

        Returns:
            The cue, (n,). The task's `truth` gives the same numbers without error.
        """

    def reset(self, instruction: str, seed: int = 0) -> None:
        """Takes up the episode that the env has just been reset to. `sight` is ready when `begin` is called."""
        self._look()
        super().reset(instruction, seed)

    def act(self, observation: Mapping[str, np.ndarray]) -> np.ndarray:
        """Feels, plans a move, and turns it into an action, as `Script.act` does."""
        return self.act_on(self.feel(wrist_wrenches(self._simulation)))

    def act_on(self, cue: np.ndarray) -> np.ndarray:
        """Acts as `act` does, but on a cue from elsewhere, (n,)."""
        self.cue = cue
        self._look()
        return super().act({})

    def _look(self) -> None:
        self.sight = self._simulation.task.sight(self._simulation.world)
