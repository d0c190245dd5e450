"""The one trainer: a cosine schedule and an average of the weights, resumable, in one process or many."""

import copy
import ctypes
import math
import platform
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch.optim.swa_utils import get_ema_multi_avg_fn

from wrenchbench.common.files import atomic_path
from wrenchbench.policies.config import TrainConfig
from wrenchbench.policies.model import Model
from wrenchbench.policies.training import ranks
from wrenchbench.policies.training.gradients import Backward, BatchSource, precision
from wrenchbench.policies.training.log import TrainingLog
from wrenchbench.policies.training.muon import Muon

SAVE_EVERY = 30.0  # seconds, for each 10 million parameters or fewer
MAX_GRADIENT_NORM = 1.0


def default_device() -> torch.device:
    """Returns the GPU if there is one, and otherwise the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def train(
    network: Model, batches: BatchSource, progress_file: Path, name: str = "training", log: Path | None = None
) -> Model:
    """Trains on the network's device and returns the averaged network, on the CPU.

    Progress is kept in `progress_file`. A run that resumes from it ends with the weights of an unbroken one. `log` is a
    folder for TensorBoard.
    """
    config = batches.config
    leads = ranks.rank() == 0
    average = copy.deepcopy(network).requires_grad_(False)
    parameters: list[torch.Tensor] = list(network.parameters())
    averages: list[torch.Tensor] = list(average.parameters())
    optimisers = _optimisers(network, config, precision(network.device))
    first = _resume(progress_file, network, average, optimisers) if progress_file.exists() else 0
    backward = Backward(network, batches, first)
    _keep_freed_memory()
    save_interval = SAVE_EVERY * max(sum(parameter.numel() for parameter in parameters) / 1e7, 1.0)
    last_saved = time.monotonic()

    with torch.random.fork_rng(), closing(TrainingLog(name, first, config.steps, log, quiet=not leads)) as training_log:
        for step in range(first, config.steps):
            warmup = min((step + 1) / config.warmup, 1.0)
            cosine = 0.01 + 0.495 * (1 + math.cos(math.pi * step / config.steps))  # from 1 down to 0.01
            learning_rate = config.learning_rate * (warmup * cosine)
            network.zero_grad()
            losses, waited = backward(step)
            torch.nn.utils.clip_grad_norm_(parameters, MAX_GRADIENT_NORM, error_if_nonfinite=True, foreach=True)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = learning_rate
                optimiser.step()
            decay = min(config.ema, 1 - (1 + step) ** -0.75)
            get_ema_multi_avg_fn(decay)(averages, parameters, step)
            training_log.add(step, losses, learning_rate, waited)
            if leads and time.monotonic() - last_saved > save_interval:
                _save(progress_file, step + 1, network, average, optimisers)
                last_saved = time.monotonic()
    return average.cpu().eval()


def _optimisers(network: Model, config: TrainConfig, dtype: torch.dtype) -> list[torch.optim.Optimizer]:
    """Makes one optimiser for the linear layers' weights, which decay, and one for the rest."""
    weights = {id(layer.weight): layer.weight for layer in network.modules() if isinstance(layer, torch.nn.Linear)}
    rest = [parameter for parameter in network.parameters() if id(parameter) not in weights]
    adamw = partial(torch.optim.AdamW, betas=(0.9, 0.95), fused=True)
    main = partial(Muon, dtype=dtype) if config.optimiser == "muon" else adamw
    return [main(list(weights.values()), weight_decay=config.weight_decay), adamw(rest, weight_decay=0.0)]


def _keep_freed_memory() -> None:
    """By default glibc returns each step's activations to the system, and then has to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold = -1  # glibc's M_TRIM_THRESHOLD
        mmap_threshold = -3  # and its M_MMAP_THRESHOLD
        ctypes.CDLL(None).mallopt(trim_threshold, 2**30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)


def _save(path: Path, step: int, network: Model, average: Model, optimisers: list[torch.optim.Optimizer]) -> None:
    groups = {"network": network.state_dict(), "average": average.state_dict()}
    for number, optimiser in enumerate(optimisers):
        groups |= {f"{number}.{index}": state for index, state in optimiser.state_dict()["state"].items()}
    tensors = {f"{group}/{key}": value for group, values in groups.items() for key, value in values.items()}
    with atomic_path(path) as scratch:
        try:
            save_file(tensors | {"run/step": torch.tensor(step)}, scratch)
        except SafetensorError as error:
            raise OSError(f"Cannot write {path}: {error}") from error


def _resume(path: Path, network: Model, average: Model, optimisers: list[torch.optim.Optimizer]) -> int:
    groups: dict[str, dict[str, torch.Tensor]] = {}
    for name, value in load_file(path).items():
        group, key = name.split("/")
        groups.setdefault(group, {})[key] = value.clone()
    network.load_state_dict(groups["network"])
    average.load_state_dict(groups["average"])
    for number, optimiser in enumerate(optimisers):
        prefix = f"{number}."
        states = {int(name.removeprefix(prefix)): state for name, state in groups.items() if name.startswith(prefix)}
        optimiser.load_state_dict(optimiser.state_dict() | {"state": states})
    return int(groups["run"]["step"])
