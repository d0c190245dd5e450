"""From nothing to checkpoints: collect, pretrain and fine-tune, keeping each finished part for the next run."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock

from wrenchbench.benchmarks.config import Data, Profile, Recipe
from wrenchbench.demonstrations.collect import collect, fingerprint
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.errors import check_choice
from wrenchbench.envs.executor import spread
from wrenchbench.envs.provenance import versions
from wrenchbench.envs.registry import env_id
from wrenchbench.policies.batches import Batches
from wrenchbench.policies.checkpoint import Checkpoint, build_network
from wrenchbench.policies.corpus import Corpus, Sources, fit_tokenizer
from wrenchbench.policies.network import Network
from wrenchbench.policies.threads import torch_threads
from wrenchbench.policies.trainer import default_device, train


@dataclass(frozen=True)
class Study:
    """Everything in `cache` is filed under a hash of what made it, so a changed setting never meets a stale file."""

    profile: Profile
    recipes: dict[str, Recipe]
    cache: Path

    def build(self, models: Sequence[str], out: Path, workers: int | None = None) -> dict[str, Path]:
        """Trains what is not yet trained, and writes `out/<model>.safetensors`."""
        for name in models:
            check_choice("model", name, [name for name, recipe in self.recipes.items() if recipe.data])
        lineages = [self._lineage(name) for name in models]
        for data in sorted({data for lineage in lineages for name in lineage for data in self.recipes[name].data}):
            for task, count in self.profile.episodes[data].items():
                collect(task, count, self._folders[task], workers, image_size=self.profile.network.tokenizer.image_size)
        for generation in range(max(map(len, lineages))):
            wave = dict.fromkeys(lineage[generation] for lineage in lineages if generation < len(lineage))
            jobs = [partial(self._train, name) for name in wave if not self._weights(name).exists()]
            list(spread(jobs, 1 if torch.cuda.is_available() else workers))
        paths = {name: out / f"{name}.safetensors" for name in models}
        for name, path in paths.items():
            replace(Checkpoint.load(self._weights(name)), deployment=self.recipes[name].deployment).save(path)
        return paths

    @cached_property
    def _folders(self) -> dict[str, Path]:
        """Where each task's demonstrations go."""
        size = self.profile.network.tokenizer.image_size
        tasks = [task for episodes in self.profile.episodes.values() for task in episodes]
        return {task: self.cache / "demonstrations" / _key(versions(), fingerprint(task, size)) for task in tasks}

    def _lineage(self, name: str) -> list[str]:
        start = self.recipes[name].start
        return [*(self._lineage(start) if start else ()), name]

    def _provenance(self, name: str) -> dict[str, Any]:
        """All that the weights depend on."""
        recipe = self.recipes[name]
        network, training = recipe.configs(self.profile)
        return {
            "versions": versions(),
            "network": network.model_dump(mode="json"),
            "training": training.model_dump(mode="json"),
            "episodes": {env_id(task): n for data in recipe.data for task, n in self.profile.episodes[data].items()},
            "start": recipe.start and self._provenance(recipe.start),
        }

    def _weights(self, name: str) -> Path:
        data = [self._data_key(data) for model in self._lineage(name) for data in self.recipes[model].data]
        return self.cache / "models" / f"{_key(self._provenance(name), data)}.safetensors"

    def _data_key(self, data: Data) -> str:
        return _key([(self._folders[task].name, count) for task, count in self.profile.episodes[data].items()])

    def _sources(self, data: Data) -> Sources:
        return [(Store(self._folders[task] / task), count) for task, count in self.profile.episodes[data].items()]

    def _corpus(self, data: Data, network: Network) -> Corpus:
        force = network.config.force and data == "finetuning"  # the pretraining tasks' force stays withheld
        tokenizer = hashlib.sha256(network.tokenizer.basis.cpu().numpy().tobytes()).hexdigest()
        folder = self.cache / "corpora" / _key(self._data_key(data), tokenizer, force, network.config.commanded)
        return Corpus(self._sources(data), network.tokenizer, force, network.config.commanded, folder)

    def _train(self, name: str) -> None:
        recipe, weights = self.recipes[name], self._weights(name)
        network_config, config = recipe.configs(self.profile)
        weights.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(weights.with_suffix(".lock")), torch_threads(config.threads), torch.random.fork_rng():
            if weights.exists():  # another run has just finished it
                return
            torch.manual_seed(config.seed)
            network = build_network(network_config).to(default_device())
            if recipe.start:
                network.load_state_dict(Checkpoint.load(self._weights(recipe.start)).network.state_dict(), strict=False)
            else:
                network.take_pretrained_weights()
                fit_tokenizer(network.tokenizer, self._sources(recipe.data[0]))
            corpora = [self._corpus(data, network) for data in recipe.data]
            if not recipe.start:
                network.action_scale.fit(corpora[0].spread("actions"))
                network.proprio_scale.fit(corpora[0].spread("proprio"))
            if network_config.force:
                network.wrench_scale.fit(next(corpus for corpus in corpora if corpus.force).spread("wrenches"))
            progress = weights.with_suffix(".progress")
            trained = train(network, Batches(corpora, network.config, config), progress, name)
            Checkpoint(trained, recipe.deployment, self._provenance(name)).save(weights)
            progress.unlink(missing_ok=True)


def _key(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
