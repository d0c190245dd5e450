"""The person at the rig, who confirms each reset and gives each score."""

import queue
import sys
import threading
from collections.abc import Container
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np

from wrenchbench.common.errors import InputError
from wrenchbench.envs.rig import Verdict

SCORES = {"0": 0.0, "0.5": 0.5, ".5": 0.5, "0,5": 0.5, "1": 1.0}


class Scene(NamedTuple):
    instruction: str
    holding: bool  # whether the fingers are to close on something now


class Operator(Protocol):
    def clear(self, stop: str) -> None:
        """Returns once the hand touches nothing, and may open and go home. `stop` is why the arm stopped, if so."""

    def set_up(self, task: str | None, split: str, seed: int) -> Scene:
        """Returns once the episode may start. The arm is at rest meanwhile."""

    def watch(self) -> Verdict | None:
        """After each step, without waiting: a verdict, if there is one yet."""

    def judge(self) -> Verdict:
        """When time has run out. The arm holds still meanwhile."""

    def close(self) -> None: ...


class Console:
    """Asks at the terminal. Only what is typed after a question answers it."""

    def __init__(self) -> None:
        self._instruction = ""

    def clear(self, stop: str) -> None:
        if stop:
            print(
                f"The arm has stopped ({stop}). Free it at the pendant, and release any safety stop.", file=sys.stderr
            )
        self._ask("Take what the hand holds, and stand clear. The fingers will open, and the arm go home. Enter:")

    def set_up(self, task: str | None, split: str, seed: int) -> Scene:
        asked = self._ask(f"Set up {task or 'the scene'} for episode {seed}. Instruction [{self._instruction}]:")
        self._instruction = asked or self._instruction
        holding = self._choose("Close the fingers on a tool, and start? y closes; n just starts:", ("y", "n"))
        print("Running. To end the episode, type its score (0, 0.5 or 1) and Enter.", file=sys.stderr)
        return Scene(self._instruction, holding == "y")

    def watch(self) -> Verdict | None:
        if _typed().empty():
            return None
        score = SCORES.get(self._next_line())
        return self._verdict(score) if score is not None else Verdict(failure="ended_by_operator")

    def judge(self) -> Verdict:
        return self._verdict(SCORES[self._choose("Time is up. Score (0, 0.5 or 1):", SCORES)])

    def push(self, words: str, force_tool: np.ndarray) -> None:
        self._ask(f"{words} Enter:")

    def close(self) -> None:
        pass

    def _verdict(self, score: float) -> Verdict:
        return Verdict(score, score, "" if score == 1 else "judged_short")

    def _choose(self, question: str, answers: Container[str]) -> str:
        while (answer := self._ask(question).lower()) not in answers:
            pass
        return answer

    def _ask(self, question: str) -> str:
        while not _typed().empty():
            self._next_line()
        print(question, end=" ", file=sys.stderr, flush=True)
        return self._next_line()

    def _next_line(self) -> str:
        if (line := _typed().get()) is None:
            _typed().put(None)
            raise InputError("The rig needs an operator, and standard input has ended. Run it in a terminal.")
        return line.strip()


@cache
def _typed() -> queue.SimpleQueue[str | None]:
    """The lines of standard input as they come, and then None."""
    lines = queue.SimpleQueue[str | None]()

    def read() -> None:
        try:
            for line in sys.stdin:
                lines.put(line)
        finally:
            lines.put(None)

    threading.Thread(target=read, daemon=True).start()
    return lines
