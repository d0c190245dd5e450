"""From nothing to the visuotactile checkpoints: collect, train the encoders, and then a policy for each task."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from wrenchbench.benchmarks.cache import key, train_once
from wrenchbench.benchmarks.touch_config import Stage, TouchProfile, TouchRecipe
from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.demonstrations.collect import collect, fingerprint
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.executor import spread
from wrenchbench.envs.files import replacing
from wrenchbench.envs.provenance import versions
from wrenchbench.envs.registry import env_id
from wrenchbench.envs.sensors import TACTILE
from wrenchbench.policies.batches import PickedBatches
from wrenchbench.policies.checkpoint import Checkpoint, build_network
from wrenchbench.policies.loading import encoder_entry
from wrenchbench.policies.trainer import default_device
from wrenchbench.policies.vt_muse import batches
from wrenchbench.policies.vt_muse.encoder import Encoder
from wrenchbench.policies.vt_muse.network import Act, TouchCoder
from wrenchbench.policies.vt_muse.trajectories import Trajectories


@dataclass(frozen=True)
class TouchStudy:
    profile: TouchProfile
    recipes: dict[str, TouchRecipe]
    cache: Path
    _task_keys: dict[str, str] = field(default_factory=dict)

    def build(self, models: Sequence[str], tasks: Sequence[str], out: Path, workers: int | None) -> dict[str, Path]:
        """Trains what is not yet trained, and writes `out/<model>/<task>.safetensors`, with its encoder beside it."""
        lineages = {(name, task): self.recipes[name].stages(self.profile, task) for name in models for task in tasks}
        needs = {pair for stages in lineages.values() for stage in stages for pair in stage.episodes.items()}
        for task, count in dict(sorted(needs)).items():  # the greatest count of each task
            sensors = ("proprio", self.profile.senses.camera, *TACTILE)
            options: dict[str, Any] = self.profile.senses.env_kwargs() | {"sensors": sensors, "camera_hz": ACTION_HZ}
            collect(task, count, self._folder(task), workers, **options)
        for generation in range(3):
            wave = {self._weights(stages[: generation + 1]): stages[: generation + 1] for stages in lineages.values()}
            jobs = [partial(self._train, stages) for weights, stages in wave.items() if not weights.exists()]
            list(spread(jobs, 1 if torch.cuda.is_available() else workers))
        for (name, task), stages in lineages.items():
            policy = replace(Checkpoint.load(self._weights(stages)), deployment=self.recipes[name].deployment)
            if policy.network.config.memory_width:
                encoder = out / name / f"encoder-{self.profile.group_of(task)}.safetensors"
                with replacing(encoder) as scratch:
                    shutil.copyfile(self._weights(stages[:-1]), scratch)
                policy.provenance["encoder"] = encoder_entry(encoder)
            policy.save(out / name / f"{task}.safetensors")
        return {name: out / name for name in models}

    def _folder(self, task: str) -> Path:
        senses = self.profile.senses
        if task not in self._task_keys:
            seen = fingerprint(task, senses.image_size, (senses.camera, *TACTILE))
            self._task_keys[task] = key(versions(), seen, senses.model_dump())
        return self.cache / "demonstrations" / self._task_keys[task]

    def _data_key(self, stage: Stage) -> str:
        return key([(self._folder(task).name, count) for task, count in stage.episodes.items()])

    def _weights(self, stages: Sequence[Stage]) -> Path:
        return self.cache / "models" / f"{key(provenance(stages), list(map(self._data_key, stages)))}.safetensors"

    def _train(self, stages: Sequence[Stage]) -> None:
        last = stages[-1]
        train_once(self._weights(stages), last.name, last.training, provenance(stages), partial(self._prepare, stages))

    def _prepare(self, stages: Sequence[Stage]) -> tuple[Any, PickedBatches]:
        *earlier, stage = stages
        network = build_network(stage.network).to(default_device())
        before = Checkpoint.load(self._weights(earlier)).network.to(network.device) if earlier else None
        sources = [(Store(self._folder(task) / task), count) for task, count in stage.episodes.items()]
        labelled = isinstance(network, Act)
        folder = self.cache / "corpora" / key(self._data_key(stage), labelled)
        shown = Trajectories(sources, self.profile.senses, labelled, folder)
        if isinstance(network, TouchCoder):
            network.touch.fit(shown.spread("touch"))
            return network, batches.single_frames(shown, stage.training)
        if isinstance(network, Encoder):
            if network.latent:
                network.load_state_dict(before.state_dict(), strict=False)  # type: ignore[union-attr]
                network.latent.rgb_scale.fit(shown.spread("image"))
            else:
                network.vision.fit(shown.spread("image"))
                network.touch.fit(shown.spread("touch"))
            return network, batches.windows(shown, network, stage.training)
        network.vision.fit(shown.spread("image"))
        actions, proprio = (torch.from_numpy(shown.samples[name].copy()) for name in ("actions", "proprio"))
        network.action_scale.fit(network.labels(actions, proprio))
        network.proprio_scale.fit(proprio)
        if isinstance(before, TouchCoder):
            network.touch.load_state_dict(before.touch.state_dict())
        elif network.touch:
            network.touch.fit(shown.spread("touch"))
        memories = shown.memories(before, *stage.episodes) if isinstance(before, Encoder) else None
        return network, batches.labelled(shown, network.config, memories, stage.training)


def provenance(stages: Sequence[Stage]) -> dict[str, Any]:
    """All that the last stage's weights depend on."""
    *earlier, stage = stages
    return {
        "versions": versions(),
        "network": stage.network.model_dump(mode="json"),
        "training": stage.training.model_dump(mode="json"),
        "episodes": {env_id(task): count for task, count in stage.episodes.items()},
        "start": provenance(earlier) if earlier else None,
    }
