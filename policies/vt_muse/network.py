"""The per-task policy, and the pretraining of its tactile stem on single frames."""

import torch
from torch import Tensor, nn

from wrenchbench.controllers.command import WIDTH
from wrenchbench.envs.sensors import PROPRIO_SIZE
from wrenchbench.policies.config import ACTION_SIZE
from wrenchbench.policies.model import Model
from wrenchbench.policies.nn.act import ChunkTransformer
from wrenchbench.policies.nn.normalise import Standardiser
from wrenchbench.policies.nn.pixels import resized
from wrenchbench.policies.nn.stems import build_stem
from wrenchbench.policies.vt_muse.config import ActConfig, TouchCoderConfig
from wrenchbench.policies.vt_muse.parts import Decoder

DEPTH_UNIT = 0.0005  # m of depth, which the decoder gives as 1
WIDTH_KNEE = 0.003  # m of change in width, where linear turns logarithmic


class Act(Model):
    """Predicts an action chunk from the present frame, touch and pose.

    The encoder is no part of it: `memory` comes as finished features.
    """

    config: ActConfig

    def __init__(self, config: ActConfig) -> None:
        super().__init__()
        self.config = config
        width = config.transformer.width
        self.action_scale = Standardiser(ACTION_SIZE, floor=0.1)
        self.proprio_scale = Standardiser(PROPRIO_SIZE, floor=0.02)
        self.proprio = nn.Linear(PROPRIO_SIZE, width)
        self.vision = build_stem(config.vision, config.senses.image_shape, width)
        self.touch = build_stem(config.touch, config.senses.touch_shape, width) if config.touch else None
        tokens = 1 + self.vision.tokens + (self.touch.tokens if self.touch else 0)
        self.transformer = ChunkTransformer(
            config.transformer, tokens, ACTION_SIZE, config.steps_per_token, config.style_size, config.memory_width
        )

    def forward(self, proprio: Tensor, image: Tensor, touch: Tensor | None, memory: Tensor | None) -> Tensor:
        """Returns the commanded targets (n, HORIZON, ACTION_SIZE), relative to the present pose."""
        scaled = self.transformer(self._observed(proprio, image, touch), memory)
        actions = self.action_scale.inverse(scaled)
        widths = proprio[:, None, WIDTH, None] + WIDTH_KNEE * actions[..., -1:].sinh()
        return torch.cat((actions[..., :-1], widths), dim=2)

    def labels(self, actions: Tensor, proprio: Tensor) -> Tensor:
        """Makes the widths in `actions` relative to the present one, because the difference is what squeezes."""
        widths = ((actions[..., -1:] - proprio[:, None, WIDTH, None]) / WIDTH_KNEE).asinh()
        return torch.cat((actions[..., :-1], widths), dim=2)

    def losses(self, **batch: Tensor) -> dict[str, Tensor]:
        """Returns the L1 error and the KL divergence of a batch from `batches.labelled`."""
        touch = self._swapped(batch.get("touch"))
        memory = self._swapped(batch.get("memory"))
        observed = self._observed(batch["proprio"], batch["image"], touch)
        actions = self.action_scale(self.labels(batch["actions"], batch["proprio"]))
        error, divergence = self.transformer.errors(observed, memory, actions, batch["weights"])
        return {"l1": error, "kl": self.config.kl_weight * divergence}

    def _swapped(self, values: Tensor | None) -> Tensor | None:
        if values is None:
            return None
        rows = torch.arange(len(values), device=values.device)
        swaps = torch.rand(len(rows), device=rows.device) < self.config.swap_share
        return values[torch.where(swaps, rows - 1, rows)]

    def _observed(self, proprio: Tensor, image: Tensor, touch: Tensor | None) -> Tensor:
        felt = [self.touch(touch)] if self.touch else []
        return torch.cat((self.proprio(self.proprio_scale(proprio))[:, None], self.vision(image), *felt), dim=1)


class TouchCoder(Model):
    """An autoencoder of one moment's tactile images, which also predicts their depth."""

    config: TouchCoderConfig

    def __init__(self, config: TouchCoderConfig) -> None:
        super().__init__()
        self.config = config
        self.touch = build_stem(config.touch, config.senses.touch_shape, config.width)
        self.decoder = Decoder(config.decoder, config.width, channels=4)

    def losses(self, touch: Tensor, depth: Tensor) -> dict[str, Tensor]:
        """Returns the mean squared errors of the rebuilt images and of their depth."""
        target = torch.cat((self.touch.scale(touch), depth[..., None] / DEPTH_UNIT), dim=3)
        error = (self.decoder(self.touch(touch).mean(dim=1)) - resized(target, self.config.decoder.shape)).square()
        return {"rgb": error[..., :3].mean(), "depth": error[..., 3].mean()}
