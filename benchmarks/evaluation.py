"""Scores policies on seeded episodes."""

import itertools
import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from pydantic_core import to_jsonable_python
from tqdm import tqdm

from wrenchbench.benchmarks.results import Row
from wrenchbench.envs.errors import InputError
from wrenchbench.envs.executor import batches, spread, worker_count
from wrenchbench.envs.rollout import PolicySource, Record, build_policy, prepare, run_episodes
from wrenchbench.envs.sensors import SensorModel
from wrenchbench.envs.sim.rig import PHYSICS_HZ

SEED_BLOCK = 10**6
BATCH = 10

Entries = Mapping[tuple[str, str], PolicySource]  # by method and task


def episode_seeds(episodes: int, seed: int) -> range:
    """Each `seed` has a block of episodes to itself."""
    if not 1 <= episodes <= SEED_BLOCK or not 0 <= seed < 2**32:
        raise InputError(
            f"episodes must be from 1 to {SEED_BLOCK} and seed from 0 to 2**32 - 1, not {episodes} and {seed}."
        )
    return range(seed * SEED_BLOCK, seed * SEED_BLOCK + episodes)


def evaluate(
    policy: PolicySource, task: str, episodes: int = 50, seed: int = 0, split: str = "test", workers: int | None = 1
) -> Row:
    """Scores a policy, or the one that a factory makes, in the env that its `env_kwargs` ask for.

    The result has `score`, `ci95` and each episode's record, and is the same for any number of workers.
    """
    name = getattr(policy, "__name__", type(policy).__name__)
    return evaluate_all({(name, task): policy}, episode_seeds(episodes, seed), split, workers)[0]


def evaluate_all(entries: Entries, seeds: Sequence[int], split: str, workers: int | None) -> list[Row]:
    """A row for each entry. All of them meet the same episodes."""
    if worker_count(workers) == 1:
        entries = {key: build_policy(source) for key, source in entries.items()}  # once, and not for every batch
    setups = {key: _setup(source, key[1], split) for key, source in entries.items()}
    parts = batches(seeds, BATCH)
    jobs = [partial(run_episodes, source, task, split, part) for (_, task), source in entries.items() for part in parts]
    finished, rows = spread(jobs, workers), []
    with tqdm(desc="evaluating", total=len(entries) * len(seeds), unit="episode", leave=False, delay=2.0) as bar:
        for method, task in entries:
            records = []
            for part in itertools.islice(finished, len(parts)):
                records += part
                bar.update(len(part))
            _report_faults(f"{method} on {task}", records)
            rows.append(Row.of(method, task, split, records, *setups[method, task]))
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


def _report_faults(name: str, records: Sequence[Record]) -> None:
    """A policy that never took a step is a mistake to fix, and not a score of zero."""
    faults = [record for record in records if record.is_fault]
    if len(faults) == len(records) and not any(record.steps for record in faults):
        raise InputError(f"{name} failed before its first step in every episode. {faults[0].failure}")
    if faults:
        warnings.warn(
            f"{name}: {len(faults)} episodes scored 0 through faults such as {faults[0].failure}", stacklevel=4
        )
