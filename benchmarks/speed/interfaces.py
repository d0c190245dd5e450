"""The same steps through each interface, by the wall clock and on every core."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from wrenchbench.benchmarks.speed.bench import FIRST_SEED, Bench, medians, seconds
from wrenchbench.benchmarks.speed.envs import WRENCHES
from wrenchbench.envs.registry import env_id

STEPS = 2048
FEW = 32
COUNTS = (8, 32, 256)
SETUPS: dict[str, dict[str, Any]] = {
    "wrenches": {"sensors": WRENCHES},
    "default sensors": {},
    "a frame every step": {"camera_hz": 20},
    "a 256 px frame every step": {"camera_hz": 20, "image_size": 256},
}


class _Stepper(NamedTuple):
    step: Callable  # resets by itself when an episode ends
    batch_shape: tuple[int, ...] = ()


def lines(bench: Bench) -> Iterator[str]:
    """Yields the rate of one env, and each other interface's as a multiple of it."""
    for task in bench.tasks or ("VaseWipe",):
        for setup, options in SETUPS.items():
            steppers = _steppers(task, options)
            timers = [partial(seconds, partial(_wander, stepper)) for stepper in steppers.values()]
            rates = dict(zip(steppers, STEPS / medians(timers), strict=True))
            single = rates.pop("one env")
            others = "; ".join(f"{name} {rate / single:.2f}×" for name, rate in rates.items())
            yield f"{task}, {setup}: one env {single:.0f} steps/s; {others}"
            if bench.peers and setup == "a frame every step":
                peer = bench.peers["robosuite_lift_camera_async_steps"]
                yield f"  {rates[f'{FEW} envs'] / peer:.0f}× AsyncVectorEnv over robosuite Lift ({peer:.1f} steps/s)"


def _steppers(task: str, options: dict[str, Any]) -> dict[str, _Stepper]:
    single = gymnasium.make(env_id(task), **options)
    single.reset(seed=FIRST_SEED)

    def step_single(action: np.ndarray) -> None:
        _, _, terminated, truncated, _ = single.step(action)
        if terminated or truncated:
            single.reset()

    found = {"one env": _Stepper(step_single)}
    for count in COUNTS:
        vector = gymnasium.make_vec(env_id(task), count, **options)
        vector.reset(seed=FIRST_SEED)
        found[f"{count} envs"] = _Stepper(vector.step, batch_shape=(count,))
    if find_spec("stable_baselines3"):
        from wrenchbench.sb3 import WrenchVecEnv

        adapter = WrenchVecEnv(task, FEW, **options)
        adapter.reset()
        found["Stable-Baselines3"] = _Stepper(adapter.step, batch_shape=(FEW,))
    if find_spec("dm_env"):
        from wrenchbench.dm import Environment

        found["dm_env"] = _Stepper(Environment(task, FIRST_SEED, **options).step)
    return found


def _wander(stepper: _Stepper) -> None:
    calls = STEPS // int(np.prod(stepper.batch_shape))
    for action in np.random.default_rng(0).uniform(-0.2, 0.2, (calls, *stepper.batch_shape, 7)):
        stepper.step(action)
