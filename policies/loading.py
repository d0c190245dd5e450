"""Finding checkpoints, and loading them as policies."""

from pathlib import Path
from typing import Any

from wrenchbench.assets import CHECKPOINTS, shipped_checkpoints
from wrenchbench.common.errors import InputError
from wrenchbench.common.settings import validate
from wrenchbench.envs.registry import HIDDEN_GROUPS, group_of, origin, short_name, tasks
from wrenchbench.policies.checkpoint import ENCODER_PREFIX, SUFFIX, Checkpoint
from wrenchbench.policies.config import Deployment
from wrenchbench.policies.families import family_of


def load_policy(checkpoint: str | Path, task: str | None = None, device: str = "cpu", **deployment: Any) -> Any:
    """Loads a trained policy.

    Args:
        checkpoint: A shipped checkpoint's name, a `.safetensors` file, or a folder that has one for each task.
        task: Chooses among per-task policies. With a shipped name and a task outside the papers', it chooses the model
            that has learned that task's group. For any other, it only checks the task's version.
        device: Where the network runs, as torch names it.
        deployment: Settings that take the place of the checkpoint's own, as in `stiffness=800`. They are the fields of
            `wrenchbench.policies.config.Deployment`.

    Returns:
        An object with `reset(instruction, seed)` and `act(observation)`. Make its env with `**policy.env_kwargs`.

    Raises:
        InputError: If there is no such checkpoint, it is damaged, it was trained on another version of the task, a
            shipped name has no model for a hidden-state task, or a setting is not valid.
    """
    path, loaded = open_checkpoint(checkpoint, task)
    settings = validate(Deployment, loaded.deployment.model_dump() | deployment, "The deployment")
    loaded.network.to(device)
    return family_of(loaded.network.config.family).policy(loaded, settings, path)


def open_checkpoint(checkpoint: str | Path, task: str | None) -> tuple[Path, Checkpoint]:
    """The file that a name or a path has for a task, and its contents. The arguments are those of `load_policy`."""
    checkpoint = for_task(checkpoint, task)
    group = group_of(task or "")
    if group in HIDDEN_GROUPS and checkpoint in shipped_checkpoints() and not str(checkpoint).startswith(group):
        models = [name for name in shipped_checkpoints() if name.startswith(group)]
        raise InputError(f"The shipped {checkpoint} never learned the {group} tasks. These did: {', '.join(models)}.")
    path = locate(checkpoint)
    if path.is_dir():
        if short_name(task or "") not in tasks_in(path):
            cause = "so name one as `task`" if task is None else f"and none for {task!r}"
            raise InputError(f"{checkpoint} has a policy a task, {cause}. Valid choices: {', '.join(tasks_in(path))}.")
        path /= short_name(task or "") + SUFFIX
    loaded = Checkpoint.load(path)
    if task is not None:
        current = origin(task)
        for trained in loaded.provenance.get("episodes", ()):
            if "/" in current and trained != current and _without_version(trained) == _without_version(current):
                raise InputError(f"{checkpoint} was trained on {trained}, and this version has {current}. Retrain it.")
    return path, loaded


def locate(checkpoint: str | Path) -> Path:
    """The file of a shipped checkpoint's name or of a path, or the folder that has a policy for each task."""
    if isinstance(checkpoint, str) and checkpoint in shipped_checkpoints():
        folder = CHECKPOINTS / checkpoint
        return folder if folder.is_dir() else folder.with_suffix(SUFFIX)
    path = Path(checkpoint).expanduser()
    if not (path.is_file() or tasks_in(path)):
        choices = f"{', '.join(shipped_checkpoints())}, a {SUFFIX} file, a folder of them, or module:factory"
        raise InputError(f"No checkpoint {str(checkpoint)!r}. Valid choices: {choices}.")
    return path


def tasks_in(folder: Path) -> list[str]:
    """The tasks that a folder has policies for: ours in their order, and then any that a user trained."""
    found = {path.stem for path in folder.glob(f"*{SUFFIX}") if not path.stem.startswith(ENCODER_PREFIX)}
    return [task for task in tasks() if task in found] + sorted(found - set(tasks()))


def for_task(checkpoint: str | Path, task: str | None) -> str | Path:
    """Turns a shipped name into that of the model which has learned a task's group, if one is shipped."""
    name = f"{group_of(task or '')}-{checkpoint}"
    return name if isinstance(checkpoint, str) and name in shipped_checkpoints() else checkpoint


def _without_version(env_id: str) -> str:
    return env_id.rpartition("-v")[0]
