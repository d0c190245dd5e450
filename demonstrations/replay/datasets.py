"""Force-labelled datasets from users' tracks."""

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wrenchbench.common.errors import InputError
from wrenchbench.common.identity import code_identity
from wrenchbench.common.settings import read_yaml, write_yaml
from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.replay.calibration import Calibration
from wrenchbench.demonstrations.replay.replay import OPTIONS, replay
from wrenchbench.demonstrations.replay.track import Track, arm_path
from wrenchbench.demonstrations.replay.track_files import read_track
from wrenchbench.demonstrations.store import Store
from wrenchbench.demonstrations.views.cameras import StereoRecorder
from wrenchbench.demonstrations.views.folders import write_frames
from wrenchbench.envs.real import make as real
from wrenchbench.envs.registry import REAL_ID, env_id
from wrenchbench.envs.sim.bare import Bare
from wrenchbench.envs.sim.make import make_env
from wrenchbench.envs.sim.task_identity import demonstrations_identity


def arm_paths(tracks: Sequence[Path], calibration_file: Path, quaternion: str | None = None) -> list[Track]:
    calibration = read_yaml(Calibration, calibration_file)
    frames = calibration.base_from_camera(calibration_file.parent), np.array(calibration.tool_from_tcp)
    return [arm_path(read_track(track, calibration.fps, quaternion), *frames) for track in tracks]


def claim(folder: Path, task: str | None, options: dict[str, Any], real_rig: bool = False) -> Store:
    """A dataset for replays in a task's scene, at a bare table, or on a real rig."""
    env = REAL_ID if real_rig else task and env_id(task)
    made_by = demonstrations_identity(task, __name__) if task and not real_rig else code_identity(__name__)
    store = Store(folder)
    store.claim({"task": env, "split": "train", "env": options}, made_by)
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
    rig: Path | None = None,
) -> Iterator[Episode]:
    """Replays each track in the task's scene of its episode's number, or at a bare table, and stores it in `out`.

    Every track is checked before the first is replayed. With `stereo`, both cameras' frames go to `out/stereo`. With a
    `rig` file, the operator sets up the scene.
    """
    paths, numbers = arm_paths(tracks, calibration_file, quaternion), _episode_numbers(tracks, number, Store(out))
    options: dict[str, Any] = OPTIONS | {"image_size": image_size}
    if rig and stereo:
        raise InputError("--stereo films the simulated rig. Record a real pair with its own software.")
    if rig:
        options |= _real_options(rig, paths)
    with closing(real.make_env(rig, task=task, **options) if rig else make_env(task or Bare, **options)) as env:
        store = claim(out, task, options, real_rig=bool(rig))
        for path, seed in zip(paths, numbers, strict=True):
            cameras = StereoRecorder(env.rig, image_size)  # type: ignore[arg-type]
            episode = replay(env, path, seed, cameras.shoot if stereo else None).episode
            if task is None and rig is None and not episode.failure:
                episode = replace(episode, score=1.0)
            if stereo:
                write_yaml(cameras.calibration(), out / "stereo" / "calibration.yaml")
                for side, frames in zip(("left", "right"), zip(*cameras.pairs, strict=True), strict=True):
                    write_frames(frames, out / "stereo" / str(seed) / side)
            store.write(episode)
            yield episode


def _real_options(rig: Path, paths: Sequence[Track]) -> dict[str, Any]:
    """Without fitted dynamics, the rig's own sensor gives the wrench. Every path must be within its limits."""
    config = real.load_rig(rig)
    for path in paths:
        for index in (index for index, tcp in enumerate(path.poses) if not config.limits.contains(tcp[:3, 3])):
            raise path.error(index, f"the hand would leave the workspace of {rig}")
        if (path.moves() * ACTION_HZ > (config.limits.speed, config.limits.angular_speed)).any():
            raise InputError(
                f"{path.name} is faster than the limits of {rig}. Slow it with a lower fps, or raise them."
            )
    sensors = [name for name in OPTIONS["sensors"] if name in real.available_sensors(config)]
    return {"sensors": sensors, "wrench_source": "joint_torque" if config.arm.dynamics else "sensor"}


def _episode_numbers(tracks: Sequence[Path], first: int | None, store: Store) -> list[int]:
    """From `first` on; or the number that ends each name; or the lowest that are free. None is ever replaced."""
    taken = store.tried()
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
