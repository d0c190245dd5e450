"""A wrapper that keeps every stream of the running episode."""

from collections import defaultdict
from typing import Any

import gymnasium
import numpy as np

from wrenchbench.demonstrations.episode import Episode
from wrenchbench.envs.sensors import CAMERAS, STREAMS, TACTILE, sample_times


class Recorder(gymnasium.Wrapper):
    """Keeps every observation, action, command and reward of the running episode, each with its time.

    In either control mode, `proprio` holds the achieved poses and `command` the 23 commanded values.

    Attributes:
        started: Whether there is an episode to take.
    """

    started = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict]:
        """Resets the env, and forgets the last episode."""
        observation, self._info = super().reset(seed=seed, options=options)
        self._core: Any = self.unwrapped
        self._rows: dict[str, list] = defaultdict(list)
        self._times: dict[str, list[float]] = defaultdict(list)
        self._steps = 0
        self._keep(observation)
        self.started = True
        return observation, self._info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict]:
        """Steps the env, and keeps the action with what came of it."""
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
        """Returns a copy of the episode so far, under the given seed."""
        streams = {name: np.stack(rows) for name, rows in self._rows.items()}
        times = {name: np.array(values) for name, values in self._times.items()}
        for name in times.keys() & set(STREAMS):
            times[name] = sample_times(times[name], self._core.rig.delay)
        return Episode(
            seed=seed,
            instruction=self._info["instruction"],
            score=self._info["score"],
            failure=self._info["failure"],
            streams=streams,
            times=times,
        )

    def _keep(self, observation: dict[str, np.ndarray]) -> None:
        rig = self._core.rig
        fresh_frame = self._steps % self._core.steps_per_frame == 0
        for name, value in observation.items():
            if name in CAMERAS and not fresh_frame:
                continue
            age = rig.age(name) if name in CAMERAS or name in TACTILE else 0.0
            self._add(name, value, rig.time - age)

    def _add(self, name: str, value: Any, time: float) -> None:
        self._rows[name].append(np.array(value))
        self._times[name].append(time)
