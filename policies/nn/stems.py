"""Trainable image encoders of the per-task policies: uint8 images (n, rows, columns, 3) -> (n, tokens, width)."""

import math

import torch
from torch import Tensor, nn

from wrenchbench.policies.config import StemConfig
from wrenchbench.policies.nn import pretrained
from wrenchbench.policies.nn.layers import learned
from wrenchbench.policies.nn.pixels import PixelScale

IMAGENET_MEAN = (123.7, 116.3, 103.5)
IMAGENET_DEVIATION = 57.6
KEYPOINT_FILTERS = 16
KEYPOINT_RANGE = 3.0


class Stem(nn.Module):
    """An image encoder, which gives `tokens` tokens for each image."""

    tokens: int
    scale: PixelScale

    def fit(self, images: Tensor) -> None:
        """Readies a new stem for training on images like these."""
        self.scale.fit(images)


class Patches(Stem):
    """Makes one token from the filtered patches, each in its own place."""

    tokens = 1

    def __init__(self, config: StemConfig, shape: tuple[int, int], width: int) -> None:
        super().__init__()
        self.patch = (config.patch, config.patch)
        grid = [side // config.patch for side in shape]
        self.scale = PixelScale(shape, each_pixel=True)
        self.filters = nn.Linear(3 * config.patch**2, config.channels)
        self.position = learned(*grid, config.channels)
        self.merge = nn.Linear(math.prod(grid) * config.channels, width)

    def forward(self, images: Tensor) -> Tensor:
        """Encodes images as (n, 1, width)."""
        features = self.scale.filtered(images, self.patch, self.filters) + self.position
        return self.merge(nn.functional.silu(features).flatten(1))[:, None]


class Keypoints(Stem):
    """Makes one token from where each channel responds most (a spatial softmax).

    It learns to locate things from few scenes.
    """

    tokens = 1

    def __init__(self, config: StemConfig, shape: tuple[int, int], width: int) -> None:
        super().__init__()
        self.patch = (config.patch, config.patch)
        self.scale = PixelScale(shape, each_pixel=False)
        self.filters = nn.Linear(3 * config.patch**2, KEYPOINT_FILTERS)
        self.maps = nn.Linear(KEYPOINT_FILTERS, config.channels)
        sides = [torch.linspace(-KEYPOINT_RANGE, KEYPOINT_RANGE, side // config.patch) for side in shape]
        self.places: Tensor
        self.register_buffer("places", torch.cartesian_prod(*sides))
        self.merge = nn.Linear(2 * config.channels, width)

    def forward(self, images: Tensor) -> Tensor:
        """Encodes images as (n, 1, width)."""
        maps = self.maps(self.scale.filtered(images, self.patch, self.filters).flatten(1, 2).relu())
        with torch.autocast(images.device.type, enabled=False):  # in bfloat16, a place is good only to half a pixel
            points = maps.float().transpose(1, 2).softmax(dim=2) @ self.places
        return self.merge(points.flatten(1))[:, None]


class ResNet(Stem):
    """ResNet-18 with its batch statistics frozen, as in ACT: a token for each cell of its last feature map."""

    def __init__(self, config: StemConfig, shape: tuple[int, int], width: int) -> None:
        super().__init__()
        self.weights = config.weights
        self.tokens = math.prod(math.ceil(side / 32) for side in shape)
        self.scale = PixelScale(shape, each_pixel=False)
        self.net = pretrained.resnet18()
        self.merge = nn.Linear(512, width)

    def fit(self, images: Tensor) -> None:
        """Takes ImageNet's scaling, and any pretrained weights that the settings name. It ignores `images`."""
        self.scale.mean[:] = torch.tensor(IMAGENET_MEAN)
        self.scale.deviation.fill_(IMAGENET_DEVIATION)
        if self.weights:
            self.net.load_state_dict(pretrained.model("transformers", "ResNetModel", self.weights).state_dict())

    def forward(self, images: Tensor) -> Tensor:
        """Encodes images as (n, tokens, width)."""
        maps = self.net.eval()(self.scale(images).movedim(3, 1)).last_hidden_state
        return self.merge(maps.flatten(2).mT)


def build_stem(config: StemConfig, shape: tuple[int, int], width: int) -> Stem:
    """Builds the stem that `config` names, for images of `shape` in rows and columns."""
    kinds = {"patches": Patches, "keypoints": Keypoints, "resnet18": ResNet}
    return kinds[config.kind](config, shape, width)
