"""Trajectories in memory-mapped files, and each stage's batches of them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from torch import Tensor
from tqdm import tqdm

from wrenchbench.demonstrations.files import replacing
from wrenchbench.envs.sensors import STEPS_PER_FRAME
from wrenchbench.policies.batches import draw_rows, step_weights, surprise_shares
from wrenchbench.policies.config import TrainConfig
from wrenchbench.policies.corpus import Sources, cut, episodes, sample_type
from wrenchbench.policies.vt_muse.config import ActConfig, Senses
from wrenchbench.policies.vt_muse.encoder import Encoder

CHUNK = 128  # frames that a frozen network encodes at once
Arrays = dict[str, np.ndarray]


def side_by_side(fingers: np.ndarray, axis: int) -> np.ndarray:
    """Joins the left and the right finger's images, which lie along `axis`, along their columns."""
    return np.concatenate(tuple(np.moveaxis(fingers, axis, 0)), axis=axis + 1)


class Trajectories:
    """Episodes of one or more tasks. Labelled ones keep every step. Others keep every frame, and no action is read."""

    def __init__(self, sources: Sources, senses: Senses, labelled: bool, folder: Path) -> None:
        """Builds the files in `folder` unless they are there. The caller keeps a folder to one set of arguments."""
        self.stride = 1 if labelled else STEPS_PER_FRAME
        shapes = (senses.image_shape, senses.touch_shape)
        fields: list = [("image", np.uint8, (*shapes[0], 3)), ("touch", np.uint8, (*shapes[1], 3))]
        self._type = np.dtype([*fields, ("depth", np.float32, shapes[1]), ("task", np.int64), ("first", np.int64)])
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            if not (folder / "frames").exists():
                self._write(sources, senses.camera, labelled, folder)
        self.frames = np.asarray(np.memmap(folder / "frames", self._type, "r"))
        self.samples = np.fromfile(folder / "samples", sample_type(None))  # their "step" is a row of `frames`

    def windows(self, rows: np.ndarray, length: int) -> np.ndarray:
        """The rows of the last `length` camera frames up to each of `rows`. An episode's first one fills its past."""
        ages = np.arange(1 - length, 1) * (STEPS_PER_FRAME // self.stride)
        return np.maximum(rows[:, None] + ages, self.frames["first"][rows, None])

    def spread(self, field: str, count: int = 500) -> Tensor:
        return torch.from_numpy(self.frames[field][np.linspace(0, len(self.frames) - 1, count).astype(int)])

    @torch.no_grad()
    def tokens(self, encoder: Encoder) -> tuple[np.ndarray, np.ndarray]:
        """What the frozen ViTs make of every frame."""
        starts = range(0, len(self.frames), CHUNK)
        visual, tactile = (
            np.concatenate([vit(_tensor(self.frames[field][i : i + CHUNK], encoder)).cpu().numpy() for i in starts])
            for vit, field in ((encoder.vision, "image"), (encoder.touch, "touch"))
        )
        return visual, tactile

    def _write(self, sources: Sources, camera: str, labelled: bool, folder: Path) -> None:
        streams = [camera, "tactile_rgb", "tactile_depth"] + ["proprio", "command", "slipping"] * labelled
        written = 0
        with (
            replacing(folder / "frames") as scratch,
            scratch.open("wb") as file,
            (folder / "samples").open("wb") as labels,
        ):
            for task, source in enumerate(sources):
                for episode in tqdm(episodes([source], streams), "preparing", source[1], leave=False, unit="episode"):
                    kept = {name: episode.streams[name][:: self.stride] for name in streams[:3]}
                    frames = np.empty(len(kept[camera]), self._type)
                    frames["image"], frames["task"], frames["first"] = kept[camera], task, written
                    frames["touch"], frames["depth"] = (side_by_side(kept[name], 1) for name in streams[1:3])
                    file.write(frames.tobytes())
                    if labelled:
                        samples = cut(episode, None, commanded=True, stride=1)
                        samples["step"] += written
                        labels.write(samples.tobytes())
                    written += len(frames)


@dataclass(frozen=True)
class Batches:
    config: TrainConfig
    pick: Callable[[np.random.Generator], Arrays]

    def draw(self, step: int, device: torch.device, dtype: torch.dtype) -> dict[str, Tensor]:
        """The same step always gets the same batch."""
        arrays = self.pick(np.random.default_rng((self.config.seed, step)))
        return {name: torch.from_numpy(np.ascontiguousarray(values)).to(device) for name, values in arrays.items()}


def single_frames(data: Trajectories, config: TrainConfig) -> Batches:
    def pick(rng: np.random.Generator) -> Arrays:
        rows = rng.integers(len(data.frames), size=config.batch)
        return {name: data.frames[name][rows] for name in ("touch", "depth")}

    return Batches(config, pick)


def windows(data: Trajectories, encoder: Encoder, config: TrainConfig) -> Batches:
    """Of images for Stage I. Stage II's have the frozen ViTs' tokens, and the tail's frames and changes of depth."""
    frames, tail = data.frames, encoder.config.tail
    tokens = data.tokens(encoder) if encoder.latent else None

    def pick(rng: np.random.Generator) -> Arrays:
        rows = data.windows(rng.integers(len(frames), size=config.batch), encoder.config.window)
        task = frames["task"][rows[:, 0]]
        if tokens is None:
            return {"task": task, "images": frames["image"][rows], "touch": frames["touch"][rows]}
        truth = {
            "images": frames["image"][rows[:, -tail:]],
            "flows": np.diff(frames["depth"][rows[:, -tail - 1 :]], axis=1),
        }
        return {"task": task, "visual": tokens[0][rows], "tactile": tokens[1][rows], **truth}

    return Batches(config, pick)


def labelled(data: Trajectories, policy: ActConfig, memories: np.ndarray | None, config: TrainConfig) -> Batches:
    """`memories` has the encoder's features for each sample."""
    shares = surprise_shares(data.samples)

    def pick(rng: np.random.Generator) -> Arrays:
        surprising, place = rng.random((2, config.batch))
        chosen = draw_rows(shares, config, surprising, place, rng)
        samples = data.samples[chosen]
        shifts = rng.integers(-policy.shift, policy.shift + 1, (config.batch, 2))
        images = [
            np.roll(data.frames["image"][row], by, (0, 1)) for row, by in zip(samples["step"], shifts, strict=True)
        ]
        batch = {"proprio": samples["proprio"], "actions": samples["actions"], "image": np.array(images)}
        if policy.touch:
            batch["touch"] = data.frames["touch"][samples["step"]]
        return (
            batch
            | {"weights": step_weights(samples, config)}
            | ({} if memories is None else {"memory": memories[chosen]})
        )

    return Batches(config, pick)


@torch.no_grad()
def memories(data: Trajectories, encoder: Encoder, task: str) -> np.ndarray:
    """The frozen encoder's features at each labelled sample."""
    visual, tactile = data.tokens(encoder)
    rows = data.windows(data.samples["step"], encoder.config.window)
    token = np.full(len(rows), encoder.config.tasks.index(task))
    return encoder.features(*(_tensor(part, encoder) for part in (visual[rows], tactile[rows], token))).cpu().numpy()


def _tensor(values: np.ndarray, encoder: Encoder) -> Tensor:
    return torch.from_numpy(np.array(values)).to(encoder.device)
