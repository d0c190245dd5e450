"""The force ladder's blind scripts, and its verdict on a task."""

from collections.abc import Mapping, Sequence

import numpy as np

from wrenchbench.benchmarks.scoring import search as searching
from wrenchbench.benchmarks.scoring.statistics import paired_difference
from wrenchbench.common.parallel import Workers
from wrenchbench.envs.registry import task_class

RUNGS = ("rigid", "compliant")  # the blind scripts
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
    task: str, rung: str, workers: Workers, rounds: Sequence[searching.Round] = searching.ROUNDS
) -> dict[str, float]:
    """Returns the best settings that a search finds for a task's blind script on one of the `RUNGS`."""
    script = task_class(task).scripts["blind"]
    ranges = script.ranges | (script.compliance_ranges if rung == "compliant" else {})
    return searching.search(script, ranges, task, rung, workers, rounds)
