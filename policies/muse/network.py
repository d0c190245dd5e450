"""MuSe's network: a masked video-action transformer, with force fused early as tokens and late through adapters."""

import torch
from torch import Tensor, nn

from wrenchbench.policies.config import ACTION_SIZE, FRAMES, HORIZON
from wrenchbench.policies.muse import modes
from wrenchbench.policies.muse.base import Context, Future, Network
from wrenchbench.policies.muse.config import NetworkConfig
from wrenchbench.policies.muse.layers import FilmAdapter, PatchStem, Readout
from wrenchbench.policies.nn import diffusion, pretrained
from wrenchbench.policies.nn.layers import Block, GatedCrossAttention, learned, repeated, zeroed


class Muse(Network):
    """Predicts actions, wrenches and future frames from one transformer's tokens."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config)
        self.stem = PatchStem(config)
        self.future_frames = nn.Linear(self.stem.patch_size, config.patch_width)
        self.future_actions = nn.Linear(HORIZON * ACTION_SIZE, config.width)
        self.position = learned(self.stem.tokens, config.width)
        self.blocks = nn.ModuleList(
            Block(config.width, config.heads, config.mlp_ratio, config.activation) for _ in range(config.layers)
        )
        self.norm = nn.LayerNorm(config.width)
        self.readout = Readout(config, self.stem.side)
        self.action_head = diffusion.ChunkHead(ACTION_SIZE, config.summary_width, config.action_head)
        self.video_condition = nn.Linear(config.width, config.video_head.width)
        token_size = self.stem.patches**2 * self.stem.patch_size
        self.video_head = diffusion.MlpDenoiser(token_size, config.video_head.width, config.video_head.depth)
        self.early_fusion = config.early_fusion if config.force else "none"
        if config.force:
            self.read_wrenches = zeroed(nn.Linear(2 * FRAMES * config.width, config.summary_width, bias=False))
        if self.early_fusion in ("linear", "additive"):
            # Widening a projection to take more channels is the same as adding a projection of those alone.
            mix = nn.Linear(2 * config.frames_per_token * config.width, config.width, bias=False)
            self.mix_wrenches = zeroed(mix) if self.early_fusion == "additive" else mix
        self.adapters = nn.ModuleDict()
        if config.force and config.late_fusion != "none":
            for layer in list(reversed(range(config.layers)))[: config.adapters]:
                if config.late_fusion == "film":
                    self.adapters[str(layer)] = FilmAdapter(config.width)
                else:
                    self.adapters[str(layer)] = GatedCrossAttention(config.width, config.heads)

    def take_pretrained_weights(self) -> None:
        """Fills the transformer from the MAR checkpoint that the settings name, if they name one."""
        if self.config.backbone:
            pretrained.load_mar_blocks(self.blocks, self.config.backbone)

    def encode(
        self, context: Context, future_frames: Tensor | None = None, future_actions: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Returns the backbone's visual tokens, and their summary.

        The future comes embedded, with zeros where it is masked.
        """
        language = self.embed_language(context)
        state = self.embed_state(context)
        if future_actions is not None:
            state = state + future_actions
        visual = self.stem(context.frames, language, future_frames)
        tokens = torch.cat((language[:, None], visual + state[:, None] + self.position.to(visual.dtype)), dim=1)
        if self.config.force:
            wrenches = self.embed_wrenches(context)
            tokens = self._fuse_early(repeated(tokens, len(wrenches)), wrenches)
        for layer, block in enumerate(self.blocks):
            tokens = block(tokens)
            if str(layer) in self.adapters:
                tokens = self.adapters[str(layer)](tokens, wrenches)
        visual = self.norm(tokens[:, -self.stem.tokens :])
        features = self.readout(visual)
        if self.config.force:  # every kind of fusion has this short way to the heads
            felt = tokens[:, : 2 * FRAMES] if self.early_fusion == "tokens" else wrenches
            features = features + self.read_wrenches(felt.flatten(1))
        return visual, self.condense(features, language, state)

    def _fuse_early(self, tokens: Tensor, wrenches: Tensor) -> Tensor:
        if self.early_fusion == "none":
            return tokens
        if self.early_fusion == "tokens":
            return torch.cat((wrenches, tokens), dim=1)
        # Each visual token gets both fingers' embeddings of its own frames.
        moments = wrenches.unflatten(1, (2, -1, self.stem.frames)).transpose(1, 2).flatten(2)
        mixed = self.mix_wrenches(moments).repeat_interleave(self.stem.side**2, dim=1)
        return tokens + nn.functional.pad(mixed, (0, 0, 1, 0))

    def summarise(self, context: Context) -> Tensor:
        """Returns the heads' condition (n, summary_width), with all of the future masked."""
        _, summary = self.encode(context)
        return summary

    def losses(self, context: Context, future: Future) -> dict[str, Tensor]:
        """Draws a training mode for each row, and returns the losses of what those modes predict."""
        frames = self.stem.fold(future.frames)
        draw = modes.draw(self.config.mode_weights, len(frames), self.stem.side**2, frames.device)
        shown = draw.shown.repeat(1, self.stem.tokens // self.stem.side**2)
        patches = self.future_frames(frames[shown].float())
        future_frames = patches.new_zeros((*shown.shape, *patches.shape[1:])).index_put((shown,), patches)
        future_actions = self.future_actions(self.action_scale(future.actions).flatten(1)) * draw.shows_actions[:, None]
        tokens, summary = self.encode(context, future_frames, future_actions)
        losses = self.head_losses(summary, future, draw.predicts_actions)
        sampled = torch.rand_like(shown, dtype=torch.float) < self.config.video_loss_share
        scored = draw.predicts_video[:, None] & ~shown & sampled
        clean = frames[scored].flatten(1).float()
        error = diffusion.squared_error(self.video_head, clean, self.video_condition(tokens[scored]))
        return losses | {"video": self.config.video_loss_weight * error.sum() / max(error.numel(), 1)}

    def predict_frames(self, context: Context, steps: int) -> Tensor:
        """Samples the next four frames' latents, in the layout of `PatchStem.fold`."""
        tokens, _ = self.encode(context)
        condition = self.video_condition(tokens).flatten(0, 1)
        shape = (len(context.frames), self.stem.tokens, self.stem.patches**2, self.stem.patch_size)
        noise = torch.randn(shape, device=condition.device).view(len(condition), -1)
        return diffusion.sample(self.video_head, noise, condition, steps).view(shape)
