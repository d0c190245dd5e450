"""The checkpoint format: one safetensors file, with its settings as JSON in the header. Nothing is ever unpickled."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from pydantic import SerializeAsAny, field_validator
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from wrenchbench.common.errors import InputError
from wrenchbench.common.files import atomic_path
from wrenchbench.common.inputs import note
from wrenchbench.common.settings import Settings, parse_versioned
from wrenchbench.policies.config import Deployment
from wrenchbench.policies.families import build_network, network_kind

FORMAT = 1
SUFFIX = ".safetensors"
ENCODER_PREFIX = "encoder-"  # of a file that the per-task policies beside it share


class Header(Settings):
    """The JSON in a checkpoint's header."""

    format: int
    sha256: str  # of the tensors
    network: SerializeAsAny[Settings]
    deployment: Deployment
    provenance: dict[str, Any]

    @field_validator("network", mode="before")
    @classmethod
    def _as_its_own_kind(cls, values: Any) -> Any:
        return (
            network_kind(values.get("family")).settings.model_validate(values) if isinstance(values, dict) else values
        )


@dataclass(frozen=True)
class Checkpoint:
    """A trained network, with how to deploy it and how it was made.

    Attributes:
        network: A `Model` of any registered family.
        deployment: The settings with which it runs, unless others are given.
        provenance: The versions, the demonstrations and the settings of its training.
    """

    network: Any
    deployment: Deployment
    provenance: dict[str, Any]

    def save(self, path: Path) -> None:
        """Writes the file. Parameters are stored in half precision, and the tokenizer and normalisers in single."""
        halves = {name: parameter.detach().half() for name, parameter in self.network.named_parameters()}
        tensors = self.network.state_dict() | halves
        header = Header(
            format=FORMAT,
            sha256=_tensors_digest(tensors),
            network=self.network.config,
            deployment=self.deployment,
            provenance=self.provenance,
        )
        with atomic_path(Path(path)) as scratch:
            scratch.write_bytes(save(tensors, {"wrenchbench": header.model_dump_json()}))

    @staticmethod
    @torch.inference_mode(False)  # or its tensors could never be trained on or changed
    def load(path: Path) -> "Checkpoint":
        """Reads a file, and gives its network on the CPU, ready to act.

        Raises:
            InputError: If the file is damaged, is no checkpoint of ours, or does not match its own settings.
        """
        header, tensors = _read(path)
        if _tensors_digest(tensors) != header.sha256:
            raise InputError(f"{path} is damaged: its weights do not match their checksum.")
        with torch.device("meta"):  # nothing is allocated until the shapes are known to agree
            network = build_network(header.network)
        expected = network.state_dict()
        for name in sorted(expected.keys() | tensors.keys()):
            found = tuple(tensors[name].shape) if name in tensors else "absent"
            wanted = tuple(expected[name].shape) if name in expected else "absent"
            if found != wanted:
                raise InputError(
                    f"{path} does not match its {network.config.family} settings: {name} is {found}, not {wanted}."
                )
            if not tensors[name].isfinite().all():
                raise InputError(f"{path} is damaged: {name} is not finite.")
        values = {name: value.to(expected[name].dtype, copy=True) for name, value in tensors.items()}
        network.load_state_dict(values, assign=True)
        return Checkpoint(network.eval().requires_grad_(False), header.deployment, header.provenance)


def digest(path: Path) -> str:
    """The SHA-256 of a checkpoint's file, or of a folder's checkpoints one after another."""
    total = hashlib.sha256()
    for file in sorted(path.glob(f"*{SUFFIX}")) if path.is_dir() else [path]:
        total.update(file.read_bytes())
    return total.hexdigest()


def _read(path: Path) -> tuple[Header, dict[str, torch.Tensor]]:
    note(Path(path))
    try:
        with safe_open(path, "pt") as file:
            text = (file.metadata() or {}).get("wrenchbench")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise InputError(
            f"{path} is damaged, or is not a safetensors file ({error}). Pickled checkpoints are never loaded."
        ) from error
    if text is None:
        raise InputError(f"{path} is a safetensors file, but not a wrenchbench checkpoint: its header has no settings.")
    return parse_versioned(Header, text, FORMAT, path), tensors


def _tensors_digest(tensors: dict[str, torch.Tensor]) -> str:
    total = hashlib.sha256()
    for name in sorted(tensors):
        total.update(name.encode() + tensors[name].flatten().view(torch.uint8).numpy().tobytes())
    return total.hexdigest()
