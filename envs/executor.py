"""Spreads independent jobs over worker processes."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import joblib

from wrenchbench.envs.errors import InputError

T = TypeVar("T")


def worker_count(workers: int | None) -> int:
    """`None` means one for each core."""
    if workers is not None and workers < 1:
        raise InputError(f"workers is {workers}; it must be at least 1.")
    return workers or joblib.cpu_count(only_physical_cores=True)


def spread(jobs: Sequence[Callable[[], T]], workers: int | None) -> Iterator[T]:
    """Yields the jobs' results in order. One worker, or one job, runs in this process."""
    count = worker_count(workers)
    pool = joblib.Parallel(count if len(jobs) > 1 else 1, return_as="generator", batch_size=1, max_nbytes=None)
    return pool(joblib.delayed(job)() for job in jobs)


def batches(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
