"""The tables of a run, for the terminal and for the report alike.

A table is a function from a `Publication` to a `Table`, which is named once, in `TABLES`.
"""

from __future__ import annotations

import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from wrenchbench.benchmarks.reporting.publication import Publication
from wrenchbench.benchmarks.reporting.replay_report import pooled
from wrenchbench.benchmarks.scoring import ladder
from wrenchbench.benchmarks.scoring.certificate import RIVALS
from wrenchbench.benchmarks.scoring.force_prediction import NET_CONTACT_FORCE
from wrenchbench.benchmarks.scoring.replay_scores import TRUE_CONTACT_FORCE
from wrenchbench.benchmarks.scoring.results import SEED_MARK, Results, without_further_seeds
from wrenchbench.benchmarks.scoring.rows import ForceErrors, Row
from wrenchbench.benchmarks.scoring.statistics import mean_interval, paired_difference, share_of_the_way
from wrenchbench.benchmarks.suites.schema import Suite
from wrenchbench.envs.registry import short_name

WIDEST = 6  # tasks across a table; with more, they go down it
ROLES = ("pretraining", "finetuning")
FORCE_MEASURES = {
    "fingers": "each finger",
    "fingers_in_contact": "in contact",
    "net": "net",
    "net_in_contact": "net, in contact",
}


class Table(NamedTuple):
    """A table of plain text.

    Attributes:
        title: Its heading, with no full stop.
        note: A sentence or two that say how to read it.
        rows: Its cells. The first row has the headings. A cell's second line is a remark, in smaller type on the page.
        charted: The results whose scores a bar chart shows under it on the page, if any.
    """

    title: str
    note: str
    rows: list[list[str]]
    charted: Results | None = None


def tables(publication: Publication) -> list[Table]:
    """Makes each of `TABLES` for each part of the run, and leaves out those that are None or have only headings."""
    made = []
    for tasks, part in publication.parts().items():
        for make_table in TABLES:
            table = make_table(part)
            if table is not None and len(table.rows) > 1:
                made.append(table._replace(title=f"{table.title}: {tasks}") if tasks else table)
    return made


def scores(publication: Publication) -> Table | None:
    """Tabulates each method's score on each task, and its means."""
    results = publication.results
    if not results.scored:
        return None

    def cell(row: Row) -> str:
        stops = row.failures["force_limit"]
        return f"{row.summary}\n{row.peak_force:.1f} N, {stops} {'stop' if stops == 1 else 'stops'}"

    groups = _groups(results, publication.suite)
    rows = [["method", *map(short_name, results.tasks), *groups]]
    for method in results.first_seeds:
        own = results.rows_of(method)
        means = [statistics.fmean(own[place].score for place in places) for places in groups.values()]
        rows.append([method, *map(cell, own), *(f"{mean:.2f}" for mean in means)])
    first = results.scored[0]
    note = (
        f"The mean score [95% interval] on the same {first.episodes} {first.split} episodes of each task. "
        "Under it, the median peak force and the count of safety stops."
    )
    return Table("Scores", note, _transposed_if_wide(rows), charted=results)


def differences(publication: Publication) -> Table:
    """Tabulates the differences in score between the suite's pairs of methods."""
    results = publication.results
    groups = _groups(results, publication.suite)
    rows = [["difference", *map(short_name, results.tasks), *groups]]
    for (ahead, behind), meaning in publication.suite.differences:
        if {ahead, behind} <= set(results.methods):
            pairs = zip(results.rows_of(ahead), results.rows_of(behind), strict=True)
            gaps = [first.scores - second.scores for first, second in pairs]
            columns = [[place] for place in range(len(gaps))] + list(groups.values())
            cells = [paired_difference([gaps[place] for place in places]) for places in columns]
            figures = [_figure(mean, interval, "+.2f") for mean, interval in cells]
            rows.append([f"{ahead} - {behind}\n{meaning}", *figures])
    note = "Episode by episode, with 95% intervals. These cover the choice of episodes, and not that of training seeds."
    return Table("Paired differences", note, _transposed_if_wide(rows))


