"""Settings of VT-MUSE's encoder, of the policies, and of the single-frame tactile encoder."""

import math
from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from wrenchbench.common.settings import Settings
from wrenchbench.policies.config import Activation, StemConfig, TransformerConfig

Pair = tuple[PositiveInt, PositiveInt]  # rows and columns


class Senses(Settings):
    """What a network observes.

    Attributes:
        camera: The camera that it sees.
        image_size: The pixels along a frame's side.
        tactile_shape: The rows and columns of each finger's tactile image.
    """

    camera: Literal["wrist_rgb", "external_rgb"]
    image_size: PositiveInt
    tactile_shape: Pair

    @property
    def image_shape(self) -> tuple[int, int]:
        """Returns a frame's rows and columns."""
        return self.image_size, self.image_size

    @property
    def touch_shape(self) -> tuple[int, int]:
        """Returns the rows and columns of both tactile images side by side."""
        rows, columns = self.tactile_shape
        return rows, 2 * columns

    def env_kwargs(self, touch: bool = True) -> dict[str, Any]:
        """Returns the options of an env that gives these observations, with or without `touch`."""
        sensors = ("proprio", self.camera, "tactile_rgb") if touch else ("proprio", self.camera)
        return {"sensors": sensors, "image_size": self.image_size, "tactile_shape": self.tactile_shape}


class Tiling(Settings):
    """How an image is cut into patches.

    Attributes:
        shape: The rows and columns that it is first resized to.
        patch: The rows and columns of a patch.
    """

    shape: Pair
    patch: Pair

    @model_validator(mode="after")
    def _check_patches(self) -> "Tiling":
        if any(side % patch for side, patch in zip(self.shape, self.patch, strict=True)):
            raise ValueError("patch must divide shape")
        return self

    @property
    def patches(self) -> int:
        """Returns the number of patches in an image."""
        return math.prod(side // patch for side, patch in zip(self.shape, self.patch, strict=True))


class VitConfig(Tiling, TransformerConfig):
    """The settings of a vision transformer, beside its tiling and its sizes.

    Attributes:
        activation: The nonlinearity of its MLPs.
        weights: A transformers ViT to start from, as FOLDER/FILE or OWNER/REPOSITORY/FILE.
        trained_blocks: How many of the last blocks are trained. By default, everything is.
    """

    activation: Activation = "relu"
    weights: str | None = None
    trained_blocks: PositiveInt | None = None


class DecoderConfig(Tiling):
    """The settings of an image decoder, beside its tiling.

    Attributes:
        code: The number of values that describe each patch.
        hidden: The width of the MLP that paints a patch from them.
    """

    code: PositiveInt
    hidden: PositiveInt


class LatentConfig(Settings):
    """The settings of Stage II, the latent model.

    Attributes:
        memory_layers: The transformer layers of the temporal memory.
        latent_layers: The attention layers that read it.
        mlp_ratio: The hidden width of the MLPs, as a multiple of the encoder's width.
        rgb: The decoder of the hidden frames.
        flow: The decoder of the changes of tactile depth.
        rgb_weight: The weight of the frames' loss.
        flow_weight: The weight of the loss on the changes of depth.
        kl_weight: The weight of the posterior's KL divergence from the prior.
    """

    memory_layers: PositiveInt
    latent_layers: PositiveInt
    mlp_ratio: PositiveInt
    rgb: DecoderConfig
    flow: DecoderConfig
    rgb_weight: NonNegativeFloat = 1.0
    flow_weight: NonNegativeFloat = 1.0
    kl_weight: NonNegativeFloat = 0.001


class EncoderConfig(Settings):
    """The settings of VT-MUSE's encoder.

    Attributes:
        family: The name by which a checkpoint finds the network's class.
        senses: What it observes.
        tasks: The tasks that it knows, each of which gets a token.
        vision: The ViT of camera frames.
        touch: The ViT of tactile images.
        width: The width of its tokens and features.
        heads: The number of attention heads.
        window: How many camera frames it sees.
        tail: How many of the last of them have their images hidden.
        mask_share: The share of the images that Stage I masks.
        temperature: The temperature of the contrastive losses.
        cross_weight: The weight of the loss that pairs sight with touch.
        temporal_weight: The weight of the loss that pairs each moment with the next.
        consistency_weight: The weight of the loss between two maskings of a window.
        latent: Stage II. Without it, the encoder ends with Stage I.
    """

    family: Literal["vt_encoder"] = "vt_encoder"
    senses: Senses
    tasks: tuple[str, ...] = Field(min_length=1)
    vision: VitConfig
    touch: VitConfig
    width: PositiveInt
    heads: PositiveInt
    window: PositiveInt = 5
    tail: PositiveInt = 2
    mask_share: float = Field(default=0.3, ge=0, le=1)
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
    """The settings of a per-task policy.

    Attributes:
        family: The name by which a checkpoint finds the network's class.
        senses: What it observes.
        vision: The encoder of the camera frame.
        touch: The encoder of the tactile images, if the policy has one.
        transformer: The sizes of the action-chunking transformer.
        steps_per_token: How many steps each action token gives.
        style_size: The size of the action posterior's latent.
        kl_weight: The weight of that posterior's KL divergence.
        memory_width: The width of the encoder's features, if the policy reads any.
        shift: The most pixels by which training moves a camera frame.
        swap_share: How often training gives a sample another one's touch, and another one's memory. Demonstrations
            grasp so alike that a policy which trusts these fully is lost after any other grasp.
    """

    family: Literal["act"] = "act"
    senses: Senses
    vision: StemConfig
    touch: StemConfig | None
    transformer: TransformerConfig
    steps_per_token: Literal[1, 2, 4, 8, 16]
    style_size: PositiveInt
    kl_weight: NonNegativeFloat = 10.0
    memory_width: PositiveInt | None = None
    shift: int = Field(default=0, ge=0)
    swap_share: float = Field(default=0.0, ge=0, lt=1)

    @model_validator(mode="after")
    def _check_patches(self) -> "ActConfig":
        for stem, shape in ((self.vision, self.senses.image_shape), (self.touch, self.senses.touch_shape)):
            if stem and stem.kind == "patches" and any(side % stem.patch for side in shape):
                raise ValueError(f"a patch of {stem.patch} does not divide images of {shape}")
        return self


class TouchCoderConfig(Settings):
    """The settings of the autoencoder that pretrains a tactile stem.

    Attributes:
        family: The name by which a checkpoint finds the network's class.
        senses: What it observes.
        touch: The stem.
        width: The width of the stem's tokens.
        decoder: The decoder of the images and their depth.
    """

    family: Literal["touch_coder"] = "touch_coder"
    senses: Senses
    touch: StemConfig
    width: PositiveInt
    decoder: DecoderConfig
