"""UniVTAC's episodes, from its Franka hand with two GelSight Minis: an HDF5 file each, with JPEG images."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import h5py
import numpy as np

from wrenchbench.controllers.poses import pose
from wrenchbench.demonstrations.formats.recording import Frames, Recording, Signal, poses_from
from wrenchbench.envs.errors import InputError
from wrenchbench.envs.files import numbered

PHYSICS_HZ = 120
# Its left finger lies along the hand's y axis, and ours along x.
HAND_FROM_TCP = pose((0.0, 0.0, 0.131), np.array([[0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]))
GEL_SURFACE = 28.5  # mm from the sensor's camera, which its depth maps are measured from
CAMERAS = {"wrist_rgb": "observation/wrist/rgb", "external_rgb": "observation/head/rgb"}
GELS = ("tactile/left_tactile", "tactile/right_tactile")


def read(path: Path) -> Iterator[tuple[int, Any]]:
    """`path` is the folder of `<seed>.hdf5` files, the one above it, or one such file."""
    folder = path.parent if path.is_file() else path / "hdf5" if (path / "hdf5").is_dir() else path
    for seed, file in numbered(folder, (".hdf5", ".h5")).items():
        if path.is_dir() or file == path:
            yield seed, partial(_recording, file)


def _recording(path: Path) -> Recording:
    with h5py.File(path) as file:
        times, hand, joints = file["step"][:] / PHYSICS_HZ, file["embodiment/ee"][:], file["embodiment/joint"][:]
        if joints.shape[1] != 9:
            raise InputError(f"it has {joints.shape[1]} joints, and only the Franka's 9 are known")
        frames = {name: Frames(times, partial(_images, path, key)) for name, key in CAMERAS.items() if key in file}
        for name, key, reader in (("tactile_rgb", "rgb_marker", _images), ("tactile_depth", "depth", _indentation)):
            if f"{GELS[0]}/{key}" in file:
                frames[name] = Frames(times, partial(_both, reader, path, key))
        unread = {"the arm's joints", *(f"actor/{name}" for name in file.get("actor", ()))}
        unread |= {f"tactile {name}" for name in file.get(GELS[0], ()) if name not in ("rgb_marker", "depth")}
    poses = Signal(times, poses_from(hand[:, :3], hand[:, 3:]) @ HAND_FROM_TCP)
    return Recording(poses, Signal(times, joints[:, -2:].sum(axis=1)), frames, unread=frozenset(unread))


def _both(reader: Any, path: Path, key: str, rows: np.ndarray) -> np.ndarray:
    return np.stack([reader(path, f"{gel}/{key}", rows) for gel in GELS], axis=1)


def _images(path: Path, key: str, rows: np.ndarray) -> np.ndarray:
    """RGB was encoded as if it were BGR, so OpenCV's decoder gives it back as RGB."""
    with h5py.File(path) as file:
        images = [cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) for jpeg in file[key][rows]]
    if any(image is None for image in images):
        raise InputError(f"{key} has a damaged image")
    return np.array(images)


def _indentation(path: Path, key: str, rows: np.ndarray) -> np.ndarray:
    with h5py.File(path) as file:
        distances = file[key][rows]
    if not GEL_SURFACE / 2 < np.median(distances) < 2 * GEL_SURFACE:
        raise InputError(f"{key} is about {np.median(distances):.3g}, and so is no distance in millimetres")
    return ((GEL_SURFACE - distances).clip(0.0) / 1000).astype(np.float32)
