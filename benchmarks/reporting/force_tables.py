"""The tables of a run's force errors."""

from __future__ import annotations

import statistics
from collections.abc import Sequence

import numpy as np

from wrenchbench.benchmarks.reporting.publication import Publication
from wrenchbench.benchmarks.reporting.table import Table, figure, runs_of, spread
from wrenchbench.benchmarks.scoring.force_prediction import NET_CONTACT_FORCE
from wrenchbench.benchmarks.scoring.results import Results, without_further_seeds
from wrenchbench.benchmarks.scoring.rows import ForceErrors
from wrenchbench.benchmarks.scoring.statistics import mean_interval

ROLES = ("pretraining", "finetuning")
FORCE_MEASURES = {
    "fingers": "each finger",
    "fingers_in_contact": "in contact",
    "net": "net",
    "net_in_contact": "net, in contact",
}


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
        return spread(np.array([statistics.fmean(by_task) for by_task in errors])) if all(errors) else "none"

    rows = [["method", *(f"{role} tasks" for role in ROLES)]]
    for method in without_further_seeds(methods):
        runs = runs_of(method, methods)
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
    return figure(mean, mean_interval(tasks), style)
