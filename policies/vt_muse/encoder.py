"""VT-MUSE's encoder: two ViTs and a task token (Stage I), and a latent model on their frozen tokens (Stage II)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from wrenchbench.policies.model import Model
from wrenchbench.policies.nn.layers import Attention, learned
from wrenchbench.policies.vt_muse.config import EncoderConfig
from wrenchbench.policies.vt_muse.latent import LatentModel
from wrenchbench.policies.vt_muse.parts import Vit


class _Streams(NamedTuple):
    visual: Tensor  # (n, window, width)
    tactile: Tensor  # (n, window, width)
    task: Tensor  # (n, 1, width): what the task token read from both

    def states(self) -> Tensor:
        """Returns each slot's state, the mean of its two normalised tokens."""
        return (functional.normalize(self.visual, dim=2) + functional.normalize(self.tactile, dim=2)) / 2


class Encoder(Model):
    """Encodes a window of camera frames and tactile images as the features that a policy reads.

    Windows are oldest first. `visual` and `tactile` are the ViTs' tokens, (n, window, width), and `task` is (n,).
    """

    config: EncoderConfig

    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.config = config
        width = config.width
        self.vision = Vit(config.vision, width)
        self.touch = Vit(config.touch, width)
        self.modality = learned(2, 1, 1, width)
        self.slot = learned(config.window, width)
        self.time = learned(width)
        self.mask = learned(width)
        self.task = learned(len(config.tasks), width)
        self.retrieve = Attention(width, config.heads)
        self.latent = LatentModel(config, config.latent) if config.latent else None
        if self.latent:
            self.vision.requires_grad_(False)
            self.touch.requires_grad_(False)

    def forward(self, images: Tensor, touch: Tensor, task: Tensor) -> Tensor:
        """Returns the features of uint8 windows (n, window, rows, columns, 3)."""
        return self.features(*self.tokens(images, touch), task)

    def tokens(self, images: Tensor, touch: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the ViTs' visual and tactile tokens, each (..., width)."""
        return self.vision(images), self.touch(touch)

    def features(self, visual: Tensor, tactile: Tensor, task: Tensor) -> Tensor:
        """Returns the prior's mean (n, tail, width), or each slot's state after Stage I alone.

        The tail's images are hidden.
        """
        streams = self._without_tail(visual, tactile, task)
        if not self.latent:
            return streams.states()
        return self.latent.prior_mean(self.latent.state(*streams))

    def losses(self, task: Tensor, **batch: Tensor) -> dict[str, Tensor]:
        """Returns Stage II's losses if the encoder has a latent model, and otherwise Stage I's."""
        if not self.latent:
            return self._alignment_losses(self.vision(batch["images"]), self.touch(batch["touch"]), task)
        state = self.latent.state(*self._without_tail(batch["visual"], batch["tactile"], task))
        return self.latent.losses(state, batch["visual"][:, -self.config.tail :], batch["images"], batch["flows"])

    def _without_tail(self, visual: Tensor, tactile: Tensor, task: Tensor) -> _Streams:
        hidden = torch.arange(self.config.window, device=self.device) >= self.config.window - self.config.tail
        return self._streams(visual, tactile, task, hidden)

    def _streams(self, visual: Tensor, tactile: Tensor, task: Tensor, hidden: Tensor) -> _Streams:
        """Adds the embeddings and the task's context to both streams.

        The task token reads each stream apart. Context that they shared would give the cross-modal pairs away.
        """
        ages = torch.linspace(-1, 0, self.config.window, device=self.device)[:, None]
        tokens = torch.stack((torch.where(hidden[..., None], self.mask, visual), tactile))
        tokens = (tokens + self.modality + self.slot + ages * self.time).flatten(0, 1)
        query = self.task[task].repeat(2, 1)[:, None]
        context = query + self.retrieve(query, tokens)
        visual, tactile = (tokens + context).chunk(2)
        return _Streams(visual, tactile, task=context.unflatten(0, (2, -1)).mean(dim=0))

    def _alignment_losses(self, visual: Tensor, tactile: Tensor, task: Tensor) -> dict[str, Tensor]:
        config = self.config
        masks = torch.rand(2, *visual.shape[:2], device=self.device) < config.mask_share
        first, second = (self._streams(visual, tactile, task, mask).states() for mask in masks)
        whole = self._streams(visual, tactile, task, torch.zeros_like(masks[0]))
        states = whole.states()
        return {
            "cross": config.cross_weight * info_nce(whole.visual, whole.tactile, config.temperature),
            "temporal": config.temporal_weight * info_nce(states[:, :-1], states[:, 1:], config.temperature),
            "consistency": config.consistency_weight * (1 - nn.CosineSimilarity(dim=2)(first, second).mean()),
        }


def info_nce(first: Tensor, second: Tensor, temperature: float) -> Tensor:
    """Returns the symmetric contrastive loss of (n, slots, width).

    In each slot, a row's own partner is its positive.
    """
    first, second = (functional.normalize(side.float(), dim=2).transpose(0, 1) for side in (first, second))
    logits = (first @ second.mT).float() / temperature
    return -(logits.log_softmax(dim=1) + logits.log_softmax(dim=2)).diagonal(dim1=1, dim2=2).mean() / 2
