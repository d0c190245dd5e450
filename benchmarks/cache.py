"""Retraining files each finished part under a hash of what made it, so a changed setting never meets a stale file."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock

from wrenchbench.policies.checkpoint import Checkpoint
from wrenchbench.policies.config import Deployment, TrainConfig
from wrenchbench.policies.model import Model
from wrenchbench.policies.threads import torch_threads
from wrenchbench.policies.trainer import BatchSource, train


def key(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def train_once(
    weights: Path,
    name: str,
    config: TrainConfig,
    provenance: dict[str, Any],
    prepare: Callable[[], tuple[Model, BatchSource]],
) -> None:
    """Trains what `prepare` gives into `weights`, unless that is there. A run that wants the same file waits."""
    weights.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(weights.with_suffix(".lock")), torch_threads(config.threads), torch.random.fork_rng():
        if not weights.exists():
            torch.manual_seed(config.seed)
            progress = weights.with_suffix(".progress")
            Checkpoint(train(*prepare(), progress, name), Deployment(), provenance).save(weights)
            progress.unlink(missing_ok=True)
