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
    """Holds what the operator says of a scene that is set up."""

    instruction: str
    holding: bool  # whether the fingers are to close on something now


class Operator(Protocol):
    """Sets up each episode on a real rig, and scores it.

    `Console` asks a person at the terminal. To automate resets or scoring, pass any object with these methods as the
    env's `operator`. Each reset calls `clear` and then `set_up`.
    """

    def clear(self, stop: str) -> None:
        """Waits until the hand touches nothing. The fingers then open, and the arm may go home.

        Args:
            stop: Why the arm stopped, such as "force_limit: 41.0 N and 0.3 N·m", or "" if it did not.
        """

    def set_up(self, task: str | None, split: str, seed: int) -> Scene:
        """Waits until the episode may start. The arm is at rest meanwhile.

        Args:
            task: The task's name, or None if the env was made without one.
            split: The split that the scene should come from.
            seed: The episode's seed.

        Returns:
            The episode's instruction, and whether the fingers are to close on a tool before it starts.
        """

    def watch(self) -> Verdict | None:
        """Says how the episode stands. It is called after each step, and must not wait.

        Returns:
            A verdict, or None if there is none yet. A score of 1, or a `failure`, ends the episode.
        """

    def judge(self) -> Verdict:
        """Scores an episode whose time has run out. The arm holds still meanwhile.

        Returns:
            The final verdict, with a score from 0 to 1.
        """

    def close(self) -> None:
        """Releases whatever the operator holds, when the env is closed."""


class Console:
    """Asks at the terminal. Only what is typed after a question answers it."""

    def __init__(self) -> None:
        self._instruction = ""

    def clear(self, stop: str) -> None:
        """Asks the person to empty the hand and stand clear, and waits for Enter."""
        if stop:
            print(
                f"The arm has stopped ({stop}). Free it at the pendant, and release any safety stop.", file=sys.stderr
            )
        self._ask("Take what the hand holds, and stand clear. The fingers will open, and the arm go home. Enter:")

    def set_up(self, task: str | None, split: str, seed: int) -> Scene:
        """Asks for the instruction, which is the last one by default, and whether to close the fingers on a tool."""
        asked = self._ask(f"Set up {task or 'the scene'} for episode {seed}. Instruction [{self._instruction}]:")
        self._instruction = asked or self._instruction
        holding = self._choose("Close the fingers on a tool, and start? y closes; n just starts:", ("y", "n"))
        print("Running. To end the episode, type its score (0, 0.5 or 1) and Enter.", file=sys.stderr)
        return Scene(instruction=self._instruction, holding=holding == "y")

    def watch(self) -> Verdict | None:
        """Returns the score that was typed, if any. Any other line ends the episode without one."""
        if _typed().empty():
            return None
        score = SCORES.get(self._next_line())
        return self._verdict(score) if score is not None else Verdict(failure="ended_by_operator")

    def judge(self) -> Verdict:
        """Asks for a score until it gets a valid one."""
        return self._verdict(SCORES[self._choose("Time is up. Score (0, 0.5 or 1):", SCORES)])

    def push(self, words: str, force_tool: np.ndarray) -> None:
        """Shows `words`, which ask for a push on the hand, and waits for Enter. Only an emulator uses `force_tool`."""
        self._ask(f"{words} Enter:")

    def close(self) -> None:
        """Does nothing, since the terminal stays open."""

    def _verdict(self, score: float) -> Verdict:
        return Verdict(score=score, reward=score, failure="" if score == 1 else "judged_short")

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
    """Returns a queue of the lines of standard input as they come, and then None."""
    lines = queue.SimpleQueue[str | None]()

    def read() -> None:
        try:
            for line in sys.stdin:
                lines.put(line)
        finally:
            lines.put(None)

    threading.Thread(target=read, daemon=True).start()
    return lines
