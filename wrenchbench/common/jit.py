"""How this project compiles a function."""

import hashlib
import re
import sys
import warnings
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numba

F = TypeVar("F", bound=Callable)
JIT_DISABLED = bool(numba.config.DISABLE_JIT)  # by NUMBA_DISABLE_JIT=1, under which the functions stay plain Python


def jit(function: F) -> F:
    """Compiles to machine code that is cached on disk and divides as numpy does."""
    return _cached(function, _nrt=True)


def jit_nogil(function: F) -> F:
    """Compiles as `jit` does, and releases the GIL. For a short function, that would cost more than it frees."""
    return _cached(function, nogil=True, _nrt=True)


def jit_no_alloc(function: F) -> F:
    """Compiles a function of the innermost loop. It may make no array, and so counts no references to any."""
    return _cached(function, _nrt=False)


def _cached(function: Callable, **options: bool) -> Any:
    """Numba watches only a function's own file, and after an update would run the old code of what that imports."""
    if JIT_DISABLED:
        return function
    compiler = partial(numba.njit, error_model="numpy", forceinline=True, **options)
    dispatcher: Any = compiler(cache=True)(function)
    index: Any = getattr(getattr(dispatcher, "_cache", None), "_cache_file", None)
    if not hasattr(index, "_source_stamp"):
        warnings.warn(
            f"The cache of numba {numba.__version__} cannot be kept up to date, so every process compiles anew. "
            "Install a version of numba that wrenchbench allows.",
            stacklevel=1,
        )
        return compiler(cache=False)(function)
    index._source_stamp = _digest(function.__module__)
    return dispatcher


@cache
def _digest(module: str) -> str:
    """A hash of a module's source, and of all that it imports from its own package."""
    source = Path(sys.modules[module].__file__ or "").read_text("utf-8")
    digest = hashlib.sha256(source.encode())
    package = module.partition(".")[0]
    for place, listed in re.findall(rf"^from ({package}\.[\w.]+) import (\([^)]*|.*)", source, re.MULTILINE):
        for name in (place, *(f"{place}.{word}" for word in re.findall(r"\w+", listed))):
            if name in sys.modules:
                digest.update(_digest(name).encode())
    return digest.hexdigest()
