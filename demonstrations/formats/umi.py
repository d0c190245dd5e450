"""UMI's replay buffer: all episodes end to end, with a row for each camera frame."""

import itertools
import os
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from wrenchbench.common.errors import InputError
from wrenchbench.controllers.command import ACTION_HZ, WIDTH
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.formats import rotations, umi_axes, zarr_stores
from wrenchbench.demonstrations.formats.recording import Recording, Signal, poses_at, poses_from, poses_of, values_at

CAMERA_HZ = 60000 / 1001  # a GoPro's, for buffers that have no time stamps
ROWS_PER_STEP = 3  # UMI trains on every third row
POSITION = "robot0_eef_pos"
ROTATION = "robot0_eef_rot_axis_angle"
OPENING = "robot0_gripper_width"
CAMERA = "camera0_rgb"
OPTIONAL = ("timestamp", "action")  # our export always has them
ENDS = ("robot0_demo_start_pose", "robot0_demo_end_pose")  # copies of an episode's first and last pose
# The columns of `action`.
ACTION_POSITION = slice(0, 3)
ACTION_ROTATION = slice(3, 6)
ACTION_WIDTH = 6
ACTION_SIZE = 7
NEEDS = ("proprio", "wrist_rgb")
HOLDS = (*NEEDS, "command")
LOSES = "the commands' stiffness, grip force and expected wrench"


def read(path: Path, fill_missing_chunks: bool = False) -> Iterator[tuple[int, Callable[[], Recording]]]:
    """Goes through a buffer's episodes.

    Args:
        path: A zip file or a folder.
        fill_missing_chunks: Whether to read a missing chunk as its array's fill value.

    Yields:
        Each episode's number, and a function that reads it.

    Raises:
        InputError: It is no replay buffer, or its arrays and its episodes' ends do not agree.
    """
    with zarr_stores.reading(path, fill_missing_chunks) as root:
        if "meta" not in root.names or "episode_ends" not in (meta := root.group("meta")).names:
            raise InputError("it has no meta/episode_ends, so it is no UMI replay buffer")
        ends = meta.numbers("episode_ends", 1).ravel().astype(int).tolist()
        spans = [range(start, end) for start, end in itertools.pairwise([0, *ends])]
        if not spans or not all(spans):
            raise InputError("meta/episode_ends does not rise")
        data = root.group("data")
        notes = root.attributes.get(zarr_stores.NOTES, [])
        optional = [name for name in OPTIONAL if name in data.names or notes]
        spare = _common_length(data, (POSITION, ROTATION, OPENING, CAMERA, *optional), ends[-1]) - ends[-1]
        unread = root.unread() | meta.unread(prefix="meta/") | data.unread(ENDS)
        if spare:
            unread.add(f"{spare} rows after the last episode's end")
        if len(notes) != len(spans):  # episodes were added or dropped, and only the axes are still known
            if notes:
                notes = [notes[0] | {"seed": index, "instruction": ""} for index in range(len(spans))]
            else:
                notes = [{} for _ in spans]
        for index, (rows, note) in enumerate(zip(spans, notes, strict=True)):
            yield note.get("seed", index), partial(_recording, data, rows, note, frozenset(unread))


def _common_length(data: zarr_stores.Group, names: Iterable[str], least: int) -> int:
    length = data.length(POSITION)
    for name in names:
        if data.length(name) != length:
            raise InputError(f"{name} has {data.length(name)} rows, and {POSITION} has {length}")
    if length < least:
        raise InputError(f"its arrays have {length} rows, and meta/episode_ends counts {least}")
    return length


