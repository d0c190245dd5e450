"""The force ladder's blind scripts, and its verdict on a task."""

from collections.abc import Mapping, Sequence

from wrenchbench.benchmarks.scoring import search as searching
from wrenchbench.benchmarks.scoring.certificate import Certificate
from wrenchbench.benchmarks.scoring.statistics import ROUNDING
from wrenchbench.common.parallel import Workers
from wrenchbench.envs.registry import task_class

RUNGS = ("rigid", "compliant")  # the blind scripts
ENOUGH = 0.9
RULE = (
    f"A rung is enough where its script scores at least {ENOUGH}. Force in the policy is needed only where neither is, "
    "and the task passes the four checks of `wrenchbench certify`. Those need a hidden state."
)


def lowest_rung(scores: Mapping[str, float]) -> str | None:
    """Returns the first of the `RUNGS` whose mean score is enough, or None."""
    return next((rung for rung in RUNGS if scores[rung] >= ENOUGH - ROUNDING), None)


def verdict(scores: Mapping[str, float], certificate: Certificate | None) -> str:
    """Says what a task needs, by `RULE`, from each rung's mean score and the task's certificate if it has one."""
    if rung := lowest_rung(scores):
        return {"rigid": "position control is enough", "compliant": "compliance is enough"}[rung]
    if certificate and certificate.passed:
        return "force in the policy is needed"
    return "neither script is enough, but a need for force in the policy is not shown"


def search(
    task: str, rung: str, workers: Workers, rounds: Sequence[searching.Round] = searching.ROUNDS
) -> dict[str, float]:
    """Returns the best settings that a search finds for a task's blind script on one of the `RUNGS`."""
    script = task_class(task).scripts["blind"]
    ranges = script.ranges | (script.compliance_ranges if rung == "compliant" else {})
    return searching.search(script, ranges, task, rung, workers, rounds)