def shares(publication: Publication) -> Table:
    """Tabulates how far each of the suite's methods has come on the way from a floor to a ceiling."""
    results = publication.results
    groups = _groups(results, publication.suite)
    rows = [["share", *map(short_name, results.tasks), *groups]]
    for methods, meaning in publication.suite.shares:
        if set(methods) <= set(results.methods):
            by_task = [
                np.array([row.scores for row in own]) for own in zip(*map(results.rows_of, methods), strict=True)
            ]
            columns = [[place] for place in range(len(by_task))] + list(groups.values())
            cells = [share_of_the_way([by_task[place] for place in places]) for places in columns]
            method, floor, ceiling = methods
            figures = [_figure(*cell, ".2f") if cell else "no clear gap" for cell in cells]
            rows.append([f"{method}, from {floor} to {ceiling}\n{meaning}", *figures])
    note = (
        "0 is the first control's score, and 1 is the second's. The 95% intervals are from resampling the episodes. "
        "There is no figure unless the second control is clearly ahead."
    )
    return Table("Share of the way", note, _transposed_if_wide(rows))


def training_seeds(publication: Publication) -> Table:
    """Tabulates the spread of the scores of each method that was trained with several seeds."""
    results = publication.results
    rows = [["method", *map(short_name, results.tasks), "mean"]]
    for method in results.first_seeds:
        runs = _runs_of(method, results.methods)
        if len(runs) > 1:
            means = np.array([[*(row.score for row in results.rows_of(run)), results.mean(run)] for run in runs])
            rows.append([method, *map(_spread, means.T)])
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


def pretraining_force_errors(publication: Publication) -> Table:
    """Tabulates the force errors on the tasks whose force no method was trained on."""
    return _force_errors(publication, "pretraining", "pretraining tasks, where that sense was withheld")


def finetuning_force_errors(publication: Publication) -> Table:
    """Tabulates the force errors on the tasks that brought force."""
    return _force_errors(publication, "finetuning", "fine-tuning tasks")


def force_differences(publication: Publication) -> Table:
    """Tabulates the differences in force error between the suite's pairs of methods."""
    results = publication.results
    errors = {(row.method, row.task): np.array([each.given.fingers for each in row.records]) for row in results.forces}
    rows = [["difference", *(f"{role} tasks" for role in ROLES)]]
    for (first, second), _ in publication.suite.differences:
        if {first, second} <= set(_force_methods(results)):
            cells = []
            for role in ROLES:
                tasks = [task for task in _tasks_of(publication, role) if (first, task) in errors]
                gaps = [(errors[first, task] - errors[second, task]).tolist() for task in tasks]
                cells.append(_mean_of_tasks(gaps, "+.2f"))
            rows.append([f"{first} - {second}", *cells])
    note = "Of each finger, with the history given. Lower is better."
    return Table(f"Paired differences in {_sense(results).lower()} error", note, rows)


def force_training_seeds(publication: Publication) -> Table:
    """Tabulates the spread of the force errors of each method that was trained with several seeds."""
    results = publication.results
    methods = _force_methods(results)

    def cell(runs: Sequence[str], role: str) -> str:
        tasks = _tasks_of(publication, role)
        errors = [[row.ft_error for row in results.forces if row.method == run and row.task in tasks] for run in runs]
        return _spread(np.array([statistics.fmean(by_task) for by_task in errors])) if all(errors) else "none"

    rows = [["method", *(f"{role} tasks" for role in ROLES)]]
    for method in without_further_seeds(methods):
        runs = _runs_of(method, methods)
        if len(runs) > 1:
            rows.append([method, *(cell(runs, role) for role in ROLES)])
    note = (
        "The mean ± the standard deviation over fine-tuning seeds, and each seed's error. The error is that of each "
        "finger, with the history given. The other tables have only the first seed."
    )
    return Table(f"{_sense(results)} error by training seed", note, rows)


