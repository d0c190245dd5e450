"""How long a new process takes to show the help, or to make its first env."""

import sys
from collections.abc import Iterator
from functools import partial

from wrenchbench.benchmarks.speed.bench import Bench, medians, process

FIRST_ENV = "import gymnasium, wrenchbench; e = gymnasium.make('wrenchbench/VaseWipe-v0')"
PEERS_FIRST_ENV = "from dm_control import manipulation; e = manipulation.load('place_brick_features')"


def lines(bench: Bench) -> Iterator[str]:
    """Yields each program's median time and memory."""
    programs: dict[str, list] = {
        "importing gymnasium and mujoco": [sys.executable, "-c", "import gymnasium, mujoco"],
        "--help": [sys.executable, "-m", "wrenchbench", "--help"],
        "import and make": [sys.executable, "-c", FIRST_ENV],
        "import, make, reset and step": [sys.executable, "-c", f"{FIRST_ENV}; e.reset(); e.step([0] * 7)"],
    }
    if bench.peer_python:
        stepped = f"{PEERS_FIRST_ENV}; e.reset(); e.step([0] * 9)"
        programs["dm_control's import and load"] = [bench.peer_python.absolute(), "-c", PEERS_FIRST_ENV]
        programs["dm_control's import, load, reset and step"] = [bench.peer_python.absolute(), "-c", stepped]
    found = medians([partial(process, program, bench.scratch) for program in programs.values()])
    for name, (seconds, megabytes) in zip(programs, found, strict=True):
        yield f"{name}: {seconds:.2f} s, {megabytes:.0f} MB"
