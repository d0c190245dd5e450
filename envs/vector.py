"""Many envs in one process. Threads step them side by side, since the physics and the cameras release the GIL."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import joblib
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from wrenchbench.envs import actions
from wrenchbench.envs.env import Observation, WrenchEnv
from wrenchbench.envs.errors import InputError
from wrenchbench.envs.sim.make import make_env

Outcome = tuple[Observation, float, bool, bool, dict[str, Any]]


class WrenchVectorEnv(VectorEnv):
    """The entry point behind `gymnasium.make_vec`. Each of its envs has the episodes that a single one would.

    Args:
        threads: One for each core by default.
        options: Those of a single env.
    """

    def __init__(
        self,
        num_envs: int,
        threads: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        for name, count in (("num_envs", num_envs), ("threads", 1 if threads is None else threads)):
            if not isinstance(count, int | np.integer) or count < 1:
                raise InputError(f"{name} is {count!r}; it must be a whole number of at least 1.")
        self.autoreset_mode, self.num_envs = AutoresetMode(autoreset_mode), num_envs
        self.envs = [make_env(**options) for _ in range(num_envs)]
        first = self.envs[0]
        self.metadata = WrenchEnv.metadata | {"autoreset_mode": self.autoreset_mode}
        self.render_mode, self._control = first.render_mode, first.control
        self.single_observation_space, self.single_action_space = first.observation_space, first.action_space
        self.observation_space = batch_space(first.observation_space, num_envs)
        self.action_space = batch_space(first.action_space, num_envs)
        self._helpers = min(threads or joblib.cpu_count(), num_envs) - 1
        self._pool = ThreadPoolExecutor(max(self._helpers, 1), "wrenchbench")
        self._outcomes: list[Any] = [None] * num_envs
        self._over = np.ones(num_envs, bool)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Observation, dict]:
        """A whole number seeds env `i` with `seed + i`. `options["reset_mask"]` chooses the envs."""
        count = self.num_envs
        seeds = [None] * count if seed is None else seed if np.ndim(seed) else range(seed, seed + count)
        chosen = np.asarray((options or {}).get("reset_mask", [True] * count), bool)
        if len(seeds) != count or chosen.shape != (count,):
            raise InputError(f"A list of seeds, and a reset_mask, need one entry for each of the {count} envs.")
        if None in self._outcomes and not chosen.all():
            raise ResetNeeded("Reset all the envs before resetting some.")
        self._each(lambda index: self._begin(index, seeds[index]), np.flatnonzero(chosen).tolist())
        self._over[chosen] = False
        observations, *_, infos = zip(*self._outcomes, strict=True)
        return stacked(observations), _columns(infos, chosen)

    def step(self, actions: Any) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, dict]:
        observations, rewards, terminated, truncated, infos = zip(*self.step_each(actions), strict=True)
        batch = _columns(infos, np.ones(self.num_envs, bool))
        for index, info in enumerate(infos):
            if "final_obs" in info:
                self._add_info(batch, {name: info[name] for name in ("final_obs", "final_info")}, index)
        return stacked(observations), np.array(rewards), np.array(terminated), np.array(truncated), batch

    def step_each(self, batch: Any) -> list[Outcome]:
        """As `step`, with each env's outcome apart. If any action is bad, no env moves."""
        if None in self._outcomes or (self.autoreset_mode == AutoresetMode.DISABLED and self._over.any()):
            raise ResetNeeded("An episode is over or has not begun: call reset() first.")
        batch = actions.checked_batch(batch, self._control, ignored=self._over)
        over = self._over.tolist()
        self._each(lambda i: self._begin(i, None) if over[i] else self._step(i, batch[i]), range(self.num_envs))
        if self.autoreset_mode != AutoresetMode.SAME_STEP:
            self._over[:] = [outcome[2] or outcome[3] for outcome in self._outcomes]
        return self._outcomes.copy()

    def render(self) -> Any:
        return tuple(env.render() for env in self.envs)

    def call(self, name: str, *arguments: Any, **keywords: Any) -> tuple:
        """Each env's attribute, or what its method returns."""
        found = [getattr(env, name) for env in self.envs]
        return tuple(value(*arguments, **keywords) if callable(value) else value for value in found)

    get_attr = call

    def close_extras(self, **_: Any) -> None:
        self._pool.shutdown()

    def _begin(self, index: int, seed: int | None) -> Outcome:
        observation, info = self.envs[index].reset(seed=None if seed is None else int(seed))
        return observation, 0.0, False, False, info

    def _step(self, index: int, action: np.ndarray) -> Outcome:
        observation, reward, terminated, truncated, info = outcome = self.envs[index].step(action)
        if (terminated or truncated) and self.autoreset_mode == AutoresetMode.SAME_STEP:
            first, first_info = self.envs[index].reset()
            return first, reward, terminated, truncated, first_info | {"final_obs": observation, "final_info": info}
        return outcome

    def _each(self, work: Callable[[int], Outcome], indices: Iterable[int]) -> None:
        """Every thread, this one too, takes the next env that is waiting."""
        waiting, outcomes = iter(indices), self._outcomes

        def drain() -> None:
            for index in waiting:
                outcomes[index] = work(index)

        helpers = [self._pool.submit(drain) for _ in range(self._helpers)]
        try:
            drain()
        finally:
            for helper in helpers:
                helper.result()


def stacked(observations: Sequence[Observation]) -> Observation:
    return {name: np.array([observation[name] for observation in observations]) for name in observations[0]}


def _columns(infos: Sequence[dict[str, Any]], present: np.ndarray) -> dict[str, Any]:
    """Gymnasium's layout: an array for each key, beside a mask of the envs that have it."""
    columns = {}
    for name, value in infos[0].items():
        if not name.startswith("final_"):
            columns[name] = np.array([info[name] for info in infos], object if isinstance(value, str) else None)
            columns[f"_{name}"] = present.copy()
    return columns
