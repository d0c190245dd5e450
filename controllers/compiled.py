"""How this project compiles a function."""

from collections.abc import Callable
from typing import TypeVar

import numba

F = TypeVar("F", bound=Callable)


def compiled(function: F) -> F:
    """Compiles to machine code that is cached on disk and divides as numpy does."""
    return numba.njit(cache=True, error_model="numpy", forceinline=True, _nrt=True)(function)


def threaded(function: F) -> F:
    """Likewise, and releases the GIL. For a short function, handing that over would cost more than it frees."""
    return numba.njit(cache=True, nogil=True, error_model="numpy", forceinline=True, _nrt=True)(function)


def lean(function: F) -> F:
    """For the innermost loop: it may make no array, and so counts no references to any."""
    return numba.njit(cache=True, error_model="numpy", forceinline=True, _nrt=False)(function)
