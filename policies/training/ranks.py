"""The processes that `torchrun` starts. Without it there is one, and nothing here has any effect."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import torch
from torch import distributed

PATIENCE = timedelta(days=1)  # the first process may be collecting demonstrations


def count() -> int:
    """Returns the number of processes that train together."""
    return distributed.get_world_size() if _joined() else 1


def rank() -> int:
    """Returns this process's place among them, from 0."""
    return distributed.get_rank() if _joined() else 0


@contextmanager
def joined(folder: Path) -> Iterator[None]:
    """Joins the other processes for the length of a block.

    On one machine, the processes meet through a file in `folder` and the loopback interface.
    """
    size = int(os.environ.get("WORLD_SIZE", 1))
    if size == 1 or not distributed.is_torchelastic_launched():
        yield
        return
    meeting = "env://"
    if int(os.environ["LOCAL_WORLD_SIZE"]) == size:
        folder.mkdir(parents=True, exist_ok=True)
        meeting = (folder.resolve() / f"ranks-{os.getppid()}-{os.environ['MASTER_PORT']}").as_uri()
        if sys.platform == "linux":
            os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group(init_method=meeting, timeout=PATIENCE, world_size=size, rank=int(os.environ["RANK"]))
    try:
        yield
    finally:
        distributed.destroy_process_group()


@contextmanager
def first_one_first() -> Iterator[None]:
    """Runs a block in the first process, and then in the others, which so find its work done."""
    if rank():
        meet()
    yield
    if not rank():
        meet()


def meet() -> None:
    """Waits for all the processes."""
    if _joined():
        distributed.barrier()


def mean(values: torch.Tensor) -> torch.Tensor:
    """Averages `values` over the processes. The tensor is overwritten with their sum."""
    if _joined():
        distributed.all_reduce(values)
    return values / count()


def _joined() -> bool:
    return distributed.is_available() and distributed.is_initialized()
