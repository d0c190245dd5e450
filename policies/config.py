"""The settings that the families share: of common parts of networks, of training and of deployment."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from wrenchbench.common.settings import Settings
from wrenchbench.controllers.compliance import AdaptiveCompliance
from wrenchbench.envs.sensors import STEPS_PER_FRAME

HORIZON = 16  # actions in the past, and in the future
FRAMES = HORIZON // STEPS_PER_FRAME  # camera frames in that time
ACTION_SIZE = 7  # position and rotation vector in the present tool frame, and width

Activation = Literal["relu", "gelu"]


class HeadConfig(Settings):
    """The size of a diffusion head, which is an MLP of residual blocks."""

    width: PositiveInt
    depth: PositiveInt
    pieces: Literal[1, 2, 4, 8, 16] = 1  # how many parts of the horizon are denoised apart


class TransformerConfig(Settings):
    """The size of a transformer. Its MLPs are `mlp_ratio` times as wide as it is."""

    width: PositiveInt
    layers: PositiveInt
    heads: PositiveInt
    mlp_ratio: PositiveInt

    @model_validator(mode="after")
    def _check_heads(self) -> "TransformerConfig":
        if self.width % self.heads:
            raise ValueError("heads must divide width")
        return self


class StemConfig(Settings):
    """An image encoder that turns a frame into tokens."""

    kind: Literal["patches", "keypoints", "resnet18"]
    patch: PositiveInt = 8  # pixels along a side
    channels: PositiveInt = 8  # of a patch, or as many keypoints
    weights: str | None = None  # of a ResNet-18, as a transformers model


class TrainConfig(Settings):
    """The trainer's settings for one run.

    Attributes:
        steps: How many batches it learns from.
        batch: The samples in each.
        shards: A batch is drawn in this many equal parts, whose gradients are averaged. Processes share the parts, so
            any number of them that divides this gives the same run.
        optimiser: With "muon", Muon takes the linear layers' weights, and AdamW the rest.
        learning_rate: The peak of a cosine schedule.
        warmup: The steps over which the rate first rises.
        weight_decay: That of the linear layers' weights.
        ema: The decay of the moving average of the weights, which is what a checkpoint holds.
        seed: For the initial weights and the batches.
        threads: A fixed count makes the weights independent of the number of cores.
        language_dropout: The share of samples whose instruction is hidden.
        history_dropout: The share whose past is hidden. Without it, small policies copy their own past motion.
        replay_share: The share of a batch that is experience replay. By default, all samples weigh the same.
        wrench_dropout: The share of the samples with force whose force history is masked.
        horizon_decay: Each step of a chunk counts this much of the one before it.
        surprise_share: The share of draws that favour moments when the motion changes.
    """

    steps: PositiveInt
    batch: PositiveInt
    shards: PositiveInt = 1
    optimiser: Literal["adamw", "muon"] = "adamw"
    learning_rate: PositiveFloat
    warmup: PositiveInt
    weight_decay: NonNegativeFloat = 0.02
    ema: float = Field(ge=0, lt=1)
    seed: int = Field(default=0, ge=0)
    threads: PositiveInt | None = None
    language_dropout: float = Field(default=0.1, ge=0, le=1)
    history_dropout: float = Field(default=0.0, ge=0, le=1)
    replay_share: float | None = Field(default=None, gt=0, lt=1)
    wrench_dropout: float = Field(default=0.0, ge=0, le=1)
    horizon_decay: float = Field(default=1.0, gt=0, le=1)
    surprise_share: float = Field(default=0.0, ge=0, le=1)

    @property
    def rows(self) -> int:
        """How many samples a shard has."""
        return self.batch // self.shards

    @model_validator(mode="after")
    def _check_shards(self) -> "TrainConfig":
        if self.batch % self.shards:
            raise ValueError("shards must divide batch")
        return self


class Deployment(Settings):
    """How a trained network is run. These settings are tuned on the validation split, and `load_policy` takes them.

    Attributes:
        executed_steps: How many actions of each chunk are executed before the next decision. Below 4, MuSe asks for
            a camera that is as fast as its decisions.
        denoising_steps: The steps of a diffusion or flow head's sampler.
        temperature: Scales the noise that the sampler starts from.
        stiffness: The admittance's, in N/m.
        rotational_stiffness: The admittance's, in N·m/rad.
        carry: Each chunk is relative to a start pose. At 0 that is the tool's measured pose, so any pressing force is
            lost at each decision. At 1 it is the last commanded pose. It applies only while the tool slides, so that a
            wiper keeps pressing and a stalled peg is let free.
        carry_limit: The most force that is kept in that way, in N.
        compliance: How a predicted wrench sets the stiffness and the expected wrench. With None, it goes unused.
        wrench_samples: The predicted wrench is the mean of this many samples.
        history_weight: How far the measured wrenches count, from 0, at which they are masked, to 1.
        yielding: With False, the admittance feels no force, which is strict position control.
    """

    executed_steps: Literal[1, 2, 4, 8, 12, 16] = 4
    denoising_steps: PositiveInt = 4
    temperature: NonNegativeFloat = 0.5
    stiffness: PositiveFloat = 1500.0
    rotational_stiffness: PositiveFloat = 10.0
    carry: float = Field(default=0.0, ge=0, le=1)
    carry_limit: PositiveFloat = 8.0
    compliance: AdaptiveCompliance | None = None
    wrench_samples: PositiveInt = 1
    history_weight: float = Field(default=1.0, ge=0, le=1)
    yielding: bool = True

    def env_kwargs(self) -> dict[str, Any]:
        """The env's options that these settings call for."""
        return {} if self.yielding else {"yielding": False}
