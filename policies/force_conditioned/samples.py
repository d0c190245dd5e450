"""Replays cut into training samples, with their frames in a memory-mapped file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from wrenchbench.common.files import build_once, mapped, records_at
from wrenchbench.common.progress import progress_bar
from wrenchbench.demonstrations.store import Store
from wrenchbench.policies import motion
from wrenchbench.policies.config import HORIZON, TrainConfig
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
    """A dataset of replays, as memory-mapped `frames` and `samples`."""

    def __init__(self, store: Store, camera: str, image_size: int, folder: Path) -> None:
        """Builds the files in `folder` unless they are there. The caller keeps a folder to one set of arguments."""
        build_once(folder / "frames", lambda scratch: _write(store, camera, image_size, scratch, folder / "samples"))
        self.frames = mapped(folder / "frames", np.uint8, image_size, image_size, 3)
        self.samples = mapped(folder / "samples", SAMPLE)


@dataclass(frozen=True)
class Picker:
    """Draws and augments samples. Without `force`, no wrench reaches a batch."""

    replays: Replays
    force: bool
    augmentation: Augmentation
    training: TrainConfig

    def __call__(self, rng: np.random.Generator, count: int | None = None) -> Arrays:
        count = count or self.training.rows
        augmentation = self.augmentation
        samples = records_at(self.replays.samples, rng.integers(len(self.replays.samples), size=count))
        novel, view, history = rng.random((3, count))
        views = np.where(novel < augmentation.novel_share, np.ceil(view * samples["views"]).astype(int), 0)
        frames = samples["frames"] + views[:, None]
        states = samples["states"]
        hidden = history < self.training.history_dropout
        frames[hidden] = frames[hidden, -1:]
        states[hidden] = states[hidden, -1:]

        kicks = rng.normal(0.0, augmentation.kick, (count, 1, 3))
        x_axis = states[:, -1, 3:6]
        y_axis = states[:, -1, 6:POSE_SIZE]
        undone = 1 - augmentation.kick_decay ** np.arange(1, HORIZON + 1)[:, None]
        states[..., :3] += kicks
        tool_axes = np.stack((x_axis, y_axis, np.cross(x_axis, y_axis)), axis=2)
        samples["moves"][..., :3] -= undone * (kicks @ tool_axes)
        noise = rng.normal(0.0, augmentation.force_noise, (count, 1, WRENCH_SIZE))
        states[..., POSE_SIZE:] += noise * np.repeat((1, NOISE_LEVER), 3)

        actions = np.concatenate((motion.scaled(samples["moves"]), samples["wrenches"]), axis=2, dtype=np.float32)
        wrench_size = WRENCH_SIZE if self.force else 0
        return {
            "images": self.replays.frames[frames],
            "states": states[..., : POSE_SIZE + wrench_size],
            "actions": actions[..., : MOVE_SIZE + wrench_size],
            "weights": step_weights(samples, self.training),
        }

    def batches_for(self, network: Conditioned) -> PickedBatches:
        """Fits a new network's normalisers, and returns the batches to train it on."""
        drawn = self(np.random.default_rng(0), count=1000)
        some = {name: torch.from_numpy(values.copy()) for name, values in drawn.items()}
        network.vision.fit(some["images"][:, -1])
        network.state_scale.fit(some["states"])
        network.action_scale.fit(some["actions"])
        return PickedBatches(self.training, self)


def _write(store: Store, camera: str, image_size: int, frames_file: Path, samples_file: Path) -> None:
    written = 0
    with frames_file.open("wb") as frames_out, samples_file.open("wb") as samples_out:
        for seed in progress_bar(store.seeds(), "preparing", leave=False, unit="episode"):
            episode = store.read(seed, ("proprio", "wrist_wrench", "slipping", camera), optional=("novel_rgb",))
            streams = episode.streams
            frames = episode.at(camera, np.s_[:], (image_size, image_size))[:, None]
            if "novel_rgb" in streams:
                frames = np.concatenate((frames, streams["novel_rgb"]), axis=1)
            moves = cut_samples(episode, None, stride=1)
            states = state_of(streams["proprio"], streams["wrist_wrench"])
            past = (moves["step"][:, None] + np.arange(1 - OBSERVED_STEPS, 1)).clip(0)
            future = (moves["step"][:, None] + np.arange(1, HORIZON + 1)).clip(0, len(states) - 1)
            samples = np.empty(len(moves), SAMPLE)
            samples["frames"] = written + past * frames.shape[1]
            samples["views"] = frames.shape[1] - 1
            samples["states"] = states[past]
            samples["weights"] = moves["weights"]
            samples["moves"] = [motion.displacements(chunk) for chunk in moves["actions"]]
            samples["wrenches"] = states[future, POSE_SIZE:]
            frames_out.write(frames.tobytes())
            samples_out.write(samples.tobytes())
            written += frames.shape[0] * frames.shape[1]
