"""The force ladder's search for the best blind script."""

import math
from collections.abc import Mapping
from functools import partial

import numpy as np
from tqdm import tqdm

from wrenchbench.envs.executor import spread
from wrenchbench.envs.registry import task_class
from wrenchbench.envs.rollout import run_episodes

RUNGS = ("rigid", "compliant")
# Rounds of the search: how many settings are tried, and on how many validation episodes each.
EXPLORE, REFINE, CONFIRM = (160, 12), (60, 20), (8, 100)
REFINEMENTS = 2


def search(task: str, rung: str, workers: int | None, rounds: tuple = (EXPLORE, REFINE, CONFIRM)) -> dict[str, float]:
    """The best settings found: random ones, then variations on the leaders, then a larger trial of the best few."""
    script = task_class(task).scripts["blind"]
    ranges = script.ranges | (script.compliance_ranges if rung == "compliant" else {})
    rng = np.random.default_rng(0)
    explore, refine, confirm = rounds

    def ranked(points: np.ndarray, episodes: int) -> np.ndarray:
        jobs = [partial(run_episodes, script(_settings(ranges, p)), task, "validation", range(episodes)) for p in points]
        trials = tqdm(spread(jobs, workers), f"searching {rung} on {task}", len(jobs), leave=False, disable=None)
        return points[np.argsort([-sum(record.score for record in records) for records in trials], kind="stable")]

    points = ranked(rng.random((explore[0], len(ranges))), explore[1])
    for refinement in range(REFINEMENTS):
        leaders = points[: confirm[0]]
        variations = rng.normal(rng.choice(leaders, refine[0]), 0.15 / (1 + refinement))
        points = ranked(np.vstack((leaders, variations.clip(0.0, 1.0))), refine[1])
    return _settings(ranges, ranked(points[: confirm[0]], confirm[1])[0])


def _settings(ranges: Mapping[str, tuple[float, float]], point: np.ndarray) -> dict[str, float]:
    """Maps the unit cube onto the ranges: on a log scale where a range is positive."""
    values = (
        low * math.pow(high / low, u) if low > 0 else low + u * (high - low)
        for (low, high), u in zip(ranges.values(), point, strict=True)
    )
    return {name: float(f"{value:.3g}") for name, value in zip(ranges, values, strict=True)}
