"""Training runs, whose weights are filed in the cache under their identity."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch

from wrenchbench.common.errors import InputError
from wrenchbench.common.files import build_once
from wrenchbench.common.identity import Survey, code_identity, contents, identity
from wrenchbench.common.inputs import named_files
from wrenchbench.common.parallel import Workers, parallel_map
from wrenchbench.common.provenance import versions
from wrenchbench.envs import registry
from wrenchbench.policies.checkpoint import SUFFIX, Checkpoint
from wrenchbench.policies.config import Deployment, TrainConfig
from wrenchbench.policies.families import network_kind
from wrenchbench.policies.model import Model
from wrenchbench.policies.studies.demonstrations import Counts
from wrenchbench.policies.threads import torch_threads
from wrenchbench.policies.training import ranks
from wrenchbench.policies.training.trainer import train


@dataclass(frozen=True)
class TrainingRun:
    """One run of the trainer.

    Attributes:
        name: For its progress bar and its TensorBoard log.
        cache: The folder that its weights go under.
        training: The trainer's settings.
        provenance: All the settings that its weights depend on, as `run_provenance` gives them.
        data: The identity of all the demonstrations that it, and the runs before it, learn from.
        prepare: Takes the trainer's settings, and gives the network to train and its batches.
    """

    name: str
    cache: Path
    training: TrainConfig
    provenance: dict[str, Any]
    data: Any
    prepare: partial

    @cached_property
    def weights(self) -> Path:
        """The file of its weights. Its name also covers the code that makes them, and any pretrained ones on disk."""
        survey = Survey()
        settings = survey.digest(self.provenance)
        pretrained = {contents(file) for text in survey.texts for file in named_files(text, Path.cwd())}
        network = network_kind(self.provenance["network"]["family"]).network
        code = code_identity(__name__, self.prepare.func.__module__, network.__module__)
        return self.cache / "models" / (identity(code, settings, pretrained, self.data) + SUFFIX)

    def run(self, logs: Path) -> None:
        """Trains, with a log under `logs`.

        A run that wants the same weights waits for this one. Only the first process of `torchrun` writes.
        """
        progress = self.weights.with_suffix(".progress")
        log = logs / f"{self.name} {self.weights.stem[:6]}".replace(" ", "_")

        def train_into(path: Path) -> None:
            Checkpoint(self._trained(progress, log), Deployment(), self.provenance).save(path)

        if ranks.rank() == 0:
            build_once(self.weights, train_into)
            progress.unlink(missing_ok=True)
        else:
            self._trained(progress, log)
        ranks.meet()

    def _trained(self, progress: Path, log: Path) -> Model:
        with torch_threads(self.training.threads), torch.random.fork_rng():
            torch.manual_seed(self.training.seed)
            network, batches = self.prepare(_sharded(self.training))
            return train(network, batches, progress, self.name, log)


def run_provenance(network: Any, training: TrainConfig, counts: Counts) -> dict[str, Any]:
    """The provenance of one run, from its network's settings, the trainer's, and how many episodes it learns from."""
    return {
        "versions": versions(),
        "network": network.model_dump(mode="json"),
        "training": _sharded(training).model_dump(mode="json"),
        "episodes": {registry.origin(name): count for name, count in counts.items()},
    }


def train_all(lineages: Iterable[Sequence[TrainingRun]], logs: Path, workers: Workers) -> None:
    """Trains what is missing. In a lineage, each run starts from the one before it. Others run side by side."""
    lineages = list(lineages)
    if ranks.count() > 1 or (torch.cuda.is_available() and not isinstance(workers, str)):
        workers = 1
    for generation in range(max(map(len, lineages))):
        wave = {runs[generation].weights: runs[generation] for runs in lineages if generation < len(runs)}
        jobs = [partial(run.run, logs) for weights, run in wave.items() if not weights.exists()]
        list(parallel_map(jobs, workers))


def _sharded(training: TrainConfig) -> TrainConfig:
    """The settings with as many shards as the processes of `torchrun` can share evenly."""
    shards = math.lcm(training.shards, ranks.count())
    if training.batch % shards:
        raise InputError(f"{ranks.count()} processes cannot share a batch of {training.batch} evenly.")
    return training.model_copy(update={"shards": shards})
