"""The one way in which this project compiles a function."""

from collections.abc import Callable
from typing import TypeVar

import numba

F = TypeVar("F", bound=Callable)


def compiled(function: F) -> F:
    """Compiles to machine code that is cached on disk, releases the GIL and divides as numpy does."""
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)
