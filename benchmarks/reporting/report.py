"""The self-contained HTML report."""

from __future__ import annotations

import base64
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import jinja2

from wrenchbench.benchmarks.reporting import charts
from wrenchbench.benchmarks.reporting.publication import Publication
from wrenchbench.benchmarks.reporting.reconstruction import Moment, reconstructions
from wrenchbench.benchmarks.reporting.replay_report import replay_charts
from wrenchbench.benchmarks.reporting.tables import tables
from wrenchbench.benchmarks.reporting.video import Film, film
from wrenchbench.benchmarks.scoring.force_prediction import expert_episodes, predictions
from wrenchbench.benchmarks.scoring.rows import ForceRow, Row
from wrenchbench.common.files import atomic_path
from wrenchbench.common.parallel import parallel_map
from wrenchbench.common.progress import progress_bar
from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.envs.policy import chosen_options
from wrenchbench.envs.rollout import PolicySource, build_policy


def write_report(publication: Publication) -> None:
    """Writes the page to `publication.report`. Each video and each plot is of a row's first episode."""
    results = publication.results
    shown = publication.suite.shown or results.first_seeds
    films, rebuilt = _films(publication, shown)
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    pages.filters["base64"] = lambda data: base64.b64encode(data).decode()
    page = pages.get_template("report.html").render(
        results=results,
        suite=publication.suite,
        tables=tables(publication),
        figures=replay_charts(publication.stages) if publication.stages else [],
        charts=charts,
        paper_tasks=[task for task in results.tasks if any(task in own for own in publication.suite.paper.values())],
        films=films,
        rebuilt=rebuilt,
        plots=_plots(publication, shown),
        action_hz=ACTION_HZ,
        provenance=json.dumps(results.provenance, indent=2),
    )
    with atomic_path(publication.report) as scratch:
        scratch.write_text(page, encoding="utf-8")


def _films(
    publication: Publication, shown: Sequence[str]
) -> tuple[list[tuple[Row, Film]], list[tuple[Row, list[Moment]]]]:
    """Returns each row's video, which is shot unless it exists, and any reconstructions by the row's encoder."""
    rows = publication.results.scored
    recorded = publication.films
    missing = [row for row in rows if row.method in shown and (row.method, row.task) not in recorded]
    jobs = [
        partial(
            _shoot,
            source=publication.players[row.method, row.task],
            task=row.task,
            split=row.split,
            seed=row.records[0].seed,
            tactile=publication.suite.tactile,
            scratch=publication.out,
        )
        for row in missing
    ]
    shots = progress_bar(parallel_map(jobs, publication.workers), "filming", len(jobs), leave=False, unit="video")
    films = []
    rebuilt = []
    for row, (shot, moments) in zip(missing, shots, strict=True):
        films.append((row, shot))
        if moments:
            rebuilt.append((row, moments))
    films += [(row, recorded[row.method, row.task]) for row in rows if (row.method, row.task) in recorded]
    return films, rebuilt


def _plots(publication: Publication, shown: Sequence[str]) -> list[tuple[ForceRow, bytes]]:
    """Returns the plots of predicted force, for the tasks that the suite names."""
    rows = [row for row in publication.results.forces if row.method in shown and row.task in publication.suite.plotted]
    jobs = [partial(_plot, publication.predictors[row.method, row.task], row) for row in rows]
    return list(zip(rows, parallel_map(jobs, publication.workers), strict=True))


def _shoot(
    source: PolicySource, task: str, split: str, seed: int, tactile: bool, scratch: Path
) -> tuple[Film, list[Moment]]:
    policy = build_policy(source)
    return film(policy, task, split, seed, tactile).encoded(scratch), reconstructions(policy, task, split, seed)


def _plot(source: PolicySource, row: ForceRow) -> bytes:
    policy = build_policy(source)
    (shown,) = expert_episodes(row.task, row.split, [row.records[0].seed], chosen_options(policy))
    return charts.predicted_forces(predictions(policy, shown), shown.felt)
