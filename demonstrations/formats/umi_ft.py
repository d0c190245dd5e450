"""UMI-FT's datasets: a wrench for each finger, and time in seconds.

Its tool frame has UMI's axes, with the origin at the camera. Its left finger lies at -x, and so is our left one too.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from wrenchbench.controllers.command import WIDTH
from wrenchbench.controllers.poses import pose
from wrenchbench.controllers.wrenches import finger_sensor_axes
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.formats import episode_groups, rotations, umi_axes, zarr_stores
from wrenchbench.demonstrations.formats.recording import Recording, Signal, poses_of, values_at

FINGERTIPS = np.array([0.0, 0.081, 0.166])  # m; our TCP in its tool frame
TIME_UNIT = 1.0  # s
SIDES = {"left": -1.0, "right": 1.0}  # where each finger lies along its x axis
COUNTED = {
    "rgb0": "rgb_0",
    "ultrawide0": "ultrawide_0",
    "depth0": "depth_0",
    "robot0": episode_groups.POSE,
    "gripper0": "gripper_0",
    "wrench0": "wrench_left_0",
}
# The two fingers' wrenches and clocks again, in other frames or side by side.
REPEATS = (
    "wrench_left_coinft_0",
    "wrench_right_coinft_0",
    "wrench_concat_0",
    "wrench_concat_coinft_0",
    "wrench_time_stamps_0",
)
NEEDS = ("proprio", "wrist_rgb", "finger_wrench")
HOLDS = (*NEEDS, "command")
LOSES = "all of a command but its pose"


def read(path: Path, fill_missing_chunks: bool = False) -> Iterator[tuple[int, Callable[[], Recording]]]:
    """Yields each episode's number, and a function that reads it. `episode_groups.read` describes the arguments."""
    return episode_groups.read(path, TIME_UNIT, _recording, fill_missing_chunks)


def _recording(streams: episode_groups.Streams) -> Recording:
    poses, commands = streams.poses(pose(FINGERTIPS, np.eye(3)))
    times, widths = streams.signal("gripper_0", 1, "gripper_time_stamps_0")
    fingers = [streams.signal(f"wrench_{side}_0", 6, f"wrench_time_stamps_{side}_0") for side in ("right", "left")]
    frames = streams.frames()
    recording = Recording(
        poses=poses,
        widths=Signal(times, widths.ravel()),
        frames=frames,
        wrenches=tuple(Signal(finger.times, _about(finger.values, FINGERTIPS)) for finger in fingers),
        commands=commands,
        instruction=streams.notes.get("instruction", ""),
        unread=frozenset(streams.group.unread((*REPEATS, *streams.notes.get("blank", ())))),
    )
    return recording if umi_axes.is_in_our_axes(streams.notes) else umi_axes.turned(recording)


def write(episodes: Iterable[Episode], setup: dict[str, Any], out: Path) -> set[str]:
    """Writes a folder with each stream at its own rate, as it is before UMI-FT's labelling step.

    Args:
        episodes: With the streams of `HOLDS`.
        setup: The contents of the dataset's `dataset.json`.
        out: The new folder.

    Returns:
        What its user must know.
    """
    root = zarr_stores.new_group(out)
    data = root.create_group("data")
    lengths = []
    first_vector = None
    for episode in episodes:
        poses = _camera_poses(episode.streams["proprio"])
        vectors = rotations.smooth_vectors(poses, first_vector)
        first_vector = vectors[0] if first_vector is None else first_vector
        arrays = _motion(episode, poses, vectors) | _wrenches(episode) | _clocks(episode)
        arrays["rgb_0"] = umi_axes.turned_images(episode.streams["wrist_rgb"])
        blank = _blank_cameras(arrays["rgb_0"], arrays["rgb_time_stamps_0"])
        arrays |= blank
        notes = {"instruction": episode.instruction, "blank": list(blank), **umi_axes.MARK}
        group = data.create_group(f"episode_{episode.seed}", attributes={zarr_stores.NOTES: notes})
        for name, values in arrays.items():
            zarr_stores.append(group, name, values)
        lengths.append([len(arrays[name]) for name in COUNTED.values()])
    for name, ends in zip(COUNTED, np.cumsum(lengths, axis=0).T, strict=True):  # it stores ends under this name
        zarr_stores.append(root.require_group("meta"), f"episode_{name}_len", ends)
    return {
        "ultrawide_0 and depth_0 are blank: UMI-FT's labelling step needs them, and the dataset has no such cameras."
    }


