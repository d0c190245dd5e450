"""Stage II: a temporal memory, and a latent state of the moments whose images are hidden."""

import torch
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence
from torch.nn import functional

from wrenchbench.policies.nn.layers import Attention, Block, Residual, mlp
from wrenchbench.policies.nn.pixels import PixelScale, resized
from wrenchbench.policies.vt_muse.config import EncoderConfig, LatentConfig
from wrenchbench.policies.vt_muse.parts import Decoder

LARGEST_FLOW = 0.0005  # m between two frames
FLOW_UNIT = 0.00005  # m between two frames, which the decoder gives as 1


class LatentModel(nn.Module):
    """A conditional VAE of the tail's frames and changes of depth, given the rest of the window."""

    def __init__(self, encoder: EncoderConfig, config: LatentConfig) -> None:
        super().__init__()
        self.config = config
        self.tail = encoder.tail
        width = encoder.width
        heads = encoder.heads
        self.memory = nn.Sequential(
            *(Block(width, heads, config.mlp_ratio, "gelu") for _ in range(config.memory_layers)), nn.LayerNorm(width)
        )
        self.retrieve = nn.ModuleList(Attention(width, heads) for _ in range(config.latent_layers))
        self.refine = nn.ModuleList(Residual(width, config.mlp_ratio * width, "gelu") for _ in self.retrieve)
        self.combine = nn.Linear(3 * width, width)
        self.prior = mlp(width, width, 2 * width)
        self.posterior = mlp(2 * width, width, 2 * width)
        self.rgb_scale = PixelScale(config.rgb.shape, each_pixel=True)
        self.rgb = Decoder(config.rgb, width, channels=3)
        self.flow = Decoder(config.flow, width, channels=3)

    def state(self, visual: Tensor, tactile: Tensor, task: Tensor) -> Tensor:
        """Reads both streams (n, window, width), whose tail has masked images, into (n, tail, width)."""
        memory = self.memory(torch.stack((visual, tactile), dim=2).flatten(1, 2))
        queries = tactile[:, -self.tail :]
        context = queries
        for retrieve, refine in zip(self.retrieve, self.refine, strict=True):
            context = refine(context + retrieve(context, memory))
        return self.combine(torch.cat((context, queries, task.expand_as(queries)), dim=2))

    def prior_mean(self, state: Tensor) -> Tensor:
        """Returns the mean of the prior, (n, tail, width)."""
        mean, _ = self.prior(state).chunk(2, dim=2)
        return mean

    def losses(self, state: Tensor, hidden: Tensor, images: Tensor, flows: Tensor) -> dict[str, Tensor]:
        """Returns the KL divergence, and the errors of the reconstructions.

        `hidden` has the tail's true visual tokens, `images` its frames, and `flows` its changes of depth.
        """
        prior = _normal(self.prior(state))
        posterior = _normal(self.posterior(torch.cat((state, hidden), dim=2)))
        latent = posterior.rsample()
        config = self.config
        losses = {"kl": config.kl_weight * kl_divergence(posterior, prior).sum(dim=2).mean()}
        if config.rgb_weight:
            target = self.rgb_scale(images.flatten(0, 1))
            losses["rgb"] = config.rgb_weight * functional.mse_loss(self.rgb(latent).flatten(0, 1), target)
        if config.flow_weight:
            flow = resized(flows.flatten(0, 1)[..., None], config.flow.shape).clamp(-LARGEST_FLOW, LARGEST_FLOW)
            target = torch.cat((flow, flow.relu(), (-flow).relu()), dim=3) / FLOW_UNIT
            losses["flow"] = config.flow_weight * functional.mse_loss(self.flow(latent).flatten(0, 1), target)
        return losses

    def reconstruct(self, latent: Tensor) -> tuple[Tensor, Tensor]:
        """Decodes the tail's frames as uint8, and its changes of depth in metres."""
        return self.rgb_scale.inverse(self.rgb(latent)), self.flow(latent)[..., 0] * FLOW_UNIT


def _normal(values: Tensor) -> Normal:
    mean, spread = values.float().chunk(2, dim=-1)
    return Normal(mean, functional.softplus(spread) + 1e-3, validate_args=False)
