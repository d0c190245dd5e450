"""The settings of MuSe's networks, and of the Diffusion Policy that stands beside them."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from wrenchbench.common.settings import Settings
from wrenchbench.policies.config import Activation, HeadConfig
from wrenchbench.policies.modalities import WRENCHES, Depths, Modality

Family = Literal["muse", "diffusion_policy"]


class TokenizerConfig(Settings):
    image_size: PositiveInt
    patch: PositiveInt  # pixels along a latent's side
    channels: PositiveInt
    # A diffusers AutoencoderKL that gives `channels` values a patch. Without one, the patches' principal components.
    vae: str | None = None

    @property
    def grid(self) -> int:
        return self.image_size // self.patch


class NetworkConfig(Settings):
    family: Family = "muse"
    force: bool = False
    tactile_shape: tuple[PositiveInt, PositiveInt] | None = None  # depth maps of this shape take the wrenches' place
    early_fusion: Literal["tokens", "linear", "additive", "none"] = "tokens"
    late_fusion: Literal["cross_attention", "film", "none"] = "cross_attention"
    commanded: bool = False  # learns the expert's commanded targets, which betray force, in place of achieved poses
    tokenizer: TokenizerConfig
    text_encoder: str | None = None  # a CLIP model; without one, random vectors of words and word pairs
    text_size: PositiveInt
    frames_per_token: Literal[1, 2, 4]
    patches_per_token: PositiveInt  # along a side
    patch_width: PositiveInt
    width: PositiveInt
    layers: PositiveInt
    heads: PositiveInt
    mlp_ratio: PositiveInt
    activation: Activation = "relu"  # of the backbone's MLPs; it costs a CPU a fraction of a GELU's time
    backbone: str | None = None  # a MAR checkpoint for MuSe's layers to start from
    adapters: int = Field(ge=0)  # after this many of the last layers
    summary_width: PositiveInt
    summary_depth: PositiveInt
    action_head: HeadConfig
    wrench_head: HeadConfig
    video_head: HeadConfig
    unet_channels: tuple[PositiveInt, ...]
    # How often each of MuSe's modes is drawn: video, dynamics, full dynamics, policy, inverse.
    mode_weights: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat, NonNegativeFloat, NonNegativeFloat]
    video_loss_share: float = Field(gt=0, le=1)  # of the masked tokens
    video_loss_weight: NonNegativeFloat = 1.0
    wrench_loss_weight: NonNegativeFloat = 1.0

    @property
    def modality(self) -> Modality:
        return Depths(self.tactile_shape) if self.tactile_shape else WRENCHES

    @model_validator(mode="after")
    def _check_sizes(self) -> "NetworkConfig":
        if self.width % self.heads or self.tokenizer.image_size % (self.tokenizer.patch * self.patches_per_token):
            raise ValueError("heads must divide width, and patch × patches_per_token must divide image_size")
        return self
