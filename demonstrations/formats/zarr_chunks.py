"""Whether a Zarr array's chunks are all there, and whole.

Zarr itself reads a chunk that is missing as the array's fill value, and Blosc reads past the end of a short one.
"""

import itertools
import math
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from wrenchbench.common.errors import InputError

Place = Path | zipfile.Path
BLOSC_SIZE = slice(12, 16)  # where its header gives the length of the whole chunk
ABSENT = 2**64 - 1  # in a shard's index
INDEX_ENTRY_BYTES = 16  # a chunk's start and length in its shard, as two uint64
CHECKSUM_BYTES = 4


def missing_chunks(array: Any, folder: Place, rows: range) -> Iterator[str]:
    """Goes through the chunks that hold some rows of an array.

    Args:
        array: A `zarr.Array` of format 2 or 3, which may be sharded.
        folder: Where its chunks are.
        rows: Consecutive rows, along the first axis.

    Yields:
        The name of each chunk that is missing, and of each shard that lacks a chunk.

    Raises:
        InputError: A chunk is empty or cut short.
    """
    extents = array.shards or array.chunks
    grid = [range(math.ceil(size / extent)) for size, extent in zip(array.shape, extents, strict=True)]
    grid[0] = range(rows.start // extents[0], math.ceil(rows.stop / extents[0]))
    is_blosc = any("blosc" in type(codec).__name__.lower() for codec in array.compressors[-1:])
    for place in itertools.product(*grid):
        name = array.metadata.encode_chunk_key(place)
        if not (folder / name).is_file():
            yield name
            continue
        content = (folder / name).read_bytes()
        chunks = _in_shard(array, place, content) if array.shards and content else [content]
        if not all(_is_whole(chunk, is_blosc) for chunk in chunks if chunk is not None):
            raise InputError(f"{array.path} has a chunk that is cut short or damaged, {name}. Copy the store again")
        if None in chunks:
            yield f"in {name}"


def _is_whole(chunk: bytes, is_blosc: bool) -> bool:
    return bool(chunk) and (not is_blosc or int.from_bytes(chunk[BLOSC_SIZE], "little") == len(chunk))


def _in_shard(array: Any, place: tuple[int, ...], shard: bytes) -> list[bytes | None]:
    """Returns a shard's chunks that lie within the array. An absent one is None, and one cut short is empty."""
    sharding = array.metadata.codecs[0]
    counts = np.array(array.shards) // array.chunks
    size = INDEX_ENTRY_BYTES * int(counts.prod())
    checksum = CHECKSUM_BYTES * (len(sharding.index_codecs) - 1)
    if len(shard) < size + checksum:
        return [b""]
    is_first = sharding.to_dict()["configuration"]["index_location"] == "start"
    offset = 0 if is_first else len(shard) - size - checksum
    index = np.frombuffer(shard[offset : offset + size], "<u8")
    within = np.ceil((array.shape - np.multiply(place, array.shards)) / array.chunks).astype(int)
    entries = index.reshape(*counts, 2)[tuple(slice(count) for count in within)].reshape(-1, 2).tolist()
    chunks: list[bytes | None] = []
    for start, length in entries:
        if start == ABSENT:
            chunks.append(None)
        elif start + length > len(shard):
            chunks.append(b"")
        else:
            chunks.append(shard[start : start + length])
    return chunks
