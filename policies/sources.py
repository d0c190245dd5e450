"""Whatever `--policy` may name: a checkpoint, `expert`, or a user's `module:name`."""

import inspect
import traceback
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TypeGuard

from wrenchbench.common.code_files import is_installed
from wrenchbench.common.errors import InputError
from wrenchbench.common.identity import Survey, code_identity
from wrenchbench.common.user_code import imported, is_reference, locate_module, module_and_name
from wrenchbench.envs.policy import Policy
from wrenchbench.envs.registry import EVALUATION_TASKS, HIDDEN_GROUPS, env_id, expanded, expert_of, group_of, tasks
from wrenchbench.envs.rollout import PolicySource, build_policy, is_factory
from wrenchbench.policies.checkpoint import Checkpoint, digest
from wrenchbench.policies.families import family_of
from wrenchbench.policies.loading import for_task, load_policy, locate, tasks_in


def usual_tasks(policy: str | Path) -> list[str]:
    """The tasks that a policy is scored on by default: those that it specialises in, or else the evaluation tasks."""
    if not is_checkpoint(policy):
        return list(EVALUATION_TASKS)
    own, multi_task = _learned(policy)
    if multi_task:
        groups = [group for group in HIDDEN_GROUPS if set(own) & set(tasks(group))]
        return expanded(groups) or list(EVALUATION_TASKS)
    if not own:
        raise InputError(f"{policy} was trained on none of wrenchbench's tasks, so name some with --tasks.")
    return own


def is_in_reach(task: str, groups: Iterable[str | None]) -> bool:
    """Whether a model that has learned tasks of these groups may be scored on a task.

    A hidden-state group's tasks and models meet only each other. None stands for any other tasks.
    """

    def side(group: str | None) -> str | None:
        return group if group in HIDDEN_GROUPS else None

    return side(group_of(task)) in map(side, groups)


def may_meet(policy: object, task: str) -> bool:
    """Whether a policy may be scored on a task. Only a checkpoint that has learned some of our tasks is ever barred."""
    if not is_checkpoint(policy) or group_of(task) is None:
        return True
    own, _ = _learned(for_task(policy, task))
    return not own or is_in_reach(task, map(group_of, own))


def _learned(checkpoint: str | Path) -> tuple[list[str], bool]:
    """Those of our tasks that a checkpoint was trained on, and whether it acts in others too."""
    path = locate(checkpoint)
    if path.is_dir():
        return [task for task in tasks_in(path) if task in tasks()], False
    loaded = Checkpoint.load(path)
    own = [task for task in tasks() if env_id(task) in loaded.provenance.get("episodes", ())]
    return own, family_of(loaded.network.config.family).multi_task


def is_checkpoint(policy: object) -> TypeGuard[str | Path]:
    """Whether this names a checkpoint, and not the expert or a user's code."""
    return isinstance(policy, str | Path) and policy != "expert" and not is_reference(policy)


def name_of(policy: str) -> str:
    """What results call a checkpoint, `expert`, or a user's `module:name`."""
    if not is_reference(policy):
        return Path(policy).stem
    module, name = module_and_name(policy)
    return f"{module.rpartition('.')[2]}:{name}"


def policy_digest(policy: str) -> str:
    """The SHA-256 of a checkpoint, or of a user's code with all that it imports."""
    if is_checkpoint(policy):
        return digest(locate(policy))
    return Survey().digest(code_identity(locate_module(policy))) if is_reference(policy) else ""


def policy_source(policy: PolicySource | str | Path, task: str | None) -> PolicySource:
    """A checkpoint, `expert` or a user's `module:name` becomes a factory of its policy for `task`."""
    if not isinstance(policy, str | Path):
        return policy
    if is_checkpoint(policy):
        return partial(load_policy, policy, task)
    return partial(expert_of, task) if policy == "expert" else partial(_own_policy, str(policy), task)


def _own_policy(reference: str, task: str | None) -> Policy:
    """A factory that has a parameter called `task` is told the task."""
    found = imported(reference)
    wants_task = is_factory(found) and "task" in inspect.signature(found).parameters
    try:
        return build_policy(partial(found, task=task) if wants_task else found)
    except InputError:
        raise
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not is_installed(frame.filename)]
        place = f", at line {frames[-1].lineno} of {frames[-1].filename}" if frames else ""
        raise InputError(f"Cannot make {reference}: {type(error).__name__}: {error}{place}") from error