def _recording(data: zarr_stores.Group, rows: range, note: dict[str, Any], unread: frozenset[str]) -> Recording:
    if "robot1_eef_pos" in data.names:
        raise InputError("it has two arms")
    poses = poses_from(data.numbers(POSITION, 3, rows), data.numbers(ROTATION, 3, rows))
    is_timed = "timestamp" in data.names
    times = data.numbers("timestamp", 1, rows).ravel() if is_timed else np.arange(len(rows)) / CAMERA_HZ
    actions = data.numbers("action", ACTION_SIZE, rows) if "action" in data.names else None
    # Earlier versions' exports left out the widths of a tool that has no fingers, which are all zero.
    has_no_fingers = umi_axes.is_in_our_axes(note) and actions is not None and not actions[:, ACTION_WIDTH].any()
    widths = data.numbers(OPENING, 1, rows, may_be_empty=has_no_fingers).ravel()
    frames = data.frames(CAMERA, times, rows)
    commands = None
    commanded_widths = None
    if actions is not None:
        commands = Signal(times, poses_from(actions[:, ACTION_POSITION], actions[:, ACTION_ROTATION]))
        commanded_widths = Signal(times, actions[:, ACTION_WIDTH])
    recording = Recording(
        poses=Signal(times, poses),
        widths=Signal(times, widths),
        frames={"wrist_rgb": frames},
        commands=commands,
        commanded_widths=commanded_widths,
        instruction=note.get("instruction", ""),
        unread=unread,
        filled=frozenset(data.filled),
    )
    return recording if umi_axes.is_in_our_axes(note) else umi_axes.turned(recording)


def write(episodes: Iterable[Episode], setup: dict[str, Any], out: Path) -> set[str]:
    """Writes a zip file with rows at 60 Hz. Poses between steps are interpolated, and frames and commands are held.

    Args:
        episodes: With the streams of `HOLDS`.
        setup: The contents of the dataset's `dataset.json`.
        out: The new file, in a folder that is free for scratch work.

    Returns:
        What its user must know, which is nothing.
    """
    folder = out.with_name("buffer")
    root = zarr_stores.new_group(folder)
    data = root.create_group("data")
    notes = []
    lengths = []
    first_vector = None
    for episode in episodes:
        arrays = _rows(episode, first_vector)
        first_vector = arrays[ROTATION][0] if first_vector is None else first_vector
        for name, values in arrays.items():
            zarr_stores.append(data, name, values)
        notes.append({"seed": episode.seed, "instruction": episode.instruction, **umi_axes.MARK})
        lengths.append(len(arrays[POSITION]))
    zarr_stores.append(root.create_group("meta"), "episode_ends", np.cumsum(lengths, dtype=np.int64))
    root.attrs[zarr_stores.NOTES] = notes
    with zipfile.ZipFile(out, "w") as archive:
        for parent, _, names in os.walk(folder):
            for file in (Path(parent, name) for name in sorted(names)):
                archive.write(file, file.relative_to(folder))
                file.unlink()
    return set()


def _rows(episode: Episode, first_vector: np.ndarray | None) -> dict[str, np.ndarray]:
    proprio = episode.streams["proprio"]
    commands = episode.streams["command"]
    steps = np.arange(episode.steps * ROWS_PER_STEP + 1) / ROWS_PER_STEP
    known = np.arange(len(proprio), dtype=float)
    held = steps.astype(int)
    achieved = umi_axes.turned_poses(poses_at(Signal(known, poses_of(proprio)), steps))
    vectors = rotations.smooth_vectors(achieved, first_vector)
    poses = np.hstack((achieved[:, :3, 3], vectors))
    targets = umi_axes.turned_poses(poses_of(commands))
    target_vectors = rotations.nearest_vectors(targets, vectors[:-1:ROWS_PER_STEP])
    actions = np.column_stack((targets[:, :3, 3], target_vectors, commands[:, WIDTH]))
    numbers = {
        POSITION: poses[:, :3],
        ROTATION: vectors,
        OPENING: values_at(Signal(known, proprio[:, WIDTH, None]), steps),
        **{name: np.broadcast_to(end, poses.shape) for name, end in zip(ENDS, poses[[0, -1]], strict=True)},
        "action": actions[held.clip(max=len(actions) - 1)],
    }
    others = {"timestamp": steps / ACTION_HZ, CAMERA: umi_axes.turned_images(episode.at("wrist_rgb", held))}
    return {name: values.astype(np.float32) for name, values in numbers.items()} | others
