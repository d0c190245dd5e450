"""The vision transformer and the image decoder."""

import math

import torch
from torch import Tensor, nn

from wrenchbench.policies.nn import pretrained
from wrenchbench.policies.nn.layers import blocks, learned, mlp
from wrenchbench.policies.nn.pixels import PixelScale, untile
from wrenchbench.policies.vt_muse.config import DecoderConfig, VitConfig


class Vit(nn.Module):
    """A vision transformer, which gives each image's class token."""

    def __init__(self, config: VitConfig, width: int) -> None:
        super().__init__()
        self.config = config
        self.scale = PixelScale(config.shape, each_pixel=not config.weights)
        self.embed = nn.Linear(3 * math.prod(config.patch), config.width)
        self.position = learned(1 + config.patches, config.width)  # the first is the class token too
        self.blocks = blocks(config, config.activation)
        self.norm = nn.LayerNorm(config.width)
        self.project = nn.Linear(config.width, width)
        if config.trained_blocks:
            for frozen in (self.embed, self.position, self.blocks[: -config.trained_blocks]):
                frozen.requires_grad_(False)

    def fit(self, images: Tensor) -> None:
        """Loads the pretrained weights that the settings name, or else fits the pixels' scale to `images`."""
        if self.config.weights:
            pretrained.load_vit(self, self.config.weights)
        else:
            self.scale.fit(images)

    def forward(self, images: Tensor) -> Tensor:
        """Encodes uint8 images (..., rows, columns, 3) as (..., width)."""
        patches = self.scale.filtered(images.flatten(0, -4), self.config.patch, self.embed).flatten(1, 2)
        tokens = nn.functional.pad(patches, (0, 0, 1, 0)) + self.position
        for block in self.blocks[:-1]:
            tokens = block(tokens)
        class_token = self.blocks[-1](tokens, first_only=True)[:, 0]
        return self.project(self.norm(class_token)).unflatten(0, images.shape[:-3])


class Decoder(nn.Module):
    """An image decoder. Each patch gets its own code, and one MLP paints them all."""

    def __init__(self, config: DecoderConfig, width: int, channels: int) -> None:
        super().__init__()
        self.config = config
        self.codes = nn.Linear(width, config.patches * config.code)
        self.paint = mlp(config.code, config.hidden, math.prod(config.patch) * channels)

    def forward(self, latents: Tensor) -> Tensor:
        """Decodes (..., width) as (..., rows, columns, channels)."""
        patches = self.paint(self.codes(torch.flatten(latents, 0, -2)).unflatten(1, (self.config.patches, -1)))
        return untile(patches, self.config.shape, self.config.patch).unflatten(0, latents.shape[:-1]).float()
