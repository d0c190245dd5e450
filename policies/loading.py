"""Finding and loading checkpoints."""

from pathlib import Path
from typing import Any

from wrenchbench.assets import CHECKPOINTS, shipped_checkpoints
from wrenchbench.demonstrations.settings import validate
from wrenchbench.envs.errors import InputError
from wrenchbench.envs.registry import env_id
from wrenchbench.policies.checkpoint import Checkpoint
from wrenchbench.policies.config import Deployment
from wrenchbench.policies.deploy import ChunkPolicy


def locate(checkpoint: str | Path) -> Path:
    """The file of a shipped checkpoint's name, or of a path."""
    if isinstance(checkpoint, str) and checkpoint in shipped_checkpoints():
        return CHECKPOINTS / f"{checkpoint}.safetensors"
    path = Path(checkpoint).expanduser()
    if not path.is_file():
        choices = ", ".join(shipped_checkpoints())
        raise InputError(f"No checkpoint {str(checkpoint)!r}. Valid choices: {choices}, or a .safetensors file.")
    return path


def load_policy(checkpoint: str | Path, task: str | None = None, device: str = "cpu", **deployment: Any) -> ChunkPolicy:
    """A shipped checkpoint by name, or one from a file. Make its env with `**policy.env_kwargs`.

    With `task`, it is an error if the checkpoint was trained on another version of that task. Further keywords
    replace the checkpoint's deployment settings, as in `stiffness=800`.
    """
    loaded = Checkpoint.load(locate(checkpoint))
    if task is not None:
        current = env_id(task)
        for trained in loaded.provenance.get("episodes", ()):
            if trained != current and trained.rpartition("-v")[0] == current.rpartition("-v")[0]:
                raise InputError(f"{checkpoint} was trained on {trained}, and this version has {current}. Retrain it.")
    settings = validate(Deployment, loaded.deployment.model_dump() | deployment, "The deployment")
    return ChunkPolicy(loaded.network.to(device), settings)
