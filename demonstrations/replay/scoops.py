"""The whole way from the stand-in's scoops to a force-labelled dataset, through the files that a user would have."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal

import gymnasium
import numpy as np
from pydantic import Field, PositiveInt

from wrenchbench.common.parallel import Workers, parallel_map
from wrenchbench.common.progress import progress_bar
from wrenchbench.common.settings import Settings
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.replay import studio
from wrenchbench.demonstrations.replay.datasets import arm_paths, claim
from wrenchbench.demonstrations.replay.replay import MAX_PRESS, env_options, replay
from wrenchbench.demonstrations.replay.track import Track
from wrenchbench.demonstrations.replay.track_files import write_track
from wrenchbench.demonstrations.replay.tracker import Tracker
from wrenchbench.demonstrations.store import Store
from wrenchbench.demonstrations.views.cameras import FIELD, StereoRecorder
from wrenchbench.demonstrations.views.novel import ViewSettings, synthesise, with_views
from wrenchbench.envs.registry import env_id

ScoopingTask = Literal["Scoop", "RigidScoop"]


class Scoops(Settings):
    """Sets the task and the size of a scooping dataset, and the faults of the tracker that it is recorded with."""

    task: ScoopingTask = "Scoop"
    demonstrations: PositiveInt  # each lasts about 8 s
    tracker: Tracker = Tracker()
    press: float = Field(default=0.0, ge=0, le=MAX_PRESS)  # N, as `replay` takes it; a rigid spoon needs one
    image_size: PositiveInt
    views: int = Field(ge=0)  # novel ones, of each replay
    view_distance: float = Field(ge=0, le=0.2)  # m; the most that a novel viewpoint is from the left camera

    def view_settings(self) -> ViewSettings:
        """Returns the settings of each replay's novel views."""
        return ViewSettings(count=self.views, distance=self.view_distance, size=self.image_size, field=FIELD)


def tracked(performance: studio.Performance, tracker: Tracker, seed: int) -> Track:
    """Returns what a tracker makes of the stand-in's scoop. `seed` draws the tracker's errors."""
    return tracker.observe(performance.track, np.random.default_rng(seed))


def demonstrate(task: str, seeds: Sequence[int], tracker: Tracker, folder: Path, workers: Workers) -> list[Path]:
    """Has the scripted stand-in for a person scoop, and writes the files that a user would have of that.

    Args:
        task: One of `ScoopingTask`.
        seeds: The train split's seeds, one for each scoop.
        tracker: The faults of the pose tracker.
        folder: It gets a track for each seed, and `calibration.yaml` with its picture of the board.
        workers: A number of processes, None for one a core, or a Dask scheduler's address.

    Returns:
        The tracks' files, in the order of `seeds`.
    """
    studio.write_calibration(folder)
    jobs = [partial(_write_demonstration, task, seed, tracker, folder / f"{seed:06d}.csv") for seed in seeds]
    return list(
        progress_bar(parallel_map(jobs, workers), desc="demonstrating", total=len(jobs), leave=False, unit="scoop")
    )


def collect_scoops(settings: Scoops, folder: Path, workers: Workers) -> Store:
    """Demonstrates and replays scoops into the dataset `folder/TASK`. Run again, it goes on where it stopped."""
    options = env_options(settings.press) | {"image_size": settings.image_size}
    store = claim(folder / settings.task, settings.task, options, settings.press)
    seeds = sorted(set(range(settings.demonstrations)) - store.tried())
    if seeds:
        tracks = demonstrate(settings.task, seeds, settings.tracker, folder / "tracks", workers)
        paths = arm_paths(tracks, folder / "tracks" / "calibration.yaml")
        jobs = [partial(_store_replay, store, path, seed, settings) for path, seed in zip(paths, seeds, strict=True)]
        list(progress_bar(parallel_map(jobs, workers), desc="replaying", total=len(jobs), leave=False, unit="scoop"))
    return store


def _write_demonstration(task: str, seed: int, tracker: Tracker, path: Path) -> Path:
    write_track(tracked(studio.perform(task, "train", seed), tracker, seed), path)
    return path


def _store_replay(store: Store, path: Track, seed: int, settings: Scoops) -> None:
    store.write(_replay(path, seed, settings))


def _replay(path: Track, seed: int, settings: Scoops) -> Episode:
    with gymnasium.make(env_id(settings.task), image_size=settings.image_size, **env_options(settings.press)) as env:
        stereo = StereoRecorder(env.get_wrapper_attr("rig"), settings.image_size)
        episode = replay(env, path, seed, stereo.shoot if settings.views else None, settings.press).episode
    if settings.views:
        views = synthesise(stereo.pairs, stereo.calibration(), settings.view_settings(), np.random.default_rng(seed))
        episode = with_views(episode, [view.frames for view in views])
    return episode
