"""A wrapper that keeps every stream of the running episode."""

from collections import defaultdict
from typing import Any

import gymnasium
import numpy as np

from wrenchbench.demonstrations.episode import Episode
from wrenchbench.envs.sensors import CAMERAS, STREAMS, TACTILE, sample_times


class Recorder(gymnasium.Wrapper):
    """`proprio` holds the achieved poses, and `command` the 23 commanded values, in either control mode."""

    started = False  # whether there is an episode

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict]:
        observation, self._info = super().reset(seed=seed, options=options)
        self._core: Any = self.unwrapped
        self._rows: dict[str, list] = defaultdict(list)
        self._times: dict[str, list[float]] = defaultdict(list)
        self._steps = 0
        self._keep(observation)
        self.started = True
        return observation, self._info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict]:
        self._acted = self._core.rig.time
        observation, reward, terminated, truncated, self._info = super().step(action)
        self._steps += 1
        self._keep(observation)
        self.note(action=action, command=self._core.rig.command, reward=reward)
        return observation, reward, terminated, truncated, self._info

    def note(self, **values: Any) -> None:
        """Adds a row to streams that have one for each action."""
        for name, value in values.items():
            self._add(name, value, self._acted)

    def episode(self, seed: int) -> Episode:
        streams = {name: np.stack(rows) for name, rows in self._rows.items()}
        times = {name: np.array(values) for name, values in self._times.items()}
        for name in times.keys() & set(STREAMS):
            times[name] = sample_times(times[name], self._core.rig.delay)
        return Episode(seed, self._info["instruction"], self._info["score"], self._info["failure"], streams, times)

    def _keep(self, observation: dict[str, np.ndarray]) -> None:
        rig, fresh_frame = self._core.rig, self._steps % self._core.steps_per_frame == 0
        for name, value in observation.items():
            if fresh_frame or name not in CAMERAS:
                self._add(name, value, rig.time - (rig.age(name) if name in CAMERAS or name in TACTILE else 0.0))

    def _add(self, name: str, value: Any, time: float) -> None:
        self._rows[name].append(np.array(value))
        self._times[name].append(time)