def force_errors_by_task(publication: Publication) -> Table:
    """Tabulates each method's force error on each task."""
    results = publication.results
    errors = {(row.task, row.method): row.ft_error for row in results.forces}
    methods = without_further_seeds(_force_methods(results))
    rows = [["task", "role", *methods]]
    for task in dict.fromkeys(row.task for row in results.forces):
        rows.append([task, publication.roles[task], *(f"{errors[task, method]:.2f}" for method in methods)])
    return Table(f"{_sense(results)} error by task", "Of each finger, with the history given.", rows)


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


def recovered_wrench(publication: Publication) -> Table | None:
    """Tabulates the errors of the wrench that robot replay recovers, under the profile's own tracker."""
    if publication.stages is None:
        return None
    records = [record for record in publication.stages.replays if record.tracker_scale == 1]
    error = pooled(records, "contact_error")
    true = pooled(records, "true_force")
    rows = [
        ["measure", "RMS"],
        ["true force in contact", f"{true:.2f} N"],
        ["error in contact", f"{error:.2f} N\n{error / true:.0%} of the true force"],
        ["error in free motion", f"{pooled(records, 'free_error'):.2f} N"],
        ["error of the torque", f"{pooled(records, 'torque_error'):.3f} N·m"],
    ]
    note = (
        f"The length of the error at 20 Hz, over {len(records)} replays that the fit has not seen. Contact is a true "
        f"force over {TRUE_CONTACT_FORCE:g} N."
    )
    return Table("Recovered wrench", note, rows)


def tracking_errors(publication: Publication) -> Table | None:
    """Tabulates how the replays' force errors grow with the tracker's errors."""
    if publication.stages is None:
        return None
    records = publication.stages.replays
    rows = [["tracker's errors", "position error", "against the replay", "against the stand-in", "score", "stops"]]
    for scale in sorted({record.tracker_scale for record in records}):
        own = [record for record in records if record.tracker_scale == scale]
        rows.append(
            [
                f"×{scale:g}",
                f"{1e3 * pooled(own, 'tracking_error'):.1f} mm",
                f"{pooled(own, 'contact_error'):.2f} N",
                f"{pooled(own, 'demonstration_error'):.2f} N",
                f"{statistics.fmean(record.score for record in own):.2f}",
                str(sum(record.failure == "force_limit" for record in own)),
            ]
        )
    note = (
        "The same demonstrations under a better and worse tracker. The recovered force in contact is held against the "
        "replay's true force, and against the stand-in's. Errors are RMS, and the score is the replays' own."
    )
    return Table("Force error by tracking error", note, rows)


def novel_views(publication: Publication) -> Table | None:
    """Tabulates how close the novel views come to the true ones, by their distance from the camera."""
    if publication.stages is None:
        return None
    records = sorted(publication.stages.views, key=lambda record: record.distance)
    half = len(records) // 2
    rows = [["viewpoints", "mean distance", "area kept", "novel view", "unmoved frame"]]
    for name, own in (("all", records), ("nearer half", records[:half]), ("further half", records[half:])):
        if own:
            values = [(record.distance, record.kept, record.psnr, record.unmoved_psnr) for record in own]
            distance, kept, psnr, unmoved_psnr = np.mean(values, axis=0)
            rows.append([name, f"{1e3 * distance:.0f} mm", f"{kept:.0%}", f"{psnr:.1f} dB", f"{unmoved_psnr:.1f} dB"])
    note = f"The mean PSNR against the simulator's true view, from {len(records)} viewpoints, at one frame a second."
    return Table("Novel views", note, rows)


