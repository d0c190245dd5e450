"""What the reporting modules are given of a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from wrenchbench.benchmarks.reporting.video import Film
from wrenchbench.benchmarks.scoring.evaluation import Entries
from wrenchbench.benchmarks.scoring.replay_scores import Scored
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.benchmarks.suites.schema import Suite
from wrenchbench.common.parallel import Workers
from wrenchbench.envs.registry import HIDDEN_GROUPS, group_of


@dataclass(frozen=True)
class Publication:
    """Everything that a run's files, tables and report are made from.

    Attributes:
        results: What was measured.
        suite: The suite that was run, which has the titles, the groups of tasks and the pairs to compare.
        out: The folder that gets the files.
        workers: The processes that shoot the videos and draw the plots.
        roles: For each task with force errors, whether it is a "pretraining" or a "finetuning" one.
        players: The policy of each scored method and task, to be filmed.
        predictors: The policy of each method and task with force errors, to be plotted.
        stages: The scores of the stages of robot replay, if the suite has them.
        films: Videos that exist already, by method and task, such as those of a real robot.
    """

    results: Results
    suite: Suite
    out: Path
    workers: Workers
    roles: Mapping[str, str] = field(default_factory=dict)
    players: Entries = field(default_factory=dict)
    predictors: Entries = field(default_factory=dict)
    stages: Scored | None = None
    films: Mapping[tuple[str, str], Film] = field(default_factory=dict)

    @property
    def report(self) -> Path:
        """Returns the path of the HTML report."""
        return self.out / "report.html"

    def parts(self) -> dict[str, "Publication"]:
        """Splits the run into the hidden-state tasks and the rest, which have other models and are never averaged.

        Returns:
            Each part by the words for its tasks, or the whole run under "" if it has only one kind.
        """
        tasks = {row.task for row in self.results.rows}
        hidden = {task for task in tasks if group_of(task) in HIDDEN_GROUPS}
        if hidden in (set(), tasks):
            return {"": self}
        first = replace(self._with_only(hidden), stages=None)
        first = replace(first, results=first.results.model_copy(update={"faults": {}}))
        rest = tasks - hidden
        others = "the papers' tasks" if all(group_of(task) == "papers" for task in rest) else "the other tasks"
        return {"the hidden-state tasks": first, others: self._with_only(rest)}

    def _with_only(self, tasks: set[str]) -> "Publication":
        kept = {
            "rows": tuple(row for row in self.results.rows if row.task in tasks),
            "certificates": tuple(each for each in self.results.certificates if each.task in tasks),
        }
        roles = {task: role for task, role in self.roles.items() if task in tasks}
        return replace(self, results=self.results.model_copy(update=kept), roles=roles)
