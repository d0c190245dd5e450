"""Collects the scripted experts' demonstrations."""

import hashlib
import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.recorder import Recorder
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.errors import InputError
from wrenchbench.envs.executor import Workers, batches, spread
from wrenchbench.envs.provenance import versions
from wrenchbench.envs.registry import env_id, expert_of, short_name
from wrenchbench.envs.rollout import prepare, run_episode

SENSORS = ("proprio", "wrist_wrench", "finger_wrench", "joint_state", "wrist_rgb")
BATCH = 25
FINGERPRINT_EPISODES = 6
TOLERATED_FAILURES = 20  # beyond one for each success


def collect(
    task: str,
    episodes: int,
    folder: Path,
    workers: Workers = None,
    sensors: Sequence[str] = SENSORS,
    image_size: int = 96,
    **options: Any,
) -> Store:
    """Fills `folder/task` up to `episodes` successes, from the train split's seeds in order.

    Run again, it goes on where it stopped. It gives up if the expert fails more often than it succeeds. Further
    keywords are options of the env.
    """
    options = _options(sensors, image_size) | options
    prepare(expert_of(task), task, "train", **options)[0].close()  # bad options fail here, before anything is written
    store = Store(Path(folder) / short_name(task))
    store.claim({"task": env_id(task), "split": "train", "env": options, "versions": versions()})
    successes, failures = set(store.seeds()), set(store.seeds(succeeded=False))
    with tqdm(
        desc=f"collecting {short_name(task)}", total=episodes, initial=min(len(successes), episodes), unit="episode"
    ) as bar:
        while seeds := _still_wanted(episodes, successes, failures):
            jobs = [partial(_fill, task, options, store, batch) for batch in batches(seeds, BATCH)]
            for outcomes in spread(jobs, workers):
                for seed, succeeded in outcomes.items():
                    (successes if succeeded else failures).add(seed)
                tried = len(successes) + len(failures)
                bar.set_postfix(success=f"{len(successes) / tried:.1%}", refresh=False)
                bar.update(sum(outcomes.values()))
                if len(failures) > len(successes) + TOLERATED_FAILURES:
                    raise InputError(
                        f"Gave up on {task}: its expert succeeded in {len(successes)} of {tried} episodes."
                    )
    return store


def fingerprint(task: str, sensors: Sequence[str], image_size: int, **options: Any) -> str:
    """A hash of a few demonstrations. It changes with the physics, the sensors, the task or its expert."""
    digest = hashlib.sha256()
    for episode in _demonstrate(task, _options(sensors, image_size) | options, range(FINGERPRINT_EPISODES)):
        digest.update(episode.instruction.encode())
        for values in episode.streams.values():
            digest.update(values.tobytes())
    return digest.hexdigest()[:16]


def _still_wanted(episodes: int, successes: set[int], failures: set[int]) -> list[int]:
    """The untried among the first seeds that may succeed. An interrupted larger run may have left gaps there."""
    hopeful = itertools.islice((seed for seed in itertools.count() if seed not in failures), episodes)
    return [seed for seed in hopeful if seed not in successes]


def _options(sensors: Sequence[str], image_size: int) -> dict[str, Any]:
    return {"sensors": sorted(set(sensors)), "image_size": image_size, "control": "target"}


def _fill(task: str, options: dict[str, Any], store: Store, seeds: Sequence[int]) -> dict[int, bool]:
    outcomes = {}
    for episode in _demonstrate(task, options, seeds):
        store.write(episode)
        outcomes[episode.seed] = episode.score == 1.0
    return outcomes


def _demonstrate(task: str, options: dict[str, Any], seeds: Sequence[int]) -> Iterator[Episode]:
    env, expert = prepare(expert_of(task, disturbed=True), task, "train", **options)
    with Recorder(env) as recorder:
        for seed in seeds:
            record = run_episode(recorder, expert, seed, lambda _: recorder.note(slipping=expert.slipping))
            if record.is_fault:
                raise RuntimeError(f"The expert of {task} failed on seed {seed} with {record.failure}")
            yield recorder.episode(seed)
