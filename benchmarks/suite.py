"""Runs a suite: scores its methods, and writes the results and the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import rich.table
from rich.console import Console
from rich.text import Text

from wrenchbench.benchmarks.conditions import CONDITION_MARK, CONDITIONS, TOUCH_CONDITIONS, Impaired
from wrenchbench.benchmarks.config import SEED_MARK, Suite, load_suite
from wrenchbench.benchmarks.evaluation import Entries, episode_seeds, evaluate_all
from wrenchbench.benchmarks.force_prediction import evaluate_forces
from wrenchbench.benchmarks.methods import Methods
from wrenchbench.benchmarks.replay_report import replay_charts, replay_tables
from wrenchbench.benchmarks.replay_scores import Scored, score_replays
from wrenchbench.benchmarks.report import write_report
from wrenchbench.benchmarks.results import ForceRow, Results, Row, provenance
from wrenchbench.benchmarks.tables import Table, tables
from wrenchbench.benchmarks.video import Film
from wrenchbench.envs.errors import InputError, check_choice
from wrenchbench.envs.executor import worker_count
from wrenchbench.envs.sim.rig import SPLITS
from wrenchbench.policies.loading import digest, load_policy, locate, usual_tasks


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

    def seeds(self, default: int) -> range:
        return episode_seeds(self.episodes or default, self.seed)


def run_suite(
    name: str,
    run: Run,
    methods: Sequence[str],
    tasks: Sequence[str],
    profile: str,
    cache: Path | None,
    training_seeds: int = 1,
    modality: str = "wrench",
    conditions: Sequence[str] = (),
) -> Results:
    """With a `cache`, everything is retrained. The headline methods are then fine-tuned with `training_seeds` seeds."""
    suite, source = load_suite(name), Methods(profile, modality, cache, run.workers)
    if modality == "tactile" or (source.sizes.network.tactile_shape and suite.with_touch):
        suite = suite.touched()
    episodes = source.sizes.episodes
    conditions = conditions and _chosen("condition", conditions, TOUCH_CONDITIONS)
    if conditions and not (suite.tactile and suite.tasks):
        raise InputError(f"--conditions needs a suite whose policies have touch, such as visuotactile, and not {name}.")
    roles = {task: role for role in episodes for task in episodes[role] if suite.force_episodes}
    methods = _chosen(f"{name} method", methods, list(suite.methods))
    tasks = _chosen(f"{name} task", tasks, list(dict.fromkeys([*suite.tasks, *roles])))
    repeated = [method for method in methods if method in suite.headline]
    if training_seeds > 1 and not repeated:
        choices = ", ".join(suite.headline) or "none"
        raise InputError(f"--training-seeds needs one of {name}'s headline methods. Valid choices: {choices}.")
    for method in repeated:
        for seed in range(1, training_seeds):
            methods.append(f"{method}{SEED_MARK}{seed}")
            source.recipes[methods[-1]] = source.recipes[method].seeded(seed)
    source.find_checkpoints(methods, tasks, run.out / "checkpoints")
    run.out.mkdir(parents=True, exist_ok=True)

    played, watched = [task for task in tasks if task in suite.tasks], [task for task in tasks if task in roles]
    players = {(method, task): source.policy(suite, method, task) for method in methods for task in played}
    impaired = {
        f"{method}{CONDITION_MARK}{condition}": (method, condition)
        for condition, some in (suite.conditions | dict.fromkeys(conditions, tuple(suite.methods))).items()
        for method in methods
        if method in some
    }
    for name, (method, condition) in impaired.items():
        players |= {(name, task): partial(Impaired, players[method, task], condition) for task in played}
    predictors = {
        (method, task): predictor
        for method in (methods if watched else ())
        for task, predictor in zip(watched, source.force_predictors(method, watched), strict=True)
    }
    rows: list[Row | ForceRow] = [
        *evaluate_all(players, run.seeds(suite.episodes), run.split, run.workers),
        *evaluate_forces(predictors, run.seeds(suite.force_episodes or 1), run.split, run.workers),
    ]
    results = Results(suite=name, provenance=provenance(run.seed) | source.provenance(), rows=tuple(rows))
    stages = None
    if suite.replays:
        seeds = run.seeds(suite.replays)[: suite.replays]
        stages = score_replays(source.sizes.scooping.scoops, run.split, seeds, run.workers)
        results = results.model_copy(update={"replays": tuple(stages.replays), "views": tuple(stages.views)})
    publish(results, _with_conditions(suite, impaired), roles, players, predictors, run, stages)
    return results


def _with_conditions(suite: Suite, impaired: Mapping[str, tuple[str, str]]) -> Suite:
    """Describes each impaired method, and pairs it with the whole one. Only the whole ones are filmed."""
    changes = {
        "methods": suite.methods | {name: CONDITIONS[condition] for name, (_, condition) in impaired.items()},
        "differences": suite.differences + tuple(((name, method), "") for name, (method, _) in impaired.items()),
        "shown": suite.shown or tuple(suite.methods),
    }
    return suite.model_copy(update=changes)


def run_checkpoint(checkpoint: str, tasks: Sequence[str], run: Run) -> Results:
    """Scores one checkpoint on any tasks, or by default on those that it is meant for."""
    path, tasks = locate(checkpoint), tasks or usual_tasks(checkpoint)
    suite = Suite(title=path.stem, description="One checkpoint.", tasks=tuple(tasks), methods={path.stem: path.name})
    players = {(path.stem, task): partial(load_policy, path, task) for task in tasks}
    run.out.mkdir(parents=True, exist_ok=True)
    rows = evaluate_all(players, run.seeds(suite.episodes), run.split, run.workers)
    details = provenance(run.seed) | {"checkpoints": {path.stem: digest(path)}}
    results = Results(suite="evaluate", provenance=details, rows=tuple(rows))
    publish(results, suite, {}, players, {}, run)
    return results


def publish(
    results: Results,
    suite: Suite,
    roles: Mapping[str, str],
    players: Entries,
    predictors: Entries,
    run: Run,
    stages: Scored | None = None,
    films: Mapping[tuple[str, str], Film] | None = None,
) -> None:
    report = run.out / "report.html"
    report.unlink(missing_ok=True)  # if filming fails, an earlier run's report must not stand beside these results
    results.save(run.out / "results.json")
    shown = tables(results, suite, roles) + (replay_tables(stages) if stages else [])
    for table in shown:
        _print(table)
    figures = replay_charts(stages) if stages else []
    write_report(results, suite, shown, figures, players, predictors, report, run.workers, films or {})
    print(f"Wrote {report} and {run.out / 'results.json'}")


def _print(table: Table) -> None:
    grid = rich.table.Table(*(rich.table.Column(Text(name)) for name in table.rows[0]), box=None, pad_edge=False)
    for row in table.rows[1:]:
        grid.add_row(*map(Text, row))
    Console().print(Text.assemble((f"{table.title}. ", "bold"), table.note))
    Console(width=1000).print(grid, "")  # folded to fit, the intervals are unreadable


def _chosen(kind: str, names: Sequence[str], choices: Sequence[str]) -> list[str]:
    for name in names:
        check_choice(kind, name, choices)
    return list(dict.fromkeys(names or choices))
