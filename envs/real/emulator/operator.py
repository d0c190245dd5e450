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
DEVICE_FAULTS = (
    *("force", "stale_sensor", "stale_camera", "lost_link"),
    *("frozen_stream", "frozen_sensor", "protective_stop", "nan"),
)
PROCESS_FAULTS = ("exception", "ctrl_c", "death")  # these befall the policy's process at its next step
FAULTS = DEVICE_FAULTS + PROCESS_FAULTS


class EmulatedOperator:
    """It connects when it is first needed."""

    def __init__(self, port: int) -> None:
        self._port, self._buffer, self._verdict = port, b"", Verdict()
        self._link: Link | None = None

    def clear(self, stop: str) -> None:
        self.ask("clear")

    def set_up(self, task: str | None, split: str, seed: int) -> Scene:
        scene = Scene(*self.ask("set_up", task, split, seed))
        self._verdict = Verdict()
        return scene

    def watch(self) -> Verdict:
        self._verdict = self._verdict._replace(reward=0.0)
        for message in self._messages():
            self._take_in(message)
        return self._verdict

    def judge(self) -> Verdict:
        return self._verdict

    def push(self, words: str, force_tool: np.ndarray) -> None:
        self.ask("push", force_tool.tolist())

    def inject(self, fault: str) -> None:
        check_choice("fault", fault, FAULTS)
        self.ask("inject", fault)

    def ask(self, *request: Any) -> Any:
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
                time.sleep(0.001)
        except Fault as fault:
            self.close()
            raise InputError(f"Is `wrenchbench robot emulate` running? {fault.detail}") from fault
        raise InputError("The emulator does not answer.")

    def close(self) -> None:
        if self._link:
            self._link.close()
        self._link, self._buffer = None, b""

    def _messages(self) -> list[dict[str, Any]]:
        *lines, self._buffer = (self._buffer + (self._link.receive() if self._link else b"")).split(b"\n")
        return [json.loads(line) for line in lines]

    def _take_in(self, message: dict[str, Any]) -> None:
        match message:
            case {"verdict": [score, reward, failure, shortfall]}:
                self._verdict = Verdict(score, self._verdict.reward + reward, failure, shortfall)
            case {"fault": "exception"}:
                raise RuntimeError("The emulator injected this exception.")
            case {"fault": "ctrl_c"}:
                signal.raise_signal(signal.SIGINT)
            case {"fault": "death"}:
                os._exit(137)
