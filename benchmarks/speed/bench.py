"""What the parts of the speed benchmark share."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import psutil

FIRST_SEED = 900_000  # far from any episode that something was tuned on


@dataclass(frozen=True)
class Bench:
    tasks: Sequence[str]  # none means each part's own choice
    episodes: int
    peer_python: Path | None
    scratch: Path

    @property
    def seeds(self) -> range:
        return range(FIRST_SEED, FIRST_SEED + self.episodes)

    @cached_property
    def peers(self) -> dict[str, float]:
        """What peers.py finds, with the interpreter of the peers' own environment."""
        if self.peer_python is None:
            return {}
        output = subprocess.check_output([self.peer_python, "-P", Path(__file__).with_name("peers.py")])
        return json.loads(output.splitlines()[-1])

    def command(self, *arguments: Any) -> tuple[float, float]:
        """Runs our command line in the scratch folder, as `process` does."""
        return process([sys.executable, "-m", "wrenchbench", *arguments], self.scratch)


def seconds(function: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    function()
    return clock() - start


def medians(timers: Sequence[Callable[[], float]], rounds: int = 5) -> np.ndarray:
    """The timers take turns, so that a change in the machine's load reaches them all. A first round warms them up."""
    return np.median([[timer() for timer in timers] for _ in range(rounds + 1)][1:], axis=0)


def process(arguments: Sequence[Any], folder: Path) -> tuple[float, float]:
    """Its seconds, and the most megabytes that it held. Mapped files do not count: the system can drop them."""
    start, most = time.perf_counter(), 0
    with psutil.Popen(
        list(map(str, arguments)), cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as child:
        while child.poll() is None:
            memory = child.memory_info()
            most = max(most, memory.rss - getattr(memory, "shared", 0))
            time.sleep(0.003)
    if child.returncode:
        raise RuntimeError(f"This failed: {' '.join(map(str, arguments))}")
    return time.perf_counter() - start, most / 2**20
