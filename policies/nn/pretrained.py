"""Pretrained weights, from a name on the Hugging Face hub or from a folder. Only safetensors are read."""

import importlib
from functools import cache
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file
from torch import Tensor, nn

from wrenchbench.common.errors import InputError, needing_extra

# Our names for the parts of a block, and MAR's. Its `attn.qkv` is our query and key_value in one.
MAR_NAMES = {"norm": "norm1", "attention.out": "attn.proj", "mlp.0": "norm2", "mlp.1": "mlp.fc1", "mlp.3": "mlp.fc2"}
VIT_NAMES = {
    "norm": ["layernorm_before"],
    "attention.query": ["attention.attention.query"],
    "attention.key_value": ["attention.attention.key", "attention.attention.value"],
    "attention.out": ["attention.output.dense"],
    "mlp.0": ["layernorm_after"],
    "mlp.1": ["intermediate.dense"],
    "mlp.3": ["output.dense"],
}


@cache
def model(library: str, kind: str, name: str) -> Any:
    """Loads the weights `name` into the class `kind` of a Hugging Face `library`, once for each process."""
    options = {} if kind == "AutoTokenizer" else {"use_safetensors": True}
    return getattr(_imported(library, name), kind).from_pretrained(Path(name).expanduser().as_posix(), **options)


def load_mar_blocks(blocks: nn.ModuleList, name: str) -> None:
    """Fills the first half of `blocks` from MAR's encoder, and the rest from its decoder.

    `name` is a folder or a hub repository, and then a slash and the name of a safetensors file in it.
    """
    path = _file(name)
    half = (len(blocks) + 1) // 2
    try:
        with safe_open(path, "pt") as weights:
            for index, block in enumerate(blocks):
                prefix = f"encoder_blocks.{index}" if index < half else f"decoder_blocks.{index - half}"
                state: dict[str, Tensor] = {}
                for kind in ("weight", "bias"):
                    joint = weights.get_tensor(f"{prefix}.attn.qkv.{kind}")
                    query, key_value = joint.tensor_split([len(joint) // 3])
                    state |= {f"attention.query.{kind}": query, f"attention.key_value.{kind}": key_value}
                    for ours, theirs in MAR_NAMES.items():
                        state[f"{ours}.{kind}"] = weights.get_tensor(f"{prefix}.{theirs}.{kind}")
                block.load_state_dict(state)
    except (SafetensorError, RuntimeError) as error:
        raise InputError(f"{name} is not a MAR checkpoint of this width and depth: {str(error)[:300]}") from error


def load_vit(vit: Any, name: str) -> None:
    """Fills a `Vit`, but for its projection, from the safetensors file of a transformers ViT, named as for MAR."""
    try:
        found = {key.removeprefix("vit."): value for key, value in load_file(_file(name)).items()}
        position = found["embeddings.position_embeddings"][0]
        embed = "embeddings.patch_embeddings.projection"
        position[0] += found["embeddings.cls_token"][0, 0]
        state = {"position": position, "embed.weight": found[f"{embed}.weight"].movedim(1, 3).flatten(1)}
        state["embed.bias"] = found[f"{embed}.bias"]
        for kind in ("weight", "bias"):
            state[f"norm.{kind}"] = found[f"layernorm.{kind}"]
            for index in range(len(vit.blocks)):
                for ours, theirs in VIT_NAMES.items():
                    parts = [found[f"encoder.layer.{index}.{part}.{kind}"] for part in theirs]
                    state[f"blocks.{index}.{ours}.{kind}"] = torch.cat(parts)
        vit.load_state_dict(state, strict=False)
        if f"encoder.layer.{len(vit.blocks)}.layernorm_before.bias" in found:
            raise KeyError(f"it has more than {len(vit.blocks)} layers")
    except (SafetensorError, KeyError, RuntimeError) as error:
        raise InputError(f"{name} is not a ViT of these sizes: {str(error)[:300]}") from error


def resnet18() -> nn.Module:
    """Builds a ResNet-18 with random weights."""
    library = _imported("transformers", "ResNet-18")
    return library.ResNetModel(
        library.ResNetConfig(layer_type="basic", depths=[2, 2, 2, 2], hidden_sizes=[64, 128, 256, 512])
    )


def _file(name: str) -> Path:
    path = Path(name).expanduser()
    if path.is_file():
        return path
    repository, _, file = name.rpartition("/")
    if repository.count("/") != 1 or name.startswith(("/", ".", "~")):
        raise InputError(f"No file {name}. Name weights as FOLDER/FILE, or as OWNER/REPOSITORY/FILE on the hub.")
    return Path(_imported("huggingface_hub", name).hf_hub_download(repository, file))


def _imported(library: str, name: str) -> Any:
    with needing_extra("pretrained", name):
        return importlib.import_module(library)
