"""Collects the scripted experts' demonstrations."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from wrenchbench.common.errors import InputError
from wrenchbench.common.parallel import Workers, batches, parallel_map
from wrenchbench.common.progress import progress_bar
from wrenchbench.common.user_code import begin_run
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.recorder import Recorder
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.registry import env_id, expert_of, short_name
from wrenchbench.envs.rollout import prepare, run_episode
from wrenchbench.envs.sim.task_identity import demonstrations_identity

RECORDED_SENSORS = ("proprio", "wrist_wrench", "finger_wrench", "joint_state", "wrist_rgb")
BATCH = 25  # episodes in one worker's job
TOLERATED_FAILURES = 20  # beyond one for each success


def collect(
    task: str,
    episodes: int,
    folder: Path,
    workers: Workers = None,
    sensors: Sequence[str] = RECORDED_SENSORS,
    image_size: int = 96,
    **options: Any,
) -> Store:
    """Records a task's scripted expert until the dataset has `episodes` successes.

    The seeds are those of the train split, in order. Run again, it goes on where it stopped. If any code or file that
    the episodes depend on has changed since, it first records the stored ones again, and goes on only if all come out
    the same.

    Args:
        task: One of `wrenchbench.tasks()`, or your own `module:Class` or `file.py:Class`.
        episodes: How many successes the dataset should have.
        folder: The dataset is its subfolder that is named after the task.
        workers: A number of processes, None for one a core, or a Dask scheduler's address.
        sensors: The names of the sensors to record.
        image_size: The side of the cameras' frames, in pixels.
        **options: Further options of the env.

    Returns:
        The dataset. It keeps the failed episodes too, apart from the successes.

    Raises:
        InputError: If an option is wrong, the folder holds other episodes, or the expert fails more often than it
            succeeds.
        RuntimeError: If the expert raises an error or gives an invalid action.
    """
    begin_run()
    options = {"sensors": sorted(set(sensors)), "image_size": image_size, "control": "target"} | options
    env, _ = prepare(expert_of(task), task, "train", **options)  # bad options fail here, before anything is written
    env.close()
    store = Store(Path(folder) / short_name(task))
    made_by = collection_identity(task)
    setup = {"task": env_id(task), "split": "train", "env": options}
    store.claim(setup, made_by, partial(_compare_all, task, options, store, workers))
    successes = set(store.seeds())
    failures = set(store.seeds(succeeded=False))
    with progress_bar(
        desc=f"collecting {short_name(task)}", total=episodes, initial=min(len(successes), episodes), unit="episode"
    ) as bar:
        while seeds := _still_wanted(episodes, successes, failures):
            jobs = [partial(_collect_batch, task, options, store, made_by, batch) for batch in batches(seeds, BATCH)]
            for outcomes in parallel_map(jobs, workers):
                for seed, succeeded in outcomes.items():
                    if succeeded:
                        successes.add(seed)
                    else:
                        failures.add(seed)
                tried = len(successes) + len(failures)
                bar.set_postfix(success=f"{len(successes) / tried:.1%}", refresh=False)
                bar.update(sum(outcomes.values()))
                if len(failures) > len(successes) + TOLERATED_FAILURES:
                    raise InputError(
                        f"Gave up on {task}: its expert succeeded in {len(successes)} of {tried} episodes."
                    )
    return store


def collection_identity(task: str) -> str:
    """Returns the identity of all the code and files that a task's demonstrations depend on."""
    return demonstrations_identity(task, __name__)


def _still_wanted(episodes: int, successes: set[int], failures: set[int]) -> list[int]:
    """Returns the seeds to try next. They include any gaps that an interrupted, larger run has left."""
    candidates = itertools.islice((seed for seed in itertools.count() if seed not in failures), episodes)
    return [seed for seed in candidates if seed not in successes]


def _collect_batch(
    task: str, options: dict[str, Any], store: Store, made_by: str, seeds: Sequence[int]
) -> dict[int, bool]:
    """Records and stores an episode for each seed, and returns which of them succeeded."""
    if collection_identity(task) != made_by:
        raise InputError(
            f"The code or a file of {task} has changed since the collection began, or differs on a worker. "
            "The episodes so far are kept."
        )
    outcomes = {}
    for episode in _record_expert(task, options, seeds):
        store.write(episode)
        outcomes[episode.seed] = episode.score == 1.0
    return outcomes


def _compare_all(
    task: str, options: dict[str, Any], store: Store, workers: Workers, seeds: Sequence[int]
) -> Iterator[tuple[int, bool]]:
    """Records the episodes again, and gives each seed with whether the store holds the same episode."""
    jobs = [partial(_compare_batch, task, options, store, batch) for batch in batches(seeds, BATCH)]
    return itertools.chain.from_iterable(parallel_map(jobs, workers))


def _compare_batch(task: str, options: dict[str, Any], store: Store, seeds: Sequence[int]) -> list[tuple[int, bool]]:
    return [(episode.seed, store.holds(episode)) for episode in _record_expert(task, options, seeds)]


def _record_expert(task: str, options: dict[str, Any], seeds: Sequence[int]) -> Iterator[Episode]:
    env, expert = prepare(expert_of(task, disturbed=True), task, "train", **options)
    with Recorder(env) as recorder:
        for seed in seeds:
            record = run_episode(recorder, expert, seed, lambda _: recorder.note(slipping=expert.slipping))
            if record.is_fault:
                raise RuntimeError(f"The expert of {task} failed on seed {seed} with {record.failure}")
            yield recorder.episode(seed)
