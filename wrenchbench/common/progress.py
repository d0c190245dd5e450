"""Progress bars and notes on long work, and the one switch that silences them."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

QUIET_VARIABLE = "WRENCHBENCH_QUIET"


@contextmanager
def quiet(enabled: bool = True) -> Iterator[None]:
    """Silences wrenchbench's progress bars and notes during a block, in its worker processes too.

    Errors and Python's warnings are not affected. Setting the environment variable `WRENCHBENCH_QUIET` to 1 does the
    same for a whole program.

    Args:
        enabled: With False, the block shows them whatever the surrounding code has asked for.
    """
    before = os.environ.get(QUIET_VARIABLE)
    os.environ[QUIET_VARIABLE] = "1" if enabled else "0"
    try:
        yield
    finally:
        if before is None:
            del os.environ[QUIET_VARIABLE]
        else:
            os.environ[QUIET_VARIABLE] = before


def is_quiet() -> bool:
    """Whether progress bars and notes are silenced now."""
    return os.environ.get(QUIET_VARIABLE, "") not in ("", "0")


def progress_bar(*arguments: Any, disable: bool = False, **options: Any) -> Any:
    """A `tqdm` bar with these arguments, which shows nothing while wrenchbench is quiet."""
    from tqdm import tqdm  # slow to import

    return tqdm(*arguments, disable=disable or is_quiet(), **options)


def tell(note: str) -> None:
    """Prints a note for the user on the standard error, unless wrenchbench is quiet."""
    if not is_quiet():
        print(note, file=sys.stderr)
