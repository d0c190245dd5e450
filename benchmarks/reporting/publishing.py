"""Writes a run's results, prints its tables and makes its report."""

import rich.table
from filelock import FileLock
from rich.console import Console
from rich.text import Text

from wrenchbench.benchmarks.reporting.publication import Publication
from wrenchbench.benchmarks.reporting.report import write_report
from wrenchbench.benchmarks.reporting.table import Table
from wrenchbench.benchmarks.reporting.tables import tables
from wrenchbench.common.files import set_aside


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
