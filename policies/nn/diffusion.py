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


def squared_error(denoiser: Denoiser, clean: Tensor, condition: Tensor) -> Tensor:
    """The error of each entry of `clean`, at a random noise level for each row."""
    # The entries of a chunk are so alike that light noise hides nothing, so heavy noise is drawn more often.
    angle = torch.rand(len(clean), 1, device=clean.device).sqrt() * (math.pi / 2)
    shaped = angle.view(-1, *[1] * (clean.dim() - 1))
    noisy = shaped.cos() * clean + shaped.sin() * torch.randn_like(clean)
    return (denoiser(noisy, angle.cos(), condition).float() - clean).square()


def sample(denoiser: Denoiser, noise: Tensor, condition: Tensor, steps: int) -> Tensor:
    """DDIM from `noise`."""
    x = noise
    angles = [math.sqrt(1 - step / steps) * math.pi / 2 for step in range(steps + 1)]
    for now, then in itertools.pairwise(angles):
        clean = denoiser(x, x.new_full((len(x), 1), math.cos(now)), condition)
        kept = math.sin(then) / math.sin(now)
        x = torch.add(kept * x, clean, alpha=math.cos(then) - kept * math.cos(now))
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
        # Scaled by its signal level, pure noise adds nothing that the network must learn to ignore.
        h = condition + self.noisy(noisy * level) + self.level(level)
        for block in self.blocks:
            h = h + block(h)
        return self.clean(h)


class ChunkHead(nn.Module):
    """Denoises (n, HORIZON, ...) given a summary (n, summary_width), in `config.pieces` independent parts."""

    def __init__(self, step_size: int, summary_width: int, config: HeadConfig) -> None:
        super().__init__()
        self.pieces = config.pieces
        self.condition = nn.Linear(summary_width, config.pieces * config.width)
        self.denoiser = MlpDenoiser(HORIZON // config.pieces * step_size, config.width, config.depth)

    def forward(self, noisy: Tensor, level: Tensor, summary: Tensor) -> Tensor:
        parts = (noisy.flatten(1), level.expand(-1, self.pieces), self.condition(summary))
        rows = (part.reshape(-1, part.shape[1] // self.pieces) for part in parts)
        return self.denoiser(*rows).view(noisy.shape)