def _camera_poses(rows: np.ndarray) -> np.ndarray:
    """Returns the poses of UMI-FT's tool frame, (n, 4, 4), from rows of `proprio` or `command`."""
    return umi_axes.turned_poses(poses_of(rows)) @ pose(-FINGERTIPS, np.eye(3))


def _motion(episode: Episode, poses: np.ndarray, vectors: np.ndarray) -> dict[str, np.ndarray]:
    commands = _camera_poses(np.vstack((episode.streams["command"], episode.streams["command"][-1])))
    commanded = rotations.nearest_vectors(commands, vectors)
    return {
        episode_groups.POSE: np.hstack((poses[:, :3, 3], rotations.quaternions(vectors, scalar_first=True))),
        episode_groups.COMMAND: np.hstack((commands[:, :3, 3], rotations.quaternions(commanded, scalar_first=True))),
        "gripper_0": episode.streams["proprio"][:, WIDTH, None].astype(float),
    }


def _wrenches(episode: Episode) -> dict[str, np.ndarray]:
    widths = Signal(episode.times["proprio"], episode.streams["proprio"][:, WIDTH, None].astype(float))
    reach = values_at(widths, episode.times["finger_wrench"].ravel()) * (0.5, 0.0, 0.0)
    arrays = {}
    for finger, (side, sign) in enumerate(SIDES.items()):
        wrenches = umi_axes.turned_wrenches(episode.streams["finger_wrench"][:, finger].reshape(-1, 6))
        arrays[f"wrench_{side}_0"] = _about(wrenches, -FINGERTIPS)
        in_sensor_axes = _about(wrenches, sign * reach).reshape(-1, 3) @ finger_sensor_axes(sign)
        arrays[f"wrench_{side}_coinft_0"] = in_sensor_axes.reshape(-1, 6)
    for frame in ("", "_coinft"):
        arrays[f"wrench_concat{frame}_0"] = np.hstack([arrays[f"wrench_{side}{frame}_0"] for side in SIDES])
    return arrays


def _clocks(episode: Episode) -> dict[str, np.ndarray]:
    times = episode.times
    clocks = {
        "rgb_time_stamps_0": times["wrist_rgb"],
        "robot_time_stamps_0": times["proprio"],
        "gripper_time_stamps_0": times["proprio"],
        **{f"wrench_time_stamps{side}_0": times["finger_wrench"].ravel() for side in ("", "_left", "_right")},
    }
    earliest = min(clock[0] for clock in clocks.values())
    return {name: clock[:, None] - earliest for name, clock in clocks.items()}


def _blank_cameras(images: np.ndarray, clock: np.ndarray) -> dict[str, np.ndarray]:
    rows = np.arange(len(images))[:, None]
    return {
        "ultrawide_0": np.zeros(images.shape, np.uint8),
        "ultrawide_time_stamps_0": clock,
        "map_to_uw_idx_0": rows,
        "depth_0": np.zeros(images.shape, np.float16),
        "depth_time_stamps_0": clock,
        "map_to_d_idx_0": rows,
    }


def _about(wrenches: np.ndarray, point: np.ndarray) -> np.ndarray:
    """Returns wrenches, (n, 6), with their moments taken about another point."""
    return np.hstack((wrenches[:, :3], wrenches[:, 3:] - np.cross(point, wrenches[:, :3])))
