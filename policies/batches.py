"""Training batches: experience replay over corpora, and the dropouts."""

from collections.abc import Sequence

import numpy as np
import torch

from wrenchbench.envs.sensors import SAMPLES
from wrenchbench.policies.config import FRAMES, HORIZON, WRENCH_SIZE, NetworkConfig, TrainConfig
from wrenchbench.policies.corpus import Corpus
from wrenchbench.policies.encoders import embed_text
from wrenchbench.policies.network import Context, Future

LARGEST_SURPRISE = 2.0


class Batches:
    """Draws from one corpus, or from a new one and a replayed one. Samples without force are flagged as such."""

    def __init__(self, corpora: Sequence[Corpus], network: NetworkConfig, config: TrainConfig) -> None:
        self.corpora, self.config = corpora, config
        sizes = np.array([len(corpus.samples) for corpus in corpora])
        replayed = config.replay_share if len(corpora) == 2 else None
        self._shares = sizes / sizes.sum() if replayed is None else np.array([1 - replayed, replayed])
        self._surprises = [np.cumsum(corpus.samples["surprise"].clip(0, LARGEST_SURPRISE) ** 2) for corpus in corpora]
        self._texts = [np.array([embed_text(text, network) for text in corpus.instructions]) for corpus in corpora]

    def draw(self, step: int, device: torch.device, dtype: torch.dtype) -> tuple[Context, Future]:
        """The same step always gets the same batch. The past frames come as `dtype`."""
        rng = np.random.default_rng((self.config.seed, step))
        counts = rng.multinomial(self.config.batch, self._shares)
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
        rows = np.where(
            surprising < config.surprise_share,
            np.searchsorted(self._surprises[index], place * self._surprises[index][-1]),
            rng.integers(len(corpus.samples), size=count),
        )
        samples = corpus.samples[rows]
        has_past = history >= config.history_dropout
        frames = samples["frames"]
        frames[~has_past, :FRAMES] = frames[~has_past, FRAMES - 1 : FRAMES]
        return {
            **{name: samples[name] for name in ("proprio", "past", "actions")},
            "weights": samples["weights"] * config.horizon_decay ** np.arange(HORIZON, dtype=np.float32),
            "frames": corpus.latents[frames],
            "text": self._texts[index][samples["instruction"]],
            "wrenches": samples["wrenches"]
            if corpus.force
            else np.zeros((count, 2 * HORIZON, SAMPLES, WRENCH_SIZE), np.float32),
            "has_past": has_past,
            "has_text": language >= config.language_dropout,
            "has_force": np.full(count, corpus.force),
            "shows_force": corpus.force & (wrench >= config.wrench_dropout),
        }
