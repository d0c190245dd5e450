"""UMI's replay buffer: all episodes end to end, with a row for each camera frame."""

import os
import zipfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from wrenchbench.controllers.command import ACTION_HZ, WIDTH
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.formats import zarr_stores
from wrenchbench.demonstrations.formats.recording import Recording, Signal, poses_at, poses_from, poses_of, values_at
from wrenchbench.envs.errors import InputError

CAMERA_HZ = 60000 / 1001  # a GoPro's, for buffers that have no time stamps
ROWS_PER_STEP = 3  # UMI trains on every third row
POSITION, ROTATION, OPENING, CAMERA = (
    "robot0_eef_pos",
    "robot0_eef_rot_axis_angle",
    "robot0_gripper_width",
    "camera0_rgb",
)
ENDS = ("robot0_demo_start_pose", "robot0_demo_end_pose")
NEEDS, HOLDS = ("proprio", "wrist_rgb"), ("proprio", "wrist_rgb", "command")
LOSES = "the commands' stiffness, grip force and expected wrench"


def read(path: Path) -> Iterator[tuple[int, Any]]:
    """Each episode's number, and a function that gives its recording."""
    with zarr_stores.reading(path) as root:
        if "meta/episode_ends" not in root:
            raise InputError(f"{path} has no meta/episode_ends, so it is no UMI replay buffer.")
        ends, arrays = root["meta/episode_ends"][:].tolist(), dict(root["data"].arrays())
        notes = root.attrs.get(zarr_stores.NOTES, [])
        if len(notes) != len(ends):
            notes = [{"seed": index, "instruction": ""} for index in range(len(ends))]
        for start, end, note in zip([0, *ends], ends, notes, strict=False):
            yield note["seed"], partial(_recording, arrays, slice(start, end), note["instruction"])


def _recording(arrays: dict[str, Any], rows: slice, instruction: str) -> Recording:
    if "robot1_eef_pos" in arrays:
        raise InputError("it has two arms")
    poses = poses_from(arrays[POSITION][rows], arrays[ROTATION][rows])
    times = arrays["timestamp"][rows].ravel() if "timestamp" in arrays else np.arange(len(poses)) / CAMERA_HZ
    actions = arrays["action"][rows] if "action" in arrays else None
    return Recording(
        Signal(times, poses),
        Signal(times, arrays[OPENING][rows].ravel()),
        {"wrist_rgb": zarr_stores.frames(times, arrays[CAMERA], rows.start)},
        commands=None if actions is None else Signal(times, poses_from(actions[:, :3], actions[:, 3:6])),
        commanded_widths=None if actions is None else Signal(times, actions[:, 6]),
        instruction=instruction,
        unread=frozenset(arrays) - {POSITION, ROTATION, OPENING, CAMERA, *ENDS, "timestamp", "action"},
    )


def write(episodes: Iterable[Episode], setup: dict[str, Any], out: Path) -> None:
    """A zip file, with rows at 60 Hz. Poses between steps are interpolated, and frames and commands are held."""
    folder = out.with_name("buffer")
    root, notes, ends = zarr_stores.new_group(folder), [], [0]
    data = root.create_group("data")
    for episode in episodes:
        for name, values in _rows(episode).items():
            zarr_stores.append(data, name, values)
        notes.append({"seed": episode.seed, "instruction": episode.instruction})
        ends.append(ends[-1] + len(values))
    zarr_stores.create(root.create_group("meta"), "episode_ends", np.array(ends[1:], np.int64))
    root.attrs[zarr_stores.NOTES] = notes
    with zipfile.ZipFile(out, "w") as archive:
        for parent, _, names in os.walk(folder):
            for file in (Path(parent, name) for name in sorted(names)):
                archive.write(file, file.relative_to(folder))
                file.unlink()


def _rows(episode: Episode) -> dict[str, np.ndarray]:
    proprio, commands = episode.streams["proprio"], episode.streams["command"]
    steps = np.arange(episode.steps * ROWS_PER_STEP + 1) / ROWS_PER_STEP
    known, held = np.arange(len(proprio), dtype=float), steps.astype(int)
    poses = _vectors(poses_at(Signal(known, poses_of(proprio)), steps))
    actions = np.column_stack((_vectors(poses_of(commands)), commands[:, WIDTH]))
    numbers = {
        POSITION: poses[:, :3],
        ROTATION: poses[:, 3:],
        OPENING: values_at(Signal(known, proprio[:, WIDTH, None]), steps),
        **{name: np.broadcast_to(end, poses.shape) for name, end in zip(ENDS, poses[[0, -1]], strict=True)},
        "action": actions[held.clip(max=len(actions) - 1)],
    }
    others = {"timestamp": steps / ACTION_HZ, CAMERA: episode.at("wrist_rgb", held)}
    return {name: values.astype(np.float32) for name, values in numbers.items()} | others


def _vectors(poses: np.ndarray) -> np.ndarray:
    return np.hstack((poses[:, :3, 3], Rotation.from_matrix(poses[:, :3, :3]).as_rotvec()))
