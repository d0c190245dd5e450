"""Writes a run's results, prints its tables and makes its report."""

from collections.abc import Mapping
from pathlib import Path

import rich.table
from filelock import FileLock
from rich.console import Console
from rich.text import Text

from wrenchbench.benchmarks.reporting.replay_report import replay_charts, replay_tables
from wrenchbench.benchmarks.reporting.report import write_report
from wrenchbench.benchmarks.reporting.tables import Table, tables
from wrenchbench.benchmarks.reporting.video import Film
from wrenchbench.benchmarks.scoring.evaluation import Entries
from wrenchbench.benchmarks.scoring.replay_scores import Scored
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.benchmarks.suites.schema import Suite
from wrenchbench.common.files import set_aside
from wrenchbench.common.parallel import Workers


def publish(
    results: Results,
    suite: Suite,
    roles: Mapping[str, str],
    players: Entries,
    predictors: Entries,
    out: Path,
    workers: Workers,
    stages: Scored | None = None,
    films: Mapping[tuple[str, str], Film] | None = None,
) -> None:
    """The results of an earlier run in `out` are set aside with their report. Runs that share `out` take turns."""
    report = out / "report.html"
    shown = tables(results, suite, roles) + (replay_tables(stages) if stages else [])
    out.mkdir(parents=True, exist_ok=True)
    with FileLock(out / ".lock"):
        earlier = set_aside(out / name for name in ("results.json", "results.csv", report.name))
        results.save(out / "results.json")
        results.save_table(out / "results.csv")
        for table in shown:
            _print(table)
        figures = replay_charts(stages) if stages else []
        write_report(results, suite, shown, figures, players, predictors, report, workers, films or {})
    print(f"Wrote {report} and {out / 'results.json'}" + (f". The run before is in {earlier}" if earlier else ""))


def _print(table: Table) -> None:
    grid = rich.table.Table(*(rich.table.Column(Text(name)) for name in table.rows[0]), box=None, pad_edge=False)
    for row in table.rows[1:]:
        grid.add_row(*map(Text, row))
    Console().print(Text.assemble((f"{table.title}. ", "bold"), table.note))
    Console(width=1000).print(grid, "")  # folded to fit, the intervals are unreadable
