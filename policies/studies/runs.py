"""What every study shares: demonstrations and weights, each filed in the cache under a hash of what made it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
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
from wrenchbench.demonstrations.collect import collect, collection_identity
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs import registry
from wrenchbench.policies.checkpoint import Checkpoint
from wrenchbench.policies.config import Deployment, TrainConfig
from wrenchbench.policies.model import Model
from wrenchbench.policies.training import ranks
from wrenchbench.policies.training.samples import Sources
from wrenchbench.policies.training.threads import torch_threads
from wrenchbench.policies.training.trainer import train

Counts = Mapping[str, int]  # of episodes, by task or by a dataset's folder


@dataclass(frozen=True)
class DemonstrationCache:
    """Demonstrations with one set of the env's `options`. A user's dataset is taken as it is."""

    cache: Path
    options: dict[str, Any]
    _keys: dict[str, str] = field(default_factory=dict)

    def fill(self, counts: Counts, workers: Workers) -> None:
        for name, count in counts.items():
            if registry.is_task(name):
                with ranks.first_one_first():
                    collect(name, count, self._store(name).folder.parent, workers, **self.options)
            elif (found := len(Store(Path(name)).seeds())) < count:
                raise InputError(f"{name} has {found} successful episodes, and the profile asks for {count}.")

    def sources(self, counts: Counts) -> Sources:
        return [(self._store(name), count) for name, count in counts.items()]

    def key(self, counts: Counts) -> str:
        return identity([(self._key(name), count) for name, count in counts.items()])

    def _store(self, name: str) -> Store:
        if not registry.is_task(name):
            return Store(Path(name))
        return Store(self.cache / "demonstrations" / self._key(name) / registry.short_name(name))

    def _key(self, name: str) -> str:
        if name not in self._keys:
            made = collection_identity(name) if registry.is_task(name) else self._store(name).identity()
            self._keys[name] = identity(made, self.options)
        return self._keys[name]


def corpus_folder(cache: Path, kind: type, *parts: Any) -> Path:
    """Where the corpus of this class, made from `parts`, is kept."""
    return cache / "corpora" / identity(code_identity(kind.__module__), parts)


def details(network: Any, training: TrainConfig, counts: Counts) -> dict[str, Any]:
    """The provenance of one stage of training."""
    return {
        "versions": versions(),
        "network": network.model_dump(mode="json"),
        "training": shared_out(training).model_dump(mode="json"),
        "episodes": {registry.origin(name): count for name, count in counts.items()},
    }


def shared_out(training: TrainConfig) -> TrainConfig:
    """With as many shards as the processes of `torchrun` can share evenly."""
    shards = math.lcm(training.shards, ranks.count())
    if training.batch % shards:
        raise InputError(f"{ranks.count()} processes cannot share a batch of {training.batch} evenly.")
    return training.model_copy(update={"shards": shards})


@dataclass(frozen=True)
class TrainingRun:
    """One run of the trainer. `data` stands for all the demonstrations that it, and those before it, learn from."""

    name: str
    cache: Path
    training: TrainConfig
    provenance: dict[str, Any]
    data: Any
    prepare: partial  # of a function that takes the TrainConfig, and gives the network and its batches

    @cached_property
    def weights(self) -> Path:
        """Their name covers the code that prepares and trains them, and any pretrained weights on disk."""
        survey = Survey()
        settings = survey.digest(self.provenance)
        pretrained = {contents(file) for text in survey.texts for file in named_files(text, Path.cwd())}
        code = code_identity(__name__, self.prepare.func.__module__)
        return self.cache / "models" / f"{identity(code, settings, pretrained, self.data)}.safetensors"

    def run(self, logs: Path) -> None:
        """A run that wants the same weights waits for this one. Only the first process of `torchrun` writes."""
        progress = self.weights.with_suffix(".progress")
        train_here = partial(self._trained, progress, logs / f"{self.name} {self.weights.stem[:6]}".replace(" ", "_"))
        if ranks.rank() == 0:
            build_once(self.weights, lambda path: Checkpoint(train_here(), Deployment(), self.provenance).save(path))
            progress.unlink(missing_ok=True)
        else:
            train_here()
        ranks.meet()

    def _trained(self, progress: Path, log: Path) -> Model:
        with torch_threads(self.training.threads), torch.random.fork_rng():
            torch.manual_seed(self.training.seed)
            network, batches = self.prepare(shared_out(self.training))
            return train(network, batches, progress, self.name, log)


def train_all(lineages: Iterable[Sequence[TrainingRun]], out: Path, workers: Workers) -> None:
    """Trains what is missing. Each plan starts from the one before it, and independent ones run side by side."""
    lineages = list(lineages)
    if ranks.count() > 1 or (torch.cuda.is_available() and not isinstance(workers, str)):
        workers = 1
    for generation in range(max(map(len, lineages))):
        wave = {plans[generation].weights: plans[generation] for plans in lineages if generation < len(plans)}
        jobs = [partial(plan.run, out / "tensorboard") for weights, plan in wave.items() if not weights.exists()]
        list(parallel_map(jobs, workers))
