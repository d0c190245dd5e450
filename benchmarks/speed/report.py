"""The report of the main suite, on one core."""

from collections.abc import Iterator
from functools import partial

from wrenchbench.benchmarks.methods import Methods
from wrenchbench.benchmarks.reporting.publication import Publication
from wrenchbench.benchmarks.reporting.report import write_report
from wrenchbench.benchmarks.scoring.evaluation import evaluate_all
from wrenchbench.benchmarks.scoring.results import Results, provenance
from wrenchbench.benchmarks.speed.bench import Bench, seconds
from wrenchbench.benchmarks.suites.schema import load_suite


def lines(bench: Bench) -> Iterator[str]:
    """Yields the time that the report takes, and its size."""
    suite = load_suite("backward_transfer")
    source = Methods(workers=1)
    source.prepare(suite, list(suite.methods), suite.tasks, bench.scratch)
    pairs = [(method, task) for method in suite.methods for task in suite.tasks if source.covers(suite, method, task)]
    players = {(method, task): source.policy(suite, method, task) for method, task in pairs}
    results = Results(
        suite=suite.title, provenance=provenance(0), rows=tuple(evaluate_all(players, bench.seeds, "test", 1))
    )
    publication = Publication(results, suite, bench.scratch, workers=1, players=players)
    spent = seconds(partial(write_report, publication))
    yield f"{len(players)} videos and their charts: {spent:.1f} s, {publication.report.stat().st_size / 2**20:.1f} MB"
