"""Training batches: experience replay over corpora, and the dropouts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from wrenchbench.policies.config import HORIZON, TrainConfig

Arrays = dict[str, np.ndarray]
LARGEST_SURPRISE = 2.0


def surprise_shares(samples: np.ndarray) -> np.ndarray:
    """Returns the running sum of each sample's share of the draws that favour a change of motion."""
    return np.cumsum(samples["surprise"].clip(0, LARGEST_SURPRISE) ** 2)


def draw_rows(
    shares: np.ndarray, config: TrainConfig, surprising: np.ndarray, place: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Chooses samples: some in proportion to their surprise, and the rest uniformly.

    `surprising` and `place` are uniform draws, one of each for a row.
    """
    favoured = np.searchsorted(shares, place * shares[-1])
    return np.where(surprising < config.surprise_share, favoured, rng.integers(len(shares), size=len(place)))


def step_weights(samples: np.ndarray, config: TrainConfig) -> np.ndarray:
    """Returns how much each step of each sample counts in the loss, (n, HORIZON)."""
    return samples["weights"] * config.horizon_decay ** np.arange(HORIZON, dtype=np.float32)


@dataclass(frozen=True)
class PickedBatches:
    """A source of batches whose arrays `pick` chooses, given a seeded generator."""

    config: TrainConfig
    pick: Callable[[np.random.Generator], Arrays]

    def draw(self, step: int, device: torch.device, dtype: torch.dtype) -> dict[str, torch.Tensor]:
        """Returns a step's batch on `device`. The same step always gets the same batch."""
        arrays = self.pick(np.random.default_rng((self.config.seed, step)))
        return {name: torch.from_numpy(np.ascontiguousarray(values)).to(device) for name, values in arrays.items()}
