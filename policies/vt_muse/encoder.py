"""VT-MUSE's encoder: two ViTs and a task token (Stage I), and a latent model on their frozen tokens (Stage II)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from wrenchbench.policies.model import Model
from wrenchbench.policies.nn.layers import Attention, learned
from wrenchbench.policies.vt_muse.config import EncoderConfig
from wrenchbench.policies.vt_muse.latent import LatentModel
from wrenchbench.policies.vt_muse.parts import Vit


class Encoder(Model):
    """Windows are oldest first. `visual` and `tactile` are the ViTs' tokens, (n, window, width), and `task` is (n,)."""

    config: EncoderConfig

    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.vision, self.touch = Vit(config.vision, width), Vit(config.touch, width)
        self.modality, self.slot, self.time = learned(2, 1, 1, width), learned(config.window, width), learned(width)
        self.mask, self.task = learned(width), learned(len(config.tasks), width)
        self.retrieve = Attention(width, config.heads)
        self.latent = LatentModel(config, config.latent) if config.latent else None
        if self.latent:
            self.vision.requires_grad_(False)
            self.touch.requires_grad_(False)

    def forward(self, images: Tensor, touch: Tensor, task: Tensor) -> Tensor:
        """The features that a policy reads, of uint8 windows (n, window, rows, columns, 3)."""
        return self.features(*self.tokens(images, touch), task)

    def tokens(self, images: Tensor, touch: Tensor) -> tuple[Tensor, Tensor]:
        return self.vision(images), self.touch(touch)

    def features(self, visual: Tensor, tactile: Tensor, task: Tensor) -> Tensor:
        """The prior's mean (n, tail, width); after Stage I alone, each slot's state. The tail's images are hidden."""
        streams = self._without_tail(visual, tactile, task)
        return self.latent.prior_mean(self.latent.state(*streams)) if self.latent else _states(*streams[:2])

    def losses(self, task: Tensor, **batch: Tensor) -> dict[str, Tensor]:
        if not self.latent:
            return self._alignment_losses(self.vision(batch["images"]), self.touch(batch["touch"]), task)
        state = self.latent.state(*self._without_tail(batch["visual"], batch["tactile"], task))
        return self.latent.losses(state, batch["visual"][:, -self.config.tail :], batch["images"], batch["flows"])

    def _without_tail(self, visual: Tensor, tactile: Tensor, task: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        hidden = torch.arange(self.config.window, device=self.device) >= self.config.window - self.config.tail
        return self._streams(visual, tactile, task, hidden)

    def _streams(self, visual: Tensor, tactile: Tensor, task: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Both streams with their embeddings and the task's context, and that context (n, 1, width).

        The task token reads each stream apart. Context that they shared would give the cross-modal pairs away.
        """
        ages = torch.linspace(-1, 0, self.config.window, device=self.device)[:, None]
        tokens = torch.stack((torch.where(hidden[..., None], self.mask, visual), tactile))
        tokens = (tokens + self.modality + self.slot + ages * self.time).flatten(0, 1)
        query = self.task[task].repeat(2, 1)[:, None]
        context = query + self.retrieve(query, tokens)
        visual, tactile = (tokens + context).chunk(2)
        return visual, tactile, context.unflatten(0, (2, -1)).mean(dim=0)

    def _alignment_losses(self, visual: Tensor, tactile: Tensor, task: Tensor) -> dict[str, Tensor]:
        config = self.config
        masks = torch.rand(2, *visual.shape[:2], device=self.device) < config.mask_share
        first, second = (_states(*self._streams(visual, tactile, task, mask)[:2]) for mask in masks)
        visual, tactile, _ = self._streams(visual, tactile, task, torch.zeros_like(masks[0]))
        states = _states(visual, tactile)
        return {
            "cross": config.cross_weight * info_nce(visual, tactile, config.temperature),
            "temporal": config.temporal_weight * info_nce(states[:, :-1], states[:, 1:], config.temperature),
            "consistency": config.consistency_weight * (1 - nn.CosineSimilarity(dim=2)(first, second).mean()),
        }


def info_nce(first: Tensor, second: Tensor, temperature: float) -> Tensor:
    """The symmetric loss of (n, slots, width). In each slot, a row's own partner is its positive."""
    first, second = (functional.normalize(side.float(), dim=2).transpose(0, 1) for side in (first, second))
    logits = (first @ second.mT).float() / temperature
    return -(logits.log_softmax(dim=1) + logits.log_softmax(dim=2)).diagonal(dim1=1, dim2=2).mean() / 2


def _states(visual: Tensor, tactile: Tensor) -> Tensor:
    return (functional.normalize(visual, dim=2) + functional.normalize(tactile, dim=2)) / 2
