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
        build_once(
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
        self.corpora, self.config = corpora, config
        self._wrenches = sample_type(network.modality)["wrenches"]
        sizes = np.array([len(corpus.samples) for corpus in corpora])
        replayed = config.replay_share if len(corpora) == 2 else None
        self._shares = sizes / sizes.sum() if replayed is None else np.array([1 - replayed, replayed])
        self._surprises = [surprise_shares(corpus.samples) for corpus in corpora]
        self._texts = [np.array([embed_text(text, network) for text in corpus.instructions]) for corpus in corpora]

    def draw(self, step: int, device: torch.device, dtype: torch.dtype) -> tuple[Context, Future]:
        """The same step always gets the same batch. The past frames come as `dtype`."""
        rng = np.random.default_rng((self.config.seed, step))
        counts = rng.multinomial(self.config.rows, self._shares)
        parts = [self._draw_from(index, count, rng) for index, count in enumerate(counts)]
        batch = {name: torch.from_numpy(np.concatenate([part[name] for part in parts])).to(device) for name in parts[0]}
        frames, wrenches = batch["frames"], batch["wrenches"]
        context = Context(
            *(frames[:, :FRAMES].to(dtype), batch["proprio"], batch["past"], batch["text"], wrenches[:, :HORIZON]),
            *(batch["has_past"], batch["has_text"], batch["shows_force"]),
        )
        return context, Future(
            frames[:, FRAMES:], batch["actions"], wrenches[:, HORIZON:], batch["weights"], batch["has_force"]
        )

    def _draw_from(self, index: int, count: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        corpus, config = self.corpora[index], self.config
        surprising, place, history, language, wrench = rng.random((5, count))
        samples = records_at(corpus.samples, draw_rows(self._surprises[index], config, surprising, place, rng))
        has_past = history >= config.history_dropout
        frames = samples["frames"]
        frames[~has_past, :FRAMES] = frames[~has_past, FRAMES - 1 : FRAMES]
        return {
            **{name: samples[name] for name in ("proprio", "past", "actions")},
            "weights": step_weights(samples, config),
            "frames": corpus.latents[frames],
            "text": self._texts[index][samples["instruction"]],
            "wrenches": samples["wrenches"] if corpus.force else np.zeros(count, self._wrenches),
            "has_past": has_past,
            "has_text": language >= config.language_dropout,
            "has_force": np.full(count, bool(corpus.force)),
            "shows_force": bool(corpus.force) & (wrench >= config.wrench_dropout),
        }
