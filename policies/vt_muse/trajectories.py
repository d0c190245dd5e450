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
SIGHT = 0  # the place of a frame's visual token in `Trajectories.tokens`
TOUCH = 1  # and that of its tactile token


def side_by_side(fingers: np.ndarray, axis: int) -> np.ndarray:
    """Joins the left and the right finger's images, which lie along `axis`, along their columns."""
    return np.concatenate(tuple(np.moveaxis(fingers, axis, 0)), axis=axis + 1)


class Trajectories:
    """Episodes of one or more tasks. Labelled ones keep every step. Others keep every frame, and no action is read."""

    def __init__(self, sources: Sources, senses: Senses, labelled: bool, folder: Path) -> None:
        """Builds the files in `folder` unless they are there. The caller keeps a folder to one set of arguments."""
        self.stride = 1 if labelled else STEPS_PER_FRAME
        self._type = np.dtype(
            [
                ("image", np.uint8, (*senses.image_shape, 3)),
                ("touch", np.uint8, (*senses.touch_shape, 3)),
                ("depth", np.float32, senses.touch_shape),
                ("task", np.int64),
                ("first", np.int64),  # the row at which the episode starts
            ]
        )
        build_once(folder / "frames", lambda scratch: self._write(sources, senses, labelled, scratch))
        self.folder = folder
        self.frames = mapped(folder / "frames", self._type)
        if labelled:
            self.samples = mapped(folder / "samples", sample_type(None))  # their "step" is a row of `frames`

    def windows(self, rows: np.ndarray, length: int) -> np.ndarray:
        """Returns the rows of the last `length` camera frames up to each of `rows`.

        An episode's first frame fills its past.
        """
        ages = np.arange(1 - length, 1) * (STEPS_PER_FRAME // self.stride)
        return np.maximum(rows[:, None] + ages, self.frames["first"][rows, None])

    def tokens(self, encoder: Encoder) -> np.ndarray:
        """Returns the frozen ViTs' tokens of every frame, (frames, 2, width), with sight first."""

        def encode(rows: slice) -> Tensor:
            images = _tensor(self.frames["image"][rows], encoder)
            touch = _tensor(self.frames["touch"][rows], encoder)
            return torch.stack(encoder.tokens(images, touch), dim=1)

        return self._in_chunks(encode, len(self.frames))

    def memories(self, encoder: Encoder, task: str) -> np.ndarray:
        """Returns the frozen encoder's features at each labelled sample."""
        tokens = self.tokens(encoder)
        index = encoder.config.tasks.index(task)

        def encode(rows: slice) -> Tensor:
            windows = _tensor(tokens[self.windows(self.samples["step"][rows], encoder.config.window)], encoder)
            tasks = _tensor(np.full(len(windows), index), encoder)
            return encoder.features(windows[:, :, SIGHT], windows[:, :, TOUCH], tasks)

        return self._in_chunks(encode, len(self.samples))

    @torch.no_grad()
    def _in_chunks(self, encode: Callable[[slice], Tensor], count: int) -> np.ndarray:
        """The results lie in a file without a name, which goes when they do."""
        with tempfile.TemporaryFile(dir=self.folder) as file:
            for start in range(0, count, CHUNK):
                chunk = encode(slice(start, start + CHUNK)).cpu().numpy()
                file.write(chunk.tobytes())
            file.flush()
            return mapped(file, chunk.dtype, *chunk.shape[1:])

    def _write(self, sources: Sources, senses: Senses, labelled: bool, path: Path) -> None:
        camera = senses.camera
        shapes = {camera: senses.image_shape} | dict.fromkeys(TACTILE, senses.tactile_shape)
        streams = [*shapes, "proprio"]
        if labelled:
            streams += ["command", "slipping"]
        written = 0
        with path.open("wb") as file, path.with_name("samples").open("wb") as labels:
            for task, (store, count) in enumerate(sources):
                found = episodes([(store, count)], streams)
                for episode in progress_bar(found, "preparing", count, leave=False, unit="episode"):
                    kept = {name: episode.at(name, np.s_[:: self.stride], shape) for name, shape in shapes.items()}
                    frames = np.empty(len(kept[camera]), self._type)
                    frames["image"] = kept[camera]
                    frames["task"] = task
                    frames["first"] = written
                    frames["depth"] = side_by_side(kept["tactile_depth"], axis=1)
                    frames["touch"] = side_by_side(kept["tactile_rgb"], axis=1)
                    file.write(frames.tobytes())
                    if labelled:
                        samples = cut_samples(episode, None, commanded=True, stride=1)
                        samples["step"] += written
                        labels.write(samples.tobytes())
                    written += len(frames)


def _tensor(values: np.ndarray, encoder: Encoder) -> Tensor:
    return torch.from_numpy(np.array(values)).to(encoder.device)
