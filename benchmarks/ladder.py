"""The force ladder's search for the best blind script."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from tqdm import tqdm

from wrenchbench.envs.executor import spread
from wrenchbench.envs.registry import task_class
from wrenchbench.envs.rollout import run_episodes

RUNGS = ("rigid", "compliant")
# Each round: how many new settings are tried for each free parameter, how far they stray from the leaders, and how
# many validation episodes each gets.
ROUNDS = ((14, None, 10), (5, 0.15, 20), (5, 0.07, 20), (0, 0.0, 80))
LEADERS = 6


def search(
    task: str, rung: str, workers: int | None, rounds: Sequence[tuple[int, float | None, int]] = ROUNDS
) -> dict[str, float]:
    """The best settings found: random ones, then variations on the leaders, then a larger trial of the leaders."""
    script = task_class(task).scripts["blind"]
    ranges = script.ranges | (script.compliance_ranges if rung == "compliant" else {})
    rng = np.random.default_rng(0)
    leaders = np.empty((0, len(ranges)))
    for tries, spread_of_tries, episodes in rounds:
        count = tries * len(ranges)
        fresh = (
            rng.random((count, len(ranges)))
            if spread_of_tries is None
            else rng.normal(rng.choice(leaders, count), spread_of_tries)
        )
        points = np.vstack((leaders, fresh.clip(0.0, 1.0)))
        jobs = [
            partial(run_episodes, script(_settings(ranges, p)), task, "validation", range(episodes)) for p in points
        ]
        trials = tqdm(spread(jobs, workers), f"searching {rung} on {task}", len(jobs), leave=False, mininterval=2.0)
        losses = [-sum(record.score for record in records) for records in trials]
        leaders = points[np.argsort(losses, kind="stable")[:LEADERS]]
    return _settings(ranges, leaders[0])


def _settings(ranges: Mapping[str, tuple[float, float]], point: np.ndarray) -> dict[str, float]:
    """Maps the unit cube onto the ranges: on a log scale where a range is positive."""
    values = (
        low * math.pow(high / low, u) if low > 0 else low + u * (high - low)
        for (low, high), u in zip(ranges.values(), point, strict=True)
    )
    return {name: float(f"{value:.3g}") for name, value in zip(ranges, values, strict=True)}
