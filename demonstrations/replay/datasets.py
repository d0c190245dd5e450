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
from wrenchbench.demonstrations.replay.replay import MAX_PRESS, OPTIONS, env_options, replay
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
    """Reads pose files, and returns for each the TCP's path in the base frame, with a pose for each step.

    Raises:
        InputError: If a file cannot be read, or the arm cannot follow a track.
    """
    calibration = read_yaml(Calibration, calibration_file)
    base_from_camera = calibration.base_from_camera(calibration_file.parent)
    tool_from_tcp = np.array(calibration.tool_from_tcp)
    return [
        arm_path(read_track(track, calibration.fps, quaternion), base_from_camera, tool_from_tcp) for track in tracks
    ]


def claim(folder: Path, task: str | None, options: dict[str, Any], press: float = 0.0, real_rig: bool = False) -> Store:
    """Starts or continues a dataset for replays in a task's scene, at a bare table, or on a real rig."""
    if real_rig:
        env = REAL_ID
    elif task:
        env = env_id(task)
    else:
        env = None
    made_by = demonstrations_identity(task, __name__) if task and not real_rig else code_identity(__name__)
    store = Store(folder)
    setup: dict[str, Any] = {"task": env, "split": "train", "env": options}
    if press:
        setup["press"] = press
    store.claim(setup, made_by)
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
    press: float = 0.0,
) -> Iterator[Episode]:
    """Replays each track on the arm, and stores its episode. Every track is checked before the first is replayed.

    Args:
        tracks: Pose files, or folders of them, as `read_track` takes them.
        calibration_file: The YAML file of a `Calibration`.
        out: The dataset's folder.
        task: The task in whose scene to replay, with the episode's number as the seed. By default, the table is bare.
        number: The first episode's number. By default, each has the number that ends its track's name, or else the
            lowest that is free.
        quaternion: The order of unnamed quaternion columns, "xyzw" or "wxyz".
        image_size: The side of the external camera's frames, in pixels.
        stereo: Whether to write a simulated stereo pair's frames to `out/stereo`.
        rig: A rig file, to replay on a real arm. The operator then sets up the scene.
        press: For a rigid tool in simulation, the force to press with, in newtons, as `replay` takes it.

    Yields:
        Each episode, once it is stored.

    Raises:
        InputError: If a file cannot be read, the arm cannot follow a track, an episode's number is taken, or the press
            cannot be used.
    """
    if not 0 <= press <= MAX_PRESS:
        raise InputError(f"--press is {press:g}; it must be from 0 to {MAX_PRESS:g} newtons.")
    if rig and press:
        raise InputError("--press is for the simulated rig. On a real one, use a tool that gives.")
    paths = arm_paths(tracks, calibration_file, quaternion)
    numbers = _episode_numbers(tracks, number, Store(out))
    options: dict[str, Any] = env_options(press) | {"image_size": image_size}
    if rig and stereo:
        raise InputError("--stereo films the simulated rig. Record a real pair with its own software.")
    if rig:
        options |= _real_options(rig, paths)
    with closing(real.make_env(rig, task=task, **options) if rig else make_env(task or Bare, **options)) as env:
        store = claim(out, task, options, press, real_rig=bool(rig))
        for path, seed in zip(paths, numbers, strict=True):
            cameras = StereoRecorder(env.rig, image_size)  # type: ignore[arg-type]
            episode = replay(env, path, seed, cameras.shoot if stereo else None, press).episode
            if task is None and rig is None and not episode.failure:
                episode = replace(episode, score=1.0)
            if stereo:
                write_yaml(cameras.calibration(), out / "stereo" / "calibration.yaml")
                folder = out / "stereo" / str(seed)
                write_frames([left for left, _ in cameras.pairs], folder / "left")
                write_frames([right for _, right in cameras.pairs], folder / "right")
            store.write(episode)
            yield episode


def _real_options(rig: Path, paths: Sequence[Track]) -> dict[str, Any]:
    """Checks that every path is within a real rig's limits, and returns the env's options for that rig.

    Without fitted dynamics, the rig's own sensor gives the wrench.
    """
    config = real.load_rig(rig)
    for path in paths:
        for index, tcp in enumerate(path.poses):
            if not config.limits.contains(tcp[:3, 3]):
                raise path.error(index, f"the hand would leave the workspace of {rig}")
        if (path.moves() * ACTION_HZ > (config.limits.speed, config.limits.angular_speed)).any():
            raise InputError(
                f"{path.name} is faster than the limits of {rig}. Slow it with a lower fps, or raise them."
            )
    sensors = [name for name in OPTIONS["sensors"] if name in real.available_sensors(config)]
    return {"sensors": sensors, "wrench_source": "joint_torque" if config.arm.dynamics else "sensor"}


def _episode_numbers(tracks: Sequence[Path], first: int | None, store: Store) -> list[int]:
    """Numbers the tracks from `first` on, or by the number that ends each name, or with the lowest free ones.

    No stored episode is ever replaced.
    """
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
