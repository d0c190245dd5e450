"""Zarr stores, in the format 2 that UMI's and ACP's code pins."""

import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from wrenchbench.demonstrations.formats.recording import Frames
from wrenchbench.envs.errors import InputError, needing_extra

with needing_extra("formats", "This format"):
    import imagecodecs.numcodecs
    import numcodecs
    import zarr

imagecodecs.numcodecs.register_codecs(codecs=["imagecodecs_jpegxl"], verbose=False)
FRAMES_PER_CHUNK, ROWS_PER_CHUNK = 12, 1024  # small enough for training to read at random
NOTES = "wrenchbench"  # the attribute that keeps what a format has no place for


@contextmanager
def reading(path: Path) -> Iterator[Any]:
    """A folder or a zip file that has a `data` group."""
    try:
        store = zarr.storage.ZipStore(path, mode="r") if path.is_file() else zarr.storage.LocalStore(path)
        root = zarr.open_group(store, mode="r", zarr_format=2)
        root["data"]
    except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a Zarr store with a data group: {error}") from error
    with closing(store):
        yield root


def new_group(folder: Path) -> Any:
    return zarr.open_group(folder, mode="w-", zarr_format=2)


def append(group: Any, name: str, values: np.ndarray) -> None:
    if name in group:
        group[name].append(values)
    else:
        create(group, name, values)


def create(group: Any, name: str, values: np.ndarray) -> None:
    chunks = (FRAMES_PER_CHUNK if values.ndim == 4 else ROWS_PER_CHUNK, *values.shape[1:])
    options = {"compressors": numcodecs.Blosc("lz4", 5), "config": {"write_empty_chunks": True}}
    group.create_array(name, data=values, chunks=chunks, **options)


def frames(times: np.ndarray, images: Any, first: int = 0) -> Frames:
    return Frames(times, lambda rows: images.oindex[first + rows])
