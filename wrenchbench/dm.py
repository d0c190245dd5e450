"""Any task as a `dm_env.Environment`."""

from typing import Any

import gymnasium
import numpy as np

from wrenchbench.common.errors import needing_extra
from wrenchbench.envs.registry import env_id

with needing_extra("dm", "wrenchbench.dm"):
    import dm_env
    from dm_env import specs

__all__ = ["Environment"]


class Environment(dm_env.Environment):
    """A task behind the `dm_env` interface, with the observations and actions of its Gymnasium env.

    Args:
        task: One of `wrenchbench.tasks()`, or a user's `module:Class` or `file.py:Class`.
        seed: Chooses the first episode, from which the later ones follow.
        options: Those of `gymnasium.make`, such as `sensors` and `control`.

    Attributes:
        env: The Gymnasium env.
        info: The info of the last step or reset, with its score and its cause of failure.

    Raises:
        InputError: If the task or an option cannot be used.
    """

    def __init__(self, task: str, seed: int | None = None, **options: Any) -> None:
        self.env: Any = gymnasium.make(env_id(task), **options)
        self.info: dict[str, Any] = {}
        self._seed = seed
        self._over = True

    def reset(self) -> dm_env.TimeStep:
        """Starts the next episode, and returns its first time step."""
        observation, self.info = self.env.reset(seed=self._seed)
        self._seed = None
        self._over = False
        return dm_env.restart(observation)

    def step(self, action: np.ndarray) -> dm_env.TimeStep:
        """Runs the rig for 50 ms. If no episode is running, it starts one and ignores the action.

        Args:
            action: (7,) in delta control, or (23,) in target control.

        Returns:
            The time step. Its discount is 0 at a success or a failure, and otherwise 1, at the step limit too.

        Raises:
            InputError: If the action is malformed.
        """
        if self._over:
            return self.reset()
        observation, reward, terminated, truncated, self.info = self.env.step(action)
        self._over = terminated or truncated
        if terminated:
            return dm_env.termination(float(reward), observation)
        if truncated:
            return dm_env.truncation(float(reward), observation)
        return dm_env.transition(float(reward), observation)

    def observation_spec(self) -> dict[str, specs.Array]:
        """Returns each sensor's shape, dtype and bounds."""
        return {name: _spec(name, space) for name, space in self.env.observation_space.items()}

    def action_spec(self) -> specs.Array:
        """Returns the action's shape, dtype and bounds."""
        return _spec("action", self.env.action_space)

    def close(self) -> None:
        """Closes the Gymnasium env."""
        self.env.close()


def _spec(name: str, space: gymnasium.spaces.Box) -> specs.Array:
    if space.is_bounded():
        return specs.BoundedArray(space.shape, space.dtype, space.low, space.high, name)
    return specs.Array(space.shape, space.dtype, name)
