"""Files: never leaving half of one, never destroying an earlier one, and finding numbered ones."""

import datetime
import filecmp
import itertools
import re
import secrets
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import numpy as np
from filelock import FileLock

from wrenchbench.common.errors import InputError

EARLIER = "earlier"  # the folder, beside an output, that holds those which it has superseded


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yields a scratch path, which takes the place of `path` once the block has finished."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def superseding(folder: Path) -> Iterator[Path]:
    """Yields a scratch folder, whose files move into `folder` once the block has finished.

    This is how every output that took time to make is written. The files that they take the place of are set aside
    together, unless they are the same.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(".part", ".", folder) as scratch:
        yield Path(scratch)
        moves = {new: folder / new.name for new in sorted(Path(scratch).iterdir())}
        for old in moves.values():
            if old.is_dir():
                raise InputError(f"{old} is a folder. Name a file to write.")
        set_aside(old for new, old in moves.items() if old.exists() and not filecmp.cmp(new, old, shallow=False))
        for new, place in moves.items():
            new.replace(place)


def set_aside(paths: Iterable[Path]) -> Path | None:
    """Moves files or folders that lie side by side into `earlier/<when the newest was written>/` beside them.

    Returns:
        That folder, or None if none of the paths exists.
    """
    present = [path for path in paths if path.exists()]
    if not present:
        return None
    written = datetime.datetime.fromtimestamp(max(path.stat().st_mtime for path in present))
    stamp = written.strftime("%Y-%m-%d_%H-%M-%S")
    for name in itertools.chain([stamp], (f"{stamp}_{number}" for number in itertools.count(2))):
        folder = present[0].parent / EARLIER / name
        if not folder.exists():
            break
    folder.mkdir(parents=True)
    for path in present:
        path.rename(folder / path.name)
    return folder


def build_once(path: Path, write: Callable[[Path], object]) -> None:
    """Has `write` fill a scratch path that becomes `path`, unless that is there. Other processes wait for it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            for abandoned in path.parent.glob(f".{path.stem}.*.part"):  # by a process that was killed
                abandoned.unlink()
            with atomic_path(path) as scratch:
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
