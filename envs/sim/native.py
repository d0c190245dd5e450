"""Calling `mj_step` from compiled code, without the Python binding in between."""

import ctypes
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import mujoco
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_CANDIDATES = [
    path
    for folder in (Path(mujoco.__file__).parent, Path(sys.prefix, "lib"), Path(sys.prefix, "Library", "bin"))
    for pattern in ("libmujoco.so*", "libmujoco.*dylib", "mujoco.dll")
    for path in folder.glob(pattern)
]
if not _CANDIDATES:
    raise ImportError("MuJoCo's shared library is neither in its package nor in this environment. Install it with pip.")


def address(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


# Compiled code takes the address as an argument: baked in, it would stop numba from caching.
MJ_STEP = address(ctypes.CDLL(str(_CANDIDATES[0])).mj_step)


@intrinsic
def _call(_context: Any, _function: Any, _model: Any, _data: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        function, model, data = arguments
        kind = ir.FunctionType(ir.VoidType(), (model.type, data.type))
        builder.call(builder.inttoptr(function, kind.as_pointer()), (model, data))

    return types.void(types.intp, types.intp, types.intp), generate


call: Any = _call  # call(function, model, data), all three as addresses; only compiled code can use it


@contextmanager
def watching_ticks(rig: Any, look: Callable[[], None]) -> Iterator[None]:
    """Calls `look()` after each of a simulated rig's physics steps. It is slow, and meant for tests and benchmarks."""

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)
    def step(_model: int, _data: int) -> None:
        mujoco.mj_step(rig.world.model, rig.world.data)
        look()

    rig.mj_step = address(step)
    try:
        yield
    finally:
        rig.mj_step = MJ_STEP


def keep_log_off_disk() -> None:
    """Stops MuJoCo from dropping MUJOCO_LOG.TXT into the working folder, unless the user chose a log file."""
    config = mujoco.MjLogConfig.get()
    if config.logfile == "MUJOCO_LOG.TXT":
        config.logto_file = False
        config.set()
