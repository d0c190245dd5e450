"""The whole way from the stand-in's scoops to a force-labelled dataset, through the files that a user would have."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
from pydantic import Field, PositiveInt

from wrenchbench.common.parallel import Workers, parallel_map
from wrenchbench.common.progress import progress_bar
from wrenchbench.common.settings import Settings
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.replay import studio
from wrenchbench.demonstrations.replay.datasets import arm_paths, claim
from wrenchbench.demonstrations.replay.replay import OPTIONS, replay
from wrenchbench.demonstrations.replay.track import Track
from wrenchbench.demonstrations.replay.track_files import write_track
from wrenchbench.demonstrations.replay.tracker import Tracker
from wrenchbench.demonstrations.store import Store
from wrenchbench.demonstrations.views.cameras import FIELD, StereoRecorder
from wrenchbench.demonstrations.views.novel import ViewSettings, synthesise, with_views
from wrenchbench.envs.registry import env_id

TASK = "Scoop"


class Scoops(Settings):
    demonstrations: PositiveInt  # each lasts about 7.7 s
    tracker: Tracker = Tracker()
    image_size: PositiveInt
    views: int = Field(ge=0)  # novel ones, of each replay
    view_distance: float = Field(ge=0, le=0.2)

    def view_settings(self) -> ViewSettings:
        return ViewSettings(count=self.views, distance=self.view_distance, size=self.image_size, field=FIELD)


def tracked(performance: studio.Performance, tracker: Tracker, seed: int) -> Track:
    return tracker.observe(performance.track, np.random.default_rng(seed))


def demonstrate(seeds: Sequence[int], tracker: Tracker, folder: Path, workers: Workers) -> list[Path]:
    """Writes a track for each of the train split's `seeds`, and `calibration.yaml` with its picture of the board."""
    studio.write_calibration(folder)
    jobs = [partial(_write_demonstration, seed, tracker, folder / f"{seed:06d}.csv") for seed in seeds]
    return list(progress_bar(parallel_map(jobs, workers), "demonstrating", len(jobs), leave=False, unit="scoop"))


def collect_scoops(settings: Scoops, folder: Path, workers: Workers) -> Store:
    """Run again, it goes on where it stopped."""
    store = claim(folder / TASK, TASK, OPTIONS | {"image_size": settings.image_size})
    seeds = sorted(set(range(settings.demonstrations)) - store.tried())
    if seeds:
        tracks = demonstrate(seeds, settings.tracker, folder / "tracks", workers)
        paths = arm_paths(tracks, folder / "tracks" / "calibration.yaml")
        jobs = [partial(_store_replay, store, *job, settings) for job in zip(paths, seeds, strict=True)]
        list(progress_bar(parallel_map(jobs, workers), "replaying", len(jobs), leave=False, unit="scoop"))
    return store


def _write_demonstration(seed: int, tracker: Tracker, path: Path) -> Path:
    write_track(tracked(studio.perform("train", seed), tracker, seed), path)
    return path


def _store_replay(store: Store, path: Track, seed: int, settings: Scoops) -> None:
    store.write(_replay(path, seed, settings))


def _replay(path: Track, seed: int, settings: Scoops) -> Episode:
    with gymnasium.make(env_id(TASK), image_size=settings.image_size, **OPTIONS) as env:
        stereo = StereoRecorder(env.get_wrapper_attr("rig"), settings.image_size)
        episode = replay(env, path, seed, stereo.shoot if settings.views else None).episode
    if settings.views:
        views = synthesise(stereo.pairs, stereo.calibration(), settings.view_settings(), np.random.default_rng(seed))
        episode = with_views(episode, [view.frames for view in views])
    return episode
