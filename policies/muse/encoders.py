"""The frozen encoders of images and instructions."""

import itertools
import re
import zlib
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from wrenchbench.policies.muse.config import NetworkConfig, TokenizerConfig
from wrenchbench.policies.nn import pretrained
from wrenchbench.policies.nn.pixels import tile


class Tokenizer(nn.Module):
    """Turns uint8 frames (n, size, size, 3) into latents (n, grid, grid, channels) of about unit size."""

    mean: Tensor
    basis: Tensor

    def __init__(self, config: TokenizerConfig) -> None:
        super().__init__()
        self.config = config
        features = config.channels if config.vae else 3 * config.patch**2
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("basis", torch.zeros(features, config.channels))

    def fit(self, clips: Iterable[Tensor]) -> None:
        """Finds the principal components of the frames' features. It holds only one clip at a time."""
        count = 0
        total = torch.zeros_like(self.mean).double()
        products = torch.outer(total, total)
        for frames in clips:
            features = self._features(frames).flatten(0, 2).double()
            count = count + len(features)
            total = total + features.sum(0)
            products = products + features.T @ features
        mean = total / count
        variance, vectors = torch.linalg.eigh((products - torch.outer(total, mean)) / (count - 1))
        # Half-way whitening: fine detail is lifted, but stays smaller than colour and brightness.
        variance = variance[-self.config.channels :].clamp(min=1e-8)
        self.mean[:] = mean
        self.basis[:] = vectors[:, -self.config.channels :] / variance**0.25 / variance.sqrt().mean().sqrt()

    def forward(self, frames: Tensor) -> Tensor:
        """Projects the frames' features onto their principal components."""
        return (self._features(frames) - self.mean) @ self.basis

    @torch.no_grad()
    def _features(self, frames: Tensor) -> Tensor:
        grid = self.config.grid
        patch = self.config.patch
        if self.config.vae is None:
            return tile(frames, (patch, patch)) / 255.0
        vae = pretrained.model("diffusers", "AutoencoderKL", self.config.vae).to(frames.device)
        pixels = frames.permute(0, 3, 1, 2) / 127.5 - 1.0
        latents = torch.cat([vae.encode(part).latent_dist.mode() for part in pixels.split(16)])
        return nn.functional.pixel_unshuffle(latents, latents.shape[-1] // grid).permute(0, 2, 3, 1)


def embed_text(instruction: str, config: NetworkConfig) -> np.ndarray:
    """Embeds an instruction as (text_size,), with about unit deviation."""
    if config.text_encoder:
        tokenize = pretrained.model("transformers", "AutoTokenizer", config.text_encoder)
        encode = pretrained.model("transformers", "CLIPTextModel", config.text_encoder)
        with torch.no_grad():
            vector = encode(**tokenize(instruction, return_tensors="pt", truncation=True)).pooler_output[0].numpy()
    else:
        words = re.findall(r"\w+", instruction.lower())
        terms = words + [" ".join(pair) for pair in itertools.pairwise(words)]
        # RandomState, because numpy promises never to change its streams.
        vectors = [np.random.RandomState(zlib.crc32(term.encode())).standard_normal(config.text_size) for term in terms]
        vector = np.sum(vectors, axis=0) if terms else np.zeros(config.text_size)
    return (vector / max(vector.std(), 1e-6)).astype(np.float32)
