"""Calling `mj_step` from compiled code, without the Python binding in between."""

import ctypes
from pathlib import Path
from typing import Any

import mujoco
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_LIBRARY = next(
    path
    for pattern in ("libmujoco.so*", "libmujoco.*dylib", "mujoco.dll")
    for path in Path(mujoco.__file__).parent.glob(pattern)
)
# Compiled code takes the address as an argument: baked in, it would stop numba from caching.
MJ_STEP = ctypes.cast(ctypes.CDLL(str(_LIBRARY)).mj_step, ctypes.c_void_p).value


@intrinsic
def _call(_context: Any, _function: Any, _model: Any, _data: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        function, model, data = arguments
        kind = ir.FunctionType(ir.VoidType(), (model.type, data.type))
        builder.call(builder.inttoptr(function, kind.as_pointer()), (model, data))

    return types.void(types.intp, types.intp, types.intp), generate


call: Any = _call  # call(function, model, data), all three as addresses; only compiled code can use it


def keep_log_off_disk() -> None:
    """Stops MuJoCo from dropping MUJOCO_LOG.TXT into the working folder, unless the user chose a log file."""
    config = mujoco.MjLogConfig.get()
    if config.logfile == "MUJOCO_LOG.TXT":
        config.logto_file = False
        config.set()
