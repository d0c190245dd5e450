"""UniVTAC's episodes, from its Franka hand with two GelSight Minis: an HDF5 file each, with JPEG images."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import h5py
import numpy as np

from wrenchbench.common.errors import InputError
from wrenchbench.common.files import numbered
from wrenchbench.controllers.poses import pose
from wrenchbench.demonstrations.formats.recording import Frames, Recording, Signal, check_shape, poses_from

PHYSICS_HZ = 120
# Its left finger lies along the hand's y axis, and ours along x.
HAND_FROM_TCP = pose((0.0, 0.0, 0.131), np.array([[0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]))
GEL_SURFACE = 28.5  # mm from the sensor's camera, which its depth maps are measured from
STEP = "step"
HAND = "embodiment/ee"
JOINTS = "embodiment/joint"
FRANKA_JOINTS = 9  # seven of the arm, and then the two fingers
CAMERAS = {"wrist_rgb": "observation/wrist/rgb", "external_rgb": "observation/head/rgb"}
GEL_NAMES = ("tactile", "gsmini")  # its writer has used both, after left_ and right_
JPEG_START = b"\xff\xd8"
JPEG_END = b"\xff\xd9"

Reader = Callable[[Path, str, np.ndarray], np.ndarray]


def read(path: Path, fill_missing_chunks: bool = False) -> Iterator[tuple[int, Callable[[], Recording]]]:
    """Goes through the episodes.

    Args:
        path: The folder of `<seed>.hdf5` files, the one above it, or one such file.
        fill_missing_chunks: Has no effect, since HDF5 leaves out only what was never written.

    Yields:
        Each episode's number, and a function that reads it.

    Raises:
        InputError: There is no such file.
    """
    if path.is_file():
        folder = path.parent
    elif (path / "hdf5").is_dir():
        folder = path / "hdf5"
    else:
        folder = path
    files = numbered(folder, (".hdf5", ".h5"))
    entries = {*path.iterdir(), *folder.iterdir()} - {folder, *files.values()} if path.is_dir() else set()
    others = frozenset(entry.relative_to(path).as_posix() for entry in entries if not entry.name.startswith("."))
    for seed, file in files.items():
        if path.is_dir() or file == path:
            yield seed, partial(_recording, file, others)


def _recording(path: Path, other_files: frozenset[str]) -> Recording:
    try:
        file = h5py.File(path)
    except OSError as error:
        raise InputError(f"{path.name} is cut short or damaged: {error}") from error
    with file:
        present = set(_leaves(file))
        cameras = {name: key for name, key in CAMERAS.items() if key in present}
        markers = _gel_keys(present, "rgb_marker")
        depths = _gel_keys(present, "depth")
        keys = (STEP, HAND, JOINTS, *cameras.values(), *markers, *depths)
        for key in keys:
            _check_whole(file, key)
        times = file[STEP][:] / PHYSICS_HZ
        hand = file[HAND][:]
        joints = file[JOINTS][:]
    check_shape(STEP, times.shape, ())
    check_shape(HAND, hand.shape, (7,))
    check_shape(JOINTS, joints.shape, (None,))
    if joints.shape[1] != FRANKA_JOINTS:
        raise InputError(f"it has {joints.shape[1]} joints, and only the Franka's 9 are known")
    frames = {name: Frames(times, partial(_images, path, key)) for name, key in cameras.items()}
    if markers:
        frames["tactile_rgb"] = Frames(times, partial(_both, _images, path, markers))
    if depths:
        frames["tactile_depth"] = Frames(times, partial(_both, _indentation, path, depths))
    return Recording(
        poses=Signal(times, poses_from(hand[:, :3], hand[:, 3:]) @ HAND_FROM_TCP),
        widths=Signal(times, joints[:, -2:].sum(axis=1)),
        frames=frames,
        unread=other_files | (present - {*keys}) | {"the arm's joints"},
    )


def _leaves(file: h5py.File) -> Iterator[str]:
    """Returns the path of all that is no group, even if it cannot be opened."""
    names: list[str] = []
    file.visit_links(names.append)
    return (name for name in names if not isinstance(file.get(name), h5py.Group))


def _gel_keys(present: set[str], stream: str) -> tuple[str, ...]:
    """Returns the keys of the left and the right gel's stream, or none if neither gel has it."""
    for name in GEL_NAMES:
        keys = (f"tactile/left_{name}/{stream}", f"tactile/right_{name}/{stream}")
        if present.intersection(keys):
            return keys
    return ()


def _check_whole(file: h5py.File, key: str) -> None:
    """HDF5 reads what was never written as zeros."""
    dataset = file.get(key)
    if not isinstance(dataset, h5py.Dataset) or not dataset.shape:
        raise InputError(f"its {key} is missing or damaged")
    if len(dataset) != len(file[STEP]):
        raise InputError(f"{key} has {len(dataset)} rows, and {STEP} has {len(file[STEP])}")
    if dataset.chunks:
        counts = (math.ceil(size / extent) for size, extent in zip(dataset.shape, dataset.chunks, strict=True))
        is_written = dataset.id.get_num_chunks() == math.prod(counts)
    else:
        is_written = dataset.id.get_storage_size() > 0
    if not is_written:
        raise InputError(f"{key} was not written in full")


def _both(reader: Reader, path: Path, keys: tuple[str, ...], rows: np.ndarray) -> np.ndarray:
    return np.stack([reader(path, key, rows) for key in keys], axis=1)


def _rows(path: Path, key: str, rows: np.ndarray) -> np.ndarray:
    try:
        with h5py.File(path) as file:
            return file[key][rows]
    except OSError as error:
        raise InputError(f"{key} is damaged: {error}") from error


def _images(path: Path, key: str, rows: np.ndarray) -> np.ndarray:
    """RGB was encoded as if it were BGR, so OpenCV's decoder gives it back as RGB."""
    images: list[np.ndarray] = []
    for row, cell in zip(rows, _rows(path, key, rows), strict=True):
        content = bytes(cell)
        is_cut = not content or (content.startswith(JPEG_START) and not content.rstrip(b"\0").endswith(JPEG_END))
        image = None if is_cut else cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)
        if image is None or (images and image.shape != images[0].shape):
            raise InputError(f"{key} has a damaged image in row {row}")
        images.append(image)
    return np.array(images)


def _indentation(path: Path, key: str, rows: np.ndarray) -> np.ndarray:
    distances = _rows(path, key, rows)
    check_shape(key, distances.shape, (None, None))
    if not np.isfinite(distances).all():
        raise InputError(f"{key} has a value that is not finite")
    for row, median in zip(rows, np.median(distances, axis=(1, 2)), strict=True):
        if not GEL_SURFACE / 2 < median < 2 * GEL_SURFACE:
            raise InputError(f"{key} is about {median:.3g} in row {row}, and so is no distance in millimetres")
    return ((GEL_SURFACE - distances).clip(0.0) / 1000).astype(np.float32)
