"""Writes a run's results, prints its tables and makes its report."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import rich.table
from filelock import FileLock
from rich.console import Console
from rich.text import Text

from wrenchbench.benchmarks.reporting.report import write_report
from wrenchbench.benchmarks.reporting.tables import Table, tables
from wrenchbench.benchmarks.reporting.video import Film
from wrenchbench.benchmarks.scoring.evaluation import Entries
from wrenchbench.benchmarks.scoring.replay_scores import Scored
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.benchmarks.suites.schema import Suite
from wrenchbench.common.files import set_aside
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


def publish(publication: Publication) -> None:
    """Writes the results as JSON and CSV, prints their tables, and writes the report.

    The results of an earlier run in the same folder are set aside with their report. Runs that share it take turns.
    """
    out = publication.out
    json_file = out / "results.json"
    csv_file = out / "results.csv"
    out.mkdir(parents=True, exist_ok=True)
    with FileLock(out / ".lock"):
        earlier = set_aside((json_file, csv_file, publication.report))
        publication.results.save(json_file)
        publication.results.save_table(csv_file)
        for table in tables(publication):
            _print(table)
        write_report(publication)
    message = f"Wrote {publication.report} and {json_file}"
    if earlier:
        message += f". The run before is in {earlier}"
    print(message)


def _print(table: Table) -> None:
    headings, *rows = table.rows
    columns = [rich.table.Column(Text(heading)) for heading in headings]
    grid = rich.table.Table(*columns, box=None, pad_edge=False)
    for row in rows:
        grid.add_row(*map(Text, row))
    Console().print(Text.assemble((f"{table.title}. ", "bold"), table.note))
    Console(width=1000).print(grid, "")  # folded to fit, the intervals are unreadable
