"""The Muon optimiser (Jordan et al.), in any precision.

torch's own always multiplies in bfloat16, which a processor without such instructions does ten times slower.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
ADAMW_RMS = 0.2  # an update's root mean square, so that AdamW's learning rates carry over
# Odd quintics, each the closest to 1 over what the one before leaves of [0.01, 1]. Together they give 0.7 to 1.3.
QUINTICS = ((8.0172, -22.941, 16.6113), (3.5828, -2.5812, 0.489), (2.6533, -1.9079, 0.4189))


def orthogonalise(matrix: Tensor) -> Tensor:
    """Keeps the singular vectors, and takes every singular value near 1 unless it is tiny beside the largest."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    x = matrix / matrix.norm().clamp(min=1e-12)
    for step, (a, b, c) in enumerate(QUINTICS):
        gram = x @ x.T
        if step == 0:  # this bounds the largest singular value more tightly than the matrix's own norm
            bound = gram.norm().clamp(min=1e-12)
            x = x / bound.sqrt()
            gram = gram / bound
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Muon(torch.optim.Optimizer):
    """Optimises matrices with Nesterov momentum, orthogonalised in `dtype`."""

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float, dtype: torch.dtype) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        """Updates every matrix that has a gradient. The `closure` is ignored."""
        (group,) = self.param_groups
        for matrix in group["params"]:
            if matrix.grad is None:
                continue
            if matrix not in self.state:
                self.state[matrix]["momentum"] = torch.zeros_like(matrix)
            momentum = self.state[matrix]["momentum"].lerp_(matrix.grad, 1 - MOMENTUM)
            update = orthogonalise(matrix.grad.lerp(momentum, MOMENTUM).to(self.dtype))
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(update, alpha=group["lr"] * ADAMW_RMS * max(matrix.shape) ** 0.5)
