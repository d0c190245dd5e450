"""What the reporting modules are given of a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from wrenchbench.benchmarks.reporting.video import Film
from wrenchbench.benchmarks.scoring.evaluation import Entries
from wrenchbench.benchmarks.scoring.replay_scores import Scored
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.benchmarks.suites.schema import Suite
from wrenchbench.common.parallel import Workers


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
