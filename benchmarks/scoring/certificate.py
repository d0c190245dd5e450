"""What `wrenchbench certify` has measured of a task, and the four checks that are read from it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import Field

from wrenchbench.benchmarks.scoring.statistics import ROUNDING, interval
from wrenchbench.common.settings import Settings

FORMAT = 1
EXPERT_FLOOR = 0.9
LEARNED_LEAD = 0.4
PROBE_LEAD = 0.3
RIVALS = ("without_force", "observer", "rigid", "compliant")  # of `with_force`, in the learned check


class Attempt(Settings):
    """How one policy did, at the best of its settings.

    Attributes:
        score: Its mean score.
        episodes: How many validation episodes that is of. None of them was used to choose the settings.
        failures: The count of each cause.
        settings: Those that were chosen.
    """

    score: float
    episodes: int
    failures: dict[str, int] = Field(default={})
    settings: dict[str, float] = Field(default={})

    def __str__(self) -> str:
        low, high = interval([self.score] * self.episodes)
        return f"{self.score:.2f} [{low:.2f}, {high:.2f}]"


class Check(NamedTuple):
    """One of the four checks, with what it rests on in words."""

    name: str
    passed: bool
    evidence: str


class Certificate(Settings):
    """The evidence on whether a task needs force in the policy. It is no proof: a better rival may exist.

    Attributes:
        format: The version of the file's format.
        task: Its name, as it was given.
        provenance: The task's id, the rig's settings, the packages' versions, the seed and the effort.
        thorough: Whether the rivals got the full effort. Otherwise it is a first look, which certifies nothing.
        twin_frames: How many pairs of frames of twins were compared.
        twin_problem: Why the twins' check has failed, or "" if it has not.
        expert_observes: Whether the expert is an `ObservingScript`.
        attempts: By name: "expert", "with_force", the `RIVALS`, "told_truth" and "probe", as far as the task has what
            they need.
    """

    format: int = FORMAT
    task: str
    provenance: dict[str, Any]
    thorough: bool
    twin_frames: int
    twin_problem: str
    expert_observes: bool
    attempts: dict[str, Attempt]

    @property
    def checks(self) -> list[Check]:
        """Returns the four checks, in order."""
        twins = self.twin_problem or f"{self.twin_frames} pairs of frames are alike"
        expert = self.attempts["expert"].score
        source = "from observations alone" if self.expert_observes else "but is no ObservingScript"
        return [
            Check("twins", not self.twin_problem, twins),
            Check(
                "expert",
                self.expert_observes and expert >= EXPERT_FLOOR - ROUNDING,
                f"it scores {expert:.2f}, {source}; it needs {EXPERT_FLOOR:.2f}",
            ),
            self._learned(),
            self._probe(),
        ]

    @property
    def passed(self) -> bool:
        """Tells whether all four checks hold, after the full effort."""
        return self.thorough and all(check.passed for check in self.checks)

    def __str__(self) -> str:
        outcome = "certified" if self.passed else "NOT certified"
        lines = [f"{self.task}: {outcome if self.thorough else 'a first look, which certifies nothing'}"]
        for check in self.checks:
            lines.append(f"  {'pass' if check.passed else 'FAIL'}  {check.name:8} {check.evidence}")
        for name, attempt in self.attempts.items():
            settings = " ".join(f"{key}={value:g}" for key, value in attempt.settings.items())
            failures = ", ".join(f"{count} {cause}" for cause, count in attempt.failures.items())
            lines.append("  ".join(filter(None, (f"        {name:14}", str(attempt), settings, failures))))
        return "\n".join(lines)

    def _learned(self) -> Check:
        if not set(RIVALS) <= set(self.attempts):
            return Check("learned", False, "it needs a blind script among the task's `scripts`")
        return self._lead("learned", RIVALS, LEARNED_LEAD)

    def _probe(self) -> Check:
        if "probe" not in self.attempts:
            return Check("probe", False, "it needs an expert that is an ObservingScript, and the task's `truth`")
        told = self.attempts["told_truth"].score
        if told < EXPERT_FLOOR - ROUNDING:
            return Check(
                "probe", False, f"on the task's `truth` the expert scores only {told:.2f}, so no probe could win"
            )
        return self._lead("probe", ["probe"], PROBE_LEAD)

    def _lead(self, name: str, rivals: Sequence[str], needed: float) -> Check:
        scores = {rival: self.attempts[rival].score for rival in rivals}
        best = max(scores, key=scores.__getitem__)
        lead = self.attempts["with_force"].score - scores[best]
        evidence = f"with_force leads {best} by {lead:+.2f}; it needs {needed:+.2f}"
        return Check(name, lead >= needed - ROUNDING, evidence)
