"""Trajectories in memory-mapped files, and what a frozen encoder makes of them."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from wrenchbench.envs.files import once
from wrenchbench.envs.sensors import STEPS_PER_FRAME, TACTILE
from wrenchbench.policies.corpus import Sources, cut, episodes, sample_type
from wrenchbench.policies.vt_muse.config import Senses
from wrenchbench.policies.vt_muse.encoder import Encoder

CHUNK = 128  # frames that a frozen network encodes at once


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
        once(folder / "frames", lambda scratch: self._write(sources, senses, labelled, scratch))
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

    @torch.no_grad()
    def memories(self, encoder: Encoder, task: str) -> np.ndarray:
        """The frozen encoder's features at each labelled sample."""
        visual, tactile = self.tokens(encoder)
        rows = self.windows(self.samples["step"], encoder.config.window)
        token = np.full(len(rows), encoder.config.tasks.index(task))
        return (
            encoder.features(*(_tensor(part, encoder) for part in (visual[rows], tactile[rows], token))).cpu().numpy()
        )

    def _write(self, sources: Sources, senses: Senses, labelled: bool, path: Path) -> None:
        camera = senses.camera
        shapes = {camera: senses.image_shape} | dict.fromkeys(TACTILE, senses.tactile_shape)
        streams = [*shapes, "proprio"] + ["command", "slipping"] * labelled
        written = 0
        with path.open("wb") as file, path.with_name("samples").open("wb") as labels:
            for task, source in enumerate(sources):
                for episode in tqdm(episodes([source], streams), "preparing", source[1], leave=False, unit="episode"):
                    kept = {name: episode.at(name, np.s_[:: self.stride], shape) for name, shape in shapes.items()}
                    frames = np.empty(len(kept[camera]), self._type)
                    frames["image"], frames["task"], frames["first"] = kept[camera], task, written
                    frames["depth"], frames["touch"] = (side_by_side(kept[name], 1) for name in TACTILE)
                    file.write(frames.tobytes())
                    if labelled:
                        samples = cut(episode, None, commanded=True, stride=1)
                        samples["step"] += written
                        labels.write(samples.tobytes())
                    written += len(frames)


def _tensor(values: np.ndarray, encoder: Encoder) -> Tensor:
    return torch.from_numpy(np.array(values)).to(encoder.device)
