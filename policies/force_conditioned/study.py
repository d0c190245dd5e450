"""A study of robot replay: track a tool, replay the tracks to recover force, render novel views, and train."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

from pydantic import model_validator

from wrenchbench.common.identity import identity
from wrenchbench.common.parallel import Workers
from wrenchbench.common.settings import Settings, validate
from wrenchbench.demonstrations.replay.scoops import Scoops, collect_scoops
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.sim.task_identity import demonstrations_identity
from wrenchbench.policies.config import TrainConfig
from wrenchbench.policies.force_conditioned.config import Augmentation, ConditionedConfig
from wrenchbench.policies.force_conditioned.network import Conditioned
from wrenchbench.policies.force_conditioned.samples import Picker, Replays
from wrenchbench.policies.studies.demonstrations import corpus_folder
from wrenchbench.policies.studies.runs import TrainingRun, run_provenance
from wrenchbench.policies.studies.study import Study
from wrenchbench.policies.training import ranks
from wrenchbench.policies.training.batches import PickedBatches
from wrenchbench.policies.training.trainer import default_device


class ConditionedSizes(Settings):
    """The sizes of a study of robot replay.

    Attributes:
        scoops: The task, how many demonstrations of it there are, and how they are tracked and filmed.
        network: Its settings, without the head and the force, which recipes add, and the senses, which the data give.
        augmentation: How training varies the samples.
        training: The trainer's settings.
    """

    scoops: Scoops
    network: dict[str, Any]
    augmentation: Augmentation
    training: TrainConfig

    def network_config(self, **senses: Any) -> ConditionedConfig:
        """The network's whole settings, for the study's own images unless `senses` says otherwise."""
        return validate(ConditionedConfig, self.network | {"image_size": self.scoops.image_size} | senses, "network")

    @model_validator(mode="after")
    def _check_network(self) -> Self:
        self.network_config(head="act", force=True)
        return self


@dataclass(frozen=True)
class ConditionedStudy(Study[ConditionedSizes]):
    """Each model is trained in one run.

    Attributes:
        dataset: A user's replays, to learn from in place of the scripted scoops.
    """

    sizes_type = ConditionedSizes

    dataset: Path | None = None

    @property
    def tasks(self) -> list[str]:
        return [self.sizes.scoops.task]

    def collect(self, models: Sequence[str], tasks: Sequence[str], workers: Workers) -> None:
        if not self.dataset:
            with ranks.first_one_first():
                collect_scoops(self.sizes.scoops, self._store.folder.parent, workers)

    def runs(self, model: str, task: str = "") -> list[TrainingRun]:
        recipe = self.recipes[model]
        sizes = recipe.sizes(self.sizes)
        setup = self._store.setup()
        senses = {
            "image_size": setup["env"].get("image_size", sizes.scoops.image_size),
            "camera": "external_rgb" if "external_rgb" in self._store.stream_names() else "wrist_rgb",
            "wrench_source": setup["env"].get("wrench_source", "sensor"),
        }
        network = sizes.network_config(**senses)
        training = recipe.training(sizes.training)
        provenance = run_provenance(network, training, {}) | {
            "augmentation": sizes.augmentation.model_dump(mode="json"),
            "episodes": {setup["task"] or self._store.folder.name: len(self._store.seeds())},
        }
        corpus = corpus_folder(self.cache, Replays, self._data_identity, senses)
        run = TrainingRun(
            name=model,
            cache=self.cache,
            training=training,
            provenance=provenance,
            data=self._data_identity,
            prepare=partial(_prepare, network, sizes.augmentation, self._store, corpus),
        )
        return [run]

    def on_dataset(self, folder: Path) -> Self:
        return replace(self, dataset=folder)

    @cached_property
    def _store(self) -> Store:
        if self.dataset:
            return Store(self.dataset)
        task = self.sizes.scoops.task
        code = demonstrations_identity(task, collect_scoops.__module__)
        return Store(self.cache / "demonstrations" / identity(code, self.sizes.scoops) / task)

    @cached_property
    def _data_identity(self) -> str:
        return self._store.identity()


def _prepare(
    config: ConditionedConfig, augmentation: Augmentation, store: Store, corpus: Path, training: TrainConfig
) -> tuple[Conditioned, PickedBatches]:
    network = Conditioned(config).to(default_device())
    replays = Replays(store, config.camera, config.image_size, corpus)
    return network, Picker(replays, config.force, augmentation, training).batches_for(network)
