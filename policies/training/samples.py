"""Demonstrations cut into training samples, and kept in memory-mapped files so that no dataset has to fit in memory."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from wrenchbench.controllers.command import WIDTH
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.sensors import PROPRIO_SIZE, STEPS_PER_FRAME
from wrenchbench.policies import motion
from wrenchbench.policies.config import ACTION_SIZE, FRAMES, HORIZON
from wrenchbench.policies.modalities import Modality

Sources = Sequence[tuple[Store, int]]  # each store, and how many of its first episodes to use
# The weight of steps that follow a slip or the episode's end. At zero, the denoiser could make anything of them.
UNTRUSTED = 0.02


def sample_type(force: Modality | None) -> np.dtype:
    """Returns the numpy record of one sample, which has `wrenches` only if a modality is given."""
    fields: list = [
        ("frames", np.int64, 2 * FRAMES),  # rows of the latents: the history, then the future
        ("instruction", np.int64),
        ("step", np.int64),
        ("surprise", np.float64),  # how far the next steps are from carrying on like the last ones
        ("proprio", np.float32, PROPRIO_SIZE),
        ("past", np.float32, (HORIZON, ACTION_SIZE)),
        ("actions", np.float32, (HORIZON, ACTION_SIZE)),
        ("weights", np.float32, HORIZON),
    ]
    if force:
        readings, channels = force.shape
        fields.append(("wrenches", np.float32, (2 * HORIZON, readings, 2 * channels)))
    return np.dtype(fields)


def cut_samples(
    episode: Episode, force: Modality | None, commanded: bool = False, stride: int = STEPS_PER_FRAME
) -> np.ndarray:
    """Cuts a sample every `stride` steps. Before the start and after the end, the nearest row is repeated.

    With `commanded`, the actions are the expert's commands, and otherwise the poses that it achieved.
    """
    proprio = episode.streams["proprio"].astype(float)
    slipping = episode.streams["slipping"]
    end = len(slipping)
    steps = np.arange(0, end, stride)
    ahead = np.arange(1, HORIZON + 1)
    samples = np.zeros(len(steps), sample_type(force))
    samples["step"] = steps
    samples["proprio"] = proprio[steps]
    frames = steps[:, None] // STEPS_PER_FRAME + np.arange(1 - FRAMES, FRAMES + 1)
    samples["frames"] = frames.clip(0, end // STEPS_PER_FRAME)
    samples["past"] = [motion.encode(proprio[(step - ahead).clip(0)], proprio[step]) for step in steps]

    def labels(poses: np.ndarray) -> list[np.ndarray]:
        return [motion.encode(poses[(step + ahead - 1).clip(0, end - 1)], proprio[step]) for step in steps]

    samples["actions"] = labels(proprio[1:])
    spoilt = np.append(slipping, np.ones(HORIZON, bool))[steps[:, None] + ahead - 1]
    samples["weights"] = np.where(np.logical_or.accumulate(spoilt, axis=1), UNTRUSTED, 1.0)
    change = samples["actions"][:, STEPS_PER_FRAME - 1] + samples["past"][:, STEPS_PER_FRAME - 1]
    change[:, -1] = (change[:, -1] - 2 * proprio[steps, WIDTH]) / 0.01
    samples["surprise"] = np.linalg.norm(change, axis=1)
    if commanded:
        samples["actions"] = labels(episode.streams["command"].astype(float))
    if force:
        window = (steps[:, None] + np.arange(1 - HORIZON, HORIZON + 1)).clip(0, end)
        samples["wrenches"] = force.recorded(episode)[window]
    return samples[~spoilt[:, 0]]


def episodes(sources: Sources, streams: Sequence[str], stride: int = 1) -> Iterator[Episode]:
    """Reads `streams` of every `stride`th episode of each source, one episode at a time."""
    for store, count in sources:
        for seed in store.seeds()[:count:stride]:
            yield store.read(seed, streams)


def evenly_sampled(rows: np.ndarray, field: str, count: int = 5000) -> torch.Tensor:
    """Returns a field of `count` rows from all over a corpus, to fit a normaliser to."""
    return torch.from_numpy(rows[field][np.linspace(0, len(rows) - 1, count).astype(int)])
