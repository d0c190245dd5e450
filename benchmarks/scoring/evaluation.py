"""Scores policies on seeded episodes."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

import gymnasium

from wrenchbench.benchmarks.scoring.batching import run_trials
from wrenchbench.benchmarks.scoring.journal import Journal
from wrenchbench.benchmarks.scoring.rows import Row
from wrenchbench.benchmarks.scoring.trials import Trial
from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.common.parallel import Workers
from wrenchbench.envs.rollout import PolicySource, Record, prepare, run_episode

SEED_BLOCK = 10**6
CONDITION_OPTIONS = ("noise", "physics_hz", "moved_camera", "deadband", "motor_encoders")

Entries = Mapping[tuple[str, str], PolicySource]  # by method and task


class Rollouts(Trial):
    """The policy acts, and the task judges each episode."""

    def make_env(self, policy: Any) -> gymnasium.Env:
        return prepare(policy, self.task, self.split, **self.conditions)[0]

    def play(self, policy: Any, seeds: Sequence[int]) -> Iterator[Record]:
        env, ready = prepare(policy, self.task, self.split, **self.conditions)
        with closing(env):
            for seed in seeds:
                yield run_episode(env, ready, seed)


def episode_seeds(episodes: int, seed: int) -> range:
    """Each `seed` has a block of episodes to itself."""
    if not 1 <= episodes <= SEED_BLOCK or not 0 <= seed < 2**32:
        raise InputError(
            f"episodes must be from 1 to {SEED_BLOCK} and seed from 0 to 2**32 - 1, not {episodes} and {seed}."
        )
    return range(seed * SEED_BLOCK, seed * SEED_BLOCK + episodes)


def evaluate(
    policy: PolicySource,
    task: str,
    episodes: int = 50,
    seed: int = 0,
    split: str = "test",
    workers: Workers = 1,
    conditions: Mapping[str, Any] | None = None,
) -> Row:
    """Scores a policy on one task.

    Args:
        policy: Any object with `reset(instruction, seed)` and `act(observation)`, or a class or function that makes
            one. Its `env_kwargs` choose its sensors and its control settings.
        task: One of `wrenchbench.tasks()`, or your own `module:Class` or `file.py:Class`.
        episodes: How many to run.
        seed: Chooses the episodes: those from `seed` × 1,000,000 on.
        split: "test", "validation" or "train".
        workers: A number of processes, None for one a core, or a Dask scheduler's address. With 1, the policy runs in
            this process. The result is the same for any of them, except that each worker computes on one
            thread, which may round otherwise than this process does.
        conditions: Changes to the test itself: the env's `noise`, `physics_hz`, `deadband`, `motor_encoders` or
            `moved_camera`. The result records them, and all but the last mark it as privileged.

    Returns:
        A row with the mean `score`, its 95% interval `ci95`, the count of each cause in `failures`, and each episode's
        `records`. An episode in which the policy raises scores 0.

    Raises:
        InputError: If the policy, the task or an option cannot be used, or a worker crashes.
    """
    for option in conditions or {}:
        check_choice("condition", option, CONDITION_OPTIONS)
    name = name_of_object(policy)
    seeds = episode_seeds(episodes, seed)
    return evaluate_all({(name, task): policy}, seeds, split, workers, conditions={name: conditions or {}})[0]


def name_of_object(policy: PolicySource) -> str:
    """What results call a policy or a factory that has no name of its own."""
    return getattr(policy, "__name__", type(policy).__name__)


def evaluate_all(
    entries: Entries,
    seeds: Sequence[int],
    split: str,
    workers: Workers,
    journal: Journal | None = None,
    conditions: Mapping[str, Mapping[str, Any]] | None = None,
) -> list[Row]:
    """A row for each entry. All of them meet the same episodes, with any `conditions` that are given for a method."""
    trials = [
        Rollouts(method, task, split, source, dict((conditions or {}).get(method, {})))
        for (method, task), source in entries.items()
    ]
    rows = []
    for trial, (setup, records) in zip(trials, run_trials("evaluating", trials, seeds, workers, journal), strict=True):
        if faults := [record.failure for record in records if record.is_fault]:
            warnings.warn(f"{trial}: {len(faults)} episodes scored 0 through faults such as {faults[0]}", stacklevel=3)
        rows.append(Row.of(trial.method, trial.task, split, records, setup.privileged, setup.env_kwargs, setup.test))
    return rows
