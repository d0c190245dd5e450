"""Checks of a checkpoint or of a task, for a user's own pytest.

A `policy` is a checkpoint's name or path, any object with `reset` and `act`, or a factory of one.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from wrenchbench.benchmarks.checks import conformity, regression
from wrenchbench.benchmarks.scoring.evaluation import episode_seeds, evaluate_all
from wrenchbench.benchmarks.scoring.results import Results, provenance
from wrenchbench.common.parallel import Workers
from wrenchbench.envs.rollout import PolicySource
from wrenchbench.policies.sources import policy_source

__all__ = ["assert_no_regression", "assert_same_actions", "assert_task_conforms", "record_actions", "record_scores"]

AnyPolicy = PolicySource | str | Path


def record_actions(policy: AnyPolicy, task: str, path: str | Path, steps: int = 60, seed: int = 0) -> None:
    """Makes the file that `assert_same_actions` checks against. Choose a task and a length that reach contact."""
    regression.record_actions(policy_source(policy, task), task, path, steps, seed)


def assert_same_actions(policy: AnyPolicy, path: str | Path, slack: float = 1.0, task: str | None = None) -> None:
    """Fails unless the recorded observations still give the recorded actions.

    `slack` scales the tolerances, and `task` chooses among per-task policies.
    """
    __tracebackhide__ = True
    if change := regression.changed_action(policy_source(policy, task), path, slack):
        raise AssertionError(change)


def record_scores(
    policy: AnyPolicy, tasks: Sequence[str], path: str | Path, episodes: int = 50, workers: Workers = 1
) -> None:
    """Makes the file that `assert_no_regression` checks against, from validation episodes."""
    entries = {
        ("baseline", task): policy_source(policy, task) for task in ([tasks] if isinstance(tasks, str) else tasks)
    }
    rows = evaluate_all(entries, episode_seeds(episodes, 0), "validation", workers)
    Results(suite="baseline", provenance=provenance(0), rows=tuple(rows)).save(path)


def assert_no_regression(policy: AnyPolicy, path: str | Path, method: str | None = None, workers: Workers = 1) -> None:
    """Reruns the episodes of a results file, and fails if the score has fallen by more than chance explains.

    `method` says which rows to use, where the file has several methods.
    """
    __tracebackhide__ = True
    before = regression.baseline(Results.load(path), method)
    changes = regression.compare(before, regression.rerun(partial(policy_source, policy), before, workers))
    if any(change.regressed for change in changes):
        raise AssertionError("\n".join(map(str, changes)))


def assert_task_conforms(task: str) -> None:
    """Runs the checks that wrenchbench's own tasks pass on a user's `module:Class`, and lists all that fail."""
    __tracebackhide__ = True
    problems = []
    for check in conformity.CHECKS:
        try:
            check(task)
        except AssertionError as error:
            problems.append(f"Not so that {check.__name__.replace('_', ' ')}: {error}")
    if problems:
        raise AssertionError("\n".join(problems))
