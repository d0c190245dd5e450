"""Processes of their own for jobs that run a user's code, which may crash, hang, or leave state behind."""

import faulthandler
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pickle import PicklingError
from queue import LifoQueue
from tempfile import TemporaryDirectory
from typing import IO, Any

from wrenchbench.common.errors import InputError

TIMEOUT = 60.0  # seconds for one step of a policy
START_ALLOWANCE = 5  # times as long for loading it and for its first step, which may compile
# Arithmetic on several threads rounds otherwise, so with a share of the cores the scores would depend on the workers.
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
ADVICE = "The run has stopped, and its finished episodes are kept."


class WorkerLost(InputError):
    """A job's process has crashed, hung or been killed. The episode in it has no score."""


@dataclass
class _Watchdog:
    """Runs in a worker. Its thread is compiled code, and so works even if the job never lets go of Python."""

    report: IO[str]
    timeout: float
    activity: str = ""
    renew_at: float = 0.0
    has_stepped: bool = False


_watchdog: _Watchdog | None = None


def heartbeat(activity: str, loading: bool = False) -> None:
    """Tells the watchdog, if this process has one, that a job is about to call a user's code.

    Args:
        activity: What the error will say that the job was doing.
        loading: Whether the call loads a policy. That gets more time, and so does the step that follows.
    """
    dog = _watchdog
    if dog is None or (activity == dog.activity and time.monotonic() < dog.renew_at):
        return
    if activity != dog.activity:
        dog.activity = activity
        print(f"Activity: {activity}", file=dog.report, flush=True)
    slack = dog.timeout / 20  # setting the timer takes longer than a step, so it is not set at every one
    starting = loading or not dog.has_stepped
    dog.has_stepped = not loading
    dog.renew_at = 0.0 if starting else time.monotonic() + slack
    if dog.timeout:
        seconds = dog.timeout * (START_ALLOWANCE if starting else 1) + slack
        faulthandler.dump_traceback_later(seconds, file=dog.report, exit=True)


@contextmanager
def watchdog(report: Path, timeout: float) -> Iterator[None]:
    """Ends this process if the block's heartbeats stop for `timeout` seconds. That, or a crash, goes into `report`."""
    global _watchdog
    with report.open("w", encoding="utf-8") as file:
        _watchdog = _Watchdog(file, timeout)
        faulthandler.enable(file, all_threads=False)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
            faulthandler.disable()
            _watchdog = None


def post_mortem(report: str, timeout: float) -> WorkerLost:
    """The error for a process that has ended in the middle of a job, from what its watchdog wrote."""
    activities = re.findall(r"^Activity: (.*)", report, re.MULTILINE)
    during = f" while {activities[-1]}" if activities else ""
    innermost = re.findall(r'most recent call first\):\n  File "(.*)", line (\d+)', report)
    place = f", at line {innermost[-1][1]} of {innermost[-1][0]}" if innermost else ""
    if re.search(r"^Timeout \(", report, re.MULTILINE):
        return WorkerLost(
            f"The policy hung{during}{place}. {ADVICE} If it is only slow, raise --timeout, which is {timeout:g} "
            f"seconds for a step, and {START_ALLOWANCE} times that for loading and for the first step."
        )
    crash = re.search(r"^(?:Fatal Python error|Windows fatal exception): (.*)", report, re.MULTILINE)
    cause = f"crashed ({crash[1]})" if crash else "exited or was killed, perhaps for want of memory,"
    return WorkerLost(f"The policy's process {cause}{during}{place}. {ADVICE}")


class _Worker:
    """One process, which starts with its first job."""

    def __init__(self, report: Path, timeout: float) -> None:
        self._report = report
        self._timeout = timeout
        self._pool: Any = None
        self._process: Any = None
        self._abandoned = False

    def run(self, job: Callable[[], Any], fresh: bool) -> Any:
        import psutil
        from joblib.externals import loky

        if fresh:
            self.stop()
        if self._pool is None:
            limits = {name: os.environ.get(name, os.environ.get("OMP_NUM_THREADS", "1")) for name in THREAD_LIMITS}
            self._pool = loky.ProcessPoolExecutor(1, env=limits, initializer=_start_worker)
        try:
            self._process = self._process or psutil.Process(self._pool.submit(os.getpid).result())
            if self._abandoned:
                raise WorkerLost(ADVICE)
            return self._pool.submit(watched, job, self._report, self._timeout).result()
        except loky.process_executor.TerminatedWorkerError:
            self.stop()
            report = self._report.read_text("utf-8", "replace") if self._report.exists() else ""
            raise post_mortem(report, self._timeout) from None
        except (BrokenExecutor, PicklingError) as error:
            cause = str(error.__cause__).strip('"\n').splitlines()[-1]
            raise InputError(f"The policy cannot be sent to another process ({cause}). Use one worker.") from error

    def abandon(self) -> None:
        """Has `run` return soon, from any other thread. Only the process is safe to touch while it has a job."""
        import psutil

        self._abandoned = True
        if process := self._process:
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def stop(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
        self._pool = None
        self._process = None


class Supervisor:
    """Runs jobs in new processes, each under a watchdog, until it is closed."""

    def __init__(self, processes: int, timeout: float) -> None:
        """`timeout` is the most seconds between a job's heartbeats, or 0 for no limit."""
        self._closing = ExitStack()
        folder = self._closing.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        self._workers = [_Worker(Path(folder, str(index)), timeout) for index in range(processes)]
        self._threads = ThreadPoolExecutor(processes)
        self._idle: LifoQueue[_Worker] = LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def submit(self, job: Callable[[], Any], fresh: bool) -> Future:
        """Queues a job. A `fresh` one gets a process in which no other has run."""
        return self._threads.submit(self._run, job, fresh)

    def close(self) -> None:
        """Ends the processes, whatever they are doing."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.abandon()
        self._threads.shutdown()
        for worker in self._workers:
            worker.stop()
        self._closing.close()

    def _run(self, job: Callable[[], Any], fresh: bool) -> Any:
        worker = self._idle.get()
        try:
            return worker.run(job, fresh)
        finally:
            self._idle.put(worker)


def watched(job: Callable[[], Any], report: Path, timeout: float) -> Any:
    """Runs a job under the watchdog."""
    with watchdog(report, timeout):
        return job()


def _start_worker() -> None:
    """loky replaces a worker whose memory has grown by 300 MB, as it does whenever a large policy is loaded."""
    from joblib.externals.loky import process_executor

    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    end_with_parent()


@cache
def end_with_parent() -> None:
    """Has this worker process end when the one that started it does, even by `kill -9`."""
    import psutil

    def wait(parent: psutil.Process) -> None:
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(1.0)

    def outlive() -> None:
        try:
            wait(psutil.Process(os.getppid()))
        finally:
            os._exit(1)

    threading.Thread(target=outlive, daemon=True).start()
