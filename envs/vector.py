"""Many envs in one process. Threads step them side by side, since the physics and the cameras release the GIL."""

import dataclasses
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import joblib
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.common.interrupts import uninterrupted
from wrenchbench.envs import actions
from wrenchbench.envs.env import Observation, WrenchEnv, asks_for_twin
from wrenchbench.envs.sim.make import make_env
from wrenchbench.envs.step_limit import apply_limit

Outcome = tuple[Observation, float, bool, bool, dict[str, Any]]
VECTOR_OPTIONS = ("num_envs", "vectorization_mode", "threads", "autoreset_mode", "max_episode_steps")


class WrenchVectorEnv(VectorEnv):
    """The vector env that `gymnasium.make_vec` makes. Each of its envs has the episodes that a single one would.

    Ctrl-C takes effect once the step or the reset is whole, so every env can go on from there. If an env's own step is
    cut short, by an error in its task or by a second Ctrl-C, its episode is over and the others are not affected.

    Args:
        num_envs: How many envs to make.
        threads: How many threads step them. There is one for each core by default.
        autoreset_mode: Gymnasium's "NextStep", "SameStep" or "Disabled".
        max_episode_steps: The step limit, or -1 for none. The task's own by default.
        options: Those of a single env.

    Attributes:
        envs: The single envs.
        last_episodes: The return and the length of each env's last finished episode.

    Raises:
        InputError: If an option is unknown, or its value cannot be used.
    """

    _pool: ThreadPoolExecutor | None = None  # Gymnasium also closes an env whose constructor has raised
    _spec: EnvSpec | None = None

    def __init__(
        self,
        num_envs: int,
        threads: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        for name, count in (("num_envs", num_envs), ("threads", 1 if threads is None else threads)):
            if not isinstance(count, int | np.integer) or count < 1:
                raise InputError(f"{name} is {count!r}; it must be a whole number of at least 1.")
        if not isinstance(autoreset_mode, AutoresetMode):
            check_choice("autoreset_mode", autoreset_mode, (mode.value for mode in AutoresetMode))
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.num_envs = num_envs
        self.envs = [make_env(**options) for _ in range(num_envs)]
        self._limit = max_episode_steps
        for env in self.envs:
            apply_limit(env, max_episode_steps, spec=None)
        first = self.envs[0]
        self.metadata = WrenchEnv.metadata | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = first.render_mode
        self._control = first.control
        self.single_observation_space = first.observation_space
        self.single_action_space = first.action_space
        self.observation_space = batch_space(first.observation_space, num_envs)
        self.action_space = batch_space(first.action_space, num_envs)
        self._helpers = min(threads or joblib.cpu_count(), num_envs) - 1
        self._pool = ThreadPoolExecutor(max(self._helpers, 1), "wrenchbench")
        self._outcomes: list[Any] = [None] * num_envs
        self._locks = [threading.Lock() for _ in range(num_envs)]  # held by the thread that works on an env
        self._job: object = None  # stands for the call that the threads are working for
        self._returns = [0.0] * num_envs
        self._lengths = [0] * num_envs
        self.last_episodes = [(0.0, 0)] * num_envs

    @property
    def spec(self) -> EnvSpec | None:
        """How this env was made. Gymnasium sets it, and then it and each env's own state the step limit in force."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec is None:
            self._spec = None
            return
        options = {name: value for name, value in spec.kwargs.items() if name not in VECTOR_OPTIONS}
        for env in self.envs:
            apply_limit(env, self._limit, dataclasses.replace(spec, kwargs=options))
        self._spec = dataclasses.replace(spec, max_episode_steps=self.get_attr("spec")[0].max_episode_steps)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Observation, dict]:
        """Starts an episode in every env, or in some.

        Args:
            seed: A whole number seeds env `i` with `seed + i`. A list has a seed or None for each env.
            options: May hold `reset_mask`, (num_envs,) booleans that choose the envs, and `twin` as for one env.

        Returns:
            Every env's observation, and the infos of those that were reset.

        Raises:
            InputError: If an option is unknown, or the seeds or the mask do not fit. No env is reset then.
            gymnasium.error.ResetNeeded: If the first reset leaves an env out.
        """
        twin = asks_for_twin(options, self.envs[0].rig, also_known=["reset_mask"])
        chosen = np.asarray((options or {}).get("reset_mask", [True] * self.num_envs), bool)
        observations, _, _, _, infos = zip(*self.reset_each(seed, chosen, twin), strict=True)
        return stacked(observations), _columns(infos, chosen)

    def reset_each(self, seed: Any, chosen: np.ndarray, twin: bool = False) -> list[Outcome]:
        """Resets the envs that the mask `chosen` marks, as `reset` does, and returns every env's latest outcome."""
        count = self.num_envs
        if isinstance(seed, int | np.integer):
            seeds = list(range(seed, seed + count))
        else:
            seeds = list(seed) if np.ndim(seed) else [seed] * count
        if len(seeds) != count or chosen.shape != (count,):
            raise InputError(f"A list of seeds, and a reset_mask, need one entry for each of the {count} envs.")
        for each in seeds:
            if each is not None and not (isinstance(each, int | np.integer) and each >= 0):
                raise InputError(f"A seed is {each!r}; it must be a whole number of at least 0.")
        self._stop_helpers()
        if None in self._outcomes and not chosen.all():
            raise ResetNeeded("Reset all the envs before resetting some.")
        indices = np.flatnonzero(chosen).tolist()
        return uninterrupted(lambda: self._each(lambda index: self._begin(index, seeds[index], twin), indices))

    def step(self, actions: Any) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, dict]:
        """Runs every env for 50 ms.

        Args:
            actions: (num_envs, 7) in delta control, or (num_envs, 23) in target control.

        Returns:
            What `WrenchEnv.step` returns, with a first axis of `num_envs` on every array. The infos have Gymnasium's
            layout: an array for each key, beside a mask `_key` of the envs that have it. Under "SameStep", an episode
            that has ended leaves its last observation and info in `final_obs` and `final_info`.

        Raises:
            InputError: If any action is malformed. No env moves then.
            gymnasium.error.ResetNeeded: If there has been no reset, or an episode is over and autoreset is disabled.
        """
        observations, rewards, terminated, truncated, infos = zip(*self.step_each(actions), strict=True)
        batch = _columns(infos, np.ones(self.num_envs, bool))
        for index, info in enumerate(infos):
            if "final_obs" in info:
                self._add_info(batch, {name: info[name] for name in ("final_obs", "final_info")}, index)
        return stacked(observations), np.array(rewards), np.array(terminated), np.array(truncated), batch

    def step_each(self, batch: Any) -> list[Outcome]:
        """Steps as `step` does, and returns each env's outcome apart. If any action is bad, no env moves."""
        return uninterrupted(lambda: self._step_all(batch))

    def render(self) -> Any:
        """Returns a tuple with each env's external view, (360, 480, 3) `uint8`."""
        return tuple(env.render() for env in self.envs)

    def call(self, name: str, *arguments: Any, **keywords: Any) -> tuple:
        """Calls a method of each env, or reads an attribute.

        Args:
            name: The name of the method or the attribute.
            arguments: Are passed to a method.
            keywords: Are passed to a method.

        Returns:
            A result for each env.
        """
        self._stop_helpers()
        found = [getattr(env, name) for env in self.envs]
        return tuple(value(*arguments, **keywords) if callable(value) else value for value in found)

    get_attr = call

    def set_attr(self, name: str, values: Any) -> None:
        """Sets an attribute of each env.

        Args:
            name: The attribute's name.
            values: A list or a tuple with a value for each env, or one value for all.

        Raises:
            InputError: If a list has another length.
        """
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise InputError(f"There are {len(values)} values of {name} for {self.num_envs} envs.")
        for env, value in zip(self.envs, values, strict=True):
            setattr(env, name, value)

    def close_extras(self, **_: Any) -> None:
        """Ends the threads. Gymnasium's `close` calls this."""
        if self._pool is not None:
            self._pool.shutdown()

    def _step_all(self, batch: Any) -> list[Outcome]:
        self._stop_helpers()
        over = [env.over for env in self.envs]
        if None in self._outcomes or (self.autoreset_mode == AutoresetMode.DISABLED and any(over)):
            raise ResetNeeded("An episode is over or has not begun: call reset() first.")
        ignored = np.array(over) & (self.autoreset_mode == AutoresetMode.NEXT_STEP)
        batch = actions.checked_batch(batch, self._control, ignored)
        return self._each(lambda index: self._step(index, batch[index]), range(self.num_envs))

    def _begin(self, index: int, seed: int | None, twin: bool = False) -> Outcome:
        self._returns[index] = 0.0
        self._lengths[index] = 0
        observation, info = self.envs[index].reset(seed=None if seed is None else int(seed), options={"twin": twin})
        return observation, 0.0, False, False, info

    def _step(self, index: int, action: np.ndarray) -> Outcome:
        env = self.envs[index]
        if env.over:
            beginning = self._begin(index, None)
            if self.autoreset_mode == AutoresetMode.NEXT_STEP:
                return beginning
        outcome = env.step(action)
        observation, reward, terminated, truncated, info = outcome
        self._returns[index] += reward
        self._lengths[index] += 1
        if terminated or truncated:
            self.last_episodes[index] = (self._returns[index], self._lengths[index])
            if self.autoreset_mode == AutoresetMode.SAME_STEP:
                first, _, _, _, first_info = self._begin(index, None)
                return first, reward, terminated, truncated, first_info | {"final_obs": observation, "final_info": info}
        return outcome

    def _each(self, work: Callable[[int], Outcome], indices: Iterable[int]) -> list[Outcome]:
        """Every thread, this one too, takes the next env that is waiting. Returns the latest outcomes of all."""
        waiting = iter(indices)
        errors: list[BaseException] = []
        job = object()

        def drain() -> None:
            for index in waiting:
                with self._locks[index]:
                    if self._job is not job:
                        return
                    try:
                        self._outcomes[index] = work(index)
                    except BaseException as error:
                        self.envs[index].over = True  # it may have stopped anywhere
                        errors.append(error)

        assert self._pool is not None
        self._job = job
        helpers = [self._pool.submit(drain) for _ in range(self._helpers)]
        drain()
        for helper in helpers:
            helper.result()
        if errors:
            raise errors[0]
        return self._outcomes.copy()

    def _stop_helpers(self) -> None:
        """Waits for the threads, which may still be stepping if a second Ctrl-C has ended the last call early."""
        self._job = None
        for lock in self._locks:
            with lock:
                pass


def stacked(observations: Sequence[Observation]) -> Observation:
    """Returns several envs' observations as one, with a first axis for the envs."""
    return {name: np.array([observation[name] for observation in observations]) for name in observations[0]}


def _columns(infos: Sequence[dict[str, Any]], present: np.ndarray) -> dict[str, Any]:
    """Returns infos in Gymnasium's layout: an array for each key, beside a mask of the envs that have it."""
    columns = {}
    for name, value in infos[0].items():
        if not name.startswith("final_"):
            columns[name] = np.array([info[name] for info in infos], object if isinstance(value, str) else None)
            columns[f"_{name}"] = present.copy()
    return columns
