"""The force ladder's search for the best blind script, and its verdict on a task."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from wrenchbench.benchmarks.scoring.statistics import paired_difference
from wrenchbench.common.parallel import Workers, parallel_map
from wrenchbench.common.progress import progress_bar
from wrenchbench.envs.registry import task_class
from wrenchbench.envs.rollout import run_episodes

# Each round: how many new settings are tried for each free parameter, how far they stray from the leaders, and how
# many validation episodes each gets.
ROUNDS = ((14, None, 10), (5, 0.15, 20), (5, 0.07, 20), (0, 0.0, 80))
RUNGS = ("rigid", "compliant")  # the blind scripts
LEADERS = 6
EVIDENCE = (*RUNGS, "muse", "muse_masked")
ENOUGH = 0.9
RULE = (
    f"A rung is enough where its script scores at least {ENOUGH}. Force in the policy is needed only where, by paired "
    "95% intervals, muse beats the better script and muse_masked, and muse_masked does not beat that script."
)


def verdict(scores: Mapping[str, np.ndarray]) -> str:
    """`scores` has the same episodes for each method of EVIDENCE."""

    def beats(ahead: str, behind: str) -> bool:
        return paired_difference([scores[ahead] - scores[behind]])[1][0] > 0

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
    """The best settings found: random ones, then variations on the leaders, then a larger trial of the leaders."""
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
            partial(run_episodes, script(_settings(ranges, p)), task, "validation", range(episodes)) for p in points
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
    values = (
        low * math.pow(high / low, u) if low > 0 else low + u * (high - low)
        for (low, high), u in zip(ranges.values(), point, strict=True)
    )
    return {name: float(f"{value:.3g}") for name, value in zip(ranges, values, strict=True)}
