"""Spreads independent jobs over local processes, or over a Dask cluster."""

import contextlib
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import joblib

from wrenchbench.envs.errors import InputError, needing_extra
from wrenchbench.envs.provenance import versions

T = TypeVar("T")
Workers = int | str | None  # a number of local processes, a Dask scheduler's address, or None for one a core
CONNECTION_SECONDS = 20
_ONE_JOB = threading.RLock()  # torch's seed and the working folder belong to the whole process


def resolved(workers: Workers) -> int | str:
    if isinstance(workers, int) and workers < 1:
        raise InputError(f"workers is {workers}; it must be at least 1.")
    return workers or joblib.cpu_count(only_physical_cores=True)


def spread(jobs: Sequence[Callable[[], T]], workers: Workers) -> Iterator[T]:
    """Yields the jobs' results in order. One local worker, or one local job, runs in this process.

    A job may be run again after its worker has died, so it must be safe to repeat.
    """
    place = resolved(workers)
    if isinstance(place, str) and jobs:
        return _on_cluster(jobs, place)
    if place == 1 or len(jobs) <= 1:
        return (job() for job in jobs)
    pool, caller = joblib.Parallel(place, return_as="generator", batch_size=1, max_nbytes=None), _caller()
    return pool(joblib.delayed(_run)(job, *caller) for job in jobs)


def batches(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _on_cluster(jobs: Sequence[Callable[[], T]], address: str) -> Iterator[T]:
    with needing_extra("cluster", "A Dask scheduler"):
        import distributed
    try:
        client = distributed.Client(address, timeout=CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        if not client.nthreads():
            print(f"Waiting for a worker to join {address}", file=sys.stderr)
        caller = _caller()
        futures = deque(client.submit(_run, job, *caller, pure=False) for job in jobs)
        while futures:
            yield futures.popleft().result()


def _caller() -> tuple[Path, dict[str, str]]:
    return Path.cwd(), versions()


def _run(job: Callable[[], T], folder: Path, wanted: dict[str, str]) -> T:
    """Runs a job as its caller would have."""
    if versions() != wanted:
        raise InputError(f"A worker has {versions()}, and this machine has {wanted}. Install the same on both.")
    if not folder.is_dir():
        raise InputError(f"A worker cannot see {folder}. Run from a folder that all the machines share.")
    with _ONE_JOB, contextlib.chdir(folder):
        return job()
