"""UMI-FT's datasets: a wrench for each finger, and time in seconds.

Its tool frame has our axes, with the origin at the camera. Its left finger lies at -x, where our right one does.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from wrenchbench.controllers.command import WIDTH
from wrenchbench.controllers.poses import pose
from wrenchbench.controllers.wrenches import finger_sensor_axes
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.formats import episode_groups, zarr_stores
from wrenchbench.demonstrations.formats.recording import Recording, Signal, poses_of, values_at

FINGERTIPS = np.array([0.0, 0.081, 0.166])  # our TCP in its tool frame
SIDES = ("right", "left")  # its names for our left and our right finger
COUNTED = {"rgb0": "rgb_0", "robot0": episode_groups.POSE, "gripper0": "gripper_0", "wrench0": "wrench_left_0"}
NEEDS = ("proprio", "wrist_rgb", "finger_wrench")
HOLDS = (*NEEDS, "command")
LOSES = "all of a command but its pose"


def read(path: Path) -> Iterator[tuple[int, Any]]:
    return episode_groups.read(path, 1.0, _recording)


def _recording(streams: episode_groups.Streams) -> Recording:
    poses, commands = streams.poses(pose(FINGERTIPS, np.eye(3)))
    times, widths = streams.signal("gripper_0", "gripper_time_stamps_0")
    fingers = [streams.signal(f"wrench_{side}_0", f"wrench_time_stamps_{side}_0") for side in SIDES]
    wrenches = tuple(Signal(finger.times, _about(finger.values, FINGERTIPS)) for finger in fingers)
    frames = streams.frames()
    unread = frozenset(name for name in streams.unread() if not name.startswith(("wrench_", "map_to_")))
    return Recording(
        poses, Signal(times, widths.ravel()), frames, wrenches, commands, None, streams.instruction, unread
    )


def write(episodes: Iterable[Episode], setup: dict[str, Any], out: Path) -> None:
    """A folder, with each stream at its own rate, as it is before UMI-FT's labelling step."""
    root, lengths = zarr_stores.new_group(out), []
    data = root.create_group("data")
    for episode in episodes:
        group, arrays = data.create_group(f"episode_{episode.seed}"), _arrays(episode)
        group.attrs[zarr_stores.NOTES] = {"instruction": episode.instruction}
        for name, values in arrays.items():
            zarr_stores.create(group, name, values)
        lengths.append([len(arrays[name]) for name in COUNTED.values()])
    for name, ends in zip(COUNTED, np.cumsum(lengths, axis=0).T, strict=True):  # it stores ends under this name
        zarr_stores.create(root.require_group("meta"), f"episode_{name}_len", ends)


def _arrays(episode: Episode) -> dict[str, np.ndarray]:
    streams, times = episode.streams, episode.times
    widths, moments = streams["proprio"][:, WIDTH, None].astype(float), times["finger_wrench"].ravel()
    arrays = {
        "rgb_0": streams["wrist_rgb"],
        episode_groups.POSE: _rows(streams["proprio"]),
        episode_groups.COMMAND: _rows(np.vstack((streams["command"], streams["command"][-1]))),
        "gripper_0": widths,
    }
    reach = values_at(Signal(times["proprio"], widths), moments) * (0.5, 0.0, 0.0)
    for finger, (side, sign) in enumerate(zip(SIDES, (1.0, -1.0), strict=True)):
        wrenches = streams["finger_wrench"][:, finger].reshape(-1, 6).astype(float)
        arrays[f"wrench_{side}_0"] = _about(wrenches, -FINGERTIPS)
        in_sensor_axes = _about(wrenches, sign * reach).reshape(-1, 3) @ finger_sensor_axes(sign)
        arrays[f"wrench_{side}_coinft_0"] = in_sensor_axes.reshape(-1, 6)
    for frame in ("", "_coinft"):
        arrays[f"wrench_concat{frame}_0"] = np.hstack([arrays[f"wrench_{side}{frame}_0"] for side in SIDES[::-1]])
    clocks = {"rgb_time_stamps": times["wrist_rgb"], "robot_time_stamps": times["proprio"]}
    clocks |= {"gripper_time_stamps": times["proprio"]}
    clocks |= {f"wrench_time_stamps{side}": moments for side in ("", "_left", "_right")}
    earliest = min(clock[0] for clock in clocks.values())
    return arrays | {f"{name}_0": clock[:, None] - earliest for name, clock in clocks.items()}


def _rows(ours: np.ndarray) -> np.ndarray:
    poses = poses_of(ours) @ pose(-FINGERTIPS, np.eye(3))
    return np.hstack((poses[:, :3, 3], Rotation.from_matrix(poses[:, :3, :3]).as_quat(scalar_first=True)))


def _about(wrenches: np.ndarray, point: np.ndarray) -> np.ndarray:
    """(n, 6) with their moments about another point."""
    return np.hstack((wrenches[:, :3], wrenches[:, 3:] - np.cross(point, wrenches[:, :3])))
