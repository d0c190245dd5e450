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
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def train(
    network: Model, batches: BatchSource, progress_file: Path, name: str = "training", log: Path | None = None
) -> Model:
    """Trains on the network's device and returns the averaged network, on the CPU.

    Progress is kept in `progress_file`. A run that resumes from it ends with the weights of an unbroken one. `log` is a
    folder for TensorBoard.
    """
    config, leads = batches.config, ranks.rank() == 0
    average = copy.deepcopy(network).requires_grad_(False)
    parameters, averages = tuple(network.parameters()), tuple(average.parameters())
    optimisers = _optimisers(network, config, precision(network.device))
    first = _resume(progress_file, network, average, optimisers) if progress_file.exists() else 0
    backward = Backward(network, batches, first)
    _keep_freed_memory()
    patience = SAVE_EVERY * max(sum(parameter.numel() for parameter in parameters) / 1e7, 1.0)
    saved = time.monotonic()

    with torch.random.fork_rng(), closing(TrainingLog(name, first, config.steps, log, quiet=not leads)) as record:
        for step in range(first, config.steps):
            rate = min((step + 1) / config.warmup, 1.0) * (0.01 + 0.495 * (1 + math.cos(math.pi * step / config.steps)))
            network.zero_grad()
            losses, waited = backward(step)
            torch.nn.utils.clip_grad_norm_(parameters, MAX_GRADIENT_NORM, error_if_nonfinite=True, foreach=True)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = config.learning_rate * rate
                optimiser.step()
            with torch.no_grad():
                torch._foreach_lerp_(averages, parameters, 1 - min(config.ema, 1 - (1 + step) ** -0.75))
            record.add(step, losses, config.learning_rate * rate, waited)
            if leads and time.monotonic() - saved > patience:
                _save(progress_file, step + 1, network, average, optimisers)
                saved = time.monotonic()
    return average.cpu().eval()


def _optimisers(network: Model, config: TrainConfig, dtype: torch.dtype) -> list[torch.optim.Optimizer]:
    """One for the linear layers' weights, which decay, and one for the rest."""
    weights = {id(m.weight): m.weight for m in network.modules() if isinstance(m, torch.nn.Linear)}
    rest = [parameter for parameter in network.parameters() if id(parameter) not in weights]
    adamw = partial(torch.optim.AdamW, betas=(0.9, 0.95), fused=True)
    main = partial(Muon, dtype=dtype) if config.optimiser == "muon" else adamw
    return [main(list(weights.values()), weight_decay=config.weight_decay), adamw(rest, weight_decay=0.0)]


def _keep_freed_memory() -> None:
    """By default glibc returns each step's activations to the system, and then has to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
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
        states = {int(name.split(".")[1]): state for name, state in groups.items() if name.startswith(f"{number}.")}
        optimiser.load_state_dict(optimiser.state_dict() | {"state": states})
    return int(groups["run"]["step"])
