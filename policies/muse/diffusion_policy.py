"""The Diffusion Policy baseline: MuSe's inputs and replay, but no future frames and no adapters."""

import torch
from torch import Tensor, nn

from wrenchbench.policies.config import ACTION_SIZE, FRAMES, HORIZON
from wrenchbench.policies.muse.base import Context, Future, Network
from wrenchbench.policies.muse.config import NetworkConfig
from wrenchbench.policies.muse.layers import PatchStem, Readout
from wrenchbench.policies.nn.layers import Residual, repeated, zeroed
from wrenchbench.policies.nn.unet import UNet


class DiffusionPolicy(Network):
    """Denoises actions with a U-Net, given a summary of the frames, the state and any force."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config)
        width = config.width
        summary = config.summary_width
        self.stem = PatchStem(config)
        self.vision = Residual(width, config.mlp_ratio * width)
        self.readout = Readout(config, self.stem.side)
        self.action_head = UNet(HORIZON, ACTION_SIZE, summary, config.unet_channels)
        if config.force:
            self.join_wrenches = zeroed(nn.Linear(2 * FRAMES * width, summary, bias=False))

    def summarise(self, context: Context) -> Tensor:
        """Returns the heads' condition, (n, summary_width)."""
        language = self.embed_language(context)
        state = self.embed_state(context)
        features = self.readout(self.vision(self.stem(context.frames, language) + state[:, None]))
        if self.config.force:
            felt = self.join_wrenches(self.embed_wrenches(context).flatten(1))
            features = repeated(features, len(felt)) + felt
        return self.condense(features, language, state)

    def losses(self, context: Context, future: Future) -> dict[str, Tensor]:
        """Returns the heads' losses on every row."""
        return self.head_losses(self.summarise(context), future, torch.ones_like(future.has_wrenches))
