"""The tables of a set of results, for the terminal and for the report alike."""

import statistics
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wrenchbench.benchmarks.scoring import ladder
from wrenchbench.benchmarks.scoring.force_prediction import CONTACT_FORCE
from wrenchbench.benchmarks.scoring.results import SEED_MARK, ForceErrors, Results, Row
from wrenchbench.benchmarks.scoring.statistics import mean_interval, paired_difference
from wrenchbench.benchmarks.suites.schema import Suite
from wrenchbench.envs.registry import short_name

WIDEST = 6  # tasks across a table; with more, they go down it
FORCE_MEASURES = {
    "fingers": "each finger",
    "fingers_in_contact": "in contact",
    "net": "net",
    "net_in_contact": "net, in contact",
}


class Table(NamedTuple):
    title: str
    note: str
    rows: list[list[str]]  # the first has the headings; a cell's second line is a remark


def tables(results: Results, suite: Suite, roles: Mapping[str, str]) -> list[Table]:
    """`roles` says of each task whether it is a "pretraining" or a "finetuning" one."""
    found = []
    if results.scored:
        found += [scores(results, suite), differences(results, suite), training_seeds(results), verdicts(results)]
    if results.forces:
        groups = {role: [task for task in roles if roles[task] == role] for role in ("pretraining", "finetuning")}
        found += [force_errors(results, role, tasks) for role, tasks in groups.items()]
        found += [force_differences(results, suite, groups), force_errors_by_task(results, roles)]
    return [table for table in (*found, faults(results)) if len(table.rows) > 1]


def _groups(results: Results, suite: Suite) -> dict[str, list[int]]:
    """The heading of each mean, and the places of its tasks."""
    whole = {name: tasks for name, tasks in suite.groups.items() if set(tasks) < set(results.tasks)}
    named = {f"mean, {name}": tasks for name, tasks in whole.items()} | {"mean": results.tasks}
    return {heading: [results.tasks.index(task) for task in tasks] for heading, tasks in named.items()}


def scores(results: Results, suite: Suite) -> Table:
    def cell(row: Row) -> str:
        stops = row.failures["force_limit"]
        return f"{row.summary}\n{row.peak_force:.1f} N, {stops} {'stop' if stops == 1 else 'stops'}"

    groups = _groups(results, suite)
    rows = [["method", *map(short_name, results.tasks), *groups]]
    for method in results.first_seeds:
        own = results.rows_of(method)
        means = [statistics.fmean(own[i].score for i in places) for places in groups.values()]
        rows.append([method, *map(cell, own), *(f"{mean:.2f}" for mean in means)])
    first = results.scored[0]
    note = (
        f"The mean score [95% interval] on the same {first.episodes} {first.split} episodes of each task. "
        "Under it, the median peak force and the count of safety stops."
    )
    return Table("Scores", note, _fitted(rows))


def differences(results: Results, suite: Suite) -> Table:
    groups = _groups(results, suite)
    rows = [["difference", *map(short_name, results.tasks), *groups]]
    for (ahead, behind), meaning in suite.differences:
        if {ahead, behind} <= set(results.methods):
            gaps = [a.scores - b.scores for a, b in zip(results.rows_of(ahead), results.rows_of(behind), strict=True)]
            columns = [[i] for i in range(len(gaps))] + list(groups.values())
            cells = [paired_difference([gaps[i] for i in places]) for places in columns]
            rows.append([f"{ahead} - {behind}\n{meaning}", *(_figure(*cell, "+.2f") for cell in cells)])
    note = "Episode by episode, with 95% intervals. These cover the choice of episodes, and not that of training seeds."
    return Table("Paired differences", note, _fitted(rows))


def training_seeds(results: Results) -> Table:
    rows = [["method", *map(short_name, results.tasks), "mean"]]
    for method in results.first_seeds:
        runs = [name for name in results.methods if name.partition(SEED_MARK)[0] == method]
        if len(runs) > 1:
            means = np.array([[*(row.score for row in results.rows_of(run)), results.mean(run)] for run in runs])
            cells = [f"{s.mean():.2f} ± {s.std(ddof=1):.2f}\n{', '.join(f'{v:.2f}' for v in s)}" for s in means.T]
            rows.append([method, *cells])
    note = "The mean ± the standard deviation over fine-tuning seeds, and each seed's score. All met the same episodes."
    return Table("Training seeds", note, rows)


