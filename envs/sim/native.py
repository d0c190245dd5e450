"""Calling MuJoCo from compiled code, without the Python binding in between."""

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
    """Returns the address of a C function."""
    return ctypes.cast(function, ctypes.c_void_p).value or 0


# Compiled code takes the address as an argument: baked in, it would stop numba from caching.
_LIBRARY = ctypes.CDLL(str(_CANDIDATES[0]))
MJ_STEP = address(_LIBRARY.mj_step)
MJ_RAY_MESH = address(_LIBRARY.mj_rayMesh)


@intrinsic
def _call(_context: Any, _function: Any, _model: Any, _data: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        function, model, data = arguments
        kind = ir.FunctionType(ir.VoidType(), (model.type, data.type))
        builder.call(builder.inttoptr(function, kind.as_pointer()), (model, data))

    return types.void(types.intp, types.intp, types.intp), generate


@intrinsic
def _call_ray(
    _context: Any, _function: Any, _model: Any, _data: Any, _geom: Any, _point: Any, _ray: Any, _out: Any
) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        function, *values = arguments
        kind = ir.FunctionType(ir.DoubleType(), [value.type for value in values])
        return builder.call(builder.inttoptr(function, kind.as_pointer()), values)

    pointer = types.intp
    return types.float64(pointer, pointer, pointer, types.int32, pointer, pointer, pointer), generate


# Only compiled code can use these. Every argument but the geom is an address.
call: Any = _call  # (function, model, data)
call_ray: Any = _call_ray  # (function, model, data, geom, point, ray, normal) -> distance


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


def stop_profiler() -> None:
    """Stops MuJoCo's Python package from timing every stage of `mj_step`, which takes up to a ninth of it.

    This holds for the whole process. A user's own clock stays, and `mujoco.set_mjcb_time(None)` restores the usual one.
    """
    if mujoco.get_mjcb_time() is None:
        ctypes.c_void_p.in_dll(_LIBRARY, "mjcb_time").value = None
