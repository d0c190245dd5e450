"""Pose files: FoundationPose's `ob_in_cam` folder, and tables with a pose in each row."""

import re
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.common.files import atomic_path, numbered
from wrenchbench.controllers.poses import pose
from wrenchbench.demonstrations.formats import rotations
from wrenchbench.demonstrations.number_tables import Numbers, read_numbers
from wrenchbench.demonstrations.replay.track import Track
from wrenchbench.demonstrations.transforms import MAX_DISTANCE, ROTATION_TOLERANCE, is_rigid

ORDERS = ("xyzw", "wxyz")
QUATERNION = ("qx", "qy", "qz", "qw")
UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
OTHER_UNITS = ("in", "inch", "inches", "ft", "um", "dm", "px", "min", "h")  # refused, so as not to be passed over
# What a column may be called, once marks and spaces are dropped. The last word may be a unit.
HEADINGS = {
    "frame": "frame(id|number|no|index|idx)?|id|index",
    "time": "t|time|timestamp|stamp|seconds",
    **{axis: f"(t|p|pos|position|translation)?{axis}" for axis in "xyz"},
    **{name: f"(q|quat|quaternion|orientation){name[1]}" for name in QUATERNION},
    **{f"q{index}": f"(q|quat|quaternion){index}" for index in range(5)},
}
EPOCH_UNITS = ((1e17, 1e-9), (1e14, 1e-6), (1e11, 1e-3))  # a number this large is a time since 1970, in these seconds


def read_track(path: Path, fps: float | None = None, quaternion: str | None = None) -> Track:
    """Reads a tool's poses in the camera's frame. Frames in which the tracker lost the tool are left out.

    Args:
        path: A table with a pose in each row, or a folder with a matrix in each file.
        fps: The camera's frames a second, for files that have frame numbers and no times.
        quaternion: The order of unnamed quaternion columns, "xyzw" or "wxyz".

    Returns:
        The track, in metres, with times in seconds from its first frame.

    Raises:
        InputError: If the file cannot be read, a pose is not one, or a unit or an order is unknown.
    """
    if quaternion is not None:
        quaternion = quaternion.lower()
        check_choice("quaternion order", quaternion, ORDERS)
    frames, times, poses = _read_folder(path) if path.is_dir() else _read_table(path, quaternion)
    stamps = frames if times is None else times
    unit = next((seconds for size, seconds in EPOCH_UNITS if stamps[0] > size), None)
    if unit is None:
        if times is not None:
            unit = 1.0
        elif fps is not None:
            unit = 1 / fps
        else:
            raise InputError(f"{path} has frame numbers and no times. Give the camera's fps in the calibration.")
    times = (stamps - stamps[0]) * unit
    seen = ~np.isnan(poses[:, :3]).all(axis=(1, 2))  # the rest are dropouts
    track = Track(str(path), frames[seen], times[seen], poses[seen])
    invalid = np.flatnonzero(~is_rigid(track.poses) | ~np.isfinite(track.times))
    if invalid.size:
        raise track.error(invalid[0], "this is no time and pose: a value is missing, or the rotation is not one")
    distances = np.linalg.norm(track.poses[:, :3, 3], axis=1)
    if seen.any() and np.median(distances) > MAX_DISTANCE:
        raise InputError(
            f"{path} puts the tool {np.median(distances):.0f} m from the camera. Positions must be in metres, and "
            "these look like millimetres or centimetres. Convert them, or head the columns x_mm, y_mm and z_mm."
        )
    return track


def write_track(track: Track, path: Path) -> None:
    """Writes a track as a CSV file with the columns frame, time, x, y, z, qx, qy, qz and qw."""
    quaternions = rotations.quaternions(rotations.smooth_vectors(track.poses), scalar_first=False)
    rows = np.column_stack((track.frames, track.times, track.poses[:, :3, 3], quaternions))
    with atomic_path(path) as scratch:
        np.savetxt(scratch, rows, fmt="%.9g", delimiter=",", header="frame,time,x,y,z,qx,qy,qz,qw", comments="")


def _read_folder(folder: Path) -> tuple[np.ndarray, None, np.ndarray]:
    """Returns the frames' numbers, None for their times, and their poses."""
    folder = next((inner for inner in folder.iterdir() if inner.name.lower() == "ob_in_cam"), folder)
    files = numbered(folder, (".txt", ".csv"))
    poses = []
    for file in files.values():
        values = read_numbers(file).columns()
        if values.shape not in ((3, 4), (4, 4), (1, 12), (1, 16)):
            raise InputError(f"{file} has {len(values)} rows of {values.shape[1]} numbers, and a pose is 4 rows of 4.")
        poses.append(_matrices(values.reshape(1, -1))[0])
    return np.array(list(files)), None, np.array(poses)


