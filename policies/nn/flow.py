"""Flow matching on straight paths, with time from 0 (noise) to 1 (clean).

As in diffusion, the network gives the path's clean end, and the velocity follows from that.
"""

import torch
from torch import Tensor

from wrenchbench.policies.nn.diffusion import Denoiser

LEAST_TIME_LEFT = 0.3  # bounds the weight of nearly clean samples


def squared_error(denoiser: Denoiser, clean: Tensor, condition: Tensor) -> Tensor:
    """The error of the velocity in each entry of `clean`, at a random time for each row."""
    time = torch.rand(len(clean), 1, device=clean.device).square()
    shaped = time.view(-1, *[1] * (clean.dim() - 1))
    point = torch.lerp(torch.randn_like(clean), clean, shaped)
    return ((denoiser(point, time, condition).float() - clean) / (1 - shaped).clamp(min=LEAST_TIME_LEFT)).square()


def sample(denoiser: Denoiser, noise: Tensor, condition: Tensor, steps: int) -> Tensor:
    """Euler steps from `noise`."""
    x = noise
    for step in range(steps):
        velocity = (denoiser(x, x.new_full((len(x), 1), step / steps), condition) - x) / (1 - step / steps)
        x = x + velocity / steps
    return x
