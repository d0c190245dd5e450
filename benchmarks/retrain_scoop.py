"""From nothing to the scooping checkpoints: demonstrate, replay, render novel views, and train."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from wrenchbench.benchmarks.cache import key, train_once
from wrenchbench.benchmarks.scoop_config import ScoopProfile, ScoopRecipe
from wrenchbench.demonstrations.replay.scoops import collect_scoops, fingerprint
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.errors import InputError
from wrenchbench.envs.executor import spread
from wrenchbench.envs.provenance import versions
from wrenchbench.policies.batches import PickedBatches
from wrenchbench.policies.checkpoint import Checkpoint
from wrenchbench.policies.force_conditioned.network import Conditioned
from wrenchbench.policies.force_conditioned.samples import Picker, Replays
from wrenchbench.policies.trainer import default_device


@dataclass(frozen=True)
class ScoopStudy:
    profile: ScoopProfile
    recipes: dict[str, ScoopRecipe]
    cache: Path

    def build(
        self, models: Sequence[str], out: Path, workers: int | None, dataset: Path | None = None
    ) -> dict[str, Path]:
        """Trains what is not yet trained into `out/<model>.safetensors`: on `dataset`, or on the stand-in's scoops."""
        store = Store(dataset) if dataset else self._scoops(workers)
        setup, seeds, digest = store.setup(), store.seeds(), hashlib.sha256()
        if not seeds:
            raise InputError(f"{store.folder} has no successful replay to learn from.")
        for seed in seeds:
            digest.update(store.path(seed).read_bytes())
        data = {"episodes": {setup["task"] or "no task": len(seeds)}, "data": digest.hexdigest()[:16]}
        size, jobs, weights = setup["env"]["image_size"], [], {}
        for name in models:
            details = provenance(self.profile, self.recipes[name], size) | data
            weights[name] = self.cache / "models" / f"{key(details)}.safetensors"
            prepare = partial(self._prepare, name, store, size, self.cache / "corpora" / str(data["data"]))
            jobs.append(partial(train_once, weights[name], name, self.profile.training, details, prepare))
        list(spread(jobs, 1 if torch.cuda.is_available() else workers))
        for name, path in weights.items():
            replace(Checkpoint.load(path), deployment=self.recipes[name].deployment).save(out / f"{name}.safetensors")
        return {name: out / f"{name}.safetensors" for name in models}

    def _scoops(self, workers: int | None) -> Store:
        scoops = self.profile.scoops
        folder = self.cache / "demonstrations" / key(versions(), fingerprint(scoops), scoops.model_dump())
        return collect_scoops(scoops, folder, workers)

    def _prepare(self, name: str, store: Store, image_size: int, corpus: Path) -> tuple[Conditioned, PickedBatches]:
        config, augmentation = self.recipes[name].configs(self.profile, image_size)
        network = Conditioned(config).to(default_device())
        picker = Picker(Replays(store, image_size, corpus), config.force, augmentation, self.profile.training)
        return network, picker.batches_for(network)


def provenance(profile: ScoopProfile, recipe: ScoopRecipe, image_size: int) -> dict[str, Any]:
    """What the weights depend on, beside the data."""
    network, augmentation = recipe.configs(profile, image_size)
    parts = {"network": network, "augmentation": augmentation, "training": profile.training}
    return {"versions": versions(), **{name: part.model_dump(mode="json") for name, part in parts.items()}}
