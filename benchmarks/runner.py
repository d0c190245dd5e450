"""Runs a suite: scores its methods, and publishes the results."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from wrenchbench.benchmarks.certification import certifier
from wrenchbench.benchmarks.methods import Methods
from wrenchbench.benchmarks.reporting.publication import Publication
from wrenchbench.benchmarks.reporting.publishing import publish
from wrenchbench.benchmarks.scoring import ladder
from wrenchbench.benchmarks.scoring.certificate import Certificate
from wrenchbench.benchmarks.scoring.conditions import CONDITION_MARK, CONDITIONS, TOUCH_CONDITIONS, Impaired, options_of
from wrenchbench.benchmarks.scoring.evaluation import Entries, episode_seeds, evaluate_all
from wrenchbench.benchmarks.scoring.force_prediction import evaluate_forces
from wrenchbench.benchmarks.scoring.journal import Journal
from wrenchbench.benchmarks.scoring.replay_scores import score_replays
from wrenchbench.benchmarks.scoring.results import Results, provenance
from wrenchbench.benchmarks.suites.schema import Suite, load_suite
from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.common.files import atomic_path
from wrenchbench.common.identity import code_identity, identity
from wrenchbench.common.parallel import Workers, resolved, supervised
from wrenchbench.common.settings import validate
from wrenchbench.common.supervision import TIMEOUT
from wrenchbench.common.user_code import is_reference
from wrenchbench.envs.registry import GROUPS, expanded, group_of, task_class
from wrenchbench.envs.rollout import PolicySource
from wrenchbench.envs.sim.rig import SPLITS
from wrenchbench.policies.families import family_modules
from wrenchbench.policies.sources import name_of, usual_tasks


@dataclass(frozen=True)
class Run:
    """How to evaluate, and where the output goes.

    Attributes:
        out: The folder for the results, the report and any checkpoints.
        episodes: How many of each task, in place of the suite's own number.
        seed: Chooses the episodes.
        split: "validation" or "test".
        workers: Where the episodes run.
        timeout: The most seconds that a user's policy may take for a step, or 0 for no limit.
    """

    out: Path
    episodes: int | None = None
    seed: int = 0
    split: str = "test"
    workers: Workers = None
    timeout: float = TIMEOUT

    def __post_init__(self) -> None:
        check_choice("split", self.split, SPLITS[1:])
        episode_seeds(1 if self.episodes is None else self.episodes, self.seed)
        resolved(self.workers)

    def seeds(self, default: int) -> range:
        """The episodes of each task, of which there are `default` unless the run says otherwise."""
        return episode_seeds(self.episodes or default, self.seed)

    def journal(self, methods: Sequence[str], tasks: Sequence[str]) -> Journal:
        """The journal of a run of these methods and tasks. A trial's own identity adds its policy and its episodes."""
        ours = [task_class(task).__module__ for task in tasks if not is_reference(task)]
        code = code_identity(__name__, "wrenchbench.envs.sim.make", *family_modules(), *ours)
        return Journal(self.out / ".progress", identity(code, Path.cwd(), methods, tasks))


@dataclass(frozen=True)
class Selection:
    """The part of a suite to run, and what to add to it.

    Attributes:
        methods: Some of its methods, or none for all.
        tasks: Some of its tasks, or none for all.
        training_seeds: How many times the learned methods are trained.
        conditions: Those under which each method is scored as well.
    """

    methods: Sequence[str] = ()
    tasks: Sequence[str] = ()
    training_seeds: int = 1
    conditions: Sequence[str] = ()


class _Impairment(NamedTuple):
    method: str
    condition: str


def run_suite(name: str, suite: Suite, source: Methods, run: Run, selection: Selection) -> Results:
    """Trains what is asked for, scores each method on each task, and publishes the results in `run.out`.

    Raises:
        InputError: If the selection is not of this suite, or a method cannot be made or run.
    """
    if source.modality == "tactile" or (source.added_sense.sensor == "tactile_depth" and suite.with_touch):
        suite = suite.with_tactile_modality()
    roles = source.roles(suite)
    methods = _chosen(f"{name} method", selection.methods, list(suite.described))
    tasks = _chosen_tasks(name, selection.tasks, [*suite.tasks, *roles])
    if not (methods and tasks):
        raise InputError(f"The suite {name} needs at least one method and one task.")
    unlearned = [method for method in methods if not any(source.covers(suite, method, task) for task in tasks)]
    if unlearned and (selection.methods or unlearned == methods):
        raise InputError(f"{', '.join(unlearned)} has no model for {', '.join(tasks)}.")
    methods = [method for method in methods if method not in unlearned]
    impaired = _impairments(name, suite, methods, selection.conditions)
    methods += source.add_training_seeds(suite, methods, selection.training_seeds)
    source.prepare(suite, methods, tasks, run.out / "checkpoints")

    played = [task for task in tasks if task in suite.tasks]
    pairs = [(method, task) for method in methods for task in played if source.covers(suite, method, task)]
    players = {(method, task): source.policy(suite, method, task) for method, task in pairs}
    for label, (whole, condition) in impaired.items():
        own = [task for method, task in pairs if method == whole]
        players |= {(label, task): partial(Impaired, players[whole, task], condition) for task in own}
    options = {label: options_of(each.condition) for label, each in impaired.items()}
    predictors = _predictors(suite, source, methods, [task for task in tasks if task in roles])

    details = provenance(run.seed) | source.provenance()
    journal = run.journal([*methods, *impaired], tasks)
    journal.inputs.join(source.inputs)
    has_users_code = any(map(is_reference, (*tasks, *(suite.own.get(method) for method in methods))))
    with supervised(run.workers, run.timeout) if has_users_code else nullcontext(run.workers) as workers:
        scores = evaluate_all(players, run.seeds(suite.episodes), run.split, workers, journal, options)
        seeds = run.seeds(suite.force_episodes or 1)
        forces, faults = evaluate_forces(predictors, seeds, run.split, workers, journal, source.added_sense)
        if not scores and not forces:
            raise InputError(" ".join(f"{method} failed with {cause}" for method, cause in faults.items()))
        results = Results(suite=name, provenance=details, rows=(*scores, *forces), faults=faults)
        if suite.certifies:
            results = results.model_copy(update={"certificates": _certificates(results, run, workers, journal)})
        stages = None
        if suite.replays:
            seeds = run.seeds(suite.replays)[: suite.replays]
            stages = score_replays(source.studies["scooping"].sizes.scoops, run.split, seeds, run.workers)
            results = results.model_copy(update={"replays": tuple(stages.replays), "views": tuple(stages.views)})
        publication = Publication(
            results=results,
            suite=_with_conditions(suite, impaired),
            out=run.out,
            workers=workers,
            roles=roles,
            players=players,
            predictors=predictors,
            stages=stages,
        )
        publish(publication)
    journal.discard()
    return results


