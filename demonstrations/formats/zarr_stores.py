"""Zarr stores. Formats 2 and 3 are read, and the format 2 that UMI's and ACP's code pins is written."""

import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from wrenchbench.common.errors import InputError, needing_extra
from wrenchbench.demonstrations.formats.recording import IMAGE, Frames, check_shape
from wrenchbench.demonstrations.formats.zarr_chunks import Place, missing_chunks

with needing_extra("formats", "This format"):
    import imagecodecs.numcodecs
    import numcodecs
    import zarr

imagecodecs.numcodecs.register_codecs(codecs=["imagecodecs_jpegxl"], verbose=False)
FRAMES_PER_CHUNK = 12  # small enough for training to read at random
ROWS_PER_CHUNK = 1024
NOTES = "wrenchbench"  # the attribute that keeps what a format has no place for
EVERY_CHUNK = {"array.write_empty_chunks": True}
METADATA = (".zarray", ".zgroup", "zarr.json")


class Group:
    """Reads a Zarr group. It goes by the store's files, since Zarr passes over what has lost its metadata.

    Attributes:
        names: Its arrays, groups and other files.
        attributes: Its Zarr attributes.
        filled: The arrays in which a missing chunk was read as the fill value.
    """

    def __init__(self, group: Any, folder: Place, fill_missing_chunks: bool) -> None:
        self._group = group
        self._folder = folder
        self._fill_missing_chunks = fill_missing_chunks
        self._unread = {entry.name for entry in folder.iterdir() if not entry.name.startswith(".")} - {*METADATA}
        self._arrays: dict[str, Any] = {}
        self.names = frozenset(self._unread)
        self.attributes = dict(group.attrs)
        self.filled: set[str] = set()

    def group(self, name: str) -> "Group":
        """Opens a group within this one.

        Raises:
            InputError: It is missing, or its metadata is damaged.
        """
        return Group(self._member(name, zarr.Group), self._folder / name, self._fill_missing_chunks)

    def length(self, name: str) -> int:
        """Returns the number of an array's rows.

        Raises:
            InputError: It is missing, or its metadata is damaged.
        """
        return self._array(name).shape[0]

    def numbers(self, name: str, columns: int, rows: range | None = None, may_be_empty: bool = False) -> np.ndarray:
        """Reads an array of numbers.

        Args:
            name: The array's name.
            columns: How many values each row must have.
            rows: Consecutive rows. By default, all of them.
            may_be_empty: Whether a missing chunk is known to stand for the fill value.

        Returns:
            (rows, columns), as float64.

        Raises:
            InputError: The array has another shape, or any of it is missing or damaged.
        """
        array = self._array(name)
        if columns != 1 or array.ndim != 1:
            check_shape(name, array.shape, (columns,))
        rows = self._checked(name, rows, may_be_empty)
        with _decoding(array.path):
            return array[rows.start : rows.stop].reshape(-1, columns).astype(float)

    def frames(self, name: str, times: np.ndarray, rows: range | None = None) -> Frames:
        """Returns a camera's frames, which are decoded when they are asked for.

        Args:
            name: The array's name.
            times: The frames' times, (rows,), in seconds.
            rows: Consecutive rows. By default, all of them.

        Raises:
            InputError: The array holds no RGB images, or any of it is missing or damaged.
        """
        array = self._array(name)
        check_shape(name, array.shape, IMAGE)
        if array.dtype != np.uint8:
            raise InputError(f"{name} holds {array.dtype}, and an image is uint8")
        first = self._checked(name, rows, may_be_empty=False).start

        def read(chosen: np.ndarray) -> np.ndarray:
            with _decoding(array.path):
                return array.oindex[first + chosen]

        return Frames(times, read)

    def unread(self, known: Collection[str] = (), prefix: str = "") -> set[str]:
        """Names the members that have not been opened, and the attributes.

        Args:
            known: Members that only repeat what was read.
            prefix: What to put before each name.
        """
        attributes = {f"the attribute {prefix}{name}" for name in self.attributes if name != NOTES}
        return {prefix + name for name in self._unread - {*known}} | attributes

    def _array(self, name: str) -> Any:
        if name not in self._arrays:
            self._arrays[name] = self._member(name, zarr.Array)
        return self._arrays[name]

    def _member(self, name: str, kind: type) -> Any:
        path = f"{self._group.path}/{name}".lstrip("/")
        if name not in self.names:
            raise InputError(f"it lacks {name!r}")
        if not any((self._folder / name / file).is_file() for file in METADATA):
            raise InputError(f"{path} lacks its metadata (.zarray, .zgroup or zarr.json). Copy the store again")
        with _decoding(f"the metadata of {path}"):
            member = self._group[name]
        if not isinstance(member, kind):
            raise InputError(f"{path} is no {kind.__name__.lower()}")
        self._unread.discard(name)
        return member

    def _checked(self, name: str, rows: range | None, may_be_empty: bool) -> range:
        array = self._array(name)
        rows = range(array.shape[0]) if rows is None else rows
        for chunk in missing_chunks(array, self._folder / name, rows):
            if self._fill_missing_chunks:
                self.filled.add(name)
            elif not may_be_empty:
                raise InputError(
                    f"{array.path} has a missing chunk, {chunk}. Copy the store again. If its writer left out chunks "
                    f"that hold only {array.fill_value or 0}, as Zarr 3 does, pass --fill-missing-chunks"
                )
        return rows


@contextmanager
def reading(path: Path, fill_missing_chunks: bool) -> Iterator[Group]:
    """Opens a store that has a `data` group.

    Args:
        path: A folder or a zip file.
        fill_missing_chunks: Whether to read a missing chunk as its array's fill value, and not refuse it.

    Yields:
        The root group.

    Raises:
        InputError: It is no such store.
    """
    with ExitStack() as stack:
        try:
            folder = zipfile.Path(stack.enter_context(zipfile.ZipFile(path))) if path.is_file() else path
            store = zarr.storage.ZipStore(path, mode="r") if path.is_file() else zarr.storage.LocalStore(path)
            group = zarr.open_group(store, mode="r", use_consolidated=False)
            stack.enter_context(closing(store))
            group["data"]
        except (OSError, KeyError, ValueError, TypeError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is not a whole Zarr store with a data group: {error}") from error
        try:
            yield Group(group, folder, fill_missing_chunks)
        except (InputError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"Cannot read {path}: {error}.") from error


@contextmanager
def _decoding(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each codec has errors of its own
        raise InputError(f"{what} is damaged, or cannot be decoded: {error}") from error


def new_group(folder: Path) -> Any:
    """Starts a store of format 2 in a new folder, and returns its root `zarr.Group`."""
    return zarr.open_group(folder, mode="w-", zarr_format=2)


def append(group: Any, name: str, values: np.ndarray) -> None:
    """Adds rows to an array of a `zarr.Group`, which it creates if need be. Even a chunk of zeros is written."""
    with zarr.config.set(EVERY_CHUNK):
        if name in group:
            group[name].append(values)
        else:
            chunks = (FRAMES_PER_CHUNK if values.ndim == 4 else ROWS_PER_CHUNK, *values.shape[1:])
            group.create_array(name, data=values, chunks=chunks, compressors=numcodecs.Blosc(cname="lz4", clevel=5))
