"""Replays cut into training samples, with their frames in a memory-mapped file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from wrenchbench.common.files import build_once, mapped, records_at
from wrenchbench.common.progress import progress_bar
from wrenchbench.demonstrations.store import Store
from wrenchbench.policies.config import HORIZON, TrainConfig
from wrenchbench.policies.deployment import motion
from wrenchbench.policies.force_conditioned.config import (
    MOVE_SIZE,
    OBSERVED_STEPS,
    POSE_SIZE,
    WRENCH_SIZE,
    Augmentation,
)
from wrenchbench.policies.force_conditioned.deploy import state_of
from wrenchbench.policies.force_conditioned.network import Conditioned
from wrenchbench.policies.training.batches import Arrays, PickedBatches, step_weights
from wrenchbench.policies.training.samples import cut_samples

NOISE_LEVER = 0.05  # m, from noise on a force to that on a torque
SAMPLE = np.dtype(
    [
        ("frames", np.int64, OBSERVED_STEPS),  # the real ones; each is followed by its novel views
        ("views", np.int64),
        ("states", np.float32, (OBSERVED_STEPS, POSE_SIZE + WRENCH_SIZE)),
        ("moves", np.float32, (HORIZON, MOVE_SIZE)),  # in metres and radians
        ("wrenches", np.float32, (HORIZON, WRENCH_SIZE)),
        ("weights", np.float32, HORIZON),
    ]
)


class Replays:
    def __init__(self, store: Store, camera: str, image_size: int, folder: Path) -> None:
        """Builds the files in `folder` unless they are there. The caller keeps a folder to one set of arguments."""
        build_once(folder / "frames", lambda scratch: _write(store, camera, image_size, scratch, folder / "samples"))
        self.frames = mapped(folder / "frames", np.uint8, image_size, image_size, 3)
        self.samples = mapped(folder / "samples", SAMPLE)


@dataclass(frozen=True)
class Picker:
    """Without `force`, no wrench reaches a batch."""

    replays: Replays
    force: bool
    augmentation: Augmentation
    training: TrainConfig

    def __call__(self, rng: np.random.Generator, count: int | None = None) -> Arrays:
        count, changes = count or self.training.rows, self.augmentation
        samples = records_at(self.replays.samples, rng.integers(len(self.replays.samples), size=count))
        novel, view, history = rng.random((3, count))
        views = (novel < changes.novel_share) * np.ceil(view * samples["views"]).astype(int)
        frames, states = samples["frames"] + views[:, None], samples["states"]
        hidden = history < self.training.history_dropout
        frames[hidden], states[hidden] = frames[hidden, -1:], states[hidden, -1:]

        kicks = rng.normal(0.0, changes.kick, (count, 1, 3))
        x, y = states[:, -1, 3:6], states[:, -1, 6:POSE_SIZE]
        undone = 1 - changes.kick_decay ** np.arange(1, HORIZON + 1)[:, None]
        states[..., :3] += kicks
        samples["moves"][..., :3] -= undone * (kicks @ np.stack((x, y, np.cross(x, y)), axis=2))
        states[..., POSE_SIZE:] += rng.normal(0.0, changes.force_noise, (count, 1, 6)) * np.repeat((1, NOISE_LEVER), 3)

        actions = np.concatenate((motion.scaled(samples["moves"]), samples["wrenches"]), axis=2, dtype=np.float32)
        return {
            "images": self.replays.frames[frames],
            "states": states[..., : POSE_SIZE + WRENCH_SIZE * self.force],
            "actions": actions[..., : MOVE_SIZE + WRENCH_SIZE * self.force],
            "weights": step_weights(samples, self.training),
        }

    def batches_for(self, network: Conditioned) -> PickedBatches:
        """Also fits the new network's normalisers."""
        some = {name: torch.from_numpy(values.copy()) for name, values in self(np.random.default_rng(0), 1000).items()}
        network.vision.fit(some["images"][:, -1])
        network.state_scale.fit(some["states"])
        network.action_scale.fit(some["actions"])
        return PickedBatches(self.training, self)


def _write(store: Store, camera: str, image_size: int, frames_file: Path, samples_file: Path) -> None:
    written = 0
    with frames_file.open("wb") as frames_out, samples_file.open("wb") as samples_out:
        for seed in progress_bar(store.seeds(), "preparing", leave=False, unit="episode"):
            episode = store.read(seed, ("proprio", "wrist_wrench", "slipping", camera), optional=("novel_rgb",))
            streams, frames = episode.streams, episode.at(camera, np.s_[:], (image_size, image_size))[:, None]
            frames = np.concatenate((frames, streams.get("novel_rgb", frames[:, :0])), axis=1)
            moves, states = cut_samples(episode, None, stride=1), state_of(streams["proprio"], streams["wrist_wrench"])
            past = (moves["step"][:, None] + np.arange(1 - OBSERVED_STEPS, 1)).clip(0)
            future = (moves["step"][:, None] + np.arange(1, HORIZON + 1)).clip(0, len(states) - 1)
            samples = np.empty(len(moves), SAMPLE)
            samples["frames"], samples["views"] = written + past * frames.shape[1], frames.shape[1] - 1
            samples["states"], samples["weights"] = states[past], moves["weights"]
            samples["moves"] = [motion.displacements(chunk) for chunk in moves["actions"]]
            samples["wrenches"] = states[future, POSE_SIZE:]
            frames_out.write(frames.tobytes())
            samples_out.write(samples.tobytes())
            written += frames.shape[0] * frames.shape[1]