# Every run calls each of these, and shows their tables in this order.
TABLES: list[Callable[[Publication], Table | None]] = [
    scores,
    differences,
    shares,
    training_seeds,
    verdicts,
    certificates,
    pretraining_force_errors,
    finetuning_force_errors,
    force_differences,
    force_training_seeds,
    force_errors_by_task,
    faults,
    recovered_wrench,
    tracking_errors,
    novel_views,
]


def _groups(results: Results, suite: Suite) -> dict[str, list[int]]:
    """Returns the heading of each mean, and the places of its tasks."""
    whole = {name: tasks for name, tasks in suite.groups.items() if set(tasks) < set(results.tasks)}
    named = {f"mean, {name}": tasks for name, tasks in whole.items()} | {"mean": results.tasks}
    return {heading: [results.tasks.index(task) for task in tasks] for heading, tasks in named.items()}


def _runs_of(method: str, methods: Sequence[str]) -> list[str]:
    """Returns a method, and those that repeat it with further training seeds."""
    return [name for name in methods if name.partition(SEED_MARK)[0] == method]


def _force_methods(results: Results) -> list[str]:
    return list(dict.fromkeys(row.method for row in results.forces))


def _tasks_of(publication: Publication, role: str) -> list[str]:
    return [task for task, its_role in publication.roles.items() if its_role == role]


def _force_errors(publication: Publication, role: str, described: str) -> Table:
    results = publication.results
    tasks = _tasks_of(publication, role)
    rows = [["method", "history", *FORCE_MEASURES.values()]]
    for method in without_further_seeds(_force_methods(results)):
        own = [row for row in results.forces if row.method == method and row.task in tasks]
        for history in ("given", "masked"):
            by_task = [[getattr(record, history) for record in row.records] for row in own]
            if own and by_task[0][0] is not None:
                rows.append([method, history, *(_mean_error(by_task, measure) for measure in FORCE_MEASURES)])
    if _sense(results) == "Depth":
        note = (
            "The root mean square error of the depth maps in µm [95% interval], on held-out demonstrations, with equal "
            "weight for each task. Net is the left map less the mirrored right one. Contact is a net force over "
            f"{NET_CONTACT_FORCE:g} N."
        )
    else:
        note = (
            "The mean L2 distance from the measured 6D wrench [95% interval], on held-out demonstrations, with equal "
            "weight for each task. The paper's figure is that of each finger, with the history given. Contact is a net "
            f"force over {NET_CONTACT_FORCE:g} N."
        )
    return Table(f"{_sense(results)} error on the {described}", note, rows)


def _sense(results: Results) -> str:
    return "Depth" if results.provenance.get("modality") == "tactile" else "Force"


def _mean_error(by_task: list[list[ForceErrors]], measure: str) -> str:
    groups = [[value for errors in task if (value := getattr(errors, measure)) is not None] for task in by_task]
    return _mean_of_tasks([group for group in groups if group], ".2f")


def _mean_of_tasks(tasks: Sequence[Sequence[float]], style: str) -> str:
    if not tasks:
        return "none"
    mean = statistics.fmean(map(statistics.fmean, tasks))
    return _figure(mean, mean_interval(tasks), style)


def _figure(value: float, interval: tuple[float, float] | None, style: str) -> str:
    if interval is None:
        return f"{value:{style}}"
    low, high = interval
    return f"{value:{style}} [{low:{style}}, {high:{style}}]"


def _spread(values: np.ndarray) -> str:
    """Formats the mean and the standard deviation, with the values themselves as a remark."""
    listed = ", ".join(f"{value:.2f}" for value in values)
    return f"{values.mean():.2f} ± {values.std(ddof=1):.2f}\n{listed}"


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _transposed_if_wide(rows: list[list[str]]) -> list[list[str]]:
    """Turns a table that has a name, the tasks and their mean across it, if it is too wide and that helps."""
    columns = len(rows[0])
    if len(rows) == 1 or columns - 2 <= WIDEST or len(rows) > columns:
        return rows
    turned = [list(column) for column in zip(*rows, strict=True)]
    turned[0][0] = "task"
    return turned
