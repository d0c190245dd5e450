"""How a study's file becomes demonstrations and one training run for each model."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from support.toy.family import Toy, ToyConfig

from wrenchbench.common.settings import Settings
from wrenchbench.demonstrations.store import Store
from wrenchbench.policies.config import TrainConfig
from wrenchbench.policies.studies.demonstrations import DemonstrationCache
from wrenchbench.policies.studies.places import TaskOrDataset
from wrenchbench.policies.studies.runs import TrainingRun, run_provenance
from wrenchbench.policies.studies.study import Study
from wrenchbench.policies.training.batches import PickedBatches
from wrenchbench.policies.training.samples import cut_samples, episodes


class ToySizes(Settings):
    episodes: dict[TaskOrDataset, int]
    network: ToyConfig
    training: TrainConfig


@dataclass(frozen=True)
class ToyStudy(Study[ToySizes]):
    sizes_type = ToySizes

    @property
    def tasks(self):
        return list(self.sizes.episodes)

    @cached_property
    def demonstrations(self):
        return DemonstrationCache(self.cache, {"sensors": ["proprio"]})

    def collect(self, models, tasks, workers):
        self.demonstrations.fill(self.sizes.episodes, workers)

    def runs(self, model, task):
        recipe = self.recipes[model]
        sizes = recipe.sizes(self.sizes)
        training = recipe.training(sizes.training)
        run = TrainingRun(
            name=model,
            cache=self.cache,
            training=training,
            provenance=run_provenance(sizes.network, training, sizes.episodes),
            data=self.demonstrations.identity(sizes.episodes),
            prepare=partial(self._prepare, sizes.network),
        )
        return [run]

    def on_dataset(self, folder):
        return replace(
            self, sizes=self.sizes.model_copy(update={"episodes": {str(folder): len(Store(folder).seeds())}})
        )

    def _prepare(self, config, training):
        shown = episodes(self.demonstrations.sources(self.sizes.episodes), ["proprio", "slipping"])
        samples = np.concatenate([cut_samples(episode, None) for episode in shown])

        def pick(rng):
            rows = rng.choice(samples, training.rows)
            return {"proprio": rows["proprio"], "actions": rows["actions"]}

        return Toy(config), PickedBatches(training, pick)
