"""From nothing to the visuotactile checkpoints: collect, train the encoders, and then a policy for each task."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from wrenchbench.common.files import superseding
from wrenchbench.common.parallel import Workers
from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.envs.registry import short_name
from wrenchbench.envs.sensors import TACTILE
from wrenchbench.policies.checkpoint import Checkpoint, build_network
from wrenchbench.policies.config import TrainConfig
from wrenchbench.policies.loading import ENCODER_PREFIX, encoder_entry
from wrenchbench.policies.studies.runs import DemonstrationCache, TrainingRun, corpus_folder, details, train_all
from wrenchbench.policies.training.batches import PickedBatches
from wrenchbench.policies.training.samples import evenly_sampled
from wrenchbench.policies.training.trainer import default_device
from wrenchbench.policies.vt_muse import batches
from wrenchbench.policies.vt_muse.encoder import Encoder
from wrenchbench.policies.vt_muse.network import Act, TouchCoder
from wrenchbench.policies.vt_muse.sizes import Stage, TouchProfile, TouchRecipe
from wrenchbench.policies.vt_muse.trajectories import Trajectories

FITTED_FRAMES = 500


@dataclass(frozen=True)
class TouchStudy:
    profile: TouchProfile
    recipes: dict[str, TouchRecipe]
    cache: Path

    def build(self, models: Sequence[str], tasks: Sequence[str], out: Path, workers: Workers) -> dict[str, Path]:
        """Trains what is not yet trained, and writes `out/<model>/<task>.safetensors`, with its encoder beside it."""
        lineages = {(name, task): self.recipes[name].stages(self.profile, task) for name in models for task in tasks}
        needs = {pair for stages in lineages.values() for stage in stages for pair in stage.episodes.items()}
        self._shelf.fill(dict(sorted(needs)), workers)  # the greatest count of each task
        plans = {row: [self._plan(stages[: i + 1]) for i in range(len(stages))] for row, stages in lineages.items()}
        train_all(plans.values(), out, workers)
        for name in models:
            with superseding(out / name) as scratch:
                for task in tasks:
                    self._write(name, task, plans[name, task], scratch)
        return {name: out / name for name in models}

    def _write(self, name: str, task: str, plans: Sequence[TrainingRun], folder: Path) -> None:
        policy = replace(Checkpoint.load(plans[-1].weights), deployment=self.recipes[name].deployment)
        if policy.network.config.memory_width:
            encoder = folder / f"{ENCODER_PREFIX}{self.profile.group_of(task)}.safetensors"
            if not encoder.exists():
                shutil.copyfile(plans[-2].weights, encoder)
            policy.provenance["encoder"] = encoder_entry(encoder)
        policy.save(folder / f"{short_name(task)}.safetensors")

    @cached_property
    def _shelf(self) -> DemonstrationCache:
        sensors = ("proprio", self.profile.senses.camera, *TACTILE)
        return DemonstrationCache(
            self.cache, self.profile.senses.env_kwargs() | {"sensors": sensors, "camera_hz": ACTION_HZ}
        )

    def _plan(self, stages: Sequence[Stage]) -> TrainingRun:
        last, data = stages[-1], [self._shelf.key(stage.episodes) for stage in stages]
        return TrainingRun(
            last.name, self.cache, last.training, provenance(stages), data, partial(self._prepare, stages)
        )

    def _prepare(self, stages: Sequence[Stage], training: TrainConfig) -> tuple[Any, PickedBatches]:
        *earlier, stage = stages
        network = build_network(stage.network).to(default_device())
        before = Checkpoint.load(self._plan(earlier).weights).network.to(network.device) if earlier else None
        labelled = isinstance(network, Act)
        folder = corpus_folder(self.cache, Trajectories, self.profile.senses, self._shelf.key(stage.episodes), labelled)
        shown = Trajectories(self._shelf.sources(stage.episodes), self.profile.senses, labelled, folder)
        if isinstance(network, TouchCoder):
            network.touch.fit(evenly_sampled(shown.frames, "touch", FITTED_FRAMES))
            return network, batches.single_frames(shown, training)
        if isinstance(network, Encoder):
            if network.latent:
                network.load_state_dict(before.state_dict(), strict=False)  # type: ignore[union-attr]
                network.latent.rgb_scale.fit(evenly_sampled(shown.frames, "image", FITTED_FRAMES))
            else:
                network.vision.fit(evenly_sampled(shown.frames, "image", FITTED_FRAMES))
                network.touch.fit(evenly_sampled(shown.frames, "touch", FITTED_FRAMES))
            return network, batches.windows(shown, network, training)
        network.vision.fit(evenly_sampled(shown.frames, "image", FITTED_FRAMES))
        actions, proprio = (evenly_sampled(shown.samples, name) for name in ("actions", "proprio"))
        network.action_scale.fit(network.labels(actions, proprio))
        network.proprio_scale.fit(proprio)
        if isinstance(before, TouchCoder):
            network.touch.load_state_dict(before.touch.state_dict())
        elif network.touch:
            network.touch.fit(evenly_sampled(shown.frames, "touch", FITTED_FRAMES))
        memories = shown.memories(before, *map(short_name, stage.episodes)) if isinstance(before, Encoder) else None
        return network, batches.labelled(shown, network.config, memories, training)


def provenance(stages: Sequence[Stage]) -> dict[str, Any]:
    """All that the last stage's weights depend on."""
    *earlier, stage = stages
    return details(stage.network, stage.training, stage.episodes) | {"start": provenance(earlier) if earlier else None}
