"""The layers that only MuSe and Diffusion Policy have: for video tokens, and for force."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from wrenchbench.envs.sensors import STEPS_PER_FRAME
from wrenchbench.policies.config import FRAMES
from wrenchbench.policies.muse.config import NetworkConfig
from wrenchbench.policies.nn.layers import learned, mlp, repeated, zeroed

READOUT_GRID = 4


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


class FilmAdapter(nn.Module):
    """An adapter that scales and shifts every token by the mean of its context. It too changes nothing at first."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.film = zeroed(nn.Linear(width, 2 * width))

    def forward(self, tokens: Tensor, context: Tensor) -> Tensor:
        """Modulates `tokens` (n, tokens, width) by `context` (n, others, width)."""
        gain, shift = self.film(context.mean(dim=1, keepdim=True)).chunk(2, dim=-1)
        return torch.addcmul(shift, tokens, 1 + gain)
