"""The diffusion loss, the sampler, and the MLP denoiser.

Time runs from 0 (clean) to 1 (noise) on a cosine schedule. Denoisers predict the clean sample, which small networks
learn far sooner than the noise.
"""

import itertools
import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from wrenchbench.policies.config import HORIZON, HeadConfig

Denoiser = Callable[[Tensor, Tensor, Tensor], Tensor]  # (noisy, signal level (n, 1), condition) -> clean


def broadcastable(values: Tensor, like: Tensor) -> Tensor:
    """Gives one value for each row, (n, 1), as many dimensions as `like` has."""
    ones = [1] * (like.dim() - 1)
    return values.view(-1, *ones)


def squared_error(denoiser: Denoiser, clean: Tensor, condition: Tensor) -> Tensor:
    """Returns the error of each entry of `clean`, at a random noise level for each row."""
    # The entries of a chunk are so alike that light noise hides nothing, so heavy noise is drawn more often.
    angle = torch.rand(len(clean), 1, device=clean.device).sqrt() * (math.pi / 2)
    shaped = broadcastable(angle, clean)
    noisy = shaped.cos() * clean + shaped.sin() * torch.randn_like(clean)
    return (denoiser(noisy, angle.cos(), condition).float() - clean).square()


def sample(denoiser: Denoiser, noise: Tensor, condition: Tensor, steps: int) -> Tensor:
    """Denoises `noise` in `steps` steps of DDIM."""
    x = noise
    angles = [math.sqrt(1 - step / steps) * math.pi / 2 for step in range(steps + 1)]
    for angle, next_angle in itertools.pairwise(angles):
        clean = denoiser(x, x.new_full((len(x), 1), math.cos(angle)), condition)
        kept = math.sin(next_angle) / math.sin(angle)
        x = torch.add(kept * x, clean, alpha=math.cos(next_angle) - kept * math.cos(angle))
    return x


class MlpDenoiser(nn.Module):
    """A residual MLP on rows of `size` values, with a condition of `width` values for each."""

    def __init__(self, size: int, width: int, depth: int) -> None:
        super().__init__()
        self.noisy = nn.Linear(size, width)
        self.level = nn.Linear(1, width, bias=False)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width))
            for _ in range(depth)
        )
        self.clean = nn.Linear(width, size)

    def forward(self, noisy: Tensor, level: Tensor, condition: Tensor) -> Tensor:
        """Predicts the clean rows (n, size) from noisy ones at the signal levels (n, 1)."""
        # Scaled by its signal level, pure noise adds nothing that the network must learn to ignore.
        hidden = condition + self.noisy(noisy * level) + self.level(level)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        return self.clean(hidden)


class ChunkHead(nn.Module):
    """Denoises (n, HORIZON, ...) given a summary (n, summary_width), in `config.pieces` independent parts."""

    def __init__(self, step_size: int, summary_width: int, config: HeadConfig) -> None:
        super().__init__()
        self.pieces = config.pieces
        self.condition = nn.Linear(summary_width, config.pieces * config.width)
        self.denoiser = MlpDenoiser(HORIZON // config.pieces * step_size, config.width, config.depth)

    def forward(self, noisy: Tensor, level: Tensor, summary: Tensor) -> Tensor:
        """Predicts the clean chunk, in the shape of `noisy`."""

        def in_pieces(rows: Tensor) -> Tensor:
            return rows.reshape(-1, rows.shape[1] // self.pieces)

        flat = noisy.flatten(1)
        levels = level.expand(-1, self.pieces)
        condition = self.condition(summary)
        return self.denoiser(in_pieces(flat), in_pieces(levels), in_pieces(condition)).view(noisy.shape)
