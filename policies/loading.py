"""Finding and loading checkpoints."""

import hashlib
from pathlib import Path
from typing import Any

from wrenchbench.assets import CHECKPOINTS, shipped_checkpoints
from wrenchbench.common.errors import InputError
from wrenchbench.common.settings import validate
from wrenchbench.envs.registry import origin, short_name, tasks
from wrenchbench.policies.checkpoint import Checkpoint
from wrenchbench.policies.config import Deployment
from wrenchbench.policies.force_conditioned.deploy import ConditionedPolicy
from wrenchbench.policies.force_conditioned.network import Conditioned
from wrenchbench.policies.muse.base import Network
from wrenchbench.policies.muse.deploy import ChunkPolicy
from wrenchbench.policies.vt_muse.deploy import ActPolicy, Memory
from wrenchbench.policies.vt_muse.encoder import Encoder
from wrenchbench.policies.vt_muse.network import Act

ENCODER_PREFIX = "encoder-"


def locate(checkpoint: str | Path) -> Path:
    """The file of a shipped checkpoint's name or of a path, or the folder that has a policy for each task."""
    if isinstance(checkpoint, str) and checkpoint in shipped_checkpoints():
        folder = CHECKPOINTS / checkpoint
        return folder if folder.is_dir() else folder.with_suffix(".safetensors")
    path = Path(checkpoint).expanduser()
    if not (path.is_file() or tasks_in(path)):
        choices = f"{', '.join(shipped_checkpoints())}, a .safetensors file, a folder of them, or module:factory"
        raise InputError(f"No checkpoint {str(checkpoint)!r}. Valid choices: {choices}.")
    return path


def tasks_in(folder: Path) -> list[str]:
    """Ours in their order, and then any that a user trained."""
    found = {path.stem for path in folder.glob("*.safetensors") if not path.stem.startswith(ENCODER_PREFIX)}
    return [task for task in tasks() if task in found] + sorted(found - set(tasks()))


def digest(path: Path) -> str:
    """The SHA-256 of a file, or of a folder's checkpoints one after another."""
    total = hashlib.sha256()
    for file in sorted(path.glob("*.safetensors")) if path.is_dir() else [path]:
        total.update(file.read_bytes())
    return total.hexdigest()


def encoder_entry(path: Path) -> dict[str, str]:
    """How a policy's provenance names the encoder that lies beside it."""
    return {"file": path.name, "sha256": digest(path)}


def load_policy(
    checkpoint: str | Path, task: str | None = None, device: str = "cpu", **deployment: Any
) -> ChunkPolicy | ActPolicy | ConditionedPolicy:
    """A shipped checkpoint by name, or one from a file or a folder. Make its env with `**policy.env_kwargs`.

    `task` chooses among per-task policies. It is an error if the checkpoint was trained on another version of that
    task. Further keywords replace the checkpoint's deployment settings, as in `stiffness=800`.
    """
    path, loaded = _open(checkpoint, task)
    settings = validate(Deployment, loaded.deployment.model_dump() | deployment, "The deployment")
    if isinstance(loaded.network, Network):
        never_masked = loaded.provenance.get("training", {}).get("wrench_dropout") == 0
        return ChunkPolicy(loaded.network.to(device), settings, not (loaded.network.config.force and never_masked))
    if isinstance(loaded.network, Conditioned):
        return ConditionedPolicy(loaded.network.to(device), settings)
    if not isinstance(loaded.network, Act):
        raise InputError(f"{path} is an encoder, and no policy. Load it with wrenchbench.load_encoder.")
    memory = _memory_of(path, loaded, device) if loaded.network.config.memory_width else None
    return ActPolicy(loaded.network.to(device), settings, memory)


def load_encoder(checkpoint: str | Path, task: str, device: str = "cpu") -> Memory:
    """VT-MUSE's frozen encoder for a task: from its own file, or the one that a policy such as "vt_muse" reads."""
    path, loaded = _open(checkpoint, task)
    if isinstance(loaded.network, Encoder):
        return Memory(loaded.network.to(device), task)
    return Memory(_memory_of(path, loaded, device).network, task)


def _open(checkpoint: str | Path, task: str | None) -> tuple[Path, Checkpoint]:
    path = locate(checkpoint)
    if path.is_dir():
        if short_name(task or "") not in tasks_in(path):
            cause = "so name one as `task`" if task is None else f"and none for {task!r}"
            raise InputError(f"{checkpoint} has a policy a task, {cause}. Valid choices: {', '.join(tasks_in(path))}.")
        path /= f"{short_name(task or '')}.safetensors"
    loaded = Checkpoint.load(path)
    if task is not None:
        current = origin(task)
        for trained in loaded.provenance.get("episodes", ()):
            if "/" in current and trained != current and trained.rpartition("-v")[0] == current.rpartition("-v")[0]:
                raise InputError(f"{checkpoint} was trained on {trained}, and this version has {current}. Retrain it.")
    return path, loaded


def _memory_of(path: Path, policy: Checkpoint, device: str) -> Memory:
    if "encoder" not in policy.provenance:
        raise InputError(f"{path} names no VT-MUSE encoder.")
    file = path.with_name(policy.provenance["encoder"]["file"])
    if not file.is_file() or encoder_entry(file) != policy.provenance["encoder"]:
        problem = "is another one" if file.is_file() else "is missing"
        raise InputError(f"{path} needs the encoder that it was trained with, and {file} {problem}.")
    network = Checkpoint.load(file).network.to(device)
    return Memory(network, next(task for task in network.config.tasks if origin(task) in policy.provenance["episodes"]))
