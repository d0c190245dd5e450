"""Adaptive Compliance Policy's datasets: one wrist wrench, in the tool frame, and time in milliseconds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from wrenchbench.demonstrations.formats import episode_groups
from wrenchbench.demonstrations.formats.recording import Recording, Signal


def read(path: Path) -> Iterator[tuple[int, Any]]:
    return episode_groups.read(path, 0.001, _recording)


def _recording(streams: episode_groups.Streams) -> Recording:
    poses, commands = streams.poses(np.eye(4))
    closed = Signal(poses.times, np.zeros(len(poses.times)))  # the tool is fixed to the arm
    wrench = streams.signal("wrench_0", "wrench_time_stamps_0")
    return Recording(poses, closed, streams.frames(), (wrench,), commands, unread=streams.unread())
