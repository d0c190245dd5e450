"""A visuotactile study: train the encoders without actions, and then a policy for each task."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

from wrenchbench.common.parallel import Workers
from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.registry import short_name
from wrenchbench.policies.checkpoint import ENCODER_PREFIX, SUFFIX, Checkpoint
from wrenchbench.policies.config import TrainConfig
from wrenchbench.policies.families import build_network
from wrenchbench.policies.studies.demonstrations import DemonstrationCache, corpus_folder
from wrenchbench.policies.studies.runs import TrainingRun, run_provenance
from wrenchbench.policies.studies.study import Study
from wrenchbench.policies.training.batches import PickedBatches
from wrenchbench.policies.training.samples import evenly_sampled
from wrenchbench.policies.training.trainer import default_device
from wrenchbench.policies.vt_muse import batches
from wrenchbench.policies.vt_muse.encoder import Encoder
from wrenchbench.policies.vt_muse.family import encoder_entry
from wrenchbench.policies.vt_muse.network import Act, TouchCoder
from wrenchbench.policies.vt_muse.sizes import Stage, VtMuseSizes
from wrenchbench.policies.vt_muse.trajectories import Trajectories

FITTED_FRAMES = 500  # to which a normaliser of images is fitted
CAMERAS = ("wrist_rgb", "external_rgb")


@dataclass(frozen=True)
class VtMuseStudy(Study[VtMuseSizes]):
    """A recipe's `start` is the last stage before its policy: "touch_coder", "stage_1" or "stage_2"."""

    sizes_type = VtMuseSizes
    per_task = True

    @property
    def tasks(self) -> list[str]:
        return self.sizes.tasks

    def collect(self, models: Sequence[str], tasks: Sequence[str], workers: Workers) -> None:
        stages = [stage for model in models for task in tasks for stage in self.stages(model, task)]
        needs = {need for stage in stages for need in stage.episodes.items()}
        self.demonstrations.fill(dict(sorted(needs)), workers)  # the greatest count of each task comes last

    def runs(self, model: str, task: str) -> list[TrainingRun]:
        stages = self.stages(model, task)
        return [self.run_of(stages[:count]) for count in range(1, len(stages) + 1)]

    def on_dataset(self, folder: Path) -> Self:
        store = Store(folder)
        usual = self.sizes.senses.camera
        streams = store.stream_names()
        camera = next((name for name in (usual, *CAMERAS) if name in streams), usual)
        changes = {
            "groups": {"own": {str(folder.resolve()): len(store.seeds())}},
            "labelled": len(store.seeds()),
            "senses": self.sizes.senses.model_copy(update={"camera": camera}),
        }
        return replace(self, sizes=self.sizes.model_copy(update=changes))

    def checkpoint(self, model: str, task: str, runs: Sequence[TrainingRun], folder: Path) -> Checkpoint:
        policy = super().checkpoint(model, task, runs, folder)
        if policy.network.config.memory_width:
            encoder = folder / f"{ENCODER_PREFIX}{self.sizes.group_of(task)}{SUFFIX}"
            if not encoder.exists():
                shutil.copyfile(runs[-2].weights, encoder)
            policy.provenance["encoder"] = encoder_entry(encoder)
        return policy

    @cached_property
    def demonstrations(self) -> DemonstrationCache:
        """Those of all its stages, with a frame and touch at every step."""
        sensors = ("proprio", self.sizes.senses.camera, "tactile_depth", "tactile_rgb")
        options = self.sizes.senses.env_kwargs() | {"sensors": sensors, "camera_hz": ACTION_HZ}
        return DemonstrationCache(self.cache, options)

    def stages(self, model: str, task: str) -> list[Stage]:
        """The stages that end in a model's policy for a task."""
        recipe = self.recipes[model]
        *earlier, policy = recipe.sizes(self.sizes).stages(task, recipe.start)
        return [*earlier, policy._replace(training=recipe.training(policy.training))]

    def run_of(self, stages: Sequence[Stage]) -> TrainingRun:
        """The run of the last of these stages."""
        return TrainingRun(
            name=stages[-1].name,
            cache=self.cache,
            training=stages[-1].training,
            provenance=provenance(stages),
            data=[self.demonstrations.identity(stage.episodes) for stage in stages],
            prepare=partial(self._prepare, stages),
        )

    def _prepare(self, stages: Sequence[Stage], training: TrainConfig) -> tuple[Any, PickedBatches]:
        *earlier, stage = stages
        network = build_network(stage.network).to(default_device())
        before = Checkpoint.load(self.run_of(earlier).weights).network.to(network.device) if earlier else None
        labelled = isinstance(network, Act)
        senses = self.sizes.senses
        folder = corpus_folder(self.cache, Trajectories, senses, self.demonstrations.identity(stage.episodes), labelled)
        data = Trajectories(self.demonstrations.sources(stage.episodes), senses, labelled, folder)
        if isinstance(network, TouchCoder):
            network.touch.fit(_frames(data, "touch"))
            return network, batches.single_frames(data, training)
        if isinstance(network, Encoder):
            _start_encoder(network, before, data)
            return network, batches.windows(data, network, training)
        _start_policy(network, before, data)
        memories = data.memories(before, *map(short_name, stage.episodes)) if isinstance(before, Encoder) else None
        return network, batches.labelled(data, network.config, memories, training)


def provenance(stages: Sequence[Stage]) -> dict[str, Any]:
    """All the settings that the last stage's weights depend on."""
    *earlier, stage = stages
    start = provenance(earlier) if earlier else None
    return run_provenance(stage.network, stage.training, stage.episodes) | {"start": start}


def _frames(data: Trajectories, kind: str) -> Any:
    return evenly_sampled(data.frames, kind, FITTED_FRAMES)


def _start_encoder(network: Encoder, stage_1: Any, data: Trajectories) -> None:
    if network.latent:
        network.load_state_dict(stage_1.state_dict(), strict=False)
        network.latent.rgb_scale.fit(_frames(data, "image"))
    else:
        network.vision.fit(_frames(data, "image"))
        network.touch.fit(_frames(data, "touch"))


def _start_policy(network: Any, before: Any, data: Trajectories) -> None:
    network.vision.fit(_frames(data, "image"))
    proprio = evenly_sampled(data.samples, "proprio")
    network.action_scale.fit(network.labels(evenly_sampled(data.samples, "actions"), proprio))
    network.proprio_scale.fit(proprio)
    if isinstance(before, TouchCoder):
        network.touch.load_state_dict(before.touch.state_dict())
    elif network.touch:
        network.touch.fit(_frames(data, "touch"))
