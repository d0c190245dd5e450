"""The loop that all the reference policies share: predict a chunk of actions, execute its first steps, and repeat."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from wrenchbench.common.errors import InputError
from wrenchbench.envs.sensors import sensor_space
from wrenchbench.policies.config import Deployment
from wrenchbench.policies.deployment.runtime import Runner

Observation = dict[str, np.ndarray]


class ChunkedPolicy(ABC):
    """A policy that executes action chunks, deciding anew every `settings.executed_steps` steps.

    Attributes:
        network: The `Model` that predicts the chunks.
        settings: How it is deployed.
        env_kwargs: The options of the env that it needs.
        step: How many actions it has given in this episode.
        commands: Those of the chunk that it is executing, each of 23 values. There are none before the first decision.
        rng: The episode's generator, for any sampling.
    """

    def __init__(
        self, network: Any, settings: Deployment, senses: Mapping[str, Any], runners: Sequence[Runner]
    ) -> None:
        """Starts an episode, so a subclass calls this last.

        Args:
            network: The `Model` that predicts the chunks.
            settings: How it is deployed.
            senses: The env's options that its inputs call for, with `sensors` among them.
            runners: Those through which it calls its networks. Each reset has them notice changed weights.
        """
        self.network = network
        self.settings = settings
        self.env_kwargs = {**senses, "control": "target", **settings.env_kwargs()}
        self._runners = runners
        self.reset("")

    def reset(self, instruction: str, seed: int = 0) -> None:
        """Starts an episode. The same seed and observations give the same actions."""
        for runner in self._runners:
            runner.refresh()
        self.step = 0
        self.commands: list[np.ndarray] = []
        self.rng = np.random.default_rng(seed)
        self.begin(instruction)

    def act(self, observation: Observation) -> np.ndarray:
        """The next action for `control="target"`, (23,).

        Raises:
            InputError: If the observation is not that of an env with `env_kwargs`.
        """
        if self.step == 0:
            check_observation(observation, self.env_kwargs)
        self.observe(observation)
        place = self.step % self.settings.executed_steps
        if place == 0:
            self.commands = self.decide(observation)
        self.step += 1
        return self.commands[place].copy()

    def begin(self, instruction: str) -> None:  # noqa: B027
        """Clears what the policy remembers of an episode."""

    def observe(self, observation: Observation) -> None:  # noqa: B027
        """Is called at every step, before any decision, for a policy that keeps a history."""

    @abstractmethod
    def decide(self, observation: Observation) -> list[np.ndarray]:
        """The commands for this step and the next ones, as `to_commands` makes them of a chunk."""


def check_observation(observation: Observation, env_kwargs: Mapping[str, Any]) -> None:
    """Raises an `InputError` unless an observation has the sensors and sizes that these options give."""
    for name in env_kwargs["sensors"]:
        wanted = sensor_space(name, env_kwargs.get("image_size", 0), env_kwargs.get("tactile_shape", ()), 0).shape
        if name not in observation or observation[name].shape != wanted:
            cause = f"has {name} of shape {observation[name].shape}" if name in observation else f"lacks {name}"
            raise InputError(f"The observation {cause}. This checkpoint needs an env made with {env_kwargs}.")


def remember(history: deque, value: Any) -> None:
    """Adds a value to a history. The first one fills all of it, as in training."""
    history.extend([value] * (1 if history else history.maxlen or 1))
