"""From nothing to MuSe's checkpoints: collect, pretrain and fine-tune, keeping each finished part for the next run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from wrenchbench.benchmarks.profiles.schema import Data, Profile, Recipe
from wrenchbench.common.parallel import Workers
from wrenchbench.demonstrations.collect import RECORDED_SENSORS
from wrenchbench.policies.checkpoint import Checkpoint, build_network
from wrenchbench.policies.config import TrainConfig
from wrenchbench.policies.modalities import WRENCHES, Modality
from wrenchbench.policies.muse.base import Network
from wrenchbench.policies.muse.samples import Batches, Corpus, fit_tokenizer
from wrenchbench.policies.studies.runs import DemonstrationCache, TrainingRun, corpus_folder, details, train_all
from wrenchbench.policies.training.samples import Sources, evenly_sampled
from wrenchbench.policies.training.trainer import default_device


@dataclass(frozen=True)
class Study:
    profile: Profile
    recipes: dict[str, Recipe]
    cache: Path

    def build(self, models: Sequence[str], out: Path, workers: Workers = None) -> dict[str, Path]:
        """Trains what is not yet trained, and writes `out/<model>.safetensors`."""
        lineages = [self._lineage(name) for name in models]
        for data in sorted({data for lineage in lineages for name in lineage for data in self.recipes[name].data}):
            self.collect(data, workers)
        train_all([list(map(self._plan, lineage)) for lineage in lineages], out, workers)
        paths = {name: out / f"{name}.safetensors" for name in models}
        for name, path in paths.items():
            trained = Checkpoint.load(self._plan(name).weights)
            replace(trained, deployment=self.recipes[name].deployed(self.profile)).publish(path)
        return paths

    def collect(self, data: Data, workers: Workers) -> None:
        self._shelves[data].fill(self.profile.episodes[data], workers)

    def sources(self, data: Data) -> Sources:
        return self._shelves[data].sources(self.profile.episodes[data])

    def data_key(self, data: Data) -> str:
        return self._shelves[data].key(self.profile.episodes[data])

    def provenance(self, name: str) -> dict[str, Any]:
        """All that the weights depend on."""
        recipe = self.recipes[name]
        counts = {task: count for data in recipe.data for task, count in self.profile.episodes[data].items()}
        return details(*recipe.configs(self.profile), counts) | {
            "start": recipe.start and self.provenance(recipe.start)
        }

    @cached_property
    def _shelves(self) -> dict[Data, DemonstrationCache]:
        """Touch is recorded only where it is learned from."""
        network = self.profile.network
        size = {"image_size": network.tokenizer.image_size}
        senses: dict[Data, Modality] = {"pretraining": WRENCHES, "finetuning": network.modality}
        return {
            data: DemonstrationCache(
                self.cache, {"sensors": sorted({*RECORDED_SENSORS, felt.sensor}), **size, **felt.env_kwargs}
            )
            for data, felt in senses.items()
        }

    def _lineage(self, name: str) -> list[str]:
        start = self.recipes[name].start
        return [*(self._lineage(start) if start else ()), name]

    def _plan(self, name: str) -> TrainingRun:
        data = [self.data_key(data) for model in self._lineage(name) for data in self.recipes[model].data]
        training = self.recipes[name].configs(self.profile)[1]
        return TrainingRun(name, self.cache, training, self.provenance(name), data, partial(self._prepare, name))

    def _corpus(self, data: Data, network: Network) -> Corpus:
        force = network.config.force and data == "finetuning"  # the pretraining tasks' force stays withheld
        tokenizer = (network.tokenizer.config, network.tokenizer.state_dict())
        felt, commanded = network.config.modality if force else None, network.config.commanded
        folder = corpus_folder(self.cache, Corpus, self.data_key(data), tokenizer, felt, commanded)
        return Corpus(self.sources(data), network.tokenizer, felt, commanded, folder)

    def _prepare(self, name: str, training: TrainConfig) -> tuple[Network, Batches]:
        recipe = self.recipes[name]
        network = build_network(recipe.configs(self.profile)[0]).to(default_device())
        if recipe.start:
            start = Checkpoint.load(self._plan(recipe.start).weights)
            network.load_state_dict(start.network.state_dict(), strict=False)
        else:
            network.take_pretrained_weights()
            fit_tokenizer(network.tokenizer, self.sources(recipe.data[0]))
        corpora = [self._corpus(data, network) for data in recipe.data]
        if not recipe.start:
            network.action_scale.fit(evenly_sampled(corpora[0].samples, "actions"))
            network.proprio_scale.fit(evenly_sampled(corpora[0].samples, "proprio"))
        if network.config.force:
            network.wrench_scale.fit(evenly_sampled(next(one for one in corpora if one.force).samples, "wrenches"))
        return network, Batches(corpora, network.config, training)
