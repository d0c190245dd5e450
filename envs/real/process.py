"""The control process, and the policy's end of the pipe to it.

Any fault ends the process. So the arm stays stopped until a reset, which asks the operator before it starts another.
"""

import gc
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO, Any, NamedTuple

from wrenchbench.common.errors import InputError
from wrenchbench.envs.real.config import RigFile
from wrenchbench.envs.real.loop import PERIOD, Loop, warm_up
from wrenchbench.envs.real.station import Station
from wrenchbench.envs.real.streams import Fault

STOPPING_TIME = 15.0  # s; on a dead link, the arm's library takes several to give up
SETTLING = 0.35  # s of readings before the first tare
STDOUT = 1  # file descriptors
STDERR = 2


class Stopped(NamedTuple):
    """Carries the fault that has stopped the arm, as the control process's last message."""

    fault: Fault
    peak_force: float  # N


def python(module: str, call: str) -> list[str]:
    """Returns the command that runs `module.call` in a new interpreter. Multiprocessing would rerun a user's script."""
    return [sys.executable, "-c", f"import sys; sys.path[:] = {sys.path!r}; import {module}; {module}.{call}"]


class ControlProcess:
    """Runs a `Loop` in a process of its own, so that no policy can delay it.

    Attributes:
        peak_force: The episode's highest force, in newtons, once a fault has stopped the arm.
    """

    def __init__(self, config: RigFile, joints: bool, yielding: bool, deadband: float) -> None:
        """Starts the process, and waits until it has control of the arm.

        Args:
            config: The rig file.
            joints: Whether to read the joints' angles, speeds and torques.
            yielding: Whether the admittance yields to the wrench that is felt.
            deadband: The force that it does not feel, in N.

        Raises:
            Fault: If a device cannot be reached, or is not ready.
        """
        self._child = subprocess.Popen(python(__name__, "main()"), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.peak_force = 0.0
        try:
            self.ask(config, joints, yielding, deadband)
        except BaseException:
            self.close()
            raise

    def ask(self, *request: Any) -> Any:
        """Calls a method of the loop by name. Raises the fault that has stopped the arm, if there is one."""
        try:
            with suppress(OSError, ValueError):  # if it has ended, its last words say why
                _send(request, self._child.stdin)
            answer = pickle.load(self._child.stdout)  # type: ignore[arg-type]
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            raise Fault("lost_link", "the control process has ended") from error
        if isinstance(answer, Stopped):
            self.peak_force = answer.peak_force
            raise answer.fault
        return answer

    def stop(self) -> None:
        """Closes the pipe, which makes the process stop the arm and end. It returns at once."""
        with suppress(OSError):
            self._child.stdin.close()  # type: ignore[union-attr]

    def close(self) -> None:
        """Stops the process and waits for it to end. It is killed if that takes too long."""
        self.stop()
        try:
            self._child.wait(STOPPING_TIME)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()
        self._child.stdout.close()  # type: ignore[union-attr]


def main() -> None:
    """Runs the control process, which reads requests from its standard input and answers on its standard output."""
    answers = os.fdopen(os.dup(STDOUT), "wb")
    requests = queue.SimpleQueue[tuple | None]()
    os.dup2(STDERR, STDOUT)  # the arm's library prints
    interrupted = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: interrupted.set())
    threading.Thread(target=_read, args=(requests,), daemon=True).start()
    if setup := requests.get():
        _serve(setup, requests, answers, interrupted)
    os._exit(0)  # the library's threads may still be waiting on a dead link


def _serve(setup: tuple, requests: queue.SimpleQueue, answers: IO[bytes], interrupted: threading.Event) -> None:
    config, joints, yielding, deadband = setup
    parent = os.getppid()
    loop = None
    station = None
    try:
        warm_up()
        station = Station(config, joints)
        loop = Loop(station, config, yielding, deadband)
        _take_control(loop)
        _send(None, answers)
        due = time.monotonic()
        while True:
            # A forked child of the policy's process can hold the pipe open after its death.
            if interrupted.is_set() or os.getppid() != parent:
                raise Fault("interrupted", "by a signal")
            now = time.monotonic()
            loop.tick(now)
            due = max(due + PERIOD, now + PERIOD / 2)
            with suppress(queue.Empty):
                while request := requests.get(timeout=max(due - time.monotonic(), 0.0)):
                    method, *arguments = request
                    _send(getattr(loop, method)(*arguments), answers)
                raise Fault("interrupted", "the policy's process has let go")
    except Fault as error:
        fault = error
    except Exception as error:
        fault = Fault("bad_setup" if isinstance(error, InputError) else "exception", f"{error}")
    stopping = threading.Thread(target=station.close if station else None)
    stopping.start()
    with suppress(OSError):
        _send(Stopped(fault, loop.peak_force if loop else 0.0), answers)  # it answers this request, or the next
    stopping.join()


def _take_control(loop: Loop) -> None:
    station = loop.station
    station.gripper.take_control()
    station.listen(SETTLING)
    station.tare()
    loop.read(time.monotonic())
    gc.collect()
    gc.freeze()
    station.arm.take_control()


def _read(requests: queue.SimpleQueue) -> None:
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    requests.put(None)


def _send(message: Any, pipe: Any) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()
