"""From nothing to MuSe's checkpoints: collect, pretrain and fine-tune, keeping each finished part for the next run."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch

from wrenchbench.benchmarks.cache import key, train_once
from wrenchbench.benchmarks.config import Data, Profile, Recipe
from wrenchbench.demonstrations.collect import SENSORS, collect, fingerprint
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.executor import spread
from wrenchbench.envs.provenance import versions
from wrenchbench.envs.registry import env_id
from wrenchbench.policies.batches import Batches
from wrenchbench.policies.checkpoint import Checkpoint, build_network
from wrenchbench.policies.corpus import Corpus, Sources, fit_tokenizer
from wrenchbench.policies.modalities import WRENCHES
from wrenchbench.policies.network import Network
from wrenchbench.policies.trainer import default_device


@dataclass(frozen=True)
class Study:
    profile: Profile
    recipes: dict[str, Recipe]
    cache: Path

    def build(self, models: Sequence[str], out: Path, workers: int | None = None) -> dict[str, Path]:
        """Trains what is not yet trained, and writes `out/<model>.safetensors`."""
        lineages = [self._lineage(name) for name in models]
        for data in sorted({data for lineage in lineages for name in lineage for data in self.recipes[name].data}):
            for task, count in self.profile.episodes[data].items():
                network = self.profile.network
                felt = network.modality if data == "finetuning" else WRENCHES
                sensors, size = (*SENSORS, felt.sensor), network.tokenizer.image_size
                collect(task, count, self._folder(data, task), workers, sensors, size, **felt.env_kwargs)
        for generation in range(max(map(len, lineages))):
            wave = dict.fromkeys(lineage[generation] for lineage in lineages if generation < len(lineage))
            jobs = [partial(self._train, name) for name in wave if not self._weights(name).exists()]
            list(spread(jobs, 1 if torch.cuda.is_available() else workers))
        paths = {name: out / f"{name}.safetensors" for name in models}
        for name, path in paths.items():
            replace(Checkpoint.load(self._weights(name)), deployment=self.recipes[name].deployed(self.profile)).save(
                path
            )
        return paths

    @cached_property
    def _task_keys(self) -> dict[str, str]:
        size = self.profile.network.tokenizer.image_size
        tasks = [task for episodes in self.profile.episodes.values() for task in episodes]
        return {task: key(versions(), fingerprint(task, size)) for task in tasks}

    def _folder(self, data: Data, task: str) -> Path:
        """Where a task's demonstrations go. Touch is recorded only where it is learned from."""
        task_key, shape = self._task_keys[task], self.profile.network.tactile_shape
        return self.cache / "demonstrations" / (key(task_key, shape) if shape and data == "finetuning" else task_key)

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
        return self.cache / "models" / f"{key(self._provenance(name), data)}.safetensors"

    def _data_key(self, data: Data) -> str:
        return key([(self._task_keys[task], count) for task, count in self.profile.episodes[data].items()])

    def _sources(self, data: Data) -> Sources:
        return [(Store(self._folder(data, task) / task), count) for task, count in self.profile.episodes[data].items()]

    def _corpus(self, data: Data, network: Network) -> Corpus:
        force = network.config.force and data == "finetuning"  # the pretraining tasks' force stays withheld
        tokenizer = hashlib.sha256(network.tokenizer.basis.cpu().numpy().tobytes()).hexdigest()
        felt, commanded = network.config.modality if force else None, network.config.commanded
        name = key(self._data_key(data), tokenizer, force and (network.config.tactile_shape or True), commanded)
        return Corpus(self._sources(data), network.tokenizer, felt, commanded, self.cache / "corpora" / name)

    def _train(self, name: str) -> None:
        config = self.recipes[name].configs(self.profile)[1]
        train_once(self._weights(name), name, config, self._provenance(name), partial(self._prepare, name))

    def _prepare(self, name: str) -> tuple[Network, Batches]:
        recipe = self.recipes[name]
        network_config, config = recipe.configs(self.profile)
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
        return network, Batches(corpora, network.config, config)
