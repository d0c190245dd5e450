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
    """Predicts a chunk of moves and wrenches from the last few observations.

    Images are (n, OBSERVED_STEPS, rows, columns, 3), and states have each step's pose, and then its wrench.
    """

    config: ConditionedConfig

    def __init__(self, config: ConditionedConfig) -> None:
        super().__init__()
        self.config = config
        state_size = POSE_SIZE + WRENCH_SIZE if config.force else POSE_SIZE
        self.state_scale = Standardiser(state_size, floor=0.02)
        self.action_scale = Standardiser(config.action_size, floor=0.1)
        self.vision = build_stem(config.vision, (config.image_size, config.image_size), config.vision_width)
        width = config.transformer.width if config.head == "act" else config.width
        self.embed = mlp(self.vision.tokens * config.vision_width + state_size, config.width, config.width, width)
        self.head: ChunkTransformer | UNet
        if config.head == "act":
            self.head = ChunkTransformer(
                config.transformer,
                tokens=OBSERVED_STEPS,
                action_size=config.action_size,
                steps_per_token=config.steps_per_token,
                style_size=config.style_size,
            )
        else:
            self.head = UNet(HORIZON, config.action_size, OBSERVED_STEPS * width, config.unet_channels)

    def forward(self, images: Tensor, states: Tensor, noise: Tensor, steps: int) -> Tensor:
        """Returns (n, HORIZON, action_size): moves from the present pose, and wrenches. ACT ignores `noise`."""
        observed = self._observed(images, states)
        if isinstance(self.head, ChunkTransformer):
            return self.action_scale.inverse(self.head(observed, None))
        chunk = PROCESSES[self.config.head].sample(self.head, noise, observed.flatten(1), steps)
        return self.action_scale.inverse(chunk)

    def losses(self, images: Tensor, states: Tensor, actions: Tensor, weights: Tensor) -> dict[str, Tensor]:
        """Returns the head's losses. `weights` (n, HORIZON) says how much each step counts."""
        observed = self._observed(images, states)
        actions = self.action_scale(actions)
        if isinstance(self.head, ChunkTransformer):
            error, divergence = self.head.errors(observed, None, actions, weights)
            return {"l1": error, "kl": self.config.kl_weight * divergence}
        errors = PROCESSES[self.config.head].squared_error(self.head, actions, observed.flatten(1)).mean(dim=2)
        return {self.config.head: (errors * weights).sum() / weights.sum()}

    def _observed(self, images: Tensor, states: Tensor) -> Tensor:
        seen = self.vision(images.flatten(0, 1)).reshape(len(images), OBSERVED_STEPS, -1)
        return self.embed(torch.cat((seen, self.state_scale(states)), dim=2))
