"""Adaptive Compliance Policy's datasets: one wrist wrench, in the tool frame, and time in milliseconds."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from wrenchbench.demonstrations.formats import episode_groups
from wrenchbench.demonstrations.formats.recording import Recording, Signal

TIME_UNIT = 0.001  # s


def read(path: Path, fill_missing_chunks: bool = False) -> Iterator[tuple[int, Callable[[], Recording]]]:
    """Yields each episode's number, and a function that reads it. `episode_groups.read` describes the arguments."""
    return episode_groups.read(path, TIME_UNIT, _recording, fill_missing_chunks)


def _recording(streams: episode_groups.Streams) -> Recording:
    poses, commands = streams.poses(np.eye(4))
    closed = Signal(poses.times, np.zeros(len(poses.times)))  # the tool is fixed to the arm
    wrench = streams.signal("wrench_0", 6, "wrench_time_stamps_0")
    frames = streams.frames()
    return Recording(
        poses=poses,
        widths=closed,
        frames=frames,
        wrenches=(wrench,),
        commands=commands,
        unread=frozenset(streams.group.unread()),
    )
