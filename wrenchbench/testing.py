"""Checks of a checkpoint or of a task, for a user's own pytest.

Each `record_` function writes a file to commit, and its `assert_` function later checks a policy against that file.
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
    """Records a validation episode's observations and actions, for `assert_same_actions` to check against.

    Args:
        policy: A checkpoint's name or path, any object with `reset` and `act`, or a factory of one.
        task: One of `wrenchbench.tasks()`, or your own `module:Class`.
        path: The .npz file to write. One that is there already is set aside.
        steps: How many of the first steps to keep, at 20 Hz. Choose a task and a length that reach contact.
        seed: The episode's seed.

    Raises:
        InputError: If the policy or the task is unknown, or the policy fails during the episode.
    """
    regression.record_actions(policy_source(policy, task), task, path, steps, seed)


def assert_same_actions(policy: AnyPolicy, path: str | Path, slack: float = 1.0, task: str | None = None) -> None:
    """Fails unless the recorded observations still give the recorded actions. Nothing is simulated.

    Args:
        policy: A checkpoint's name or path, any object with `reset` and `act`, or a factory of one.
        path: A file from `record_actions`.
        slack: A factor on the tolerances. At 1, they are 0.001 for each entry of a delta action, and for a target
            action such amounts as 0.02 mm of position and 0.02 N of force.
        task: The task whose policy to check, if the checkpoint has one for each task.

    Raises:
        AssertionError: If an action differs. The message names the first step and entry that do.
        InputError: If the policy is unknown, or the file is not such a recording.
    """
    __tracebackhide__ = True
    if change := regression.changed_action(policy_source(policy, task), path, slack):
        raise AssertionError(change)


def record_scores(
    policy: AnyPolicy, tasks: Sequence[str], path: str | Path, episodes: int = 50, workers: Workers = 1
) -> None:
    """Scores a policy on validation episodes, for `assert_no_regression` to check against.

    Args:
        policy: A checkpoint's name or path, any object with `reset` and `act`, or a factory of one.
        tasks: Names from `wrenchbench.tasks()`, or your own `module:Class`.
        path: The JSON results file to write. One that is there already is set aside.
        episodes: How many to run for each task. More episodes reveal a smaller fall.
        workers: The number of processes, or a Dask scheduler's address. None starts a process for each core.

    Raises:
        InputError: If the policy or a task is unknown.
    """
    if isinstance(tasks, str):
        tasks = [tasks]
    entries = {("baseline", task): policy_source(policy, task) for task in tasks}
    rows = evaluate_all(entries, episode_seeds(episodes, 0), "validation", workers)
    Results(suite="baseline", provenance=provenance(0), rows=tuple(rows)).save(path)


def assert_no_regression(policy: AnyPolicy, path: str | Path, method: str | None = None, workers: Workers = 1) -> None:
    """Reruns the episodes of a results file, and fails if the score has fallen by more than chance explains.

    Each task is tested on paired episodes, and so are all tasks together. If the policy is as good as before, the
    chance that any of these tests fails is at most 5%.

    Args:
        policy: A checkpoint's name or path, any object with `reset` and `act`, or a factory of one.
        path: A file from `record_scores`, or the `results.json` of any run. A checkpoint of the papers' tasks is not
            rerun on its hidden-state tasks, nor the other way round.
        method: Whose rows to use, if the file has several methods.
        workers: The number of processes, or a Dask scheduler's address. None starts a process for each core.

    Raises:
        AssertionError: If a score has fallen. The message has each task's scores before and after.
        InputError: If the file cannot be read, was made with another setup or version of a task, or has too few
            successes for any fall to count.
    """
    __tracebackhide__ = True
    before = regression.baseline(Results.load(path), method, policy)
    after = regression.rerun(partial(policy_source, policy), before, workers)
    changes = regression.compare(before, after)
    if any(change.regressed for change in changes):
        raise AssertionError("\n".join(map(str, changes)))


def assert_task_conforms(task: str) -> None:
    """Runs the checks that wrenchbench's own tasks pass.

    They cover the observations' spaces, Gymnasium's checker, seeding, the splits, saved states, the start at rest, the
    timeout, and the expert's score.

    Args:
        task: Your own `module:Class`, or one of `wrenchbench.tasks()`. It needs an expert.

    Raises:
        AssertionError: If any check fails. The message lists all that do.
        InputError: If the task cannot be found.
    """
    __tracebackhide__ = True
    problems = []
    for check in conformity.CHECKS:
        try:
            check(task)
        except AssertionError as error:
            problems.append(f"Not so that {check.__name__.replace('_', ' ')}: {error}")
    if problems:
        raise AssertionError("\n".join(problems))
