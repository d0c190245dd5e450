"""The tables of a run, for the terminal and for the report alike.

A table is a function from a `Publication` to a `Table`, which is named once, in `TABLES`.
"""

from collections.abc import Callable

from wrenchbench.benchmarks.reporting import force_tables, replay_tables, score_tables
from wrenchbench.benchmarks.reporting.publication import Publication
from wrenchbench.benchmarks.reporting.table import Table

# Every run calls each of these, and shows their tables in this order.
TABLES: list[Callable[[Publication], Table | None]] = [
    score_tables.scores,
    score_tables.differences,
    score_tables.shares,
    score_tables.training_seeds,
    score_tables.verdicts,
    score_tables.certificates,
    force_tables.pretraining_force_errors,
    force_tables.finetuning_force_errors,
    force_tables.force_differences,
    force_tables.force_training_seeds,
    force_tables.force_errors_by_task,
    score_tables.faults,
    replay_tables.recovered_wrench,
    replay_tables.tracking_errors,
    replay_tables.novel_views,
]


def tables(publication: Publication) -> list[Table]:
    """Makes each of `TABLES` for each part of the run, and leaves out those that are None or have only headings."""
    made = []
    for tasks, part in publication.parts().items():
        for make_table in TABLES:
            table = make_table(part)
            if table is not None and len(table.rows) > 1:
                made.append(table._replace(title=f"{table.title}: {tasks}") if tasks else table)
    return made
