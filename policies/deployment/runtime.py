"""Runs a network on one decision's numpy arrays.

At this size, torch spends most of a decision on dispatch. ONNX Runtime takes a quarter of its time on a CPU, so the
network's own code is traced into a graph. A graph holds no weights, so one in the cache serves many networks.
"""

import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from wrenchbench.common.code_files import is_ours
from wrenchbench.common.files import build_once
from wrenchbench.common.identity import code_identity, identity
from wrenchbench.common.onnx_sessions import session
from wrenchbench.common.provenance import default_cache
from wrenchbench.policies.threads import torch_threads

LARGEST = 5_000_000  # parameters; beyond this, arithmetic outweighs dispatch
OPSET = 20
Arrays = Sequence[np.ndarray | None]


class Runner:
    """Calls `network.<method>(*tensors, **fixed)` on one thread, so that no result depends on the number of cores.

    The arrays must have the same shapes at every call. The result is always a list.
    """

    def __init__(self, network: nn.Module, method: str, traceable: bool = True, **fixed: Any) -> None:
        self._call = _Call(network, method, fixed)
        self._traceable = traceable
        self._session: Any = None
        self._prepared = False
        self._weights: list[bytes] = []  # those in the session

    def refresh(self) -> None:
        """Notices weights that have changed since the last call."""
        if not self._session or self._weights != self._current_weights():
            self._prepared = False

    def __call__(self, *arrays: np.ndarray | None) -> list[np.ndarray]:
        if not self._prepared:
            self._prepare(arrays)
        if self._session:
            return self._session.run(None, {name: arrays[index] for name, index in self._inputs.items()})
        with torch_threads(1), torch.inference_mode():
            return [result.cpu().numpy() for result in self._call(*self._tensors(arrays))]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_session": None, "_prepared": False, "_weights": []}

    def _prepare(self, arrays: Arrays) -> None:
        call = self._call
        state = self._call.state_dict()
        call.given = [array is not None for array in arrays]
        self._prepared = True
        self._session = None
        self._device = next(iter(state.values())).device
        if not self._traceable or self._device.type != "cpu":
            return
        if sum(map(torch.numel, state.values())) > LARGEST:
            return
        shapes = [None if array is None else (array.shape, array.dtype) for array in arrays]
        name = identity(_code(call.network.__class__), call.network.config, call.method, call.fixed, shapes)
        try:
            path = default_cache() / "graphs" / f"{name}.onnx"
            build_once(path, lambda scratch: self._trace(arrays, scratch))
        except Exception as error:  # such as a resize that ONNX lacks, or a cache that cannot be written
            warnings.warn(f"This network runs in torch, a few times slower: {str(error)[:200]}", stacklevel=2)
            self._traceable = False
            return
        self._session = _session(onnx.load(path), state)
        self._weights = self._current_weights()
        self._inputs = {entry.name: int(entry.name.removeprefix("input")) for entry in self._session.get_inputs()}

    def _trace(self, arrays: Arrays, path: Path) -> None:
        torch.onnx.register_custom_op_symbolic("aten::asinh", lambda graph, x: graph.op("Asinh", x), OPSET)
        torch.onnx.register_custom_op_symbolic("aten::sinh", lambda graph, x: graph.op("Sinh", x), OPSET)
        names = [f"input{index}" for index, array in enumerate(arrays) if array is not None]
        with warnings.catch_warnings(action="ignore"):  # that shapes become constants, which is what we want
            torch.onnx.export(
                self._call,
                self._tensors(arrays),
                path,
                input_names=names,
                opset_version=OPSET,
                dynamo=False,
                export_params=False,
                do_constant_folding=False,
                keep_initializers_as_inputs=True,
            )

    def _tensors(self, arrays: Arrays) -> tuple[Tensor, ...]:
        return tuple(torch.from_numpy(np.array(array)).to(self._device) for array in arrays if array is not None)

    def _current_weights(self) -> list[bytes]:
        """Only the values can tell: torch does not count a change that is made through `.data`."""
        return [tensor.numpy(force=True).tobytes() for tensor in self._call.tensors()]


class _Call(nn.Module):
    given: list[bool]  # which arguments are not None

    def __init__(self, network: Any, method: str, fixed: dict[str, Any]) -> None:
        super().__init__()
        self.network: Any = network
        self.method = method
        self.fixed = fixed
        self.training = network.training

    def tensors(self) -> list[Tensor]:
        return [*self.parameters(), *self.buffers()]

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        remaining = iter(tensors)
        arguments = [next(remaining) if given else None for given in self.given]
        result = getattr(self.network, self.method)(*arguments, **self.fixed)
        return result if isinstance(result, tuple) else (result,)


@cache
def _code(network: Any) -> str:
    """Returns the identity of the code that a graph of this class is traced from."""
    modules = [kind.__module__ for kind in network.__mro__ if is_ours(kind.__module__)]
    return identity(network, code_identity(__name__, *modules))


def _session(model: onnx.ModelProto, state: dict[str, Tensor]) -> Any:
    """Makes a session with the weights as constants, so that the runtime can fold and pack them."""
    for entry in [entry for entry in model.graph.input if entry.name in state]:
        model.graph.initializer.append(onnx.numpy_helper.from_array(state[entry.name].numpy(), entry.name))
        model.graph.input.remove(entry)
    return session(model.SerializeToString())
