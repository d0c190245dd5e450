"""Scores a policy on a real rig. Each episode is stored as it ends, and the results and videos come from those."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium
from tqdm import tqdm

from wrenchbench.benchmarks.publishing import publish
from wrenchbench.benchmarks.results import Results, Row, provenance
from wrenchbench.benchmarks.suite import Run
from wrenchbench.benchmarks.suite_config import Suite
from wrenchbench.benchmarks.video import film_of
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.recorder import Recorder
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs import registry
from wrenchbench.envs.errors import InputError
from wrenchbench.envs.provenance import versions
from wrenchbench.envs.real.make import load_rig
from wrenchbench.envs.rollout import Record, build_policy, run_episode
from wrenchbench.envs.sensors import DEFAULT_SENSORS
from wrenchbench.policies.sources import identity, name_of, policy_source


def run_on_rig(policy_name: str, tasks: Sequence[str], rig: Path, run: Run) -> Results:
    """A task is any name for the operator. Run again, it goes on after the episodes in `run.out`."""
    if not tasks or not all(task.replace("-", "_").isidentifier() for task in tasks):
        raise InputError("With --rig, --tasks must name what the operator sets up, in letters, digits, _ and -.")
    name, config, rows, films = name_of(policy_name), load_rig(rig), [], {}
    suite = Suite(title=name, description="One policy on a rig.").model_copy(
        update={"methods": {name: registry.short_name(policy_name)}}
    )
    setup = {"checkpoints": {name: identity(policy_name)}, "rig": "emulator" if config.emulator else "robot"}
    for task in tasks:
        policy: Any = build_policy(policy_source(policy_name, task if task in registry.tasks() else None))
        asked = getattr(policy, "env_kwargs", {})
        options = asked | {"sensors": tuple(dict.fromkeys((*asked.get("sensors", DEFAULT_SENSORS), "wrist_wrench")))}
        with closing(Recorder(gymnasium.make(registry.REAL_ID, rig=rig, task=task, split=run.split, **options))) as env:
            store = Store(run.out / "episodes" / task)
            store.claim({"task": registry.REAL_ID, "split": run.split, "env": options, "versions": versions(), **setup})
            seeds, done = run.seeds(suite.episodes), store.tried()
            for seed in tqdm([seed for seed in seeds if seed not in done], task, unit="episode", leave=False):
                record_episode(env, policy, seed, store)
        successes = set(store.seeds())
        records = [_record(store.read(seed, ["peak_force"], seed in successes)) for seed in seeds]
        rows.append(Row.of(name, task, run.split, records, False, asked, registry.REAL_ID))
        films[name, task] = film_of(store.read(seeds[0], succeeded=seeds[0] in successes), records[0]).encoded(run.out)
    details = provenance(run.seed) | setup | {"rig_file": config.model_dump(mode="json")}
    results = Results(suite="evaluate", provenance=details, rows=tuple(rows))
    publish(results, suite, {}, {}, {}, run.out, run.workers, films=films)
    return results


def record_episode(env: Recorder, policy: Any, seed: int, store: Store) -> Record:
    """An episode that has started counts, so one that Ctrl-C or an error ends is stored as a failure."""
    rig, env.started = env.get_wrapper_attr("rig"), False
    record = Record(seed, 0.0, "interrupted", 0.0, 0)
    try:
        record = run_episode(env, policy, seed, lambda _: env.note(peak_force=rig.peak_force))
    finally:
        if env.started:
            episode = env.episode(seed)
            if "peak_force" not in episode.streams:
                episode.streams["peak_force"] = episode.times["peak_force"] = episode.times["proprio"][:0]
            store.write(replace(episode, score=record.score, failure=record.failure))
    return record


def _record(episode: Episode) -> Record:
    peaks = episode.streams["peak_force"]
    return Record(episode.seed, episode.score, episode.failure, float(peaks.max(initial=0.0)), len(peaks))
