"""Scores a policy on a real rig. Each episode is stored as it ends, and the results and videos come from those."""

import warnings
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from wrenchbench.benchmarks.reporting.publication import Publication
from wrenchbench.benchmarks.reporting.publishing import publish
from wrenchbench.benchmarks.reporting.video import film_of
from wrenchbench.benchmarks.runner import Run
from wrenchbench.benchmarks.scoring.results import Results, provenance, rig_setup
from wrenchbench.benchmarks.scoring.rows import Row
from wrenchbench.benchmarks.scoring.trials import as_json, is_privileged, overruling, runs_users_code, state_of
from wrenchbench.benchmarks.suites.schema import Suite
from wrenchbench.common.errors import InputError
from wrenchbench.common.files import EARLIER, set_aside
from wrenchbench.common.identity import Survey, code_identity, contents, identity
from wrenchbench.common.inputs import Inputs, watching
from wrenchbench.common.progress import progress_bar, tell
from wrenchbench.common.user_code import is_reference, locate_module
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.recorder import Recorder
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs import registry
from wrenchbench.envs.policy import chosen_options, declared_identity, overruled_options
from wrenchbench.envs.real.config import RigFile
from wrenchbench.envs.real.make import load_rig
from wrenchbench.envs.rollout import Record, build_policy, run_episode
from wrenchbench.envs.sensors import DEFAULT_SENSORS
from wrenchbench.policies.sources import name_of, policy_digest, policy_source

INPUTS_LOG = "inputs.jsonl"


class _Watched:
    """Passes for a policy, and notes what it reads. The rig's own files and connections are not among that."""

    def __init__(self, name: str, task: str | None) -> None:
        source = policy_source(name, task)
        self._users_code = runs_users_code(source)
        with watching(Inputs(), self._users_code) as self.inputs:
            self.policy = build_policy(source)
        state = state_of(self.policy, [locate_module(name)], self.inputs) if is_reference(name) else None
        self.identity = identity(policy_digest(name), state)

    def reset(self, instruction: str, seed: int) -> None:
        with watching(self.inputs, self._users_code):
            self.policy.reset(instruction, seed=seed)

    def act(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        with watching(self.inputs, self._users_code):
            return self.policy.act(observation)


def run_on_rig(policy_name: str, tasks: Sequence[str], rig: Path, run: Run, max_steps: int | None = None) -> Results:
    """Scores one policy with an operator's help, and publishes the results.

    Run again, it goes on after the episodes in `run.out` that had the same policy, rig and code. Others are set aside.

    Args:
        policy_name: A checkpoint, or a user's `module:name`.
        tasks: Any names, for the operator.
        rig: The rig file.
        run: The episodes, and where the output goes.
        max_steps: The step limit, in place of the env's own.
    """
    if not tasks or not all(task.replace("-", "_").isidentifier() for task in tasks):
        raise InputError("With --rig, --tasks must name what the operator sets up, in letters, digits, _ and -.")
    name = name_of(policy_name)
    config = load_rig(rig)
    suite = Suite(title=name, description="One policy on a rig.").model_copy(
        update={"methods": {name: registry.short_name(policy_name)}}
    )
    facts = {"checkpoints": {name: policy_digest(policy_name)}, "rig": "emulator" if config.emulator else "robot"}
    rig_file = config.model_dump(mode="json")
    seeds = run.seeds(suite.episodes)
    rows = []
    films = {}
    read = Inputs()
    for task in tasks:
        watched = _Watched(policy_name, task if task in registry.tasks() else None)
        read.join(watched.inputs)
        if overruled := overruled_options(watched.policy):
            warnings.warn(overruling(name, overruled), stacklevel=1)
        asked = chosen_options(watched.policy)
        options: dict[str, Any] = asked | {
            "sensors": tuple(dict.fromkeys((*asked.get("sensors", DEFAULT_SENSORS), "wrist_wrench")))
        }
        made = gymnasium.make(registry.REAL_ID, rig=rig, task=task, split=run.split, max_steps=max_steps, **options)
        with closing(Recorder(made)) as env:
            real = env.get_wrapper_attr("rig")
            test = rig_setup(rig_file) | {"max_steps": real.max_steps, "deadband": real.deadband}
            setup = as_json({"task": registry.REAL_ID, "split": run.split, "env": options, **facts})
            code = code_identity(__name__, "wrenchbench.envs.real.rig")
            made_by = identity(watched.identity, setup, task, test, _calibrations(config), code)
            store = _store_for(run.out / "episodes" / task, made_by, watched)
            store.claim(setup, made_by)
            done = store.tried()
            for seed in progress_bar([seed for seed in seeds if seed not in done], task, unit="episode", leave=False):
                record_episode(env, watched, seed, store)
        successes = set(store.seeds())
        records = [_record(store.read(seed, ["peak_force"], seed in successes)) for seed in seeds]
        privileged = is_privileged(watched.policy)
        rows.append(Row.of(name, task, run.split, records, privileged, as_json(asked), test, registry.REAL_ID))
        films[name, task] = film_of(store.read(seeds[0], succeeded=seeds[0] in successes), records[0]).encoded(run.out)
    details = provenance(run.seed) | facts | {"rig_file": rig_file}
    results = Results(suite="evaluate", provenance=details, rows=tuple(rows))
    publish(Publication(results, suite, run.out, run.workers, films=films))
    return results


def record_episode(env: Recorder, policy: Any, seed: int, store: Store) -> Record:
    """An episode that has started counts, so one that Ctrl-C or an error ends is stored as a failure."""
    rig = env.get_wrapper_attr("rig")
    env.started = False
    record = Record(seed, 0.0, "interrupted", 0.0, 0)
    try:
        record = run_episode(env, policy, seed, lambda _: env.note(peak_force=rig.peak_force))
    finally:
        if env.started:
            episode = env.episode(seed)
            if "peak_force" not in episode.streams:
                episode.streams["peak_force"] = np.empty(0)
                episode.times["peak_force"] = np.empty(0)
            store.write(replace(episode, score=record.score, failure=record.failure))
    return record


def _calibrations(config: RigFile) -> set[str]:
    """The contents of the files that a rig file names."""
    survey = Survey()
    survey.digest(config)
    return {contents(text) for text in survey.texts if Path(text).is_absolute() and Path(text).is_file()}


def _store_for(folder: Path, made_by: str, watched: _Watched) -> Store:
    """Brings to `folder` the episodes that this run can go on from, and has the policy's inputs logged there."""
    candidates = [folder, *sorted(folder.parent.glob(f"{EARLIER}/*/{folder.name}"), reverse=True)]
    same = next((each for each in candidates if _can_go_on(each, made_by, watched)), None)
    if same != folder:
        if earlier := set_aside([folder]):
            tell(f"{folder} held episodes that this run cannot vouch for. They are now in {earlier}.")
        if same:
            same.rename(folder)
    folder.mkdir(parents=True, exist_ok=True)
    log = folder / INPUTS_LOG
    log.touch()
    logged = Inputs.from_log(log)
    logged.update(watched.inputs)
    watched.inputs = logged
    return Store(folder)


def _can_go_on(folder: Path, made_by: str, watched: _Watched) -> bool:
    with suppress(InputError, FileNotFoundError):
        if Store(folder).setup().get("identity") == made_by:
            inputs = Inputs.from_log(folder / INPUTS_LOG)
            return inputs.hold(vouched=declared_identity(watched.policy) is not None)
    return False


def _record(episode: Episode) -> Record:
    peaks = episode.streams["peak_force"]
    return Record(episode.seed, episode.score, episode.failure, float(peaks.max(initial=0.0)), len(peaks))
