"""The action-chunking transformer (Zhao et al., ACT), on any observation tokens."""

import torch
from torch import Tensor, nn

from wrenchbench.policies.config import HORIZON, TransformerConfig
from wrenchbench.policies.nn.layers import GatedCrossAttention, blocks, learned, mlp

FIRST_GATE = 0.1


class ChunkTransformer(nn.Module):
    """A conditional VAE of action chunks.

    With a `memory_width`, the action tokens read a memory after the two middle layers.
    """

    def __init__(
        self,
        config: TransformerConfig,
        tokens: int,
        action_size: int,
        steps_per_token: int,
        style_size: int,
        memory_width: int | None = None,
    ) -> None:
        super().__init__()
        width = config.width
        self.tokens = 1 + tokens  # the style comes first
        self.position = learned(self.tokens + HORIZON // steps_per_token, width)
        self.posterior = mlp(HORIZON * action_size + width, width // 2, 2 * style_size)
        self.style = nn.Linear(style_size, width)
        self.blocks = blocks(config)
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, steps_per_token * action_size))
        self.readers = nn.ModuleDict()
        if memory_width:
            self.adapter = nn.Sequential(nn.LayerNorm(memory_width), *mlp(memory_width, width, width))
            first_reader = max(config.layers // 2 - 1, 0)
            for layer in range(first_reader, min(first_reader + 2, config.layers)):
                self.readers[str(layer)] = GatedCrossAttention(width, config.heads, FIRST_GATE)

    def forward(self, observed: Tensor, memory: Tensor | None, style: Tensor | None = None) -> Tensor:
        """Decodes a chunk (n, HORIZON, action_size). Without a `style`, it uses the prior's mean."""
        first = self.style.bias.expand(len(observed), -1) if style is None else self.style(style)
        given = torch.cat((first[:, None].to(observed.dtype), observed), dim=1)
        tokens = nn.functional.pad(given, (0, 0, 0, len(self.position) - self.tokens)) + self.position
        adapted = self.adapter(memory) if self.readers else None
        for layer, block in enumerate(self.blocks):
            tokens = block(tokens)
            if str(layer) in self.readers:
                read = self.readers[str(layer)](tokens[:, self.tokens :], adapted)
                tokens = torch.cat((tokens[:, : self.tokens], read), dim=1)
        return self.head(tokens[:, self.tokens :]).view(len(tokens), HORIZON, -1)

    def errors(
        self, observed: Tensor, memory: Tensor | None, actions: Tensor, weights: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Returns the weighted L1 error and the KL divergence. The posterior sees the chunk and the first token."""
        posterior = self.posterior(torch.cat((actions.flatten(1), observed[:, 0]), dim=1))
        mean, log_variance = posterior.float().chunk(2, dim=1)
        style = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        error = (self(observed, memory, style).float() - actions).abs().mean(dim=2)
        divergence = (mean.square() + log_variance.exp() - 1 - log_variance).sum(dim=1).mean() / 2
        return (error * weights).sum() / weights.sum(), divergence
