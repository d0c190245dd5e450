"""Runs a suite: finds or retrains its methods, scores them, and writes the results and the report."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console

from wrenchbench.benchmarks import ladder
from wrenchbench.benchmarks.config import Suite, load_profile, load_recipes, load_suite
from wrenchbench.benchmarks.evaluation import Entries, episode_seeds, evaluate_all
from wrenchbench.benchmarks.report import write_report
from wrenchbench.benchmarks.results import Results, provenance
from wrenchbench.benchmarks.retrain import Study
from wrenchbench.envs.errors import InputError, check_choice
from wrenchbench.envs.executor import worker_count
from wrenchbench.envs.registry import task_class
from wrenchbench.envs.sim.rig import SPLITS
from wrenchbench.policies.loading import load_policy, locate
from wrenchbench.policies.trainer import default_device

SCRIPTED = (*ladder.RUNGS, "expert")


@dataclass(frozen=True)
class Run:
    """How to evaluate, and where the output goes."""

    out: Path
    episodes: int | None = None
    seed: int = 0
    split: str = "test"
    workers: int | None = None

    def __post_init__(self) -> None:
        check_choice("split", self.split, SPLITS[1:])
        episode_seeds(1 if self.episodes is None else self.episodes, self.seed)
        worker_count(self.workers)


def run_suite(
    name: str, run: Run, methods: Sequence[str], tasks: Sequence[str], profile: str, cache: Path | None
) -> Results:
    """With a `cache`, models are retrained and scripts searched for; without one, the shipped ones are used."""
    suite, sizes = load_suite(name), load_profile(profile)
    methods, tasks = (
        _chosen(f"{name} method", methods, list(suite.methods)),
        _chosen(f"{name} task", tasks, suite.tasks),
    )
    models = [method for method in methods if method not in SCRIPTED]
    if models and cache is None and profile != "cpu":
        raise InputError(f"Checkpoints are shipped only for the cpu profile. Add --retrain to use {profile!r}.")
    run.out.mkdir(parents=True, exist_ok=True)
    if models and cache is not None:
        checkpoints = Study(sizes, load_recipes(), cache).build(models, run.out / "checkpoints", run.workers)
    else:
        checkpoints = {model: locate(model) for model in models}

    device = "cpu" if profile == "cpu" else default_device().type
    entries: dict = {}
    scripts: dict[str, dict[str, dict[str, float]]] = {}
    for method in methods:
        for task in tasks:
            if method in checkpoints:
                entries[method, task] = partial(load_policy, checkpoints[method], task, device)
            elif method == "expert":
                entries[method, task] = task_class(task).scripts["expert"]()
            else:
                settings = suite.scripts[method][task] if cache is None else ladder.search(task, method, run.workers)
                scripts.setdefault(method, {})[task] = settings
                entries[method, task] = task_class(task).scripts["blind"](settings)
    details = {
        "profile": profile,
        "retrained": cache is not None,
        "checkpoints": digests(checkpoints),
        "scripts": scripts,
    }
    return score(name, suite, entries, run, details)


def run_checkpoint(checkpoint: str, tasks: Sequence[str], run: Run) -> Results:
    """Scores one checkpoint on any tasks."""
    path = locate(checkpoint)
    suite = Suite(
        title=path.stem, description="One checkpoint.", tasks=tuple(tasks), methods={path.stem: path.name}, episodes=50
    )
    entries = {(path.stem, task): partial(load_policy, path, task) for task in tasks}
    run.out.mkdir(parents=True, exist_ok=True)
    return score("evaluate", suite, entries, run, {"checkpoints": digests({path.stem: path})})


def score(name: str, suite: Suite, entries: Entries, run: Run, details: dict[str, Any]) -> Results:
    rows = evaluate_all(entries, episode_seeds(run.episodes or suite.episodes, run.seed), run.split, run.workers)
    results = Results(suite=name, provenance=provenance(run.seed) | details, rows=tuple(rows))
    report = run.out / "report.html"
    report.unlink(missing_ok=True)  # if filming fails, an earlier run's report must not stand beside these results
    results.save(run.out / "results.json")
    Console(width=1000).print(results.table())  # folded to fit, the intervals are unreadable
    write_report(results, suite, entries, report, run.workers)
    print(f"\nWrote {report} and {run.out / 'results.json'}")
    return results


def digests(checkpoints: dict[str, Path]) -> dict[str, str]:
    return {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in checkpoints.items()}


def _chosen(kind: str, names: Sequence[str], choices: Sequence[str]) -> list[str]:
    for name in names:
        check_choice(kind, name, choices)
    return list(dict.fromkeys(names or choices))
