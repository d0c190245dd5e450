"""`wrenchbench compare`: any two of checkpoints and results files."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial

from wrenchbench.benchmarks.checks import regression
from wrenchbench.benchmarks.scoring.evaluation import episode_seeds, evaluate_all
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.benchmarks.scoring.rows import Row
from wrenchbench.common.errors import check_choice
from wrenchbench.common.parallel import Workers, supervised
from wrenchbench.common.user_code import is_reference
from wrenchbench.envs.rollout import build_policy
from wrenchbench.policies.sources import is_checkpoint, policy_source, usual_tasks


def compare_files(
    before: str, after: str, method: str | None, tasks: Sequence[str], episodes: int, workers: Workers, timeout: float
) -> list[regression.Change]:
    """Compares two checkpoints or results files, episode by episode.

    A checkpoint is run on the episodes of the results file opposite, or on validation episodes if there is none.
    """
    has_users_code = any(map(is_reference, (before, after, *tasks)))
    with supervised(workers, timeout) if has_users_code else nullcontext(workers) as place:
        return _compare(before, after, method, tasks, episodes, place)


def _compare(
    before: str, after: str, method: str | None, tasks: Sequence[str], episodes: int, workers: Workers
) -> list[regression.Change]:
    stored = {name: Results.load(name) for name in (before, after) if name.lower().endswith(".json")}
    policies = [name for name in (before, after) if name not in stored]
    for name in filter(is_checkpoint, policies):  # a damaged checkpoint is refused before any episode runs
        first_task = (tasks or usual_tasks(name))[0]
        build_policy(policy_source(name, first_task))
    rows: dict[str, list[Row]] = {}
    for name, results in stored.items():
        regression.check_scored(results)
        for task in tasks:
            check_choice("task", task, results.tasks)
        one_method = policies or (method and len(results.methods) > 1)
        chosen = regression.baseline(results, method, *policies) if one_method else results.scored
        rows[name] = [row for row in chosen if not tasks or row.task in tasks]
    if not rows:
        entries = {("checkpoint", task): policy_source(before, task) for task in tasks or usual_tasks(before)}
        rows[before] = evaluate_all(entries, episode_seeds(episodes, 0), "validation", workers)
    for name in set(policies) - rows.keys():
        opposite = next(iter(rows.values()))
        rows[name] = regression.rerun(partial(policy_source, name), opposite, workers)
    return regression.compare(rows[before], rows[after])
