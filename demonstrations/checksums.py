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
from typing import Any

import h5py

USER_BLOCK = 512  # bytes at the start of a file, which HDF5 leaves to us
HDF5_MARK = b"\x89HDF"
HEAP_MARK = re.compile(b"GCOL\x01\0\0\0(.{8})", re.DOTALL)  # ends with the heap's size
TEXT_CHECKSUM = re.compile(rb"wrenchbench texts ((?:\d+-\d+ )*)(\w+)")


@contextmanager
def writing(path: Path, attributes: Mapping[str, Any]) -> Iterator[h5py.File]:
    """Yields a new file with these attributes. Give each of its datasets `fletcher32=True`."""
    buffer = io.BytesIO()  # HDF5 itself does not fail cleanly on a full disk
    with h5py.File(buffer, "w", userblock_size=USER_BLOCK, libver=("v110", "v110")) as file:
        file.attrs.update(attributes)
        file.flush()
        heaps = HEAP_MARK.finditer(buffer.getvalue())
        spans = b"".join(b"%d-%d " % (heap.start(), heap.start() + int.from_bytes(heap[1], "little")) for heap in heaps)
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
        if not start.startswith(HDF5_MARK) and not (noted and _checksum(file, noted[1]) == noted[2]):
            raise OSError("its texts do not match their checksum, and so have been damaged or edited")
    return h5py.File(path)


def _checksum(file: Any, spans: bytes) -> bytes:
    digest = hashlib.sha256()
    for span in spans.split():
        start, end = map(int, span.split(b"-"))
        file.seek(start)
        digest.update(file.read(max(end - start, 0)))
    return digest.hexdigest().encode()
