"""Training batches: experience replay over corpora, and the dropouts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from wrenchbench.envs.files import records_at
from wrenchbench.policies.config import FRAMES, HORIZON, NetworkConfig, TrainConfig
from wrenchbench.policies.corpus import Corpus, sample_type
from wrenchbench.policies.encoders import embed_text
from wrenchbench.policies.network import Context, Future

Arrays = dict[str, np.ndarray]
LARGEST_SURPRISE = 2.0


def surprise_shares(samples: np.ndarray) -> np.ndarray:
    """The running sum of each sample's share of the draws that favour a change of motion."""
    return np.cumsum(samples["surprise"].clip(0, LARGEST_SURPRISE) ** 2)


def draw_rows(
    shares: np.ndarray, config: TrainConfig, surprising: np.ndarray, place: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """`surprising` and `place` are uniform draws, one of each for a row."""
    favoured = np.searchsorted(shares, place * shares[-1])
    return np.where(surprising < config.surprise_share, favoured, rng.integers(len(shares), size=len(place)))


def step_weights(samples: np.ndarray, config: TrainConfig) -> np.ndarray:
    return samples["weights"] * config.horizon_decay ** np.arange(HORIZON, dtype=np.float32)


@dataclass(frozen=True)
class PickedBatches:
    config: TrainConfig
    pick: Callable[[np.random.Generator], Arrays]

    def draw(self, step: int, device: torch.device, dtype: torch.dtype) -> dict[str, torch.Tensor]:
        """The same step always gets the same batch."""
        arrays = self.pick(np.random.default_rng((self.config.seed, step)))
        return {name: torch.from_numpy(np.ascontiguousarray(values)).to(device) for name, values in arrays.items()}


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
