"""UMI's and UMI-FT's tool frame, which is ours turned by half a turn about z.

In both, an image's right is +x and its bottom is +y. Their camera sits at -y and sees the fingers at the bottom edge.
Ours sits at +y and sees them at the top. Each function here is its own inverse, and so converts either way.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from wrenchbench.demonstrations.formats.recording import Frames, Recording, Signal

MARK = {"axes": "umi"}  # in an export's notes


def is_in_our_axes(notes: Mapping[str, Any]) -> bool:
    """Returns whether an episode with these notes is from an earlier version's export, which was not turned."""
    return bool(notes) and "axes" not in notes


def turned_poses(poses: np.ndarray) -> np.ndarray:
    """Gives poses of the tool, (n, 4, 4), the other convention's axes."""
    return poses * (-1.0, -1.0, 1.0, 1.0)


def turned_wrenches(wrenches: np.ndarray) -> np.ndarray:
    """Expresses wrenches in tool axes, (n, 6), in the other convention's."""
    return wrenches * (-1.0, -1.0, 1.0, -1.0, -1.0, 1.0)


def turned_images(images: np.ndarray) -> np.ndarray:
    """Turns the wrist camera's images, (n, height, width, 3), as the other convention has them."""
    return images[:, ::-1, ::-1]


def turned(recording: Recording) -> Recording:
    """Converts a recording to the other convention. Its fingers change places, since the first is the one at +x."""
    camera = recording.frames["wrist_rgb"]
    commands = recording.commands
    return replace(
        recording,
        poses=Signal(recording.poses.times, turned_poses(recording.poses.values)),
        commands=None if commands is None else Signal(commands.times, turned_poses(commands.values)),
        wrenches=tuple(Signal(times, turned_wrenches(values)) for times, values in recording.wrenches[::-1]),
        frames={"wrist_rgb": Frames(camera.times, lambda rows: turned_images(camera.read(rows)))},
    )