def _read_table(path: Path, order: str | None) -> tuple[np.ndarray, np.ndarray | None, np.ndarray]:
    """Returns the frames' numbers, their times if the table has any, and their poses."""
    table = read_numbers(path)
    columns = _named_columns(table, path)
    if {"x", "y", "z"} <= columns.keys():
        table.check_headings()
    else:
        stamps = {name: columns[name] for name in ("frame", "time") if name in columns}
        columns = _unnamed_columns(table.columns(), path) | stamps
    counted = columns.get("frame", np.arange(len(table.lines)))
    invalid = np.flatnonzero(~(np.abs(counted) < 2**63) | (counted != counted.round()))
    if invalid.size:
        raise InputError(f"{path}, line {table.lines[invalid[0]]}: the frame's number is missing, or is not whole.")
    if "matrix" in columns:
        return counted.astype(np.int64), columns.get("time"), _matrices(columns["matrix"])

    parts = [columns[name] for name in sorted(columns) if re.fullmatch(r"q\d", name)]
    if len(parts) == 4 and order is None:
        raise InputError(
            f"{path} does not say in which order its quaternions are. Head the columns with qx, qy, qz and qw, in "
            "the order that they have, or pass --quaternion xyzw or --quaternion wxyz."
        )
    columns |= {f"q{letter}": part for letter, part in zip(order or "", parts, strict=False)}
    if missing := [name for name in QUATERNION if name not in columns]:
        raise InputError(f"{path} has no column {', '.join(missing)}. A rotation is a quaternion, or part of a matrix.")
    quaternions = np.column_stack([columns[name] for name in QUATERNION])
    is_unit = np.abs(np.linalg.norm(quaternions, axis=1) - 1) < ROTATION_TOLERANCE
    axes = np.zeros((len(quaternions), 3, 3))  # zeros are no rotation, and are refused later
    axes[np.isnan(quaternions).all(axis=1)] = np.nan  # a dropout
    axes[is_unit] = Rotation.from_quat(quaternions[is_unit]).as_matrix()
    positions = np.column_stack([columns[axis] for axis in "xyz"])
    return counted.astype(np.int64), columns.get("time"), pose(positions, axes)


def _named_columns(table: Numbers, path: Path) -> dict[str, np.ndarray]:
    columns = {}
    for index, heading in enumerate(table.names):
        words = re.findall(r"[a-z0-9]+", re.sub("[µμ]", "u", heading))
        unit = words.pop() if len(words) > 1 and words[-1] in {*UNITS, *OTHER_UNITS} else "m"
        for name in (name for name, pattern in HEADINGS.items() if re.fullmatch(pattern, "".join(words))):
            if name in columns:
                raise InputError(f"{path} has two columns for {name}; the second is {heading!r}.")
            if unit not in UNITS:
                raise InputError(f"{path} has a column {heading!r}. The units that are known are {', '.join(UNITS)}.")
            columns[name] = table.columns([index])[:, 0] * UNITS[unit]
    return columns


def _unnamed_columns(values: np.ndarray, path: Path) -> dict[str, np.ndarray]:
    """Names columns by their count: a frame's number or a time, if any, and a position and quaternion or a matrix."""
    columns = {}
    if values.shape[1] in (8, 13, 17):
        stamps = values[:, 0]
        values = values[:, 1:]
        columns["frame" if (stamps == stamps.round()).all() else "time"] = stamps
    if values.shape[1] in (12, 16):
        return columns | {"matrix": values}
    if values.shape[1] != 7:
        raise InputError(
            f"{path} has {values.shape[1]} columns, and no headings x, y and z. A row is a frame's number or a time, "
            "and then x y z and a quaternion, or a 4×4 matrix row by row."
        )
    return columns | dict(zip(("x", "y", "z", "q0", "q1", "q2", "q3"), values.T, strict=True))


def _matrices(rows: np.ndarray) -> np.ndarray:
    matrices = np.tile(np.eye(4).ravel(), (len(rows), 1))
    matrices[:, : rows.shape[1]] = rows
    return matrices.reshape(-1, 4, 4)
