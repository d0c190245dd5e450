"""Force-labelled datasets from users' tracks."""

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from wrenchbench.demonstrations.replay.calibration import Calibration
from wrenchbench.demonstrations.replay.replay import OPTIONS, replay
from wrenchbench.demonstrations.replay.track import Track, arm_path
from wrenchbench.demonstrations.replay.track_files import read_track
from wrenchbench.demonstrations.store import Episode, Store
from wrenchbench.demonstrations.views.cameras import StereoRecorder
from wrenchbench.demonstrations.views.folders import write_frames
from wrenchbench.envs.errors import InputError
from wrenchbench.envs.provenance import versions
from wrenchbench.envs.registry import env_id
from wrenchbench.envs.settings import read_yaml, write_yaml
from wrenchbench.envs.sim.bare import Bare
from wrenchbench.envs.sim.make import make_env


def arm_paths(tracks: Sequence[Path], calibration_file: Path, quaternion: str | None = None) -> list[Track]:
    calibration = read_yaml(Calibration, calibration_file)
    frames = calibration.base_from_camera(calibration_file.parent), np.array(calibration.tool_from_tcp)
    return [arm_path(read_track(track, calibration.fps, quaternion), *frames) for track in tracks]


def claim(folder: Path, task: str | None, image_size: int) -> Store:
    store, options = Store(folder), OPTIONS | {"image_size": image_size}
    store.claim({"task": task and env_id(task), "split": "train", "env": options, "versions": versions()})
    return store


def replay_files(
    tracks: Sequence[Path],
    calibration_file: Path,
    out: Path,
    task: str | None = None,
    number: int | None = None,
    quaternion: str | None = None,
    image_size: int = 96,
    stereo: bool = False,
) -> Iterator[Episode]:
    """Replays each track in the task's scene of its episode's number, or at a bare table, and stores it in `out`.

    Every track is checked before the first is replayed. With `stereo`, both cameras' frames go to `out/stereo`.
    """
    paths, numbers = arm_paths(tracks, calibration_file, quaternion), _episode_numbers(tracks, number, Store(out))
    with closing(make_env(task or Bare, image_size=image_size, **OPTIONS)) as env:
        store = claim(out, task, image_size)
        for path, seed in zip(paths, numbers, strict=True):
            cameras = StereoRecorder(env.rig, image_size)  # type: ignore[arg-type]
            episode = replay(env, path, seed, cameras.shoot if stereo else None).episode
            if task is None and not episode.failure:
                episode = replace(episode, score=1.0)
            if stereo:
                write_yaml(cameras.calibration(), out / "stereo" / "calibration.yaml")
                for side, frames in zip(("left", "right"), zip(*cameras.pairs, strict=True), strict=True):
                    write_frames(frames, out / "stereo" / str(seed) / side)
            store.write(episode)
            yield episode


def _episode_numbers(tracks: Sequence[Path], first: int | None, store: Store) -> list[int]:
    """From `first` on; or the number that ends each name; or the lowest that are free. None is ever replaced."""
    taken = {*store.seeds(), *store.seeds(succeeded=False)}
    named = [re.search(r"\d{1,18}$", track.stem) for track in tracks]
    if first is not None:
        numbers = list(range(first, first + len(tracks)))
    elif all(named):
        numbers = [int(match[0]) for match in named if match]
    else:
        numbers = list(itertools.islice((n for n in itertools.count() if n not in taken), len(tracks)))
    for track, number in zip(tracks, numbers, strict=True):
        if number in taken:
            raise InputError(f"{track} would be episode {number} of {store.folder}, which is taken. Pass --episode.")
        taken.add(number)
    return numbers
