"""A random search for the settings with which a script does best on validation episodes."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from wrenchbench.common.errors import InputError
from wrenchbench.common.parallel import Workers, parallel_map
from wrenchbench.common.progress import progress_bar
from wrenchbench.envs.rollout import Record, run_episodes


class Round(NamedTuple):
    """One round of the search.

    Attributes:
        tries: How many new settings are tried for each free parameter.
        stray: How far they stray from the leaders, as a share of each range. With None, they are drawn uniformly.
        episodes: How many validation episodes each setting gets.
    """

    tries: int
    stray: float | None
    episodes: int


ROUNDS = (
    Round(tries=14, stray=None, episodes=10),
    Round(tries=5, stray=0.15, episodes=20),
    Round(tries=5, stray=0.07, episodes=20),
    Round(tries=0, stray=0.0, episodes=80),
)
LEADERS = 6


def search(
    make: Callable[[dict[str, float]], Any],
    ranges: Mapping[str, tuple[float, float]],
    task: str,
    name: str,
    workers: Workers,
    rounds: Sequence[Round] = ROUNDS,
) -> dict[str, float]:
    """Tries random settings, then variations on the leaders, and then gives the leaders a larger trial.

    Args:
        make: Builds the policy that has some settings.
        ranges: The least and the most of each setting.
        task: A name that `env_id` takes.
        name: The policy's, for the progress bar.
        workers: Where the episodes run.
        rounds: How hard to search.

    Returns:
        The best settings that it has found.

    Raises:
        InputError: If the policy's own code fails.
    """
    if not ranges:
        return {}
    rng = np.random.default_rng(0)
    leaders = np.empty((0, len(ranges)))
    solved = False
    for tries, stray, episodes in rounds:
        if solved and tries:  # variations have nothing left to gain
            continue
        count = tries * len(ranges)
        fresh = rng.random((count, len(ranges))) if stray is None else rng.normal(rng.choice(leaders, count), stray)
        points = np.vstack((leaders, fresh.clip(0.0, 1.0)))
        jobs = [
            partial(run_episodes, make(settings_at(ranges, point)), task, "validation", range(episodes))
            for point in points
        ]
        trials = progress_bar(
            parallel_map(jobs, workers), f"searching {name} on {task}", len(jobs), leave=False, mininterval=2.0
        )
        losses = [-sum(without_fault(record).score for record in records) for records in trials]
        leaders = points[np.argsort(losses, kind="stable")[:LEADERS]]
        solved = losses.count(-episodes) >= LEADERS
    return settings_at(ranges, leaders[0])


def without_fault(record: Record) -> Record:
    """Returns the record, unless the policy's code has failed: a broken rival must not pass for a weak one."""
    if record.is_fault:
        raise InputError(f"A script has failed in episode {record.seed}, with {record.failure}")
    return record


def settings_at(ranges: Mapping[str, tuple[float, float]], point: np.ndarray) -> dict[str, float]:
    """Maps a point of the unit cube onto the ranges: on a log scale where a range is positive."""
    settings = {}
    for (name, (low, high)), share in zip(ranges.items(), point, strict=True):
        value = low * math.pow(high / low, share) if low > 0 else low + share * (high - low)
        settings[name] = float(f"{value:.3g}")
    return settings
