"""Settings of the networks, of training and of deployment."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from wrenchbench.common.settings import Settings
from wrenchbench.controllers.compliance import AdaptiveCompliance
from wrenchbench.envs.sensors import SHAPES, STEPS_PER_FRAME

HORIZON = 16  # actions in the past, and in the future
FRAMES = HORIZON // STEPS_PER_FRAME  # likewise
(PROPRIO_SIZE,) = SHAPES["proprio"]
ACTION_SIZE = 7  # position and rotation vector in the present tool frame, and width

Activation = Literal["relu", "gelu"]


class HeadConfig(Settings):
    width: PositiveInt
    depth: PositiveInt
    pieces: Literal[1, 2, 4, 8, 16] = 1  # how many parts of the horizon are denoised apart


class TransformerConfig(Settings):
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
    kind: Literal["patches", "keypoints", "resnet18"]
    patch: PositiveInt = 8  # pixels along a side
    channels: PositiveInt = 8  # of a patch, or as many keypoints
    weights: str | None = None  # of a ResNet-18, as a transformers model


class TrainConfig(Settings):
    steps: PositiveInt
    batch: PositiveInt
    # A batch is drawn in this many equal parts, whose gradients are averaged. Processes share the parts, so any number
    # of them that divides this gives the same run.
    shards: PositiveInt = 1
    optimiser: Literal["adamw", "muon"] = "adamw"  # Muon takes the linear layers' weights, and AdamW the rest
    learning_rate: PositiveFloat
    warmup: PositiveInt
    weight_decay: NonNegativeFloat = 0.02
    ema: float = Field(ge=0, lt=1)
    seed: int = Field(default=0, ge=0)
    threads: PositiveInt | None = None  # a fixed count makes the weights independent of the number of cores
    language_dropout: float = Field(default=0.1, ge=0, le=1)
    history_dropout: float = Field(default=0.0, ge=0, le=1)  # without it, small policies copy their own past motion
    replay_share: float | None = Field(default=None, gt=0, lt=1)  # of a batch; by default, all samples weigh the same
    wrench_dropout: float = Field(default=0.0, ge=0, le=1)
    horizon_decay: float = Field(default=1.0, gt=0, le=1)  # each step of a chunk counts this much of the one before
    surprise_share: float = Field(default=0.0, ge=0, le=1)  # of draws that favour moments when the motion changes

    @property
    def rows(self) -> int:
        """Of a shard."""
        return self.batch // self.shards

    @model_validator(mode="after")
    def _check_shards(self) -> "TrainConfig":
        if self.batch % self.shards:
            raise ValueError("shards must divide batch")
        return self


class Deployment(Settings):
    """The free settings, which are tuned on the validation split."""

    executed_steps: Literal[4, 8, 12, 16] = 4
    denoising_steps: PositiveInt = 4
    temperature: NonNegativeFloat = 0.5
    stiffness: PositiveFloat = 1500.0
    rotational_stiffness: PositiveFloat = 10.0
    # Where a chunk is anchored: 0 at the achieved pose, and 1 at the last reference, which keeps the spring's load.
    # It applies only while the tool slides, so that a wiper keeps pressing and a stalled peg is let free.
    carry: float = Field(default=0.0, ge=0, le=1)
    carry_limit: PositiveFloat = 8.0  # N, of that load
    compliance: AdaptiveCompliance | None = None
    wrench_samples: PositiveInt = 1  # the predicted wrench is the mean of this many
    history_weight: float = Field(default=1.0, ge=0, le=1)  # of the measured wrenches, against the mask token
    yielding: bool = True  # without it, the admittance feels no force: strict position control

    def env_kwargs(self) -> dict[str, Any]:
        """The env's options that these settings call for."""
        return {} if self.yielding else {"yielding": False}
