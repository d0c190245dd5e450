"""HDF5 files in which no damage goes unnoticed.

HDF5 can keep checksums of a file's structure and of each chunk, and updates them when the file is edited. It has none
for the heaps that hold texts, and one flipped bit there can hang it. So a checksum of those goes into the user block.
"""

import hashlib
import io
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import h5py

USER_BLOCK = 512  # bytes at the start of a file, which HDF5 leaves to us
HDF5_MARK = b"\x89HDF"
HEAP_MARK = re.compile(b"GCOL\x01\0\0\0(?P<size>.{8})", re.DOTALL)
TEXT_CHECKSUM = re.compile(rb"wrenchbench texts (?P<spans>(?:\d+-\d+ )*)(?P<checksum>\w+)")


@contextmanager
def writing(path: Path, attributes: Mapping[str, Any]) -> Iterator[h5py.File]:
    """Creates an HDF5 file, which reaches the disk in one piece when the block ends.

    Args:
        path: Where to write it.
        attributes: The root's attributes. Their texts are covered by the checksum in the user block.

    Yields:
        The open file. Give each of its datasets `fletcher32=True`.
    """
    buffer = io.BytesIO()  # HDF5 itself does not fail cleanly on a full disk
    with h5py.File(buffer, "w", userblock_size=USER_BLOCK, libver=("v110", "v110")) as file:
        file.attrs.update(attributes)
        file.flush()
        spans = _heap_spans(buffer.getvalue())
        yield file
    data = buffer.getbuffer()
    data[:USER_BLOCK] = (b"wrenchbench texts " + spans + _checksum(buffer, spans)).ljust(USER_BLOCK, b"\0")
    path.write_bytes(data)


def reading(path: Path) -> h5py.File:
    """Opens a file. One that has no user block has no checksum of its texts.

    Raises:
        OSError: If the file is damaged. Reading from it raises that too, where the damage is in what is read.
    """
    with path.open("rb") as file:
        start = file.read(USER_BLOCK)
        noted = TEXT_CHECKSUM.match(start)
        if not start.startswith(HDF5_MARK) and not (noted and _checksum(file, noted["spans"]) == noted["checksum"]):
            raise OSError("its texts do not match their checksum, and so have been damaged or edited")
    return h5py.File(path)


def _heap_spans(content: bytes) -> bytes:
    """Lists where each heap of texts starts and ends, as `start-end ` in decimal."""
    spans = b""
    for heap in HEAP_MARK.finditer(content):
        size = int.from_bytes(heap["size"], "little")
        spans += b"%d-%d " % (heap.start(), heap.start() + size)
    return spans


def _checksum(file: BinaryIO, spans: bytes) -> bytes:
    digest = hashlib.sha256()
    for span in spans.split():
        start, end = map(int, span.split(b"-"))
        file.seek(start)
        digest.update(file.read(max(end - start, 0)))
    return digest.hexdigest().encode()
