"""A shipped policy's decisions on one core, beside the simulation of the steps that they command."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from wrenchbench.assets import shipped_checkpoints
from wrenchbench.benchmarks.speed.bench import Bench, medians
from wrenchbench.envs.rollout import prepare
from wrenchbench.policies.sources import policy_source, usual_tasks

MOST_TASKS = 3


def lines(bench: Bench) -> Iterator[str]:
    """Yields a line for each shipped checkpoint, on its first few tasks."""
    for name in shipped_checkpoints():
        found = []
        for task in usual_tasks(name)[:MOST_TASKS]:
            env, policy = prepare(policy_source(name, task), task, "test")
            deciding, simulating = medians([partial(_spent, env, policy, bench)], rounds=3)[0]
            found.append(f"{task} {1e3 * deciding:.2f} ms, {deciding / simulating:.2f}")
        yield f"{name}, a decision and its ratio to the simulation: {'; '.join(found)}"


def _spent(env: Any, policy: Any, bench: Bench) -> tuple[float, float]:
    """Returns the CPU seconds for each decision: in `act`, and in `step`."""
    deciding = 0.0
    simulating = 0.0
    steps = 0
    for seed in bench.seeds:
        observation, info = env.reset(seed=seed)
        over = False
        policy.reset(info["instruction"], seed)
        while not over:
            start = time.process_time()
            action = policy.act(observation)
            middle = time.process_time()
            observation, _, terminated, truncated, _ = env.step(action)
            simulating += time.process_time() - middle
            deciding += middle - start
            steps += 1
            over = terminated or truncated
    decisions = steps / policy.settings.executed_steps
    return deciding / decisions, simulating / decisions
