"""What the parts of the speed benchmark share."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil

FIRST_SEED = 900_000  # far from any episode that something was tuned on


class Cost(NamedTuple):
    """A process's seconds by the wall clock, and the most megabytes that it held."""

    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Bench:
    """What a part of the speed benchmark is asked to measure.

    Attributes:
        tasks: The tasks to time. With none, each part makes its own choice.
        episodes: How many episodes of each to time.
        peer_python: The interpreter of an environment with robosuite and dm_control, to compare with.
        scratch: A folder for whatever the parts write.
    """

    tasks: Sequence[str]
    episodes: int
    peer_python: Path | None
    scratch: Path

    @property
    def seeds(self) -> range:
        """Returns the seeds of the timed episodes."""
        return range(FIRST_SEED, FIRST_SEED + self.episodes)

    @cached_property
    def peers(self) -> dict[str, float]:
        """Returns what peers.py finds, run with the interpreter of the peers' own environment."""
        if self.peer_python is None:
            return {}
        output = subprocess.check_output([self.peer_python, "-P", Path(__file__).with_name("peers.py")])
        return json.loads(output.splitlines()[-1])

    def command(self, *arguments: Any) -> Cost:
        """Runs our command line in the scratch folder, as `process` does."""
        return process([sys.executable, "-m", "wrenchbench", *arguments], self.scratch)


def seconds(function: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    """Times one call of `function`."""
    start = clock()
    function()
    return clock() - start


def medians(timers: Sequence[Callable[[], float | tuple[float, ...]]], rounds: int = 5) -> np.ndarray:
    """Returns each timer's median over `rounds`, after a first round that warms them up.

    The timers take turns, so that a change in the machine's load reaches them all.
    """
    readings = [[timer() for timer in timers] for _ in range(rounds + 1)]
    return np.median(np.array(readings[1:]), axis=0)


def process(arguments: Sequence[Any], folder: Path) -> Cost:
    """Runs a program in `folder`, and returns its cost.

    Mapped files do not count as memory, since the system can drop them.
    """
    start = time.perf_counter()
    most = 0
    with psutil.Popen(
        list(map(str, arguments)), cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as child:
        while child.poll() is None:
            memory = child.memory_info()
            most = max(most, memory.rss - getattr(memory, "shared", 0))
            time.sleep(0.003)
    if child.returncode:
        raise RuntimeError(f"This failed: {' '.join(map(str, arguments))}")
    return Cost(seconds=time.perf_counter() - start, megabytes=most / 2**20)
