"""Layers that the networks share."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional

from wrenchbench.envs.sensors import STEPS_PER_FRAME
from wrenchbench.policies.config import FRAMES, Activation, TransformerConfig
from wrenchbench.policies.muse.config import NetworkConfig

READOUT_GRID = 4


def mlp(*sizes: int) -> nn.Sequential:
    """Builds linear layers of these sizes, with a GELU between each and the next."""
    layers: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(sizes):
        layers += [nn.Linear(inputs, outputs), nn.GELU()]
    return nn.Sequential(*layers[:-1])


class Residual(nn.Sequential):
    """A pre-norm MLP with a skip."""

    def __init__(self, width: int, hidden: int, activation: Activation = "relu") -> None:
        nonlinearity = nn.GELU() if activation == "gelu" else nn.ReLU()
        super().__init__(nn.LayerNorm(width), nn.Linear(width, hidden), nonlinearity, nn.Linear(hidden, width))

    def forward(self, values: Tensor) -> Tensor:
        """Adds the MLP's output to `values` (..., width)."""
        return values + super().forward(values)


def zeroed(layer: nn.Linear) -> nn.Linear:
    """Sets a layer's weight and bias to zero, and returns it."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def learned(*shape: int) -> nn.Parameter:
    """Makes a learned embedding, which starts as small random values."""
    return nn.Parameter(0.1 * torch.randn(shape))


def repeated(rows: Tensor, count: int) -> Tensor:
    """Stacks whole copies of `rows`, up to `count` rows."""
    return rows if len(rows) == count else torch.cat([rows] * (count // len(rows)))


class PatchStem(nn.Module):
    """Turns frame latents into tokens. The instruction modulates every patch before neighbours are merged."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.frames = config.frames_per_token
        self.patches = config.patches_per_token
        self.side = config.tokenizer.grid // self.patches
        self.tokens = FRAMES // self.frames * self.side**2
        self.patch_size = self.frames * config.tokenizer.channels
        self.embed = nn.Linear(self.patch_size, config.patch_width)
        self.position = learned(self.tokens, self.patches**2, config.patch_width)
        self.film = nn.Linear(config.width, 2 * config.patch_width)
        self.merge = nn.Linear(self.patches**2 * config.patch_width, config.width)

    def fold(self, latents: Tensor) -> Tensor:
        """Groups (n, FRAMES, grid, grid, channels) into (n, tokens, patches in a token, patch_size)."""
        count = len(latents)
        channels = latents.shape[-1]
        parts = latents.view(count, -1, self.frames, self.side, self.patches, self.side, self.patches, channels)
        # The new order is the token's time, row and column, the patch's row and column, the frame and the channel.
        return parts.permute(0, 1, 3, 5, 4, 6, 2, 7).reshape(count, self.tokens, self.patches**2, self.patch_size)

    def forward(self, latents: Tensor, language: Tensor, future: Tensor | None = None) -> Tensor:
        """Returns the tokens (n, tokens, width).

        `future` holds embedded patches to add, which is the same as joining them along the channels.
        """
        gain, shift = self.film(language)[:, None, None].chunk(2, dim=-1)
        patches = self.embed(self.fold(latents))
        if future is not None:
            patches = patches + future
        modulated = torch.addcmul(shift, patches + self.position.to(patches.dtype), 1 + gain)
        return self.merge(modulated.relu().flatten(2))


class Readout(nn.Module):
    """Pools visual tokens into one vector that keeps where things are, on a coarse grid."""

    def __init__(self, config: NetworkConfig, side: int) -> None:
        super().__init__()
        self.side = side
        self.cells = min(side, READOUT_GRID)
        self.narrow = nn.Linear(config.width, config.width // 4)
        self.mix = nn.Linear(
            FRAMES // config.frames_per_token * self.cells**2 * (config.width // 4), config.summary_width
        )

    def forward(self, tokens: Tensor) -> Tensor:
        """Maps (n, tokens, width) to (n, summary_width)."""
        grid = self.narrow(tokens)
        if self.side > self.cells:
            images = grid.unflatten(1, (-1, self.side, self.side)).movedim(-1, 2).flatten(1, 2)
            grid = functional.adaptive_avg_pool2d(images, self.cells)
        return self.mix(grid.flatten(1))


class WrenchEncoder(nn.Module):
    """Turns whitened histories (n, HORIZON, samples, 2 × channels) into a token for each finger and frame.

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
        """Returns (len(present), 2 × FRAMES, width). `present` may hold several runs of the n rows."""
        squashed = history * (1 + history.abs() / 2).rsqrt()  # light touches stay large beside hard ones
        windows = (finger.reshape(len(history), FRAMES, -1) for finger in squashed.chunk(2, dim=-1))
        tokens = torch.cat([encode(window) for encode, window in zip(self.fingers, windows, strict=True)], dim=1)
        shown = torch.where(present[:, None, None], repeated(tokens, len(present)), self.mask)
        return (shown + self.position).to(tokens.dtype)


class Attention(nn.Module):
    """Multi-head attention from tokens to a context."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.out = nn.Linear(width, width)

    def forward(self, tokens: Tensor, context: Tensor) -> Tensor:
        """Returns what each of `tokens` (n, tokens, width) reads from `context` (n, others, width)."""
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
        self.norm = nn.LayerNorm(width)
        self.attention = Attention(width, heads)
        self.mlp = Residual(width, mlp_ratio * width, activation)

    def forward(self, tokens: Tensor, first_only: bool = False) -> Tensor:
        """Transforms (n, tokens, width). With `first_only`, only the first token is computed and returned."""
        normed = self.norm(tokens)
        if first_only:
            return self.mlp(tokens[:, :1] + self.attention(normed[:, :1], normed))
        return self.mlp(tokens + self.attention(normed, normed))


def blocks(config: TransformerConfig, activation: Activation = "relu") -> nn.ModuleList:
    """Builds the layers of a transformer."""
    return nn.ModuleList(Block(config.width, config.heads, config.mlp_ratio, activation) for _ in range(config.layers))


class GatedCrossAttention(nn.Module):
    """An adapter. With its gate starting at zero, adding it changes nothing at first."""

    def __init__(self, width: int, heads: int, gate: float = 0.0) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.attention = Attention(width, heads)
        self.gate = nn.Parameter(torch.tensor(gate))

    def forward(self, tokens: Tensor, context: Tensor) -> Tensor:
        """Adds to `tokens` a gated share of what they read from `context`."""
        return tokens + self.gate * self.attention(self.norm(tokens), context)


class FilmAdapter(nn.Module):
    """An adapter that scales and shifts every token by the mean of its context. It too changes nothing at first."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.film = zeroed(nn.Linear(width, 2 * width))

    def forward(self, tokens: Tensor, context: Tensor) -> Tensor:
        """Modulates `tokens` (n, tokens, width) by `context` (n, others, width)."""
        gain, shift = self.film(context.mean(dim=1, keepdim=True)).chunk(2, dim=-1)
        return torch.addcmul(shift, tokens, 1 + gain)
