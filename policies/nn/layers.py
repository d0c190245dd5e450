"""Layers that the networks share."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional

from wrenchbench.policies.config import Activation, TransformerConfig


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
