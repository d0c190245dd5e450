"""Flow matching on straight paths, with time from 0 (noise) to 1 (clean).

As in diffusion, the network gives the path's clean end, and the velocity follows from that.
"""

import torch
from torch import Tensor

from wrenchbench.policies.nn.diffusion import Denoiser, broadcastable

LEAST_TIME_LEFT = 0.3  # bounds the weight of nearly clean samples


def squared_error(denoiser: Denoiser, clean: Tensor, condition: Tensor) -> Tensor:
    """Returns the error of the velocity in each entry of `clean`, at a random time for each row."""
    time = torch.rand(len(clean), 1, device=clean.device).square()
    shaped = broadcastable(time, clean)
    point = torch.lerp(torch.randn_like(clean), clean, shaped)
    time_left = (1 - shaped).clamp(min=LEAST_TIME_LEFT)
    return ((denoiser(point, time, condition).float() - clean) / time_left).square()


def sample(denoiser: Denoiser, noise: Tensor, condition: Tensor, steps: int) -> Tensor:
    """Follows the flow from `noise` in `steps` Euler steps."""
    x = noise
    for step in range(steps):
        time = step / steps
        clean = denoiser(x, x.new_full((len(x), 1), time), condition)
        velocity = (clean - x) / (1 - time)
        x = x + velocity / steps
    return x
