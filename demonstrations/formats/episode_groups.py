"""The layout that ACP and UMI-FT share: a Zarr group for each episode, and time stamps for each stream."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from wrenchbench.common.errors import InputError
from wrenchbench.demonstrations.formats import zarr_stores
from wrenchbench.demonstrations.formats.recording import Frames, Recording, Signal, poses_from

POSE = "ts_pose_fb_0"
COMMAND = "ts_pose_command_0"
EPISODE = re.compile(r"(?:episode_)?(\d{1,18})")
LENGTHS = re.compile(r"episode_\w+_len")  # arrays in `meta` that have a row for each episode


class Streams:
    """Reads one episode's arrays, each with its clock.

    Attributes:
        group: The episode's Zarr group.
        notes: What our export noted of the episode. Other writers leave none.
    """

    def __init__(self, group: zarr_stores.Group, seconds: float) -> None:
        self.group = group
        self.notes = group.attributes.get(zarr_stores.NOTES, {})
        self._seconds = seconds
        if "ts_pose_fb_1" in group.names:
            raise InputError("it has two arms")

    def signal(self, name: str, columns: int, clock: str) -> Signal:
        """Reads the array `name`, (n, columns), with the times of the array `clock`, in seconds."""
        return Signal(self._times(name, clock), self.group.numbers(name, columns))

    def frames(self) -> dict[str, Frames]:
        """Returns the wrist camera's frames, by our name for it."""
        return {"wrist_rgb": self.group.frames("rgb_0", self._times("rgb_0", "rgb_time_stamps_0"))}

    def poses(self, tool_from_tcp: np.ndarray) -> tuple[Signal, Signal | None]:
        """Returns the TCP's achieved and commanded poses, each (n, 4, 4).

        A hand-held gripper has no commands, but a copy of its poses. The commands are then None.
        """
        achieved = self._poses(POSE, tool_from_tcp)
        if COMMAND not in self.group.names and not self.notes:  # our export always has them
            return achieved, None
        commanded = self._poses(COMMAND, tool_from_tcp)
        if np.array_equal(achieved.values, commanded.values):
            return achieved, None
        return achieved, commanded

    def _poses(self, name: str, tool_from_tcp: np.ndarray) -> Signal:
        times, rows = self.signal(name, 7, "robot_time_stamps_0")
        return Signal(times, poses_from(rows[:, :3], rows[:, 3:]) @ tool_from_tcp)

    def _times(self, name: str, clock: str) -> np.ndarray:
        if self.group.length(name) != self.group.length(clock):
            raise InputError(f"{name} has {self.group.length(name)} rows, and {clock} has {self.group.length(clock)}")
        return self.group.numbers(clock, 1).ravel() * self._seconds


def read(
    path: Path, seconds: float, recording: Callable[[Streams], Recording], fill_missing_chunks: bool
) -> Iterator[tuple[int, Callable[[], Recording]]]:
    """Goes through a store's episodes.

    Args:
        path: The store.
        seconds: The length of its time stamps' unit.
        recording: Reads one episode.
        fill_missing_chunks: Whether to read a missing chunk as its array's fill value.

    Yields:
        Each episode's number, and a function that reads it.

    Raises:
        InputError: It is no such store, or two episodes have one number.
    """
    with zarr_stores.reading(path, fill_missing_chunks) as root:
        data = root.group("data")
        names = _episode_names(data)
        unread = _unread_meta(root, len(names)) | root.unread() | data.unread(names.values(), "data/")

        def episode(name: str) -> Recording:
            group = data.group(name)
            found = recording(Streams(group, seconds))
            return replace(found, unread=found.unread | unread, filled=frozenset(group.filled))

        for number, name in sorted(names.items()):
            yield number, partial(episode, name)


def _episode_names(data: zarr_stores.Group) -> dict[int, str]:
    names: dict[int, str] = {}
    for name in sorted(data.names):
        match = EPISODE.fullmatch(name)
        if not match:
            continue
        number = int(match[1])
        if number in names:
            raise InputError(f"{names[number]} and {name} have the same number. Rename one")
        names[number] = name
    return names


def _unread_meta(root: zarr_stores.Group, episodes: int) -> set[str]:
    """No episode depends on `meta`, but it shows whether whole episodes are absent."""
    if "meta" not in root.names:
        return set()
    try:
        meta = root.group("meta")
        counted = max((meta.length(name) for name in meta.names if LENGTHS.fullmatch(name)), default=0)
    except InputError:
        return {"meta, which is damaged"}
    unread = meta.unread(prefix="meta/")
    if counted > episodes:
        unread.add(f"{counted - episodes} of the {counted} episodes that meta counts, which data lacks")
    return unread
