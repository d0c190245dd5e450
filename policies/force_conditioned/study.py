"""From nothing to the scooping checkpoints: demonstrate, replay, render novel views, and train."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from wrenchbench.common.identity import identity
from wrenchbench.common.parallel import Workers
from wrenchbench.demonstrations.replay.scoops import TASK, collect_scoops
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.sim.task_identity import demonstrations_identity
from wrenchbench.policies.checkpoint import Checkpoint
from wrenchbench.policies.config import TrainConfig
from wrenchbench.policies.force_conditioned.config import Augmentation, ConditionedConfig
from wrenchbench.policies.force_conditioned.network import Conditioned
from wrenchbench.policies.force_conditioned.samples import Picker, Replays
from wrenchbench.policies.force_conditioned.sizes import ScoopProfile, ScoopRecipe
from wrenchbench.policies.studies.runs import TrainingRun, corpus_folder, details, train_all
from wrenchbench.policies.training import ranks
from wrenchbench.policies.training.batches import PickedBatches
from wrenchbench.policies.training.trainer import default_device


@dataclass(frozen=True)
class ScoopStudy:
    profile: ScoopProfile
    recipes: dict[str, ScoopRecipe]
    cache: Path

    def build(self, models: Sequence[str], out: Path, workers: Workers, dataset: Path | None = None) -> dict[str, Path]:
        """Trains what is not yet trained into `out/<model>.safetensors`: on `dataset`, or on the stand-in's scoops."""
        store = Store(dataset) if dataset else self._scoops(workers)
        data, setup = store.identity(), store.setup()
        senses = {
            "image_size": setup["env"].get("image_size", self.profile.scoops.image_size),
            "camera": "external_rgb" if "external_rgb" in store.stream_names() else "wrist_rgb",
            "wrench_source": setup["env"].get("wrench_source", "sensor"),
        }
        plans, counts = {}, {setup["task"] or store.folder.name: len(store.seeds())}
        for name in models:
            configs = self.recipes[name].configs(self.profile, **senses)
            prepare = partial(_prepare, *configs, store, corpus_folder(self.cache, Replays, data, senses))
            made = provenance(*configs, self.profile.training) | {"episodes": counts}
            plans[name] = TrainingRun(name, self.cache, self.profile.training, made, data, prepare)
        train_all([[plan] for plan in plans.values()], out, workers)
        paths = {name: out / f"{name}.safetensors" for name in models}
        for name, path in paths.items():
            replace(Checkpoint.load(plans[name].weights), deployment=self.recipes[name].deployment).publish(path)
        return paths

    def _scoops(self, workers: Workers) -> Store:
        scoops = self.profile.scoops
        code = demonstrations_identity(TASK, collect_scoops.__module__)
        folder = self.cache / "demonstrations" / identity(code, scoops)
        with ranks.first_one_first():
            return collect_scoops(scoops, folder, workers)


def provenance(network: ConditionedConfig, augmentation: Augmentation, training: TrainConfig) -> dict[str, Any]:
    """What the weights depend on, beside the data."""
    return details(network, training, {}) | {"augmentation": augmentation.model_dump(mode="json")}


def _prepare(
    config: ConditionedConfig, augmentation: Augmentation, store: Store, corpus: Path, training: TrainConfig
) -> tuple[Conditioned, PickedBatches]:
    network = Conditioned(config).to(default_device())
    replays = Replays(store, config.camera, config.image_size, corpus)
    return network, Picker(replays, config.force, augmentation, training).batches_for(network)
