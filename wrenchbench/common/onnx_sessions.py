"""ONNX Runtime on one thread, and without the telemetry that its builds otherwise send to Microsoft."""

import os
from pathlib import Path
from typing import Any

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it is read as the library loads


def session(model: Path | bytes) -> Any:
    """An `InferenceSession` on the CPU, of a model's file or its bytes."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = 3  # errors only
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
