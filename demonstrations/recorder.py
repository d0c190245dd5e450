"""A wrapper that keeps every stream of the running episode."""

from collections import defaultdict
from typing import Any

import gymnasium
import numpy as np

from wrenchbench.controllers.command import ACTION_HZ, SAMPLE_HZ
from wrenchbench.demonstrations.store import Episode
from wrenchbench.envs.sensors import CAMERAS, SAMPLES, STREAMS


class Recorder(gymnasium.Wrapper):
    """`proprio` holds the achieved poses, and `command` the 23 commanded values, in either control mode."""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict]:
        observation, self._info = super().reset(seed=seed, options=options)
        self._core: Any = self.unwrapped
        self._rows: dict[str, list] = defaultdict(list)
        self._steps = 0
        self._keep(observation)
        return observation, self._info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict]:
        observation, reward, terminated, truncated, self._info = super().step(action)
        self._steps += 1
        self._keep(observation)
        self.note(action=action, command=self._core.rig.command, reward=reward)
        return observation, reward, terminated, truncated, self._info

    def note(self, **values: Any) -> None:
        """Adds a row to streams that have one for each action."""
        for name, value in values.items():
            self._rows[name].append(np.array(value))

    def episode(self, seed: int) -> Episode:
        streams = {name: np.stack(rows) for name, rows in self._rows.items()}
        times = {name: self._times(name, len(rows)) for name, rows in streams.items()}
        return Episode(seed, self._info["instruction"], self._info["score"], self._info["failure"], streams, times)

    def _keep(self, observation: dict[str, np.ndarray]) -> None:
        fresh_frame = self._steps % self._core.steps_per_frame == 0
        self.note(**{name: value for name, value in observation.items() if fresh_frame or name not in CAMERAS})

    def _times(self, name: str, rows: int) -> np.ndarray:
        times = np.arange(rows) * (self._core.steps_per_frame if name in CAMERAS else 1) / ACTION_HZ
        if name in STREAMS:
            return times[:, None] + (np.arange(1 - SAMPLES, 1) - self._core.rig.delay) / SAMPLE_HZ
        return times
