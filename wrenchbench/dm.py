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
    """Further keywords are those of `gymnasium.make`, and `seed` is that of the first episode.

    The discount is 0 at a success or a failure, and 1 at the step limit. `info` is that of the last step.
    """

    def __init__(self, task: str, seed: int | None = None, **options: Any) -> None:
        self.env: Any = gymnasium.make(env_id(task), **options)
        self.info: dict[str, Any] = {}
        self._seed, self._over = seed, True

    def reset(self) -> dm_env.TimeStep:
        observation, self.info = self.env.reset(seed=self._seed)
        self._seed, self._over = None, False
        return dm_env.restart(observation)

    def step(self, action: np.ndarray) -> dm_env.TimeStep:
        if self._over:
            return self.reset()
        observation, reward, terminated, truncated, self.info = self.env.step(action)
        self._over = terminated or truncated
        kind = dm_env.termination if terminated else dm_env.truncation if truncated else dm_env.transition
        return kind(float(reward), observation)

    def observation_spec(self) -> dict[str, specs.Array]:
        return {name: _spec(name, space) for name, space in self.env.observation_space.items()}

    def action_spec(self) -> specs.Array:
        return _spec("action", self.env.action_space)

    def close(self) -> None:
        self.env.close()


def _spec(name: str, space: gymnasium.spaces.Box) -> specs.Array:
    if space.is_bounded():
        return specs.BoundedArray(space.shape, space.dtype, space.low, space.high, name)
    return specs.Array(space.shape, space.dtype, name)
