"""What each sensor adds to a step that reads only the wrenches, when it is read at every step."""

from collections.abc import Iterator
from typing import Any

from wrenchbench.benchmarks.speed.bench import Bench
from wrenchbench.benchmarks.speed.envs import WRENCHES, rates
from wrenchbench.envs.registry import short_name
from wrenchbench.envs.sensors import CAMERAS, MAX_TACTILE_SHAPE, SENSORS, TACTILE

SETUPS: dict[str, dict[str, Any]] = {
    **{name: {"sensors": (*WRENCHES, name)} for name in SENSORS if name not in WRENCHES},
    **{f"{name} at 256 px": {"sensors": (*WRENCHES, name), "image_size": 256} for name in CAMERAS},
    **{f"{name} at 320×240": {"sensors": (*WRENCHES, name), "tactile_shape": MAX_TACTILE_SHAPE} for name in TACTILE},
}


def lines(bench: Bench) -> Iterator[str]:
    """Yields each task's cost of every sensor, as a share of a step without it."""
    for task in bench.tasks or ("VaseWipe", "PegInsert", "PickPlace"):
        _, _, plain, *others = rates(task, bench.seeds, list(SETUPS.values()))
        costs = (f"{name} {plain / rate - 1:+.0%}" for name, rate in zip(SETUPS, others, strict=True))
        yield f"{short_name(task)}: {'; '.join(costs)}"
