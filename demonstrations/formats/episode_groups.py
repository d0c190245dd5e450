"""The layout that ACP and UMI-FT share: a Zarr group for each episode, and time stamps for each stream."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from wrenchbench.demonstrations.formats import zarr_stores
from wrenchbench.demonstrations.formats.recording import Frames, Recording, Signal, poses_from
from wrenchbench.envs.errors import InputError

POSE, COMMAND = "ts_pose_fb_0", "ts_pose_command_0"


class Streams:
    """One episode's arrays. It remembers which of them were read."""

    def __init__(self, group: Any, seconds: float) -> None:
        self._arrays, self._seconds = dict(group.arrays()), seconds
        self._unread = {name for name in self._arrays if "time_stamps" not in name}
        self.instruction = group.attrs.get(zarr_stores.NOTES, {}).get("instruction", "")
        if "ts_pose_fb_1" in self._arrays:
            raise InputError("it has two arms")

    def __contains__(self, name: str) -> bool:
        return name in self._arrays

    def signal(self, name: str, clock: str) -> Signal:
        return Signal(self._times(name, clock), self._arrays[name][:])

    def frames(self) -> dict[str, Frames]:
        return {"wrist_rgb": zarr_stores.frames(self._times("rgb_0", "rgb_time_stamps_0"), self._arrays["rgb_0"])}

    def poses(self, tool_from_tcp: np.ndarray) -> tuple[Signal, Signal | None]:
        """Achieved and commanded. A hand-held gripper's commands are only a copy of its poses."""
        achieved, commanded = (
            self._poses(name, tool_from_tcp) for name in (POSE, COMMAND if COMMAND in self else POSE)
        )
        return achieved, None if np.array_equal(achieved.values, commanded.values) else commanded

    def unread(self) -> frozenset[str]:
        return frozenset(self._unread)

    def _poses(self, name: str, tool_from_tcp: np.ndarray) -> Signal:
        times, rows = self.signal(name, "robot_time_stamps_0")
        return Signal(times, poses_from(rows[:, :3], rows[:, 3:]) @ tool_from_tcp)

    def _times(self, name: str, clock: str) -> np.ndarray:
        self._unread.discard(name)
        times = self._arrays[clock][:].ravel() * self._seconds
        if len(times) != self._arrays[name].shape[0]:
            raise InputError(f"{name} has {self._arrays[name].shape[0]} rows, and {clock} has {len(times)}")
        return times


def read(path: Path, seconds: float, recording: Callable[[Streams], Recording]) -> Iterator[tuple[int, Any]]:
    """`seconds` is the length of the time stamps' unit."""
    with zarr_stores.reading(path) as root:
        names = [name for name in root["data"].group_keys() if name.removeprefix("episode_").isdecimal()]
        for number, name in sorted((int(name.removeprefix("episode_")), name) for name in names):
            yield number, partial(lambda name: recording(Streams(root["data"][name], seconds)), name)