def run_policy(policy: str, name: str | None, source: Methods, run: Run, selection: Selection) -> Results:
    """Scores a checkpoint, the expert or a user's policy: beside the methods of the suite `name`, or on any tasks."""
    title = name_of(policy)
    if name:
        suite = load_suite(name).joined_by(title, policy)
        if selection.methods:
            selection = replace(selection, methods=[*selection.methods, list(suite.policies)[-1]])
        return run_suite(Path(name).stem, suite, source, run, selection)
    tasks = expanded(selection.tasks) or usual_tasks(policy)
    suite = validate(
        Suite, {"title": title, "tasks": tasks, "methods": dict.fromkeys(selection.methods, "")}, "The command"
    )
    alone = suite.model_copy(update={"policies": {title: policy}})
    return run_suite(
        "evaluate", suite.joined_by(title, policy) if selection.methods else alone, source, run, Selection()
    )


def _chosen(kind: str, names: Sequence[str], choices: Sequence[str]) -> list[str]:
    distinct = list(dict.fromkeys(choices))
    for name in names:
        check_choice(kind, name, distinct)
    return list(dict.fromkeys(names)) or distinct


def _chosen_tasks(suite: str, names: Sequence[str], choices: Sequence[str]) -> list[str]:
    """A group's name stands for those of its tasks that the suite has."""
    spelt_out = []
    for name in names:
        members = [task for task in choices if group_of(task) == name]
        if name in GROUPS and not members:
            raise InputError(f"The suite {suite} has no task of the group {name}.")
        spelt_out += members or [name]
    return _chosen(f"{suite} task", spelt_out, choices)


def _impairments(name: str, suite: Suite, methods: Sequence[str], asked: Sequence[str]) -> dict[str, _Impairment]:
    """The methods that are scored under a condition as well, by the name that they then have."""
    for condition in asked:
        check_choice("condition", condition, TOUCH_CONDITIONS)
    if asked and not (suite.tactile and suite.tasks):
        raise InputError(f"--conditions needs a suite whose policies have touch, such as visuotactile, and not {name}.")
    return {
        f"{method}{CONDITION_MARK}{condition}": _Impairment(method, condition)
        for condition, affected in (suite.conditions | dict.fromkeys(asked, tuple(methods))).items()
        for method in methods
        if method in affected
    }


def _predictors(suite: Suite, source: Methods, methods: Sequence[str], tasks: Sequence[str]) -> Entries:
    predictors: dict[tuple[str, str], PolicySource] = {}
    for method in methods:
        if own := [task for task in tasks if source.covers(suite, method, task)]:
            made = source.force_predictors(suite, method, own)
            predictors |= {(method, task): predictor for task, predictor in zip(own, made, strict=True)}
    return predictors


def _certificates(results: Results, run: Run, workers: Workers, journal: Journal) -> tuple[Certificate, ...]:
    """Tries to certify each task with a hidden state on which both blind scripts have fallen short."""
    if not set(ladder.RUNGS) <= set(results.methods):
        return ()
    certificates = []
    for task in results.tasks:
        if ladder.lowest_rung(results.scores_on(task)) or not task_class(task).has_hidden_state():
            continue
        scripts = {rung: results.provenance["scripts"][rung][task] for rung in ladder.RUNGS}
        path = journal.path(identity("certificate", task, scripts), [run.seed])
        certificate = None
        if not is_reference(task):  # the journal's identity covers only our own tasks
            with suppress(FileNotFoundError, ValidationError):  # a damaged one is made again
                certificate = Certificate.model_validate_json(path.read_bytes())
        if certificate is None:
            certificate = certifier.certify(task, workers, certifier.FULL, run.seed, scripts)
            with atomic_path(path) as scratch:
                scratch.write_text(certificate.model_dump_json(), encoding="utf-8")
        certificates.append(certificate)
    return tuple(certificates)


def _with_conditions(suite: Suite, impaired: Mapping[str, _Impairment]) -> Suite:
    """Describes each impaired method, and pairs it with the whole one. Only the whole ones are filmed."""
    changes = {
        "methods": suite.described | {name: CONDITIONS[each.condition] for name, each in impaired.items()},
        "differences": suite.differences + tuple(((name, each.method), "") for name, each in impaired.items()),
        "shown": (*(suite.shown or suite.methods), *suite.own),
    }
    return suite.model_copy(update=changes)
