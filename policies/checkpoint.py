"""The checkpoint format: one safetensors file, with its settings as JSON in the header. Nothing is ever unpickled."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from pydantic import Field
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from wrenchbench.common.errors import InputError
from wrenchbench.common.files import atomic_path, superseding
from wrenchbench.common.inputs import note
from wrenchbench.common.settings import Settings, parse_versioned
from wrenchbench.policies.config import Deployment
from wrenchbench.policies.force_conditioned.config import ConditionedConfig
from wrenchbench.policies.force_conditioned.network import Conditioned
from wrenchbench.policies.muse.config import NetworkConfig
from wrenchbench.policies.muse.diffusion_policy import DiffusionPolicy
from wrenchbench.policies.muse.network import Muse
from wrenchbench.policies.vt_muse.config import ActConfig, EncoderConfig, TouchCoderConfig
from wrenchbench.policies.vt_muse.encoder import Encoder
from wrenchbench.policies.vt_muse.network import Act, TouchCoder

FORMAT = 1
FAMILIES = {
    "muse": Muse,
    "diffusion_policy": DiffusionPolicy,
    "act": Act,
    "vt_encoder": Encoder,
    "touch_coder": TouchCoder,
    "force_conditioned": Conditioned,
}
AnyConfig = NetworkConfig | ActConfig | EncoderConfig | TouchCoderConfig | ConditionedConfig


class Header(Settings):
    format: int
    sha256: str  # of the tensors
    network: AnyConfig = Field(discriminator="family")
    deployment: Deployment
    provenance: dict[str, Any]


@dataclass(frozen=True)
class Checkpoint:
    network: Any  # of one of the FAMILIES
    deployment: Deployment
    provenance: dict[str, Any]

    def save(self, path: Path) -> None:
        """Parameters are stored in half precision, and the tokenizer and normalisers in single."""
        halves = {name: parameter.detach().half() for name, parameter in self.network.named_parameters()}
        tensors = self.network.state_dict() | halves
        header = Header(
            format=FORMAT,
            sha256=_digest(tensors),
            network=self.network.config,
            deployment=self.deployment,
            provenance=self.provenance,
        )
        with atomic_path(Path(path)) as scratch:
            scratch.write_bytes(save(tensors, {"wrenchbench": header.model_dump_json()}))

    def publish(self, path: Path) -> None:
        """Saves it where a user will look for it. Another checkpoint that is there already is set aside."""
        with superseding(path.parent) as scratch:
            self.save(scratch / path.name)

    @staticmethod
    @torch.inference_mode(False)  # or its tensors could never be trained on or changed
    def load(path: Path) -> "Checkpoint":
        header, tensors = _read(path)
        if _digest(tensors) != header.sha256:
            raise InputError(f"{path} is damaged: its weights do not match their checksum.")
        with torch.device("meta"):  # nothing is allocated until the shapes are known to agree
            network = build_network(header.network)
        expected = network.state_dict()
        for name in sorted(expected.keys() | tensors.keys()):
            found, wanted = (tuple(side[name].shape) if name in side else "absent" for side in (tensors, expected))
            if found != wanted:
                raise InputError(
                    f"{path} does not match its {header.network.family} settings: {name} is {found}, not {wanted}."
                )
            if not tensors[name].isfinite().all():
                raise InputError(f"{path} is damaged: {name} is not finite.")
        values = {name: value.to(expected[name].dtype, copy=True) for name, value in tensors.items()}
        network.load_state_dict(values, assign=True)
        return Checkpoint(network.eval().requires_grad_(False), header.deployment, header.provenance)


def build_network(config: AnyConfig) -> Any:
    return FAMILIES[config.family](config)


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


def _digest(tensors: dict[str, torch.Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(name.encode() + tensors[name].flatten().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()
