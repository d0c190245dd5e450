"""What MuSe and Diffusion Policy share: frozen encoders and normalisers, diffusion heads, and one way to sample."""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from wrenchbench.envs.sensors import PROPRIO_SIZE
from wrenchbench.policies.config import ACTION_SIZE, HORIZON, Deployment
from wrenchbench.policies.model import Model
from wrenchbench.policies.muse import envelope
from wrenchbench.policies.muse.config import NetworkConfig
from wrenchbench.policies.muse.encoders import Tokenizer
from wrenchbench.policies.muse.layers import WrenchEncoder
from wrenchbench.policies.nn import diffusion
from wrenchbench.policies.nn.layers import Residual, learned, mlp, repeated
from wrenchbench.policies.nn.normalise import Standardiser, WrenchWhitener


class Context(NamedTuple):
    """What a policy knows when it decides, for n decisions."""

    frames: Tensor  # (n, FRAMES, grid, grid, channels), oldest first
    proprio: Tensor  # (n, 16)
    past: Tensor  # (n, HORIZON, ACTION_SIZE), latest first
    text: Tensor  # (n, text_size)
    wrenches: Tensor  # (n, HORIZON, samples, 2 × channels) of the config's modality, oldest first
    has_past: Tensor  # (n,)
    has_text: Tensor  # (n,)
    has_wrenches: Tensor  # (n,), or several runs of n, each of which gets its own summaries while they share the rest


class Future(NamedTuple):
    """What followed each of n decisions, as the targets of training.

    Attributes:
        frames: The next frames' latents, (n, FRAMES, grid, grid, channels).
        actions: The next actions, (n, HORIZON, ACTION_SIZE).
        wrenches: The next readings, (n, HORIZON, samples, 2 × channels).
        weights: How much each step counts, (n, HORIZON).
        has_wrenches: Whether the sample has any readings, (n,).
    """

    frames: Tensor
    actions: Tensor
    wrenches: Tensor
    weights: Tensor
    has_wrenches: Tensor


class Network(Model):
    """A network that condenses its context into a summary, from which diffusion heads sample actions and wrenches."""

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
            rows_in_step = envelope.ROWS if config.envelope else samples
            self.wrench_encoder = WrenchEncoder(rows_in_step * channels, config.width)
            self.wrench_head = diffusion.ChunkHead(2 * samples * channels, config.summary_width, config.wrench_head)

    @abstractmethod
    def summarise(self, context: Context) -> Tensor:
        """Returns the heads' condition, (n, summary_width)."""

    def take_pretrained_weights(self) -> None:
        """Loads whatever trainable weights the config names, before training from nothing."""

    def noises(self, rng: np.random.Generator, settings: Deployment, count: int = 1) -> list[np.ndarray | None]:
        """Draws the noise from which `count` decisions' actions and wrenches start.

        Without force, the wrenches' noise is None. It comes from numpy, so it is the same on any processor.
        """
        actions = settings.temperature * rng.standard_normal((count, HORIZON, ACTION_SIZE), np.float32)
        if not self.config.force:
            return [actions, None]
        samples, channels = self.config.modality.shape
        shape = (settings.wrench_samples * count, HORIZON, samples, 2 * channels)
        return [actions, settings.temperature * rng.standard_normal(shape, np.float32)]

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
        """Interpolates from the summary with the force history masked, at a `weight` of 0, to that with it, at 1."""
        shown = context.has_wrenches
        masked = torch.zeros_like(context.has_wrenches)
        if weight in (0, 1):
            return self.summarise(context._replace(has_wrenches=shown if weight else masked))
        both = context._replace(has_wrenches=torch.cat((masked, shown)))
        without, given = self.summarise(both).chunk(2)
        return without.lerp(given, weight)

    def embed_language(self, context: Context) -> Tensor:
        """Embeds the instruction as (n, width). A row without one gets a learned embedding."""
        language = self.language(context.text)
        return torch.where(context.has_text[:, None], language, self.no_language.to(language.dtype))

    def embed_state(self, context: Context) -> Tensor:
        """Embeds the pose and any past motion as (n, width)."""
        shown = context.has_past[:, None]
        past = self.action_scale(context.past).flatten(1) * shown
        return self.state(torch.cat((self.proprio_scale(context.proprio).asinh(), past, shown), dim=1))

    def embed_wrenches(self, context: Context) -> Tensor:
        """Embeds the force history as a token for each finger and frame, (n, 2 × FRAMES, width)."""
        history = evened(context.wrenches) if self.config.has_finger_wrenches else context.wrenches
        rows = self._whiten(history)
        if self.config.envelope:
            rows = envelope.summarised(rows, history * history.new_tensor(self.wrench_scale.to_newtons))
        return self.wrench_encoder(rows, context.has_wrenches)

    def condense(self, features: Tensor, language: Tensor, state: Tensor) -> Tensor:
        """Finishes a summary, by joining the instruction and the state to a network's own features."""
        return self.refine(features + repeated(self.join(torch.cat((language, state), dim=1)), len(features)))

    def head_losses(self, summary: Tensor, future: Future, rows: Tensor) -> dict[str, Tensor]:
        """Returns the action loss on `rows`, and the wrench loss on those of them that have force."""
        actions = self.action_scale(future.actions[rows])
        losses = {"action": _chunk_loss(self.action_head, actions, summary[rows], future.weights[rows])}
        if self.config.force:
            rows = rows & future.has_wrenches
            wrenches = self._whiten(future.wrenches[rows])
            error = _chunk_loss(self.wrench_head, wrenches, summary[rows], future.weights[rows])
            losses["wrench"] = self.config.wrench_loss_weight * error
        return losses

    def _whiten(self, wrenches: Tensor) -> Tensor:
        with torch.autocast(wrenches.device.type, enabled=False):  # bfloat16 rounds a 20 N squeeze to 0.1 N
            return self.wrench_scale(wrenches)


def evened(wrenches: Tensor) -> Tensor:
    """Keeps the net wrench and the squeeze of (..., 12), and drops whatever else the fingers exert against each other.

    A lumpy object loads them with several newtons of opposed shear, which the fine-tuning tasks' objects never do.
    """
    # Each finger's first channel is along the squeeze. Both get the mean of their other five.
    shared = (wrenches[..., 1:6] + wrenches[..., 7:]) / 2
    return torch.cat((wrenches[..., :1], shared, wrenches[..., 6:7], shared), dim=-1)


def _chunk_loss(head: nn.Module, clean: Tensor, summary: Tensor, weights: Tensor) -> Tensor:
    error = diffusion.squared_error(head, clean, summary).flatten(2).mean(dim=2)
    return (error * weights).sum() / weights.sum().clamp(min=1.0)
