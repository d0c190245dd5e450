"""Diffusion Policy's denoiser: a 1D U-Net over the horizon, conditioned by FiLM (Chi et al.)."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional


class Convolution(nn.Linear):
    """A kernel of three over (n, steps, channels), as one matrix product, which a CPU runs faster than Conv1d."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(3 * inputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        """Maps (n, steps, inputs) to (n, steps, outputs), with zeros beyond both ends."""
        taps = (torch.arange(x.shape[1], device=x.device)[:, None] + torch.arange(3, device=x.device)).flatten()
        return super().forward(functional.pad(x, (0, 0, 1, 1)).index_select(1, taps).view(*x.shape[:2], -1))


class FilmBlock(nn.Module):
    """A residual pair of convolutions, between which the condition scales and shifts each channel."""

    def __init__(self, inputs: int, outputs: int, condition_width: int) -> None:
        super().__init__()
        self.first = nn.Sequential(Convolution(inputs, outputs), nn.LayerNorm(outputs))
        self.film = nn.Linear(condition_width, 2 * outputs)
        self.second = nn.Sequential(nn.SiLU(), Convolution(outputs, outputs))
        self.skip = nn.Identity() if inputs == outputs else nn.Linear(inputs, outputs)

    def forward(self, x: Tensor, condition: Tensor) -> Tensor:
        """Maps (n, steps, inputs) to (n, steps, outputs), given a condition (n, condition_width)."""
        gain, shift = self.film(condition)[:, None].chunk(2, dim=2)
        return self.skip(x) + self.second(torch.addcmul(shift, self.first(x), 1 + gain))


class UNet(nn.Module):
    """Denoises (n, steps, size). Each level after the first has half as many steps."""

    def __init__(self, steps: int, size: int, condition_width: int, channels: tuple[int, ...]) -> None:
        super().__init__()
        self.level = nn.Linear(1, condition_width, bias=False)
        self.noisy = nn.Linear(size, channels[0])
        self.position = nn.Parameter(0.3 * torch.randn(steps, channels[0]))
        pairs = list(itertools.pairwise(channels))
        self.first = FilmBlock(channels[0], channels[0], condition_width)
        self.down = nn.ModuleList(FilmBlock(2 * fine, coarse, condition_width) for fine, coarse in pairs)
        self.widen = nn.ModuleList(nn.Linear(coarse, 2 * fine) for fine, coarse in reversed(pairs))
        self.up = nn.ModuleList(FilmBlock(fine, fine, condition_width) for fine, _ in reversed(pairs))
        self.clean = nn.Linear(channels[0], size)

    def forward(self, noisy: Tensor, level: Tensor, condition: Tensor) -> Tensor:
        """Predicts the clean chunk from a noisy one at the signal levels (n, 1)."""
        condition = condition + self.level(level)
        x = self.noisy(noisy * level[:, None])
        x = self.first(x + self.position.to(x.dtype), condition)
        skips = []
        for block in self.down:
            skips.append(x)
            x = block(x.unflatten(1, (-1, 2)).flatten(2), condition)
        for widen, block in zip(self.widen, self.up, strict=True):
            x = block(widen(x).unflatten(2, (2, -1)).flatten(1, 2) + skips.pop(), condition)
        return self.clean(x)
