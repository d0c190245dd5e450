"""Adaptive Compliance Policy's datasets: one wrist wrench, in the tool frame, and time in milliseconds."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from wrenchbench.demonstrations.formats import episode_groups
from wrenchbench.demonstrations.formats.recording import Recording, Signal


def read(path: Path, fill_missing_chunks: bool = False) -> Iterator[tuple[int, Callable[[], Recording]]]:
    """Each episode's number, and a function that reads it. See `episode_groups.read`."""
    return episode_groups.read(path, 0.001, _recording, fill_missing_chunks)


def _recording(streams: episode_groups.Streams) -> Recording:
    poses, commands = streams.poses(np.eye(4))
    closed = Signal(poses.times, np.zeros(len(poses.times)))  # the tool is fixed to the arm
    wrench = streams.signal("wrench_0", 6, "wrench_time_stamps_0")
    frames = streams.frames()
    return Recording(poses, closed, frames, (wrench,), commands, unread=frozenset(streams.group.unread()))
