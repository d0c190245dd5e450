"""Runs trials in batches of episodes, such that neither the workers nor an interruption can change a record."""

import secrets
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from wrenchbench.benchmarks.scoring.journal import Batch, Journal
from wrenchbench.benchmarks.scoring.trials import Probe, Setup, Trial, overruling
from wrenchbench.common.identity import contents, identity
from wrenchbench.common.inputs import Inputs, changed_during_run, watching
from wrenchbench.common.parallel import Fresh, Supervised, Workers, batches, parallel_map, resolved, supervised
from wrenchbench.common.progress import progress_bar, tell
from wrenchbench.envs.policy import declared_identity
from wrenchbench.envs.rollout import build_policy
from wrenchbench.envs.sb3_policy import is_model

BATCH = 10


class Outcome(NamedTuple):
    """A trial's setup, and its records in the order of their seeds."""

    setup: Setup
    records: list


@dataclass(frozen=True)
class _Work:
    """A trial as a worker gets it."""

    trial: Trial
    call: str  # tells this call of `run_trials` from any other
    index: int
    watched: bool  # whether to note all that it reads


class _Inspection(NamedTuple):
    setup: Setup
    probe: Probe | None
    inputs: Inputs


@dataclass
class _Loaded:
    work: _Work
    policy: Any
    inputs: Inputs


_latest: list[_Loaded] = []  # a trial's batches in one process share a policy, and only the latest is held


def run_trials(
    title: str, trials: Sequence[Trial], seeds: Sequence[int], workers: Workers, journal: Journal | None = None
) -> list[Outcome]:
    """Runs the same episodes for each trial.

    A user's policy is probed first, wherever its episodes would be shared out or resumed. If one episode changes what
    it does or holds in the next, all of them run in order on one new instance, as they would with one worker.

    Args:
        title: For the progress bar.
        trials: What to run.
        seeds: The episodes of each.
        workers: Where to run them.
        journal: Keeps finished episodes, and gives those of an interrupted run.

    Raises:
        InputError: If a trial cannot be set up, or a file that it reads changes meanwhile.
        WorkerLost: If a policy crashes or hangs.
    """
    # A model that holds its envs cannot be sent to other processes.
    trials = [replace(each, source=build_policy(each.source)) if is_model(each.source) else each for each in trials]
    call = secrets.token_hex(8)
    works = [_Work(trial, call, index, bool(journal) and trial.runs_users_code) for index, trial in enumerate(trials)]
    with ExitStack() as stack:
        stack.callback(_latest.clear)
        place: Workers = resolved(workers)
        if isinstance(place, int) and len(trials) == 1 and len(seeds) <= BATCH:
            place = 1
        if any(trial.runs_users_code for trial in trials):
            place = stack.enter_context(supervised(place, timeout=0))
        return _run(title, works, seeds, place, journal)


def _run(
    title: str, works: Sequence[_Work], seeds: Sequence[int], workers: Workers, journal: Journal | None
) -> list[Outcome]:
    inputs = journal.inputs if journal else Inputs()
    # The first episode, the second and the first again, as far as there are two.
    probed = (seeds[0], seeds[1 % len(seeds)], seeds[0]) if isinstance(workers, Supervised) or journal else ()
    inspections = _inspections(works, probed, workers)
    jobs = []
    owners = []  # the index of each job's trial
    for work, found in zip(works, inspections, strict=True):
        inputs.join(found.inputs)
        _tell(work.trial, found.setup, found.probe, found.inputs if journal else Inputs())
        for job in _jobs(work, found.probe, seeds, journal):
            jobs.append(job)
            owners.append(work.index)
    outcomes = [Outcome(found.setup, []) for found in inspections]
    with progress_bar(desc=title, total=len(works) * len(seeds), unit="episode", leave=False, delay=2.0) as bar:
        for owner, batch in zip(owners, parallel_map(jobs, workers), strict=True):
            inputs.join(batch.inputs)
            outcomes[owner].records.extend(batch.records)
            bar.update(len(batch.records))
    for work, found in zip(works, inspections, strict=True):
        _check_unchanged(work, found, probed, workers)
    return outcomes


def _inspections(works: Sequence[_Work], probed: Sequence[int], workers: Workers) -> list[_Inspection]:
    """Users' code runs on the workers, and ours here.

    What a policy sets once, in whichever episode comes first, shows only beside a new instance. So for each method, one
    in a process of its own starts with the second episode.
    """
    theirs = [work for work in works if work.trial.runs_users_code]
    witnesses = list({work.trial.method: work for work in reversed(theirs) if probed}.values())
    jobs: list[Callable[[], _Inspection]] = [partial(_inspect, work, probed) for work in theirs]
    jobs += [Fresh(partial(_inspect, work, probed[1:2], anew=True)) for work in witnesses]
    finished = parallel_map(jobs, workers)
    found = [next(finished) if work.trial.runs_users_code else _inspect(work, ()) for work in works]
    for witness, second in zip(witnesses, finished, strict=True):
        if _marks(second) != _marks(found[witness.index])[1:2]:
            for work in (work for work in theirs if work.trial.method == witness.trial.method):
                found[work.index] = found[work.index]._replace(probe=Probe(_marks(found[work.index]), repeats=False))
    return found


