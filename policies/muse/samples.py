"""MuSe's training data: memory-mapped corpora of tokenized demonstrations, and batches with experience replay."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from wrenchbench.common.files import build_once, mapped, records_at
from wrenchbench.common.progress import progress_bar
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.envs.sensors import STEPS_PER_FRAME
from wrenchbench.policies.config import FRAMES, HORIZON, TrainConfig
from wrenchbench.policies.modalities import Modality
from wrenchbench.policies.muse.base import Context, Future
from wrenchbench.policies.muse.config import NetworkConfig
from wrenchbench.policies.muse.encoders import Tokenizer, embed_text
from wrenchbench.policies.training.batches import draw_rows, step_weights, surprise_shares
from wrenchbench.policies.training.samples import Sources, cut_samples, episodes, sample_type

TOKENIZER_EPISODES = 200


def fit_tokenizer(tokenizer: Tokenizer, sources: Sources) -> None:
    """Fits a tokenizer to every third frame of episodes from all over the sources."""
    stride = max(sum(count for _, count in sources) // TOKENIZER_EPISODES, 1)
    clips = (_frames(episode, tokenizer)[::3] for episode in episodes(sources, ["proprio", "wrist_rgb"], stride))
    tokenizer.fit(torch.tensor(clip, device=tokenizer.mean.device) for clip in clips)


def _frames(episode: Episode, tokenizer: Tokenizer) -> np.ndarray:
    size = tokenizer.config.image_size
    return episode.at("wrist_rgb", np.s_[::STEPS_PER_FRAME], (size, size))


class Corpus:
    """Demonstrations as memory-mapped frame `latents` and `samples`.

    Without `force`, neither wrenches nor touch are ever read. Without `commanded`, nor are the expert's commands.
    """

    def __init__(
        self, sources: Sources, tokenizer: Tokenizer, force: Modality | None, commanded: bool, folder: Path
    ) -> None:
        """Builds the files in `folder` unless they are there. The caller keeps a folder to one set of arguments."""
        self.force = force
        index = folder / "instructions.json"  # written last, so it marks a finished corpus

        def write(scratch: Path) -> None:
            instructions = _write(sources, tokenizer, force, commanded, folder)
            scratch.write_text(json.dumps(instructions))

        build_once(index, write)
        self.instructions: list[str] = json.loads(index.read_bytes())
        config = tokenizer.config
        self.latents = mapped(folder / "latents", np.float16, config.grid, config.grid, config.channels)
        self.samples = mapped(folder / "samples", sample_type(force))


def _write(sources: Sources, tokenizer: Tokenizer, force: Modality | None, commanded: bool, folder: Path) -> list[str]:
    instructions: dict[str, int] = {}
    frames_written = 0
    streams = ["proprio", "slipping", "wrist_rgb"]
    if force:
        streams += force.streams
    if commanded:
        streams.append("command")
    streams = list(dict.fromkeys(streams))
    total = sum(count for _, count in sources)
    with (folder / "latents").open("wb") as latents, (folder / "samples").open("wb") as file:
        for episode in progress_bar(episodes(sources, streams), "tokenizing", total, leave=False, unit="episode"):
            frames = torch.from_numpy(_frames(episode, tokenizer)).to(tokenizer.mean.device)
            samples = cut_samples(episode, force, commanded)
            samples["frames"] += frames_written
            samples["instruction"] = instructions.setdefault(episode.instruction, len(instructions))
            latents.write(tokenizer(frames).half().cpu().numpy().tobytes())
            file.write(samples.tobytes())
            frames_written += len(frames)
    return list(instructions)


class Batches:
    """Draws from one corpus, or from a new one and a replayed one. Samples without force are flagged as such."""

    def __init__(self, corpora: Sequence[Corpus], network: NetworkConfig, config: TrainConfig) -> None:
        self.corpora = corpora
        self.config = config
        self._wrenches = sample_type(network.modality)["wrenches"]
        sizes = np.array([len(corpus.samples) for corpus in corpora])
        replayed = config.replay_share if len(corpora) == 2 else None
        self._shares = sizes / sizes.sum() if replayed is None else np.array([1 - replayed, replayed])
        self._surprises = [surprise_shares(corpus.samples) for corpus in corpora]
        self._texts = [np.array([embed_text(text, network) for text in corpus.instructions]) for corpus in corpora]

    def draw(self, step: int, device: torch.device, dtype: torch.dtype) -> tuple[Context, Future]:
        """Returns a step's batch, with the past frames as `dtype`. The same step always gets the same batch."""
        rng = np.random.default_rng((self.config.seed, step))
        counts = rng.multinomial(self.config.rows, self._shares)
        parts = [self._draw_from(index, count, rng) for index, count in enumerate(counts)]
        batch = {name: torch.from_numpy(np.concatenate([part[name] for part in parts])).to(device) for name in parts[0]}
        frames = batch["frames"]
        wrenches = batch["wrenches"]
        context = Context(
            frames=frames[:, :FRAMES].to(dtype),
            proprio=batch["proprio"],
            past=batch["past"],
            text=batch["text"],
            wrenches=wrenches[:, :HORIZON],
            has_past=batch["has_past"],
            has_text=batch["has_text"],
            has_wrenches=batch["shows_force"],
        )
        future = Future(
            frames=frames[:, FRAMES:],
            actions=batch["actions"],
            wrenches=wrenches[:, HORIZON:],
            weights=batch["weights"],
            has_wrenches=batch["has_force"],
        )
        return context, future

    def _draw_from(self, index: int, count: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        corpus = self.corpora[index]
        config = self.config
        surprising, place, history, language, wrench = rng.random((5, count))
        samples = records_at(corpus.samples, draw_rows(self._surprises[index], config, surprising, place, rng))
        has_past = history >= config.history_dropout
        frames = samples["frames"]
        frames[~has_past, :FRAMES] = frames[~has_past, FRAMES - 1 : FRAMES]
        return {
            "proprio": samples["proprio"],
            "past": samples["past"],
            "actions": samples["actions"],
            "weights": step_weights(samples, config),
            "frames": corpus.latents[frames],
            "text": self._texts[index][samples["instruction"]],
            "wrenches": samples["wrenches"] if corpus.force else np.zeros(count, self._wrenches),
            "has_past": has_past,
            "has_text": language >= config.language_dropout,
            "has_force": np.full(count, bool(corpus.force)),
            "shows_force": bool(corpus.force) & (wrench >= config.wrench_dropout),
        }
