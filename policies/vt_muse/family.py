"""The `vt_muse` family: per-task ACT policies with touch, and the frozen encoder that is their memory."""

from pathlib import Path

from wrenchbench.common.errors import InputError
from wrenchbench.envs.registry import origin
from wrenchbench.policies.checkpoint import Checkpoint, digest
from wrenchbench.policies.config import Deployment
from wrenchbench.policies.families import Family, NetworkKind
from wrenchbench.policies.loading import open_checkpoint
from wrenchbench.policies.vt_muse.config import ActConfig, EncoderConfig, TouchCoderConfig
from wrenchbench.policies.vt_muse.deploy import ActPolicy, Memory
from wrenchbench.policies.vt_muse.encoder import Encoder
from wrenchbench.policies.vt_muse.network import Act, TouchCoder


def load_encoder(checkpoint: str | Path, task: str, device: str = "cpu") -> Memory:
    """Loads VT-MUSE's frozen encoder, for use in a policy of your own.

    Args:
        checkpoint: An encoder's own file, or a policy that reads one, such as "vt_muse".
        task: One of those that the encoder was trained on. It chooses the task token.
        device: Where the network runs, as torch names it.

    Returns:
        An object to `reset()` with the env, and to call with every observation for its features, (tail, width). Make
        its env with `**encoder.env_kwargs`.

    Raises:
        InputError: If the checkpoint cannot be read, has no encoder, or does not know the task.
    """
    file, loaded = open_checkpoint(checkpoint, task)
    encoder = loaded.network if isinstance(loaded.network, Encoder) else _encoder_of(loaded, file)
    return Memory(encoder.to(device), task)


def encoder_entry(file: Path) -> dict[str, str]:
    """How a policy's provenance names the encoder that lies beside it."""
    return {"file": file.name, "sha256": digest(file)}


def _policy(checkpoint: Checkpoint, settings: Deployment, file: Path) -> ActPolicy:
    network = checkpoint.network
    if not isinstance(network, Act):
        raise InputError(f"{file} is an encoder, and no policy. Load it with wrenchbench.load_encoder.")
    if not network.config.memory_width:
        return ActPolicy(network, settings, memory=None)
    encoder = _encoder_of(checkpoint, file).to(network.device)
    task = next(task for task in encoder.config.tasks if origin(task) in checkpoint.provenance["episodes"])
    return ActPolicy(network, settings, Memory(encoder, task))


def _encoder_of(policy: Checkpoint, file: Path) -> Encoder:
    if "encoder" not in policy.provenance:
        raise InputError(f"{file} names no VT-MUSE encoder.")
    beside = file.with_name(policy.provenance["encoder"]["file"])
    if not beside.is_file() or encoder_entry(beside) != policy.provenance["encoder"]:
        problem = "is another one" if beside.is_file() else "is missing"
        raise InputError(f"{file} needs the encoder that it was trained with, and {beside} {problem}.")
    return Checkpoint.load(beside).network


FAMILY = Family(
    networks={
        "act": NetworkKind(ActConfig, Act),
        "vt_encoder": NetworkKind(EncoderConfig, Encoder),
        "touch_coder": NetworkKind(TouchCoderConfig, TouchCoder),
    },
    policy=_policy,
    study="study:VtMuseStudy",
    tuning_grid=lambda *_: {"stiffness": (500, 700, 1000, 1400), "executed_steps": (4, 8)},
)
