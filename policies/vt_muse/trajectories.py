"""Trajectories in memory-mapped files, and what a frozen encoder makes of them."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from wrenchbench.common.files import build_once, mapped
from wrenchbench.common.progress import progress_bar
from wrenchbench.envs.sensors import STEPS_PER_FRAME, TACTILE
from wrenchbench.policies.training.samples import Sources, cut_samples, episodes, sample_type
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
        build_once(folder / "frames", lambda scratch: self._write(sources, senses, labelled, scratch))
        self.folder, self.frames = folder, mapped(folder / "frames", self._type)
        if labelled:
            self.samples = mapped(folder / "samples", sample_type(None))  # their "step" is a row of `frames`

    def windows(self, rows: np.ndarray, length: int) -> np.ndarray:
        """The rows of the last `length` camera frames up to each of `rows`. An episode's first one fills its past."""
        ages = np.arange(1 - length, 1) * (STEPS_PER_FRAME // self.stride)
        return np.maximum(rows[:, None] + ages, self.frames["first"][rows, None])

    def tokens(self, encoder: Encoder) -> np.ndarray:
        """What the frozen ViTs make of every frame: (frames, 2, width), sight first."""

        def encode(rows: slice) -> Tensor:
            return torch.stack(
                encoder.tokens(*(_tensor(self.frames[name][rows], encoder) for name in ("image", "touch"))), 1
            )

        return self._in_chunks(encode, len(self.frames))

    def memories(self, encoder: Encoder, task: str) -> np.ndarray:
        """The frozen encoder's features at each labelled sample."""
        tokens, index = self.tokens(encoder), encoder.config.tasks.index(task)

        def encode(rows: slice) -> Tensor:
            windows = _tensor(tokens[self.windows(self.samples["step"][rows], encoder.config.window)], encoder)
            return encoder.features(windows[:, :, 0], windows[:, :, 1], _tensor(np.full(len(windows), index), encoder))

        return self._in_chunks(encode, len(self.samples))

    @torch.no_grad()
    def _in_chunks(self, encode: Callable[[slice], Tensor], count: int) -> np.ndarray:
        """The results lie in a file without a name, which goes when they do."""
        with tempfile.TemporaryFile(dir=self.folder) as file:
            for start in range(0, count, CHUNK):
                file.write((chunk := encode(slice(start, start + CHUNK)).cpu().numpy()).tobytes())
            file.flush()
            return mapped(file, chunk.dtype, *chunk.shape[1:])

    def _write(self, sources: Sources, senses: Senses, labelled: bool, path: Path) -> None:
        camera = senses.camera
        shapes = {camera: senses.image_shape} | dict.fromkeys(TACTILE, senses.tactile_shape)
        streams = [*shapes, "proprio"] + ["command", "slipping"] * labelled
        written = 0
        with path.open("wb") as file, path.with_name("samples").open("wb") as labels:
            for task, source in enumerate(sources):
                for episode in progress_bar(
                    episodes([source], streams), "preparing", source[1], leave=False, unit="episode"
                ):
                    kept = {name: episode.at(name, np.s_[:: self.stride], shape) for name, shape in shapes.items()}
                    frames = np.empty(len(kept[camera]), self._type)
                    frames["image"], frames["task"], frames["first"] = kept[camera], task, written
                    frames["depth"], frames["touch"] = (side_by_side(kept[name], 1) for name in TACTILE)
                    file.write(frames.tobytes())
                    if labelled:
                        samples = cut_samples(episode, None, commanded=True, stride=1)
                        samples["step"] += written
                        labels.write(samples.tobytes())
                    written += len(frames)


def _tensor(values: np.ndarray, encoder: Encoder) -> Tensor:
    return torch.from_numpy(np.array(values)).to(encoder.device)
