"""Runs a suite: scores its methods, and publishes the results."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from wrenchbench.benchmarks.methods import Methods
from wrenchbench.benchmarks.reporting.publishing import publish
from wrenchbench.benchmarks.scoring.conditions import CONDITION_MARK, CONDITIONS, TOUCH_CONDITIONS, Impaired, options_of
from wrenchbench.benchmarks.scoring.evaluation import episode_seeds, evaluate_all
from wrenchbench.benchmarks.scoring.force_prediction import evaluate_forces
from wrenchbench.benchmarks.scoring.journal import Journal
from wrenchbench.benchmarks.scoring.replay_scores import score_replays
from wrenchbench.benchmarks.scoring.results import Results, provenance
from wrenchbench.benchmarks.suites.schema import Suite, load_suite
from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.common.identity import code_identity, identity
from wrenchbench.common.parallel import Workers, resolved, supervised
from wrenchbench.common.settings import validate
from wrenchbench.common.supervision import TIMEOUT
from wrenchbench.common.user_code import is_reference
from wrenchbench.envs.registry import is_task, task_class
from wrenchbench.envs.sim.rig import SPLITS
from wrenchbench.policies.sources import name_of, usual_tasks


@dataclass(frozen=True)
class Run:
    """How to evaluate, and where the output goes."""

    out: Path
    episodes: int | None = None
    seed: int = 0
    split: str = "test"
    workers: Workers = None
    timeout: float = TIMEOUT  # the most seconds that a user's policy may take for a step, or 0 for no limit

    def __post_init__(self) -> None:
        check_choice("split", self.split, SPLITS[1:])
        episode_seeds(1 if self.episodes is None else self.episodes, self.seed)
        resolved(self.workers)

    def seeds(self, default: int) -> range:
        return episode_seeds(self.episodes or default, self.seed)

    def journal(self, methods: Sequence[str], tasks: Sequence[str]) -> Journal:
        """That of a run of these methods and tasks. A trial's own identity adds its policy and its episodes."""
        ours = [task_class(task).__module__ for task in tasks if not is_reference(task)]
        code = code_identity(__name__, "wrenchbench.envs.sim.make", *ours)
        return Journal(self.out / ".progress", identity(code, Path.cwd(), methods, tasks))


def run_suite(
    name: str,
    suite: Suite,
    source: Methods,
    run: Run,
    methods: Sequence[str] = (),
    tasks: Sequence[str] = (),
    training_seeds: int = 1,
    conditions: Sequence[str] = (),
) -> Results:
    """When retraining, the headline methods are fine-tuned with `training_seeds` seeds."""
    if source.modality == "tactile" or (source.sizes.network.tactile_shape and suite.with_touch):
        suite = suite.with_tactile_modality()
    episodes = source.sizes.episodes
    conditions = conditions and _chosen("condition", conditions, TOUCH_CONDITIONS)
    if conditions and not (suite.tactile and suite.tasks):
        raise InputError(f"--conditions needs a suite whose policies have touch, such as visuotactile, and not {name}.")
    roles = {task: role for role in episodes for task in episodes[role] if suite.force_episodes and is_task(task)}
    methods = _chosen(f"{name} method", methods, list(suite.described))
    tasks = _chosen(f"{name} task", tasks, list(dict.fromkeys([*suite.tasks, *roles])))
    if not (methods and tasks):
        raise InputError(f"The suite {name} needs at least one method and one task.")
    repeated = [method for method in methods if method in suite.headline]
    if training_seeds > 1 and not repeated:
        choices = ", ".join(suite.headline) or "none"
        raise InputError(f"--training-seeds needs one of {name}'s headline methods. Valid choices: {choices}.")
    methods += [source.seeded(method, seed) for method in repeated for seed in range(1, training_seeds)]
    source.find_checkpoints(methods, tasks, run.out / "checkpoints")
    source.find_own(suite, methods, run.out / "checkpoints")

    played, watched = [task for task in tasks if task in suite.tasks], [task for task in tasks if task in roles]
    players = {(method, task): source.policy(suite, method, task) for method in methods for task in played}
    impaired = {
        f"{method}{CONDITION_MARK}{condition}": (method, condition)
        for condition, some in (suite.conditions | dict.fromkeys(conditions, tuple(suite.described))).items()
        for method in methods
        if method in some
    }
    for label, (method, condition) in impaired.items():
        players |= {(label, task): partial(Impaired, players[method, task], condition) for task in played}
    predictors = {
        (method, task): predictor
        for method in (methods if watched else ())
        for task, predictor in zip(watched, source.force_predictors(suite, method, watched), strict=True)
    }
    details = provenance(run.seed) | source.provenance()
    journal = run.journal([*methods, *impaired], tasks)
    journal.inputs.join(source.inputs)
    options = {label: options_of(condition) for label, (_, condition) in impaired.items()}
    has_users_code = any(map(is_reference, (*tasks, *(suite.own.get(method) for method in methods))))
    with supervised(run.workers, run.timeout) if has_users_code else nullcontext(run.workers) as workers:
        scores = evaluate_all(players, run.seeds(suite.episodes), run.split, workers, journal, options)
        seeds = run.seeds(suite.force_episodes or 1)
        forces, faults = evaluate_forces(predictors, seeds, run.split, workers, journal, source.sizes.network.modality)
        if not scores and not forces:
            raise InputError(" ".join(f"{method} failed with {cause}" for method, cause in faults.items()))
        results = Results(suite=name, provenance=details, rows=(*scores, *forces), faults=faults)
        stages = None
        if suite.replays:
            seeds = run.seeds(suite.replays)[: suite.replays]
            stages = score_replays(source.sizes.scooping.scoops, run.split, seeds, run.workers)
            results = results.model_copy(update={"replays": tuple(stages.replays), "views": tuple(stages.views)})
        publish(results, _with_conditions(suite, impaired), roles, players, predictors, run.out, workers, stages)
    journal.discard()
    return results


def _with_conditions(suite: Suite, impaired: Mapping[str, tuple[str, str]]) -> Suite:
    """Describes each impaired method, and pairs it with the whole one. Only the whole ones are filmed."""
    changes = {
        "methods": suite.described | {name: CONDITIONS[condition] for name, (_, condition) in impaired.items()},
        "differences": suite.differences + tuple(((name, method), "") for name, (method, _) in impaired.items()),
        "shown": (*(suite.shown or suite.methods), *suite.own),
    }
    return suite.model_copy(update=changes)


def run_policy(
    policy: str, name: str | None, source: Methods, run: Run, methods: Sequence[str], tasks: Sequence[str]
) -> Results:
    """Scores a checkpoint, the expert or a user's policy: beside the methods of the suite `name`, or on any tasks."""
    if name:
        suite = load_suite(name).joined_by(name_of(policy), policy)
        return run_suite(Path(name).stem, suite, source, run, methods and [*methods, list(suite.policies)[-1]], tasks)
    values = {"title": name_of(policy), "tasks": tasks or usual_tasks(policy), "methods": dict.fromkeys(methods, "")}
    suite = validate(Suite, values, "The command")
    alone = suite.model_copy(update={"policies": {suite.title: policy}})
    suite = suite.joined_by(suite.title, policy) if methods else alone
    return run_suite("evaluate", suite, source, run)


def _chosen(kind: str, names: Sequence[str], choices: Sequence[str]) -> list[str]:
    for name in names:
        check_choice(kind, name, choices)
    return list(dict.fromkeys(names or choices))
