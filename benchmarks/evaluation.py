"""Scores policies on seeded episodes."""

import itertools
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial

from tqdm import tqdm

from wrenchbench.benchmarks.results import Row
from wrenchbench.envs.errors import InputError
from wrenchbench.envs.executor import batches, spread
from wrenchbench.envs.rollout import PolicySource, prepare, run_episodes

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
    privileged = {key: _is_privileged(source, key[1], split) for key, source in entries.items()}
    parts = batches(seeds, BATCH)
    jobs = [partial(run_episodes, source, task, split, part) for (_, task), source in entries.items() for part in parts]
    finished, rows = spread(jobs, workers), []
    with tqdm(desc="evaluating", total=len(entries) * len(seeds), unit="episode", leave=False, delay=2.0) as bar:
        for method, task in entries:
            records = []
            for part in itertools.islice(finished, len(parts)):
                records += part
                bar.update(len(part))
            rows.append(Row.of(method, task, split, records, privileged[method, task]))
    return rows


def _is_privileged(source: PolicySource, task: str, split: str) -> bool:
    """Building the env here also reports a bad task, sensor or checkpoint before any episode starts."""
    env, policy = prepare(source, task, split)
    with closing(env):
        return getattr(policy, "privileged", False) or "state" in env.get_wrapper_attr("sensors")
