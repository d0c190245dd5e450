"""Scores policies on seeded episodes."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import lru_cache, partial
from typing import Any

import gymnasium
import numpy as np
from pydantic_core import to_jsonable_python

from wrenchbench.benchmarks.progress import Journal, run_rows
from wrenchbench.benchmarks.results import Row
from wrenchbench.envs.agents import is_model
from wrenchbench.envs.errors import InputError
from wrenchbench.envs.executor import Workers, resolved
from wrenchbench.envs.rollout import PolicySource, build_policy, prepare, run_episodes
from wrenchbench.envs.sensors import SensorModel
from wrenchbench.envs.sim.rig import PHYSICS_HZ

SEED_BLOCK = 10**6

Entries = Mapping[tuple[str, str], PolicySource]  # by method and task


def episode_seeds(episodes: int, seed: int) -> range:
    """Each `seed` has a block of episodes to itself."""
    if not 1 <= episodes <= SEED_BLOCK or not 0 <= seed < 2**32:
        raise InputError(
            f"episodes must be from 1 to {SEED_BLOCK} and seed from 0 to 2**32 - 1, not {episodes} and {seed}."
        )
    return range(seed * SEED_BLOCK, seed * SEED_BLOCK + episodes)


def evaluate(
    policy: PolicySource, task: str, episodes: int = 50, seed: int = 0, split: str = "test", workers: Workers = 1
) -> Row:
    """Scores a policy, or the one that a factory makes, in the env that its `env_kwargs` ask for.

    The result has `score`, `ci95` and each episode's record, and is the same for any number of workers.
    """
    name = getattr(policy, "__name__", type(policy).__name__)
    return evaluate_all({(name, task): policy}, episode_seeds(episodes, seed), split, workers)[0]


def evaluate_all(
    entries: Entries, seeds: Sequence[int], split: str, workers: Workers, journal: Journal | None = None
) -> list[Row]:
    """A row for each entry. All of them meet the same episodes."""
    # A model that holds its envs cannot be sent to other processes.
    given = entries = {row: build_policy(source) if is_model(source) else source for row, source in entries.items()}
    if resolved(workers) == 1:  # a row's batches share one policy, and only the latest is kept
        latest = lru_cache(1)(lambda row: build_policy(given[row]))
        entries = {row: partial(latest, row) for row in given}
    setups = {row: _setup(source, row[1], split) for row, source in entries.items()}
    players = {row: partial(run_episodes, source, row[1], split) for row, source in entries.items()}
    rows = []
    for row, records in zip(entries, run_rows("evaluating", players, seeds, workers, journal), strict=True):
        if faults := [record.failure for record in records if record.is_fault]:
            message = f"{' on '.join(row)}: {len(faults)} episodes scored 0 through faults such as {faults[0]}"
            warnings.warn(message, stacklevel=3)
        rows.append(Row.of(*row, split, records, *setups[row]))
    return rows


def is_privileged(policy: Any, env: gymnasium.Env) -> bool:
    """Whether a policy knows more than the sensors tell, or has asked for another rig."""
    rig = env.get_wrapper_attr("rig")
    altered = (rig.sensor_model, rig.physics_hz) != (SensorModel(), PHYSICS_HZ)
    return getattr(policy, "privileged", False) or "state" in env.get_wrapper_attr("sensors") or altered


def _setup(source: PolicySource, task: str, split: str) -> tuple[bool, dict[str, Any]]:
    """Whether the policy is privileged, and its env's options. A bad task, sensor or checkpoint fails here."""
    env, policy = prepare(source, task, split)
    options = dict(getattr(policy, "env_kwargs", {}))
    with closing(env):
        privileged = is_privileged(policy, env)
    return privileged, to_jsonable_python(options, fallback=lambda value: np.asarray(value).tolist())
