"""The self-contained HTML report."""

import base64
import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import jinja2

from wrenchbench.benchmarks.reporting import charts
from wrenchbench.benchmarks.reporting.reconstruction import Moment, reconstructions
from wrenchbench.benchmarks.reporting.tables import Table
from wrenchbench.benchmarks.reporting.video import Film, film
from wrenchbench.benchmarks.scoring.evaluation import Entries
from wrenchbench.benchmarks.scoring.force_prediction import expert_episodes, predictions
from wrenchbench.benchmarks.scoring.results import ForceRow, Results
from wrenchbench.benchmarks.suites.schema import Suite
from wrenchbench.common.files import atomic_path
from wrenchbench.common.parallel import Workers, parallel_map
from wrenchbench.common.progress import progress_bar
from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.envs.policy import chosen_options
from wrenchbench.envs.rollout import PolicySource, build_policy


def write_report(
    results: Results,
    suite: Suite,
    tables: Sequence[Table],
    figures: Sequence[charts.Chart],
    players: Entries,
    predictors: Entries,
    path: Path,
    workers: Workers,
    recorded: Mapping[tuple[str, str], Film],
) -> None:
    """Each video and each plot is of a row's first episode. Films that are not `recorded` are shot."""
    shown = suite.shown or results.first_seeds
    filmed = [row for row in results.scored if row.method in shown and (row.method, row.task) not in recorded]
    episodes = [(players[row.method, row.task], row.task, row.split, row.records[0].seed) for row in filmed]
    jobs = [partial(_shoot, *episode, suite.tactile, path.parent) for episode in episodes]
    shots = list(progress_bar(parallel_map(jobs, workers), "filming", len(jobs), leave=False, unit="video"))
    films = [(row, shot) for row, (shot, _) in zip(filmed, shots, strict=True)]
    moments = [(row, some) for row, (_, some) in zip(filmed, shots, strict=True) if some]
    plotted = [row for row in results.forces if row.method in shown and row.task in suite.plotted]
    plots = list(parallel_map([partial(_plot, predictors[row.method, row.task], row) for row in plotted], workers))
    kept = [(row, recorded[row.method, row.task]) for row in results.scored if (row.method, row.task) in recorded]
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    pages.filters["base64"] = lambda data: base64.b64encode(data).decode()
    page = pages.get_template("report.html").render(
        results=results,
        suite=suite,
        tables=tables,
        figures=figures,
        charts=charts,
        films=films + kept,
        rebuilt=moments,
        plots=list(zip(plotted, plots, strict=True)),
        action_hz=ACTION_HZ,
        provenance=json.dumps(results.provenance, indent=2),
    )
    with atomic_path(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def _shoot(
    source: PolicySource, task: str, split: str, seed: int, tactile: bool, scratch: Path
) -> tuple[Film, list[Moment]]:
    policy = build_policy(source)
    return film(policy, task, split, seed, tactile).encoded(scratch), reconstructions(policy, task, split, seed)


def _plot(source: PolicySource, row: ForceRow) -> bytes:
    policy = build_policy(source)
    (shown,) = expert_episodes(row.task, row.split, [row.records[0].seed], chosen_options(policy))
    return charts.predicted_forces(predictions(policy, shown), shown.felt)
