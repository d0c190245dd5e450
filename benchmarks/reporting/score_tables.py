"""The tables of a run's scores, and of what they say of its tasks."""

from __future__ import annotations

import statistics
from collections.abc import Sequence

import numpy as np

from wrenchbench.benchmarks.reporting.publication import Publication
from wrenchbench.benchmarks.reporting.table import Table, figure, runs_of, spread, transposed_if_wide
from wrenchbench.benchmarks.scoring import ladder
from wrenchbench.benchmarks.scoring.certificate import RIVALS
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.benchmarks.scoring.rows import Row
from wrenchbench.benchmarks.scoring.statistics import paired_difference, share_of_the_way
from wrenchbench.benchmarks.suites.schema import Suite
from wrenchbench.envs.registry import short_name


def scores(publication: Publication) -> Table | None:
    """Tabulates each method's score on each task, and its means."""
    results = publication.results
    if not results.scored:
        return None

    def cell(row: Row) -> str:
        stops = row.failures["force_limit"]
        return f"{row.summary}\n{row.peak_force:.1f} N, {stops} {'stop' if stops == 1 else 'stops'}"

    groups = _groups(results, publication.suite)
    rows = [["method", *_headings(publication)]]
    for method in results.first_seeds:
        own = results.rows_of(method)
        means = [statistics.fmean(own[place].score for place in places) for places in groups.values()]
        rows.append([method, *map(cell, own), *(f"{mean:.2f}" for mean in means)])
    first = results.scored[0]
    note = (
        f"The mean score [95% interval] on the same {first.episodes} {first.split} episodes of each task. "
        "Under it, the median peak force and the count of safety stops."
    )
    return Table("Scores", note, transposed_if_wide(rows), charted=results)


def differences(publication: Publication) -> Table:
    """Tabulates the differences in score between the suite's pairs of methods."""
    rows = [["difference", *_headings(publication)]]
    for (ahead, behind), meaning in publication.suite.differences:
        if columns := _columns(publication, (ahead, behind)):
            cells = [paired_difference([first - second for first, second in tasks]) for tasks in columns]
            figures = [figure(mean, interval, "+.2f") for mean, interval in cells]
            rows.append([f"{ahead} - {behind}\n{meaning}", *figures])
    note = "Episode by episode, with 95% intervals. These cover the choice of episodes, and not that of training seeds."
    return Table("Paired differences", note, transposed_if_wide(rows))


def shares(publication: Publication) -> Table:
    """Tabulates how far each of the suite's methods has come on the way from a floor to a ceiling."""
    rows = [["share", *_headings(publication)]]
    for methods, meaning in publication.suite.shares:
        if columns := _columns(publication, methods):
            cells = map(share_of_the_way, columns)
            method, floor, ceiling = methods
            figures = [figure(*cell, ".2f") if cell else "no clear gap" for cell in cells]
            rows.append([f"{method}, from {floor} to {ceiling}\n{meaning}", *figures])
    note = (
        "0 is the first control's score, and 1 is the second's. The 95% intervals are from resampling the episodes. "
        "There is no figure unless the second control is clearly ahead."
    )
    return Table("Share of the way", note, transposed_if_wide(rows))


def training_seeds(publication: Publication) -> Table:
    """Tabulates the spread of the scores of each method that was trained with several seeds."""
    results = publication.results
    rows = [["method", *map(short_name, results.tasks), "mean"]]
    for method in results.first_seeds:
        runs = runs_of(method, results.methods)
        if len(runs) > 1:
            means = np.array([[*(row.score for row in results.rows_of(run)), results.mean(run)] for run in runs])
            rows.append([method, *map(spread, means.T)])
    note = "The mean ± the standard deviation over fine-tuning seeds, and each seed's score. All met the same episodes."
    return Table("Training seeds", note, rows)


def verdicts(publication: Publication) -> Table:
    """Tabulates the force ladder's verdict on each task, if both of its blind scripts were scored."""
    results = publication.results
    rows = [["task", "verdict"]]
    if publication.suite.certifies and set(ladder.RUNGS) <= set(results.methods):
        by_task = {certificate.task: certificate for certificate in results.certificates}
        for task in results.tasks:
            rows.append([short_name(task), ladder.verdict(results.scores_on(task), by_task.get(task))])
    return Table("What each task needs", ladder.RULE, rows)


def certificates(publication: Publication) -> Table:
    """Tabulates the scores behind each certificate, and the checks that have failed."""
    names = ("expert", "with_force", *RIVALS, "probe")
    rows = [["task", *names, "failed checks"]]
    for certificate in publication.results.certificates:
        figures = [str(certificate.attempts.get(name, "")) for name in names]
        failed = ", ".join(check.name for check in certificate.checks if not check.passed)
        rows.append([short_name(certificate.task), *figures, failed or "none"])
    note = (
        "Scores on validation episodes, with 95% intervals. with_force, without_force and observer are one small "
        "network with different inputs. The probe is the expert's logic on a guess from every signal but force."
    )
    return Table("Certificates", note, rows)


def faults(publication: Publication) -> Table:
    """Tabulates the methods whose own code failed, each with the first cause."""
    results = publication.results
    rows = [["method", "task", "episodes", "first cause"]]
    for row in results.scored:
        if causes := [record.failure for record in row.records if record.is_fault]:
            rows.append([row.method, short_name(row.task), str(len(causes)), _one_line(causes[0])])
    for method, cause in results.faults.items():
        rows.append([method, "force errors", "", _one_line(cause)])
    return Table("Faults", "The policy raised, or gave something malformed. Such an episode scores 0.", rows)


def _groups(results: Results, suite: Suite) -> dict[str, list[int]]:
    """Returns the heading of each mean, and the places of its tasks."""
    whole = {name: tasks for name, tasks in suite.groups.items() if set(tasks) < set(results.tasks)}
    named = {f"mean, {name}": tasks for name, tasks in whole.items()} | {"mean": results.tasks}
    return {heading: [results.tasks.index(task) for task in tasks] for heading, tasks in named.items()}


def _headings(publication: Publication) -> list[str]:
    """Returns the heading of each task, and then of each mean."""
    results = publication.results
    return [*map(short_name, results.tasks), *_groups(results, publication.suite)]


def _columns(publication: Publication, methods: Sequence[str]) -> list[list[np.ndarray]]:
    """Returns, for each of `_headings`, its tasks' scores as (methods, episodes), or nothing if a method has none."""
    results = publication.results
    if not set(methods) <= set(results.methods):
        return []
    by_task = [np.array([row.scores for row in own]) for own in zip(*map(results.rows_of, methods), strict=True)]
    means = [[by_task[place] for place in places] for places in _groups(results, publication.suite).values()]
    return [*([task] for task in by_task), *means]


def _one_line(text: str) -> str:
    return " ".join(text.split())
