"""Handling of images (..., rows, columns, channels) that the networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def tile(images: Tensor, patch: tuple[int, int]) -> Tensor:
    """Cuts (n, rows, columns, channels) into patches, (n, patch rows, patch columns, a patch's values)."""
    height, width = patch
    return images.unflatten(2, (-1, width)).unflatten(1, (-1, height)).transpose(2, 3).flatten(3)


def untile(patches: Tensor, shape: tuple[int, int], patch: tuple[int, int]) -> Tensor:
    """Joins (n, patches, a patch's values) into images (n, rows, columns, channels)."""
    rows, columns = shape
    height, width = patch
    grid = patches.view(len(patches), rows // height, columns // width, height, width, -1)
    return grid.transpose(2, 3).reshape(len(patches), *shape, -1)


def resized(images: Tensor, shape: tuple[int, int]) -> Tensor:
    """Resizes (n, rows, columns, channels) of any type to `shape`, as floats."""
    if images.shape[1:3] != shape:
        images = functional.interpolate(images.movedim(3, 1).float(), shape, mode="area").movedim(1, 3)
    return images.float()


class PixelScale(nn.Module):
    """Resizes, and takes away a background. Until it is fitted, it maps 0 to 255 onto about -1 to 1."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, shape: tuple[int, int], each_pixel: bool) -> None:
        super().__init__()
        self.shape = shape
        mean = torch.full((*shape, 3), 128, dtype=torch.uint8) if each_pixel else torch.full((1, 1, 3), 127.5)
        self.register_buffer("mean", mean)
        self.register_buffer("deviation", torch.tensor(127.5))

    def fit(self, images: Tensor) -> None:
        """Takes the background and the deviation from `images` (n, rows, columns, 3)."""
        values = resized(images.to(self.mean.device), self.shape)
        self.mean[:] = values.mean(0).round() if self.mean.shape[:2] == self.shape else values.mean((0, 1, 2))
        self.deviation.fill_((values - self.mean).std().clamp(min=4.0))

    def forward(self, images: Tensor) -> Tensor:
        """Resizes and standardises `images`."""
        return (resized(images, self.shape) - self.mean) / self.deviation

    def filtered(self, images: Tensor, patch: tuple[int, int], filters: nn.Linear) -> Tensor:
        """Computes `filters(tile(self(images), patch))`, with the scaling moved into the weights for speed."""
        weight = filters.weight / self.deviation
        mean = self.mean.float().expand(1, *self.shape, 3)
        if images.shape[1:3] != self.shape:
            images = resized(images, self.shape)
        with torch.autocast(images.device.type, enabled=False):  # in bfloat16, the difference would be mostly rounding
            return tile(images, patch).float() @ weight.T + (filters.bias - tile(mean, patch) @ weight.T)

    def inverse(self, values: Tensor) -> Tensor:
        """Takes standardised values back to uint8 pixels."""
        return (values * self.deviation + self.mean).round().clamp(0, 255).byte()
