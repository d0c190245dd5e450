"""Files: naming them by what made them, never leaving half of one, and finding numbered ones."""

import hashlib
import json
import re
import secrets
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from filelock import FileLock

from wrenchbench.envs.errors import InputError


def key(*parts: Any) -> str:
    """A name that changes with any of its parts, so that a changed setting never meets a stale file."""
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()[:16]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path, which takes the place of `path` once the block has finished."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def once(path: Path, write: Callable[[Path], object]) -> None:
    """Has `write` fill a scratch path that becomes `path`, unless that is there. Other processes wait for it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            for abandoned in path.parent.glob(f".{path.stem}.*.part"):  # by a process that was killed
                abandoned.unlink()
            with replacing(path) as scratch:
                write(scratch)


def mapped(path: Path | IO[bytes], kind: Any, *shape: int) -> np.ndarray:
    """The rows of a raw file, read from the disk as they are needed."""
    return np.asarray(np.memmap(path, kind, "r")).reshape(-1, *shape)


def records_at(records: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`records[rows]`. For a structured type, numpy would hold the GIL while it waits for the disk."""
    return records.view(np.uint8).reshape(len(records), -1)[rows].view(records.dtype)[..., 0]


def numbered(folder: Path, suffixes: Collection[str]) -> dict[int, Path]:
    """A folder's files with these suffixes, or with "" its folders, in the order of the number that ends each name."""
    found: dict[int, Path] = {}
    for path in sorted(folder.iterdir()):
        number = re.search(r"\d{1,19}$", path.stem)
        if not number or path.suffix.lower() not in suffixes or path.name.startswith("."):
            continue
        if (other := found.setdefault(int(number[0]), path)) != path:
            raise InputError(f"{other} and {path.name} have the same number. Remove one of them.")
    if not found:
        kind = f"{' or '.join(suffixes)} file" if any(suffixes) else "folder"
        raise InputError(f"{folder} has no {kind} whose name ends in a number.")
    return dict(sorted(found.items()))
