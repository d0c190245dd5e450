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
    """Images get a chunk each, since training reads them at random."""
    if name not in group:
        chunks = (1 if values.ndim == 4 else 4096, *values.shape[1:])
        shape, blosc = (0, *values.shape[1:]), numcodecs.Blosc("lz4", 5)
        config = {"write_empty_chunks": True}
        group.create_array(name, shape=shape, dtype=values.dtype, chunks=chunks, compressors=blosc, config=config)
    group[name].append(values)


def frames(times: np.ndarray, images: Any, first: int = 0) -> Frames:
    return Frames(times, lambda rows: images.oindex[first + rows])
