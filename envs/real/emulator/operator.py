"""The emulator's stand-in for the operator, as the policy's process sees it: lines of JSON over TCP."""

import json
import os
import signal
import time
from typing import Any

import numpy as np

from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.envs.real.devices.framing import Link
from wrenchbench.envs.real.operator import Scene
from wrenchbench.envs.real.streams import Fault
from wrenchbench.envs.rig import Verdict

HOST = "127.0.0.1"
PATIENCE = 60.0  # s; a new scene may have to be compiled
POLL_INTERVAL = 0.001  # s between two looks for the emulator's answer
KILLED = 137  # the exit status of a process that SIGKILL has ended
DEVICE_FAULTS = (
    "force",
    "stale_sensor",
    "stale_camera",
    "lost_link",
    "frozen_stream",
    "frozen_sensor",
    "protective_stop",
    "nan",
)
PROCESS_FAULTS = ("exception", "ctrl_c", "death")  # these befall the policy's process at its next step
FAULTS = DEVICE_FAULTS + PROCESS_FAULTS


class EmulatedOperator:
    """Has the emulator do an `Operator`'s work. It connects to the emulator's `port` when it is first needed."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._buffer = b""
        self._verdict = Verdict()
        self._link: Link | None = None

    def clear(self, stop: str) -> None:
        """Has the emulator end any fault, and empty the hand."""
        self.ask("clear")

    def set_up(self, task: str | None, split: str, seed: int) -> Scene:
        """Has the emulator lay out the scene of this split and seed."""
        instruction, holding = self.ask("set_up", task, split, seed)
        self._verdict = Verdict()
        return Scene(instruction=instruction, holding=holding)

    def watch(self) -> Verdict:
        """Returns the simulated task's latest verdict, with the reward since the last call."""
        self._verdict = self._verdict._replace(reward=0.0)
        for message in self._messages():
            self._take_in(message)
        return self._verdict

    def judge(self) -> Verdict:
        """Returns the latest verdict."""
        return self._verdict

    def push(self, words: str, force_tool: np.ndarray) -> None:
        """Has the emulator press on the hand with `force_tool`, (3,), in N and in tool axes."""
        self.ask("push", force_tool.tolist())

    def inject(self, fault: str) -> None:
        """Has the emulator start one of `FAULTS`."""
        check_choice("fault", fault, FAULTS)
        self.ask("inject", fault)

    def ask(self, *request: Any) -> Any:
        """Calls a method of the emulator by name, and returns its result.

        Raises:
            InputError: If the emulator cannot be reached, does not answer, or refuses the request.
        """
        try:
            self._link = self._link or Link("the emulator", HOST, self._port)
            self._link.send(json.dumps(request).encode() + b"\n")
            deadline = time.monotonic() + PATIENCE
            while time.monotonic() < deadline:
                for message in self._messages():
                    if "error" in message:
                        raise InputError(message["error"])
                    if "answer" in message:
                        return message["answer"]
                time.sleep(POLL_INTERVAL)
        except Fault as fault:
            self.close()
            raise InputError(f"Is `wrenchbench robot emulate` running? {fault.detail}") from fault
        raise InputError("The emulator does not answer.")

    def close(self) -> None:
        """Disconnects. The next request connects again."""
        if self._link:
            self._link.close()
        self._link = None
        self._buffer = b""

    def _messages(self) -> list[dict[str, Any]]:
        if self._link:
            self._buffer += self._link.receive()
        *lines, self._buffer = self._buffer.split(b"\n")
        return [json.loads(line) for line in lines]

    def _take_in(self, message: dict[str, Any]) -> None:
        match message:
            case {"verdict": [score, reward, failure, shortfall]}:
                self._verdict = Verdict(
                    score=score, reward=self._verdict.reward + reward, failure=failure, shortfall=shortfall
                )
            case {"fault": "exception"}:
                raise RuntimeError("The emulator injected this exception.")
            case {"fault": "ctrl_c"}:
                signal.raise_signal(signal.SIGINT)
            case {"fault": "death"}:
                os._exit(KILLED)
