"""Settings of VT-MUSE's encoder, of the policies, and of the single-frame tactile encoder."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from wrenchbench.common.settings import Settings
from wrenchbench.policies.config import Activation, StemConfig, TransformerConfig

Pair = tuple[PositiveInt, PositiveInt]  # rows and columns


class Senses(Settings):
    camera: Literal["wrist_rgb", "external_rgb"]
    image_size: PositiveInt
    tactile_shape: Pair

    @property
    def image_shape(self) -> tuple[int, int]:
        return self.image_size, self.image_size

    @property
    def touch_shape(self) -> tuple[int, int]:
        """Of both tactile images side by side."""
        return self.tactile_shape[0], 2 * self.tactile_shape[1]

    def env_kwargs(self, touch: bool = True) -> dict[str, Any]:
        sensors = ("proprio", self.camera) + ("tactile_rgb",) * touch
        return {"sensors": sensors, "image_size": self.image_size, "tactile_shape": self.tactile_shape}


class Tiling(Settings):
    """An image is resized to `shape`, and cut into patches."""

    shape: Pair
    patch: Pair

    @model_validator(mode="after")
    def _check_patches(self) -> "Tiling":
        if self.shape[0] % self.patch[0] or self.shape[1] % self.patch[1]:
            raise ValueError("patch must divide shape")
        return self

    @property
    def patches(self) -> int:
        return self.shape[0] // self.patch[0] * (self.shape[1] // self.patch[1])


class VitConfig(Tiling, TransformerConfig):
    activation: Activation = "relu"
    weights: str | None = None  # a transformers ViT, as FOLDER/FILE or OWNER/REPOSITORY/FILE
    trained_blocks: PositiveInt | None = None  # the last ones; by default, everything is trained


class DecoderConfig(Tiling):
    code: PositiveInt  # values for each patch
    hidden: PositiveInt


class LatentConfig(Settings):
    """Stage II."""

    memory_layers: PositiveInt
    latent_layers: PositiveInt
    mlp_ratio: PositiveInt
    rgb: DecoderConfig
    flow: DecoderConfig
    rgb_weight: NonNegativeFloat = 1.0
    flow_weight: NonNegativeFloat = 1.0
    kl_weight: NonNegativeFloat = 0.001


class EncoderConfig(Settings):
    """Without `latent`, the encoder ends with Stage I."""

    family: Literal["vt_encoder"] = "vt_encoder"
    senses: Senses
    tasks: tuple[str, ...] = Field(min_length=1)  # one task token each
    vision: VitConfig
    touch: VitConfig
    width: PositiveInt
    heads: PositiveInt
    window: PositiveInt = 5  # camera frames
    tail: PositiveInt = 2  # the last of them, whose images are hidden
    mask_share: float = Field(default=0.3, ge=0, le=1)  # of the images, in Stage I
    temperature: float = Field(default=0.07, gt=0)
    cross_weight: NonNegativeFloat = 1.0
    temporal_weight: NonNegativeFloat = 1.0
    consistency_weight: NonNegativeFloat = 1.0
    latent: LatentConfig | None = None

    @model_validator(mode="after")
    def _check_sizes(self) -> "EncoderConfig":
        if self.tail >= self.window or self.width % self.heads:
            raise ValueError("tail must be less than window, and heads must divide width")
        return self


class ActConfig(Settings):
    family: Literal["act"] = "act"
    senses: Senses
    vision: StemConfig
    touch: StemConfig | None
    transformer: TransformerConfig
    steps_per_token: Literal[1, 2, 4, 8, 16]
    style_size: PositiveInt  # of the action posterior's latent
    kl_weight: NonNegativeFloat = 10.0
    memory_width: PositiveInt | None = None  # of the encoder's features, if the policy reads any
    shift: int = Field(default=0, ge=0)  # pixels by which training moves a camera frame at most
    # How often training gives a sample another one's touch, and another one's memory. Demonstrations grasp so alike
    # that a policy which trusts these fully is lost after any other grasp.
    swap_share: float = Field(default=0.0, ge=0, lt=1)

    @model_validator(mode="after")
    def _check_patches(self) -> "ActConfig":
        for stem, shape in ((self.vision, self.senses.image_shape), (self.touch, self.senses.touch_shape)):
            if stem and stem.kind == "patches" and any(side % stem.patch for side in shape):
                raise ValueError(f"a patch of {stem.patch} does not divide images of {shape}")
        return self


class TouchCoderConfig(Settings):
    family: Literal["touch_coder"] = "touch_coder"
    senses: Senses
    touch: StemConfig
    width: PositiveInt
    decoder: DecoderConfig
