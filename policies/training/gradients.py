"""One step's gradients: from batches that are drawn ahead, in shards, on one process or many."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from typing import Any, Protocol

import torch

from wrenchbench.policies.config import TrainConfig
from wrenchbench.policies.model import Model
from wrenchbench.policies.training import ranks

SEED_STRIDE = 10_000_019  # more than any run's steps, and odd: torch's CPU generator keeps only a seed's low 32 bits


class BatchSource(Protocol):
    """What the trainer draws its batches from."""

    @property
    def config(self) -> TrainConfig:
        """Returns the settings of the training run."""

    def draw(self, step: int, device: torch.device, dtype: torch.dtype) -> tuple | dict[str, Any]:
        """Returns the arguments of the network's `losses`, in order or by name."""


class _Losses(torch.nn.Module):
    """`DistributedDataParallel` follows only a module's `forward`."""

    def __init__(self, network: Model) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: tuple | dict[str, Any]) -> dict[str, torch.Tensor]:
        return self.network.losses(**batch) if isinstance(batch, dict) else self.network.losses(*batch)


class Backward:
    """Leaves a step's gradients in the network. Each shard has its own seed, whichever process takes it."""

    def __init__(self, network: Model, batches: BatchSource, first: int) -> None:
        self.config = batches.config
        self.device = network.device
        self.dtype = precision(self.device)
        self.shards = range(ranks.rank(), batches.config.shards, ranks.count())
        steps = range(first, self.config.steps)
        draws = (step * self.config.shards + shard for step in steps for shard in self.shards)
        self.batches = _ahead(partial(batches.draw, device=self.device, dtype=self.dtype), draws)
        self.losses: Any = _Losses(network)
        if ranks.count() > 1:
            self.losses = torch.nn.parallel.DistributedDataParallel(self.losses, find_unused_parameters=True)

    def __call__(self, step: int) -> tuple[dict[str, float], float]:
        """Returns the terms of the whole batch's loss, and the seconds spent waiting for it."""
        config = self.config
        totals = []
        waited = 0.0
        for shard in self.shards:
            torch.manual_seed(config.seed * SEED_STRIDE + step * config.shards + shard)
            start = time.perf_counter()
            batch = next(self.batches)
            waited += time.perf_counter() - start
            defers_sync = ranks.count() > 1 and shard != self.shards[-1]
            with self.losses.no_sync() if defers_sync else nullcontext():
                with torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16):
                    losses = self.losses(batch)
                terms = torch.stack(list(losses.values())) / len(self.shards)
                terms.sum().backward()
            totals.append(terms.detach())
        means = ranks.mean(torch.stack(totals).sum(dim=0))
        return dict(zip(losses, means.tolist(), strict=True)), waited


def _ahead(draw: Callable[[int], Any], draws: Iterable[int]) -> Iterator[Any]:
    """Each batch is drawn in a thread while the one before it is learned from."""
    with ThreadPoolExecutor(1) as pool:
        pending = None
        for index in draws:
            following = pool.submit(draw, index)
            if pending is not None:
                yield pending.result()
            pending = following
        if pending is not None:
            yield pending.result()


def precision(device: torch.device) -> torch.dtype:
    """Returns bfloat16 where the device has instructions for it, and otherwise float32."""
    if device.type == "cuda":
        fast = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        fast = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if fast else torch.float32
