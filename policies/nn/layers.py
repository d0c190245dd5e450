"""Layers that the networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from wrenchbench.envs.sensors import STEPS_PER_FRAME
from wrenchbench.policies.config import FRAMES, Activation, TransformerConfig
from wrenchbench.policies.muse.config import NetworkConfig

READOUT_GRID = 4


def mlp(*sizes: int) -> nn.Sequential:
    layers = [layer for i in range(len(sizes) - 1) for layer in (nn.Linear(sizes[i], sizes[i + 1]), nn.GELU())]
    return nn.Sequential(*layers[:-1])


class Residual(nn.Sequential):
    """A pre-norm MLP with a skip."""

    def __init__(self, width: int, hidden: int, activation: Activation = "relu") -> None:
        bend = nn.GELU() if activation == "gelu" else nn.ReLU()
        super().__init__(nn.LayerNorm(width), nn.Linear(width, hidden), bend, nn.Linear(hidden, width))

    def forward(self, values: Tensor) -> Tensor:
        return values + super().forward(values)


def zeroed(layer: nn.Linear) -> nn.Linear:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def learned(*shape: int) -> nn.Parameter:
    return nn.Parameter(0.1 * torch.randn(shape))


def repeated(rows: Tensor, count: int) -> Tensor:
    """Whole copies of `rows`, up to `count` rows."""
    return rows if len(rows) == count else torch.cat([rows] * (count // len(rows)))


class PatchStem(nn.Module):
    """Frame latents -> tokens. The instruction modulates every patch before neighbours are merged."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.frames, self.patches = config.frames_per_token, config.patches_per_token
        self.side = config.tokenizer.grid // self.patches
        self.tokens = FRAMES // self.frames * self.side**2
        self.patch_size = self.frames * config.tokenizer.channels
        self.embed = nn.Linear(self.patch_size, config.patch_width)
        self.position = learned(self.tokens, self.patches**2, config.patch_width)
        self.film = nn.Linear(config.width, 2 * config.patch_width)
        self.merge = nn.Linear(self.patches**2 * config.patch_width, config.width)

    def fold(self, latents: Tensor) -> Tensor:
        """(n, FRAMES, grid, grid, channels) -> (n, tokens, patches in a token, patch_size)."""
        parts = latents.view(
            len(latents), -1, self.frames, self.side, self.patches, self.side, self.patches, latents.shape[-1]
        )
        return parts.permute(0, 1, 3, 5, 4, 6, 2, 7).reshape(
            len(latents), self.tokens, self.patches**2, self.patch_size
        )

    def forward(self, latents: Tensor, language: Tensor, future: Tensor | None = None) -> Tensor:
        """`future` holds embedded patches to add, which is the same as joining them along the channels."""
        gain, shift = self.film(language)[:, None, None].chunk(2, dim=-1)
        patches = self.embed(self.fold(latents))
        if future is not None:
            patches = patches + future
        return self.merge(torch.addcmul(shift, patches + self.position.to(patches.dtype), 1 + gain).relu().flatten(2))


class Readout(nn.Module):
    """Visual tokens -> one vector that keeps where things are, on a coarse grid."""

    def __init__(self, config: NetworkConfig, side: int) -> None:
        super().__init__()
        self.side, self.cells = side, min(side, READOUT_GRID)
        self.narrow = nn.Linear(config.width, config.width // 4)
        self.mix = nn.Linear(
            FRAMES // config.frames_per_token * self.cells**2 * (config.width // 4), config.summary_width
        )

    def forward(self, tokens: Tensor) -> Tensor:
        grid = self.narrow(tokens)
        if self.side > self.cells:
            images = grid.unflatten(1, (-1, self.side, self.side)).movedim(-1, 2).flatten(1, 2)
            grid = functional.adaptive_avg_pool2d(images, self.cells)
        return self.mix(grid.flatten(1))


class WrenchEncoder(nn.Module):
    """Whitened histories (n, HORIZON, samples, 2 × channels) -> a token for each finger and frame.

    This is a causal convolution whose kernel and stride are a frame's samples, with two pointwise layers after it.
    Rows without force get the mask token.
    """

    def __init__(self, step_size: int, width: int) -> None:
        super().__init__()
        self.fingers = nn.ModuleList(
            mlp(STEPS_PER_FRAME * step_size, max(width // 4, 96), max(width // 2, 96), width) for _ in range(2)
        )
        self.mask = learned(width)
        self.position = learned(2 * FRAMES, width)

    def forward(self, history: Tensor, present: Tensor) -> Tensor:
        squashed = history * (1 + history.abs() / 2).rsqrt()  # light touches stay large beside hard ones
        windows = (finger.reshape(len(history), FRAMES, -1) for finger in squashed.chunk(2, dim=-1))
        tokens = torch.cat([encode(window) for encode, window in zip(self.fingers, windows, strict=True)], dim=1)
        return (torch.where(present[:, None, None], repeated(tokens, len(present)), self.mask) + self.position).to(
            tokens.dtype
        )


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key_value, self.out = (
            nn.Linear(width, width),
            nn.Linear(width, 2 * width),
            nn.Linear(width, width),
        )

    def forward(self, tokens: Tensor, context: Tensor) -> Tensor:
        query = self.query(tokens).unflatten(2, (self.heads, -1)).transpose(1, 2)
        key, value = self.key_value(context).unflatten(2, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)
        if tokens.is_cuda:
            mixed = functional.scaled_dot_product_attention(query, key, value)
        else:  # on a CPU, the fused kernel's bfloat16 backward pass is several times slower on short sequences
            mixed = (query @ key.transpose(2, 3) * query.shape[-1] ** -0.5).softmax(dim=-1) @ value
        return self.out(mixed.transpose(1, 2).flatten(2))


class Block(nn.Module):
    """A pre-norm transformer layer."""

    def __init__(self, width: int, heads: int, mlp_ratio: int, activation: Activation) -> None:
        super().__init__()
        self.norm, self.attention = nn.LayerNorm(width), Attention(width, heads)
        self.mlp = Residual(width, mlp_ratio * width, activation)

    def forward(self, tokens: Tensor, first_only: bool = False) -> Tensor:
        normed = self.norm(tokens)
        if first_only:
            return self.mlp(tokens[:, :1] + self.attention(normed[:, :1], normed))
        return self.mlp(tokens + self.attention(normed, normed))


def blocks(config: TransformerConfig, activation: Activation = "relu") -> nn.ModuleList:
    return nn.ModuleList(Block(config.width, config.heads, config.mlp_ratio, activation) for _ in range(config.layers))


class GatedCrossAttention(nn.Module):
    """An adapter. With its gate starting at zero, adding it changes nothing at first."""

    def __init__(self, width: int, heads: int, gate: float = 0.0) -> None:
        super().__init__()
        self.norm, self.attention = nn.LayerNorm(width), Attention(width, heads)
        self.gate = nn.Parameter(torch.tensor(gate))

    def forward(self, tokens: Tensor, context: Tensor) -> Tensor:
        return tokens + self.gate * self.attention(self.norm(tokens), context)


class FilmAdapter(nn.Module):
    """An adapter that scales and shifts every token by the mean of its context. It too changes nothing at first."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.film = zeroed(nn.Linear(width, 2 * width))

    def forward(self, tokens: Tensor, context: Tensor) -> Tensor:
        gain, shift = self.film(context.mean(dim=1, keepdim=True)).chunk(2, dim=-1)
        return torch.addcmul(shift, tokens, 1 + gain)
