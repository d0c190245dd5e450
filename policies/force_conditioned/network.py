"""One observation encoder, under a choice of three heads."""

import torch
from torch import Tensor

from wrenchbench.policies.config import HORIZON
from wrenchbench.policies.force_conditioned.config import OBSERVED_STEPS, POSE_SIZE, WRENCH_SIZE, ConditionedConfig
from wrenchbench.policies.model import Model
from wrenchbench.policies.nn import diffusion, flow
from wrenchbench.policies.nn.act import ChunkTransformer
from wrenchbench.policies.nn.layers import mlp
from wrenchbench.policies.nn.normalise import Standardiser
from wrenchbench.policies.nn.stems import build_stem
from wrenchbench.policies.nn.unet import UNet

PROCESSES = {"diffusion": diffusion, "flow": flow}


class Conditioned(Model):
    """Images are (n, OBSERVED_STEPS, rows, columns, 3), and states have each step's pose, and then its wrench."""

    config: ConditionedConfig

    def __init__(self, config: ConditionedConfig) -> None:
        super().__init__()
        self.config, state_size = config, POSE_SIZE + WRENCH_SIZE * config.force
        self.state_scale, self.action_scale = Standardiser(state_size, 0.02), Standardiser(config.action_size, 0.1)
        self.vision = build_stem(config.vision, (config.image_size,) * 2, config.vision_width)
        width = config.transformer.width if config.head == "act" else config.width
        self.embed = mlp(self.vision.tokens * config.vision_width + state_size, config.width, config.width, width)
        self.head: ChunkTransformer | UNet = (
            ChunkTransformer(
                config.transformer, OBSERVED_STEPS, config.action_size, config.steps_per_token, config.style_size
            )
            if config.head == "act"
            else UNet(HORIZON, config.action_size, OBSERVED_STEPS * width, config.unet_channels)
        )

    def forward(self, images: Tensor, states: Tensor, noise: Tensor, steps: int) -> Tensor:
        """(n, HORIZON, action_size): moves from the present pose, and wrenches. ACT has no use for `noise`."""
        observed = self._observed(images, states)
        if isinstance(self.head, ChunkTransformer):
            return self.action_scale.inverse(self.head(observed, None))
        return self.action_scale.inverse(
            PROCESSES[self.config.head].sample(self.head, noise, observed.flatten(1), steps)
        )

    def losses(self, images: Tensor, states: Tensor, actions: Tensor, weights: Tensor) -> dict[str, Tensor]:
        observed, actions = self._observed(images, states), self.action_scale(actions)
        if isinstance(self.head, ChunkTransformer):
            error, divergence = self.head.errors(observed, None, actions, weights)
            return {"l1": error, "kl": self.config.kl_weight * divergence}
        errors = PROCESSES[self.config.head].squared_error(self.head, actions, observed.flatten(1)).mean(dim=2)
        return {self.config.head: (errors * weights).sum() / weights.sum()}

    def _observed(self, images: Tensor, states: Tensor) -> Tensor:
        seen = self.vision(images.flatten(0, 1)).reshape(len(images), OBSERVED_STEPS, -1)
        return self.embed(torch.cat((seen, self.state_scale(states)), dim=2))
