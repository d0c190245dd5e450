"""How soon the arm stops after each fault, and how steady the control loop is, against the emulator."""

import signal
import subprocess
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import gymnasium
import numpy as np

from wrenchbench.envs.real.emulator.launch import emulated
from wrenchbench.envs.real.emulator.operator import FAULTS, EmulatedOperator
from wrenchbench.envs.real.make import load_rig, make_env
from wrenchbench.envs.real.process import python
from wrenchbench.envs.registry import REAL_ID
from wrenchbench.envs.rollout import run_episode
from wrenchbench.policies.loading import load_policy

TASK = "VaseWipe"
SIDEWAYS = (0.0, 0.5, 0.0, 0.0, 0.0, 0.0, 0.0)  # 0.1 m/s


def lines(trials: int, episodes: int) -> Iterator[str]:
    """Yields the control loop's period over `episodes`, and each fault's stopping time over `trials`."""
    with tempfile.TemporaryDirectory() as folder, emulated(TASK, Path(folder)) as rig:
        policy = load_policy("muse")
        with gymnasium.make(REAL_ID, rig=rig, **policy.env_kwargs) as env:
            for seed in range(episodes):
                run_episode(env, policy, seed)
            periods = 1e3 * env.get_wrapper_attr("rig").periods()
        median, high = np.percentile(periods, (50, 99))
        yield (
            f"the loop's period under muse: median {median:.2f} ms, 99th percentile {high:.2f} ms, "
            f"worst {periods.max():.1f} ms, over {len(periods)} ticks"
        )
        for fault in FAULTS:
            times = [1e3 * stopping_time(rig, fault) for _ in range(trials)]
            yield f"{fault}: at rest after {np.median(times):.0f} ms, and at worst {max(times):.0f} ms"


def stopping_time(rig: Path, fault: str) -> float:
    """Returns the seconds from a fault until the TCP last moves at over 5 mm/s, by the emulator's clock."""
    subprocess.run(python(__name__, f"drive_into({str(rig)!r}, {fault!r})"), check=False)
    time.sleep(0.5)
    with closing(EmulatedOperator(load_rig(rig).emulator)) as operator:  # type: ignore[arg-type]
        status = operator.ask("status")
    stopping = status["moved"] - status["injected"]
    since_fault = status["now"] - status["injected"]
    if status["playing"] or not -0.01 < stopping < since_fault - 0.2:
        raise RuntimeError(f"The arm was not moving at {fault}, or has not stopped: {status}")
    return stopping


def drive_into(rig: str, fault: str) -> None:
    """Moves the arm sideways, and injects a fault. It runs in a process of its own, which the fault may end."""
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    with make_env(rig) as env, closing(EmulatedOperator(load_rig(rig).emulator)) as saboteur:  # type: ignore[arg-type]
        env.reset(seed=0)
        with suppress(KeyboardInterrupt, RuntimeError):
            for step in range(40):
                if step == 6:
                    saboteur.inject(fault)
                _, _, terminated, _, _ = env.step(np.array(SIDEWAYS))
                if terminated:
                    break
        time.sleep(0.3)  # so that it is the fault that stops the arm, and not closing the env
