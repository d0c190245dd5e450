"""The search for a checkpoint's deployment settings, which is the same size for every model."""

import itertools
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from wrenchbench.benchmarks.scoring.evaluation import episode_seeds, evaluate_all
from wrenchbench.common.parallel import Workers
from wrenchbench.policies.families import family_of
from wrenchbench.policies.loading import load_policy

# Each of the eight settings that a policy's family offers is tried at both of these.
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
    grid = family_of(policy.network.config.family).tuning_grid(policy, compliance, tasks)
    grid["rotational_stiffness"] = ROTATIONAL_STIFFNESSES
    if not yielding:
        grid["yielding"] = (False,)
    settings = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    totals = np.zeros(len(settings))
    ranking = list(range(len(settings)))
    first = 0
    for kept, episodes in rounds:
        ranking = ranking[:kept]
        entries = {(str(i), t): partial(load_policy, checkpoint, t, **settings[i]) for i in ranking for t in tasks}
        for row in evaluate_all(entries, episode_seeds(first + episodes, seed=1)[first:], "validation", workers):
            totals[int(row.method)] += row.scores.sum()
        ranking.sort(key=lambda index: -totals[index])
        first += episodes
    return settings[ranking[0]]
