"""Pretrained weights, from a name on the Hugging Face hub or from a folder. Only safetensors are read."""

import importlib
from functools import cache
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from wrenchbench.envs.errors import InputError

# Our names for the parts of a block, and MAR's. Its `attn.qkv` is our query and key_value in one.
MAR_NAMES = {"norm": "norm1", "attention.out": "attn.proj", "mlp.0": "norm2", "mlp.1": "mlp.fc1", "mlp.3": "mlp.fc2"}


@cache
def model(library: str, kind: str, name: str) -> Any:
    options = {} if kind == "AutoTokenizer" else {"use_safetensors": True}
    return getattr(_imported(library, name), kind).from_pretrained(Path(name).expanduser().as_posix(), **options)


def load_mar_blocks(blocks: nn.ModuleList, name: str) -> None:
    """Fills the first half of `blocks` from MAR's encoder, and the rest from its decoder.

    `name` is a folder or a hub repository, and then a slash and the name of a safetensors file in it.
    """
    path = Path(name).expanduser()
    if not path.is_file():
        repository, _, file = name.rpartition("/")
        if repository.count("/") != 1 or name.startswith(("/", ".", "~")):
            raise InputError(f"No file {name}. A backbone is FOLDER/FILE, or OWNER/REPOSITORY/FILE on the hub.")
        path = _imported("huggingface_hub", name).hf_hub_download(repository, file)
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


def _imported(library: str, name: str) -> Any:
    try:
        return importlib.import_module(library)
    except ImportError as error:
        raise InputError(f'{name} needs {library}. In the checkout, run: pip install ".[pretrained]"') from error
