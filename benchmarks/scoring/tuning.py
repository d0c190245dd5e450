"""The search for a checkpoint's deployment settings, which is the same size for every model."""

import itertools
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from wrenchbench.benchmarks.scoring.evaluation import episode_seeds, evaluate_all
from wrenchbench.common.parallel import Workers
from wrenchbench.policies.force_conditioned.config import ConditionedConfig
from wrenchbench.policies.loading import load_policy
from wrenchbench.policies.vt_muse.config import ActConfig

# Eight settings for each kind of policy, and each is tried at both rotational stiffnesses.
FEELING: dict[str, tuple] = {"stiffness": (2000, 3000), "history_weight": (1.0, 0.5)}
GRIDS: dict[str, dict[str, tuple]] = {
    "adaptive": FEELING | {"compliance": ({"gain": 1.0}, {"gain": 1.2}), "carry": (1.0,)},
    "fixed": FEELING | {"compliance": (None,), "carry": (0.85, 1.0)},
    "no_force": {"stiffness": (1500, 2000, 3000, 4000), "carry": (0.85, 1.0)},
    "commanded": {"stiffness": (300, 450, 600, 800, 1000, 1250, 1500, 2000), "carry": (0.0,)},
    "per_task": {"stiffness": (500, 700, 1000, 1400), "executed_steps": (4, 8)},
    "scooping": {"stiffness": (200, 500, 1200, 3000), "executed_steps": (4, 8)},
}
ROTATIONAL_STIFFNESSES = (3, 15)
# How many settings are still in, and how many more episodes of each task they get.
ROUNDS = ((16, 5), (6, 15), (2, 30))


def tune(
    checkpoint: str | Path,
    tasks: Sequence[str],
    compliance: bool = True,
    workers: Workers = None,
    rounds: Sequence[tuple[int, int]] = ROUNDS,
    yielding: bool = True,
) -> dict[str, Any]:
    """The setting with the best mean score. Its validation episodes are those of seed 1, which leaves seed 0 fresh."""
    policy = load_policy(checkpoint, tasks[0])
    config = policy.network.config
    if isinstance(config, ActConfig):
        kind = "per_task"
    elif isinstance(config, ConditionedConfig):
        kind = "scooping"
    elif config.commanded:
        kind = "commanded"
    elif config.force:
        kind = "adaptive" if compliance and not config.tactile_shape else "fixed"
    else:
        kind = "no_force"
    grid = GRIDS[kind] | {"rotational_stiffness": ROTATIONAL_STIFFNESSES}
    if not getattr(policy, "maskable", True):
        grid["history_weight"] = (1.0,)
    if not yielding:
        grid["yielding"] = (False,)
    settings = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    totals, ranking, first = np.zeros(len(settings)), list(range(len(settings))), 0
    for kept, episodes in rounds:
        ranking = ranking[:kept]
        entries = {(str(i), t): partial(load_policy, checkpoint, t, **settings[i]) for i in ranking for t in tasks}
        for row in evaluate_all(entries, episode_seeds(first + episodes, seed=1)[first:], "validation", workers):
            totals[int(row.method)] += row.scores.sum()
        ranking.sort(key=lambda index: -totals[index])
        first += episodes
    return settings[ranking[0]]
