"""A transfer study: pretrain on some tasks with vision alone, and fine-tune on others with an added sense."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal, Self, get_args

from pydantic import PositiveInt, model_validator

from wrenchbench.common.parallel import Workers
from wrenchbench.common.settings import Settings
from wrenchbench.demonstrations.store import Store
from wrenchbench.policies.checkpoint import Checkpoint
from wrenchbench.policies.config import Deployment, TrainConfig
from wrenchbench.policies.families import build_network
from wrenchbench.policies.modalities import WRENCHES
from wrenchbench.policies.muse.base import Network
from wrenchbench.policies.muse.config import NetworkConfig
from wrenchbench.policies.muse.samples import Batches, Corpus, fit_tokenizer
from wrenchbench.policies.studies.demonstrations import Counts, DemonstrationCache, corpus_folder
from wrenchbench.policies.studies.places import TaskOrDataset
from wrenchbench.policies.studies.runs import TrainingRun, run_provenance
from wrenchbench.policies.studies.study import Study
from wrenchbench.policies.training.samples import Sources, evenly_sampled
from wrenchbench.policies.training.trainer import default_device

Role = Literal["pretraining", "finetuning"]
ROLES = get_args(Role)
UNWITHHELD = "pretraining_with_force"  # in a recipe's data, for the control that shows the ceiling of transfer


class MuseSizes(Settings):
    """The tasks and sizes of a transfer study.

    Attributes:
        episodes: For each role, how many demonstrations there are of each task, or of a user's dataset.
        network: The settings that every method starts from.
        pretraining: The training of a model that learns from the pretraining tasks alone.
        finetuning: The training of any other.
        depth_shape: The rows and columns of the depth maps that take the wrenches' place, when they do.
    """

    episodes: dict[Role, dict[TaskOrDataset, PositiveInt]]
    network: NetworkConfig
    pretraining: TrainConfig
    finetuning: TrainConfig
    depth_shape: tuple[PositiveInt, PositiveInt]

    @model_validator(mode="after")
    def _check_episodes(self) -> Self:
        if len(self.episodes) < len(ROLES) or not all(self.episodes.values()):
            raise ValueError("episodes needs at least one task under pretraining, and one under finetuning")
        return self


@dataclass(frozen=True)
class MuseStudy(Study[MuseSizes]):
    """A recipe's `start` is the model that it is fine-tuned from, and its `data` are roles or `UNWITHHELD`."""

    sizes_type = MuseSizes

    @property
    def tasks(self) -> list[str]:
        return list(self.roles)

    @property
    def roles(self) -> dict[str, str]:
        """Whether each task is one for "pretraining" or for "finetuning"."""
        return {task: role for role, counts in self.sizes.episodes.items() for task in counts}

    def collect(self, models: Sequence[str], tasks: Sequence[str], workers: Workers) -> None:
        for role in sorted({role for model in models for role in self._roles_in_lineage(model)}):
            self.collect_role(role, workers)

    def runs(self, model: str, task: str = "") -> list[TrainingRun]:
        start = self.recipes[model].start
        run = TrainingRun(
            name=model,
            cache=self.cache,
            training=self.training(model),
            provenance=self.provenance(model),
            data=[self.data_identity(role) for role in self._roles_in_lineage(model)],
            prepare=partial(self._prepare, model),
        )
        return [*(self.runs(start) if start else ()), run]

    def on_dataset(self, folder: Path) -> Self:
        counts = {str(folder.resolve()): len(Store(folder).seeds())}
        return replace(self, sizes=self.sizes.model_copy(update={"episodes": dict.fromkeys(ROLES, counts)}))

    def with_touch(self) -> Self:
        network = self.sizes.network.model_copy(update={"tactile_shape": self.sizes.depth_shape})
        return replace(self, sizes=self.sizes.model_copy(update={"network": network}))

    def deployment(self, model: str) -> Deployment:
        recipe = self.recipes[model]
        settings = recipe.deployment
        if self.network(model).tactile_shape and recipe.touch_deployment:
            settings = recipe.touch_deployment
        if not self.training(model).wrench_dropout:  # only a model that was trained without its history can do so
            settings = settings.model_copy(update={"history_weight": 1.0})
        return settings

    def collect_role(self, role: str, workers: Workers) -> None:
        """Gathers the demonstrations of the pretraining or of the fine-tuning tasks."""
        self._demonstrations[role].fill(self._counts(role), workers)

    def sources(self, role: str) -> Sources:
        """The stores of one role's demonstrations, each with how many of its episodes to use."""
        return self._demonstrations[role].sources(self._counts(role))

    def data_identity(self, role: str) -> str:
        """A name that changes with any of one role's demonstrations."""
        return self._demonstrations[role].identity(self._counts(role))

    def network(self, model: str) -> NetworkConfig:
        """The settings of a model's network."""
        config = self.recipes[model].sizes(self.sizes).network
        has_sensor = config.force and not config.observer
        return config if has_sensor else config.model_copy(update={"tactile_shape": None})

    def training(self, model: str) -> TrainConfig:
        """The settings of a model's own training."""
        recipe = self.recipes[model]
        sizes = recipe.sizes(self.sizes)
        return recipe.training(sizes.finetuning if "finetuning" in recipe.data else sizes.pretraining)

    def provenance(self, model: str) -> dict[str, Any]:
        """All the settings that a model's weights depend on."""
        recipe = self.recipes[model]
        counts = {task: count for name in recipe.data for task, count in self._counts(_role(name)).items()}
        start = self.provenance(recipe.start) if recipe.start else None
        provenance = run_provenance(self.network(model), self.training(model), counts) | {"start": start}
        return provenance | {"force_withheld": False} if UNWITHHELD in recipe.data else provenance

    def corpus(self, data: str, network: Network) -> Corpus:
        """One of a recipe's `data` as samples for a network. Under "pretraining", no force sensor is read."""
        config = network.config
        role = _role(data)
        felt = config.modality if config.force and (data != "pretraining" or config.observer) else None
        tokenizer = (network.tokenizer.config, network.tokenizer.state_dict())
        folder = corpus_folder(self.cache, Corpus, self.data_identity(role), tokenizer, felt, config.commanded)
        return Corpus(self.sources(role), network.tokenizer, felt, config.commanded, folder)

    @cached_property
    def _demonstrations(self) -> dict[str, DemonstrationCache]:
        """They hold no sensor that no model reads, so touch is recorded only where it is learned from."""
        network = self.sizes.network
        caches = {}
        for role, felt in {"pretraining": WRENCHES, "finetuning": network.modality}.items():
            sensors = sorted({"proprio", "wrist_rgb", felt.sensor})
            options = {"sensors": sensors, "image_size": network.tokenizer.image_size, **felt.env_kwargs}
            caches[role] = DemonstrationCache(self.cache, options)
        return caches

    def _counts(self, role: Any) -> Counts:
        return self.sizes.episodes[role]

    def _roles_in_lineage(self, model: str) -> list[str]:
        recipe = self.recipes[model]
        return [*(self._roles_in_lineage(recipe.start) if recipe.start else ()), *map(_role, recipe.data)]

    def _prepare(self, model: str, training: TrainConfig) -> tuple[Network, Batches]:
        recipe = self.recipes[model]
        network = build_network(self.network(model)).to(default_device())
        if recipe.start:
            start = Checkpoint.load(self.runs(recipe.start)[-1].weights)
            network.load_state_dict(start.network.state_dict(), strict=False)
        else:
            network.take_pretrained_weights()
            fit_tokenizer(network.tokenizer, self.sources(_role(recipe.data[0])))
        corpora = [self.corpus(data, network) for data in recipe.data]
        if not recipe.start:
            network.action_scale.fit(evenly_sampled(corpora[0].samples, "actions"))
            network.proprio_scale.fit(evenly_sampled(corpora[0].samples, "proprio"))
        if network.config.force:
            with_force = next(corpus for corpus in corpora if corpus.force)
            network.wrench_scale.fit(evenly_sampled(with_force.samples, "wrenches"))
        return network, Batches(corpora, network.config, training)


def _role(data: str) -> str:
    return "pretraining" if data == UNWITHHELD else data
