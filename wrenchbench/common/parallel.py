"""Spreads independent jobs over local processes, or over a Dask cluster."""

import contextlib
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

import joblib

from wrenchbench.common.errors import InputError, needing_extra
from wrenchbench.common.progress import is_quiet, quiet, tell
from wrenchbench.common.provenance import versions
from wrenchbench.common.supervision import ADVICE, Supervisor, WorkerLost, end_with_parent, watched
from wrenchbench.common.user_code import current_run, join_run, without_exit

T = TypeVar("T")
CONNECTION_SECONDS = 20
_ONE_JOB = threading.RLock()  # torch's seed and the working folder belong to the whole process


@dataclass(frozen=True)
class Supervised:
    """Workers for jobs that run a user's code. No such job runs in this process. `supervised` makes them."""

    place: Supervisor | str  # local processes, or a Dask scheduler's address
    timeout: float


Workers = int | str | Supervised | None  # a number of local processes, a Dask scheduler's address, or one a core


@dataclass(frozen=True)
class Fresh(Generic[T]):
    """A job that supervised local workers run in a process of its own."""

    job: Callable[[], T]

    def __call__(self) -> T:
        return self.job()


@dataclass(frozen=True)
class _Caller:
    """What a worker must know to run a job as its caller would have."""

    folder: Path
    versions: dict[str, str]
    run: str
    quiet: bool


def resolved(workers: Workers) -> int | str | Supervised:
    """With the number of cores in the place of None."""
    if isinstance(workers, int) and workers < 1:
        raise InputError(f"workers is {workers}; it must be at least 1.")
    return workers or joblib.cpu_count(only_physical_cores=True)


@contextlib.contextmanager
def supervised(workers: Workers, timeout: float) -> Iterator[Workers]:
    """The same workers, such that a job's crash or hang is an error here and not the end of this process.

    Args:
        workers: They come back unchanged if they are supervised already, or if there is one and no `timeout`.
        timeout: The most seconds that a policy may take for a step, or 0 for no limit.
    """
    place = resolved(workers)
    if isinstance(place, Supervised) or (place == 1 and not timeout):
        yield place
    elif isinstance(place, str):
        yield Supervised(place, timeout)
    else:
        with contextlib.closing(Supervisor(place, timeout)) as supervisor:
            yield Supervised(supervisor, timeout)


def parallel_map(jobs: Sequence[Callable[[], T]], workers: Workers) -> Iterator[T]:
    """Yields the jobs' results in order. One local worker, or one local job, runs in this process unless supervised.

    A job may be run again after its worker has died, so it must be safe to repeat.

    Raises:
        WorkerLost: If a job's process has crashed, hung or been killed.
    """
    place = resolved(workers)
    caller = _Caller(Path.cwd(), versions(), current_run(), is_quiet())
    sent = [partial(_run, job, caller) for job in jobs]
    if not jobs or place == 1 or (isinstance(place, int) and len(jobs) == 1):
        return map(_without_exit, jobs)
    if isinstance(place, int):
        return _on_cores(sent, place)
    if isinstance(place, str):
        return _on_cluster(sent, place)
    if isinstance(place.place, str):
        return _on_cluster([partial(watched, job, Path(os.devnull), place.timeout) for job in sent], place.place)
    futures = [place.place.submit(job, isinstance(given, Fresh)) for job, given in zip(sent, jobs, strict=True)]
    return (future.result() for future in futures)


def batches(items: Sequence[T], size: int) -> list[Sequence[T]]:
    """The items in runs of `size`, of which the last may be shorter."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def _on_cores(jobs: Sequence[Callable[[], T]], processes: int) -> Iterator[T]:
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    pool = joblib.Parallel(processes, return_as="generator", batch_size=1, max_nbytes=None)
    try:
        yield from pool(joblib.delayed(_on_a_core)(job, os.getpid()) for job in jobs)
    except TerminatedWorkerError as error:
        raise WorkerLost(f"A worker crashed or was killed, perhaps for want of memory. {ADVICE}") from error


def _on_cluster(jobs: Sequence[Callable[[], T]], address: str) -> Iterator[T]:
    with needing_extra("cluster", "A Dask scheduler"):
        import distributed
    try:
        client = distributed.Client(address, timeout=CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        if not client.nthreads():
            tell(f"Waiting for a worker to join {address}")
        futures = deque(client.submit(job, pure=False) for job in jobs)
        try:
            while futures:
                yield futures.popleft().result()
        except distributed.KilledWorker as error:
            raise WorkerLost(f"One job has crashed or hung on worker after worker. {ADVICE}") from error


def _run(job: Callable[[], T], caller: _Caller) -> T:
    if versions() != caller.versions:
        raise InputError(
            f"A worker has {versions()}, and this machine has {caller.versions}. Install the same on both."
        )
    if not caller.folder.is_dir():
        raise InputError(f"A worker cannot see {caller.folder}. Run from a folder that all the machines share.")
    with _ONE_JOB, contextlib.chdir(caller.folder), quiet(caller.quiet):
        join_run(caller.run)
        return _without_exit(job)


def _without_exit(job: Callable[[], T]) -> T:
    with without_exit("Your code"):
        return job()


def _on_a_core(job: Callable[[], T], parent: int) -> T:
    if os.getpid() != parent:  # joblib runs the jobs here if it cannot start processes
        end_with_parent()
    return job()