def _marks(inspection: _Inspection) -> tuple[str, ...]:
    return inspection.probe.marks if inspection.probe else ()


def _check_unchanged(work: _Work, before: _Inspection, probed: Sequence[int], workers: Workers) -> None:
    """A file that a policy only names may be another's, or its own output. If one has changed, a probe tells."""
    for path in sorted(before.inputs.guessed):
        if contents(path) != before.inputs.read[path]:
            (now,) = parallel_map([Fresh(partial(_inspect, work, probed[:1], anew=True))], workers)
            if _marks(now) != _marks(before)[:1]:
                raise changed_during_run(path)
            return


def _jobs(work: _Work, probe: Probe | None, seeds: Sequence[int], journal: Journal | None) -> list[Callable[[], Batch]]:
    in_order = probe is not None and not probe.repeats
    name = journal and identity(work.trial.identity(), probe, seeds)
    jobs: list[Callable[[], Batch]] = []
    for part in [seeds] if in_order else batches(seeds, BATCH):
        path = journal.path(name, part) if journal and name else None
        kept = journal.kept(path) if journal and path else None
        if in_order and not (kept and len(kept.records) == len(part)):
            jobs.append(Fresh(partial(_play, work, part, None, path, anew=True)))
        else:
            jobs.append(partial(_play, work, part, kept, path))
    return jobs


def _tell(trial: Trial, setup: Setup, probe: Probe | None, inputs: Inputs) -> None:
    if setup.overruled:
        warnings.warn(overruling(trial.method, setup.overruled), stacklevel=1)
    if probe and not probe.repeats:
        warnings.warn(
            f"{trial.method} keeps state from one episode to the next, or is random beyond its seed. So each task's "
            "episodes run in order in one process, and start again after an interruption. To share them out, let "
            "reset(instruction, seed) set all of its state, counters and timings too, and seed its generators there.",
            stacklevel=1,
        )
    elif inputs.unknown:
        tell(f"{trial} {inputs.unknown}, so it starts again after an interruption, unless it declares an `identity`.")


def _load(work: _Work, anew: bool = False) -> _Loaded:
    if _latest and not anew and (_latest[0].work.call, _latest[0].work.index) == (work.call, work.index):
        return _latest[0]
    earlier = _latest.pop().inputs.files if _latest and _latest[0].work.call == work.call else {}
    _latest.clear()
    # Python reads a module once, however many trials use it.
    inputs = Inputs({path: found for path, found in earlier.items() if work.watched and path.endswith(".py")})
    if work.watched:  # before they are loaded, or a file that is replaced meanwhile would pass for the one in use
        inputs.add_named((), work.trial.users_modules)
    with watching(inputs, work.watched):
        policy = build_policy(work.trial.source)
    _latest.append(_Loaded(work, policy, inputs))
    return _latest[0]


def _inspect(work: _Work, probed: Sequence[int], anew: bool = False) -> _Inspection:
    loaded = _load(work, anew)
    with watching(loaded.inputs, work.watched):
        setup = work.trial.setup(loaded.policy)
        probe = work.trial.probe(loaded.policy, probed, loaded.inputs) if probed else None
    return _Inspection(setup, probe, _batch([], loaded).inputs)


def _play(work: _Work, seeds: Sequence[int], kept: Batch | None, path: Path | None, anew: bool = False) -> Batch:
    records = {record.seed: record for record in kept.records} if kept else {}
    missing = [seed for seed in seeds if seed not in records]
    if kept and not missing:
        return kept
    loaded = _load(work, anew)
    if kept:
        loaded.inputs.join(kept.inputs)
    with watching(loaded.inputs, work.watched, ignored=[path.parent] if path else []):
        for record in work.trial.play(loaded.policy, missing):
            records[record.seed] = record
            if path:
                _batch(list(records.values()), loaded).save(path)
    return _batch([records[seed] for seed in seeds if seed in records], loaded)


def _batch(records: list, loaded: _Loaded) -> Batch:
    unknown = "" if declared_identity(loaded.policy) else loaded.inputs.unknown
    files = loaded.inputs.files
    return Batch(records=records, files=files, guessed=loaded.inputs.guessed & files.keys(), unknown=unknown)
