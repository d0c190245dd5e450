"""Normalisers, which are fitted once and then frozen."""

import torch
from torch import Tensor, nn

from wrenchbench.policies.modalities import WRENCHES, Modality

FORCE_FLOOR = 0.4  # N; directions that vary less than this are not blown up


class Standardiser(nn.Module):
    """Gives each channel zero mean and unit deviation. `floor` keeps a constant channel finite."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, size: int, floor: float) -> None:
        super().__init__()
        self.floor = floor
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("deviation", torch.ones(size))

    def fit(self, values: Tensor) -> None:
        """Takes the mean and the deviation from `values` (..., size)."""
        values = values.flatten(0, -2).double()
        self.mean[:] = values.mean(0)
        self.deviation[:] = values.std(0, correction=0).clamp(min=self.floor)

    def forward(self, values: Tensor) -> Tensor:
        """Standardises `values` (..., size)."""
        return (values - self.mean) / self.deviation

    def inverse(self, values: Tensor) -> Tensor:
        """Takes standardised values back to their own units."""
        return values * self.deviation + self.mean


class WrenchWhitener(nn.Module):
    """Decorrelates both fingers' readings (..., 2 × channels), so that the squeeze cannot drown the net wrench."""

    mean: Tensor
    whiten: Tensor
    colour: Tensor

    def __init__(self, modality: Modality = WRENCHES) -> None:
        super().__init__()
        self.to_newtons = [*modality.to_newtons, *modality.to_newtons]  # the left finger, then the right
        self.register_buffer("mean", torch.zeros(len(self.to_newtons)))
        self.register_buffer("whiten", torch.eye(len(self.to_newtons)))
        self.register_buffer("colour", torch.eye(len(self.to_newtons)))

    def fit(self, wrenches: Tensor) -> None:
        """Takes the mean and the covariance from `wrenches`, with every channel weighed in newtons."""
        wrenches = wrenches.flatten(0, -2).double()
        to_newtons = wrenches.new_tensor(self.to_newtons)
        variance, vectors = torch.linalg.eigh(torch.cov((wrenches * to_newtons).T, correction=0))
        whiten = to_newtons[:, None] * (vectors / (variance + FORCE_FLOOR**2).sqrt() @ vectors.T)
        self.mean[:] = wrenches.mean(0)
        self.whiten[:] = whiten
        self.colour[:] = torch.linalg.inv(whiten)

    def forward(self, wrenches: Tensor) -> Tensor:
        """Whitens readings (..., 2 × channels)."""
        return (wrenches - self.mean) @ self.whiten

    def inverse(self, values: Tensor) -> Tensor:
        """Takes whitened values back to the sensor's units."""
        return values @ self.colour + self.mean
