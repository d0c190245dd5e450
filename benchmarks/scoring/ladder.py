"""The force ladder's search for the best blind script, and its verdict on a task."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from wrenchbench.benchmarks.scoring.statistics import paired_difference
from wrenchbench.common.parallel import Workers, parallel_map
from wrenchbench.common.progress import progress_bar
from wrenchbench.envs.registry import task_class
from wrenchbench.envs.rollout import run_episodes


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
RUNGS = ("rigid", "compliant")  # the blind scripts
LEADERS = 6
EVIDENCE = (*RUNGS, "muse", "muse_masked")
ENOUGH = 0.9
RULE = (
    f"A rung is enough where its script scores at least {ENOUGH}. Force in the policy is needed only where, by paired "
    "95% intervals, muse beats the better script and muse_masked, and muse_masked does not beat that script."
)


def verdict(scores: Mapping[str, np.ndarray]) -> str:
    """Says what a task needs, by `RULE`. `scores` has the same episodes for each method of `EVIDENCE`."""

    def beats(ahead: str, behind: str) -> bool:
        _, (low, _) = paired_difference([scores[ahead] - scores[behind]])
        return low > 0

    if scores["rigid"].mean() >= ENOUGH:
        return "position control is enough"
    if scores["compliant"].mean() >= ENOUGH:
        return "compliance is enough"
    blind = max(RUNGS, key=lambda rung: scores[rung].mean())
    if beats("muse", blind) and beats("muse", "muse_masked") and not beats("muse_masked", blind):
        return "force in the policy is needed"
    return "neither script is enough, but a need for force in the policy is not shown"


def search(
    task: str, rung: str, workers: Workers, rounds: Sequence[tuple[int, float | None, int]] = ROUNDS
) -> dict[str, float]:
    """Returns the best settings that it finds for a task's blind script.

    It tries random ones, then variations on the leaders, and then gives the leaders a larger trial.
    """
    script = task_class(task).scripts["blind"]
    ranges = script.ranges | (script.compliance_ranges if rung == "compliant" else {})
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
            partial(run_episodes, script(_settings(ranges, point)), task, "validation", range(episodes))
            for point in points
        ]
        trials = progress_bar(
            parallel_map(jobs, workers), f"searching {rung} on {task}", len(jobs), leave=False, mininterval=2.0
        )
        losses = [-sum(record.score for record in records) for records in trials]
        leaders = points[np.argsort(losses, kind="stable")[:LEADERS]]
        solved = losses.count(-episodes) >= LEADERS
    return _settings(ranges, leaders[0])


def _settings(ranges: Mapping[str, tuple[float, float]], point: np.ndarray) -> dict[str, float]:
    """Maps the unit cube onto the ranges: on a log scale where a range is positive."""
    settings = {}
    for (name, (low, high)), share in zip(ranges.items(), point, strict=True):
        value = low * math.pow(high / low, share) if low > 0 else low + share * (high - low)
        settings[name] = float(f"{value:.3g}")
    return settings
