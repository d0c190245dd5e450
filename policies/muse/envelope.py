"""A force history as each step's envelope, which a small network learns from far sooner than from the samples.

A vibration's phase differs in every window, and a dose weighs a hundredth of what a scraper presses with.
"""

import torch
from torch import Tensor

ROWS = 3  # that `summarised` gives for each step
VIBRATION_KNEE = 0.1  # N, about a second difference of the sensor's noise
NET_KNEE = 0.3  # N, where the net wrench's scale turns from linear to logarithmic


def summarised(whitened: Tensor, newtons: Tensor) -> Tensor:
    """Sums up each step's samples.

    Args:
        whitened: Both fingers' readings, (n, steps, samples, 2 × channels), oldest first.
        newtons: The same readings, with every channel weighed in newtons.

    Returns:
        (n, steps, ROWS, 2 × channels). The rows are the whitened mean, the `vibration`, and the two fingers' sum on a
        scale that magnifies small forces. Both fingers get that sum.
    """
    left, right = newtons.mean(dim=2).chunk(2, dim=-1)
    net = ((left + right) / NET_KNEE).asinh()
    return torch.stack((whitened.mean(dim=2), vibration(newtons), torch.cat((net, net), dim=-1)), dim=2)


def vibration(newtons: Tensor) -> Tensor:
    """Measures how much each channel shakes in each step, whatever the phase and the slow force.

    It is the mean size of the second differences, each of which is compressed so that one jolt counts for little.

    Args:
        newtons: (n, steps, samples, channels), oldest first.

    Returns:
        (n, steps, channels). A step's values depend on no later sample.
    """
    series = newtons.flatten(1, 2)
    padded = torch.cat((series[:, :1], series[:, :1], series), dim=1)
    bends = padded[:, 2:] - 2 * padded[:, 1:-1] + padded[:, :-2]
    return (bends.abs() / VIBRATION_KNEE).log1p().view_as(newtons).mean(dim=2)
