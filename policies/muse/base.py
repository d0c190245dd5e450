"""What MuSe and Diffusion Policy share: frozen encoders and normalisers, diffusion heads, and one way to sample."""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from wrenchbench.policies.config import ACTION_SIZE, HORIZON, PROPRIO_SIZE, Deployment
from wrenchbench.policies.model import Model
from wrenchbench.policies.muse.config import NetworkConfig
from wrenchbench.policies.muse.encoders import Tokenizer
from wrenchbench.policies.nn import diffusion
from wrenchbench.policies.nn.layers import Residual, WrenchEncoder, learned, mlp, repeated
from wrenchbench.policies.nn.normalise import Standardiser, WrenchWhitener


class Context(NamedTuple):
    """What a policy knows when it decides, for n decisions."""

    frames: Tensor  # (n, FRAMES, grid, grid, channels), oldest first
    proprio: Tensor  # (n, 16)
    past: Tensor  # (n, HORIZON, ACTION_SIZE), latest first
    text: Tensor  # (n, text_size)
    wrenches: Tensor  # (n, HORIZON, samples, 2 × channels) of the config's modality, oldest first
    has_past: Tensor  # (n,) each
    has_text: Tensor
    has_wrenches: Tensor  # or several runs of n, each of which gets its own summaries while they share the rest


class Future(NamedTuple):
    """What followed."""

    frames: Tensor
    actions: Tensor
    wrenches: Tensor
    weights: Tensor  # (n, HORIZON): how much each step counts
    has_wrenches: Tensor


class Network(Model):
    config: NetworkConfig
    action_head: nn.Module

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.tokenizer = Tokenizer(config.tokenizer)
        self.action_scale = Standardiser(ACTION_SIZE, floor=0.01)
        self.proprio_scale = Standardiser(PROPRIO_SIZE, floor=0.02)
        self.language = mlp(config.text_size, config.width, config.width)
        self.no_language = learned(config.width)
        self.state = mlp(PROPRIO_SIZE + HORIZON * ACTION_SIZE + 1, config.width, config.width)
        self.join = nn.Linear(2 * config.width, config.summary_width)
        self.refine = nn.Sequential(
            *(Residual(config.summary_width, config.summary_width) for _ in range(config.summary_depth))
        )
        if config.force:
            samples, channels = config.modality.shape
            self.wrench_scale = WrenchWhitener(config.modality)
            self.wrench_encoder = WrenchEncoder(samples * channels, config.width)
            self.wrench_head = diffusion.ChunkHead(2 * samples * channels, config.summary_width, config.wrench_head)

    @abstractmethod
    def summarise(self, context: Context) -> Tensor:
        """The heads' condition, (n, summary_width)."""

    def take_pretrained_weights(self) -> None:
        """Loads whatever trainable weights the config names, before training from nothing."""

    def noises(self, rng: np.random.Generator, settings: Deployment, count: int = 1) -> list[np.ndarray | None]:
        """Where `count` decisions' actions and wrenches start from. numpy draws them, the same on any processor."""
        samples, channels = self.config.modality.shape
        shapes = [(count, HORIZON, ACTION_SIZE), (settings.wrench_samples * count, HORIZON, samples, 2 * channels)]
        drawn = [
            settings.temperature * rng.standard_normal(shape, np.float32) for shape in shapes[: 1 + self.config.force]
        ]
        return [*drawn, None][:2]

    def predict(self, actions: Tensor, wrenches: Any, *context: Tensor, history_weight: float, steps: int) -> tuple:
        """Denoises `noises` into actions and, if the network has force, the mean of its samples of wrenches."""
        summary = self.blend_summaries(Context(*context), history_weight)
        actions = self.action_scale.inverse(diffusion.sample(self.action_head, actions, summary, steps))
        if not self.config.force:
            return (actions,)
        samples = len(wrenches) // len(summary)
        wrenches = diffusion.sample(self.wrench_head, wrenches, summary.repeat(samples, 1), steps)
        return actions, self.wrench_scale.inverse(wrenches.unflatten(0, (samples, -1)).mean(dim=0))

    def blend_summaries(self, context: Context, weight: float) -> Tensor:
        """The summary with the force history masked at a `weight` of 0, that with it at 1, and a line between."""
        shown, masked = context.has_wrenches, torch.zeros_like(context.has_wrenches)
        if weight in (0, 1):
            return self.summarise(context._replace(has_wrenches=shown if weight else masked))
        without, given = self.summarise(context._replace(has_wrenches=torch.cat((masked, shown)))).chunk(2)
        return without.lerp(given, weight)

    def embed_language(self, context: Context) -> Tensor:
        language = self.language(context.text)
        return torch.where(context.has_text[:, None], language, self.no_language.to(language.dtype))

    def embed_state(self, context: Context) -> Tensor:
        shown = context.has_past[:, None]
        past = self.action_scale(context.past).flatten(1) * shown
        return self.state(torch.cat((self.proprio_scale(context.proprio).asinh(), past, shown), dim=1))

    def embed_wrenches(self, context: Context) -> Tensor:
        history = context.wrenches if self.config.tactile_shape else evened(context.wrenches)
        return self.wrench_encoder(self._whiten(history), context.has_wrenches)

    def condense(self, features: Tensor, language: Tensor, state: Tensor) -> Tensor:
        """The last stage of a summary, where the instruction and the state join a network's own features."""
        return self.refine(features + repeated(self.join(torch.cat((language, state), dim=1)), len(features)))

    def head_losses(self, summary: Tensor, future: Future, rows: Tensor) -> dict[str, Tensor]:
        """The action loss on `rows`, and the wrench loss on those of them that have force."""
        losses = {
            "action": _chunk_loss(
                self.action_head, self.action_scale(future.actions[rows]), summary[rows], future.weights[rows]
            )
        }
        if self.config.force:
            rows = rows & future.has_wrenches
            error = _chunk_loss(
                self.wrench_head, self._whiten(future.wrenches[rows]), summary[rows], future.weights[rows]
            )
            losses["wrench"] = self.config.wrench_loss_weight * error
        return losses

    def _whiten(self, wrenches: Tensor) -> Tensor:
        with torch.autocast(wrenches.device.type, enabled=False):  # bfloat16 rounds a 20 N squeeze to 0.1 N
            return self.wrench_scale(wrenches)


def evened(wrenches: Tensor) -> Tensor:
    """Keeps the net wrench and the squeeze of (..., 12), and drops whatever else the fingers exert against each other.

    A lumpy object loads them with several newtons of opposed shear, which the fine-tuning tasks' objects never do.
    """
    shared = (wrenches[..., 1:6] + wrenches[..., 7:]) / 2
    return torch.cat((wrenches[..., :1], shared, wrenches[..., 6:7], shared), dim=-1)


def _chunk_loss(head: nn.Module, clean: Tensor, summary: Tensor, weights: Tensor) -> Tensor:
    error = diffusion.squared_error(head, clean, summary).flatten(2).mean(dim=2)
    return (error * weights).sum() / weights.sum().clamp(min=1.0)