def faults(results: Results) -> Table:
    rows = [["method", "task", "episodes", "first cause"]]
    for row in results.scored:
        if causes := [record.failure for record in row.records if record.is_fault]:
            rows.append([row.method, short_name(row.task), str(len(causes)), " ".join(causes[0].split())])
    rows += [[method, "force errors", "", " ".join(cause.split())] for method, cause in results.faults.items()]
    return Table("Faults", "The policy raised, or gave something malformed. Such an episode scores 0.", rows)


def verdicts(results: Results) -> Table:
    rows = [["task", "verdict"]]
    if set(ladder.EVIDENCE) <= set(results.methods):
        for task in results.tasks:
            rows.append([task, ladder.verdict({row.method: row.scores for row in results.scored if row.task == task})])
    return Table("What each task needs", ladder.RULE, rows)


def force_errors(results: Results, role: str, tasks: Sequence[str]) -> Table:
    rows = [["method", "history", *FORCE_MEASURES.values()]]
    for method in dict.fromkeys(row.method for row in results.forces):
        own = [row for row in results.forces if row.method == method and row.task in tasks]
        for history in ("given", "masked"):
            by_task = [[getattr(record, history) for record in row.records] for row in own]
            if own and by_task[0][0] is not None:
                rows.append([method, history, *(_mean_error(by_task, measure) for measure in FORCE_MEASURES)])
    note = (
        "The mean L2 distance from the measured 6D wrench [95% interval], on held-out demonstrations, with equal "
        "weight for each task. The paper's figure is that of each finger, with the history given. Contact is a net "
        f"force over {CONTACT_FORCE:g} N."
    )
    if _sense(results) == "Depth":
        note = (
            "The root mean square error of the depth maps in µm [95% interval], on held-out demonstrations, with equal "
            "weight for each task. Net is the left map less the mirrored right one. Contact is a net force over "
            f"{CONTACT_FORCE:g} N."
        )
    title = "pretraining tasks, where that sense was withheld" if role == "pretraining" else "fine-tuning tasks"
    return Table(f"{_sense(results)} error on the {title}", note, rows)


def force_differences(results: Results, suite: Suite, groups: Mapping[str, Sequence[str]]) -> Table:
    errors = {(row.method, row.task): np.array([each.given.fingers for each in row.records]) for row in results.forces}
    rows = [["difference", *(f"{role} tasks" for role in groups)]]
    for (first, second), _ in suite.differences:
        if {first, second} <= {method for method, _ in errors}:
            gaps = [
                [(errors[first, task] - errors[second, task]).tolist() for task in tasks if (first, task) in errors]
                for tasks in groups.values()
            ]
            rows.append([f"{first} - {second}", *(_mean_of_tasks(some, "+.2f") for some in gaps)])
    return Table(
        f"Paired differences in {_sense(results).lower()} error",
        "Of each finger, with the history given. Lower is better.",
        rows,
    )


def force_errors_by_task(results: Results, roles: Mapping[str, str]) -> Table:
    errors = {(row.task, row.method): row.ft_error for row in results.forces}
    tasks, methods = (list(dict.fromkeys(names)) for names in zip(*errors, strict=True))
    rows = [[task, roles[task], *(f"{errors[task, method]:.2f}" for method in methods)] for task in tasks]
    return Table(
        f"{_sense(results)} error by task",
        "Of each finger, with the history given.",
        [["task", "role", *methods], *rows],
    )


def _sense(results: Results) -> str:
    return "Depth" if results.provenance.get("modality") == "tactile" else "Force"


def _mean_error(by_task: list[list[ForceErrors]], measure: str) -> str:
    groups = [[value for errors in task if (value := getattr(errors, measure)) is not None] for task in by_task]
    return _mean_of_tasks([group for group in groups if group], ".2f")


def _mean_of_tasks(tasks: Sequence[Sequence[float]], style: str) -> str:
    return _figure(statistics.fmean(map(statistics.fmean, tasks)), mean_interval(tasks), style) if tasks else "none"


def _figure(value: float, interval: tuple[float, float] | None, style: str) -> str:
    return f"{value:{style}}" + (f" [{interval[0]:{style}}, {interval[1]:{style}}]" if interval else "")


def _fitted(rows: list[list[str]]) -> list[list[str]]:
    """Turns a table that has a name, the tasks and their mean across it, if it is too wide and that helps."""
    if len(rows) == 1 or len(rows[0]) - 2 <= WIDEST or len(rows) > len(rows[0]):
        return rows
    turned = [list(column) for column in zip(*rows, strict=True)]
    turned[0][0] = "task"
    return turned
