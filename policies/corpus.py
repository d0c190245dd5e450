"""Demonstrations cut into training samples, and kept in memory-mapped files so that no dataset has to fit in memory."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from wrenchbench.controllers.command import WIDTH
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.files import mapped, once
from wrenchbench.envs.sensors import STEPS_PER_FRAME
from wrenchbench.policies import motion
from wrenchbench.policies.config import ACTION_SIZE, FRAMES, HORIZON
from wrenchbench.policies.encoders import Tokenizer
from wrenchbench.policies.modalities import Modality
from wrenchbench.policies.network import PROPRIO_SIZE

Sources = Sequence[tuple[Store, int]]  # each store, and how many of its first episodes to use
# The weight of steps that follow a slip or the episode's end. At zero, the denoiser could make anything of them.
UNTRUSTED = 0.02
TOKENIZER_EPISODES = 200


def sample_type(force: Modality | None) -> np.dtype:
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
        fields.append(("wrenches", np.float32, (2 * HORIZON, force.shape[0], 2 * force.shape[1])))
    return np.dtype(fields)


def cut(episode: Episode, force: Modality | None, commanded: bool = False, stride: int = STEPS_PER_FRAME) -> np.ndarray:
    """A sample every `stride` steps. Before the start and after the end, the nearest row is repeated."""
    proprio, slipping = episode.streams["proprio"].astype(float), episode.streams["slipping"]
    end = len(slipping)
    steps = np.arange(0, end, stride)
    ahead = np.arange(1, HORIZON + 1)
    samples = np.zeros(len(steps), sample_type(force))
    samples["step"], samples["proprio"] = steps, proprio[steps]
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
        felt = episode.at(force.sensor, np.s_[:], force.env_kwargs.get("tactile_shape"))
        samples["wrenches"] = force.rows(felt)[window]
    return samples[~spoilt[:, 0]]


def episodes(sources: Sources, streams: Sequence[str], stride: int = 1) -> Iterator[Episode]:
    for store, count in sources:
        for seed in store.seeds()[:count:stride]:
            yield store.read(seed, streams)


def spread_of(rows: np.ndarray, field: str, count: int = 5000) -> torch.Tensor:
    """A field of `count` rows from all over a corpus, to fit a normaliser to."""
    return torch.from_numpy(rows[field][np.linspace(0, len(rows) - 1, count).astype(int)])


def fit_tokenizer(tokenizer: Tokenizer, sources: Sources) -> None:
    stride = max(sum(count for _, count in sources) // TOKENIZER_EPISODES, 1)
    clips = (_frames(episode, tokenizer)[::3] for episode in episodes(sources, ["proprio", "wrist_rgb"], stride))
    tokenizer.fit(torch.tensor(clip, device=tokenizer.mean.device) for clip in clips)


def _frames(episode: Episode, tokenizer: Tokenizer) -> np.ndarray:
    return episode.at("wrist_rgb", np.s_[::STEPS_PER_FRAME], (tokenizer.config.image_size,) * 2)


class Corpus:
    """Without `force`, neither wrenches nor touch are ever read. Without `commanded`, nor are the expert's commands."""

    def __init__(
        self, sources: Sources, tokenizer: Tokenizer, force: Modality | None, commanded: bool, folder: Path
    ) -> None:
        """Builds the files in `folder` unless they are there. The caller keeps a folder to one set of arguments."""
        self.force = force
        index = folder / "instructions.json"  # written last, so it marks a finished corpus
        once(
            index, lambda scratch: scratch.write_text(json.dumps(_write(sources, tokenizer, force, commanded, folder)))
        )
        self.instructions: list[str] = json.loads(index.read_bytes())
        config = tokenizer.config
        self.latents = mapped(folder / "latents", np.float16, config.grid, config.grid, config.channels)
        self.samples = mapped(folder / "samples", sample_type(force))


def _write(sources: Sources, tokenizer: Tokenizer, force: Modality | None, commanded: bool, folder: Path) -> list[str]:
    instructions: dict[str, int] = {}
    frames_written = 0
    streams = ["proprio", "slipping", "wrist_rgb"] + ([force.sensor] if force else []) + ["command"] * commanded
    total = sum(count for _, count in sources)
    with (folder / "latents").open("wb") as latents, (folder / "samples").open("wb") as file:
        for episode in tqdm(episodes(sources, streams), "tokenizing", total, leave=False, unit="episode"):
            frames = torch.from_numpy(_frames(episode, tokenizer)).to(tokenizer.mean.device)
            samples = cut(episode, force, commanded)
            samples["frames"] += frames_written
            samples["instruction"] = instructions.setdefault(episode.instruction, len(instructions))
            latents.write(tokenizer(frames).half().cpu().numpy().tobytes())
            file.write(samples.tobytes())
            frames_written += len(frames)
    return list(instructions)
