"""The settings of MuSe's networks, and of the Diffusion Policy that stands beside them."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from wrenchbench.common.settings import Settings
from wrenchbench.policies.config import Activation, HeadConfig
from wrenchbench.policies.modalities import DEFLECTIONS, WRENCHES, Depths, Modality

Family = Literal["muse", "diffusion_policy"]


class TokenizerConfig(Settings):
    """The settings of the frozen encoder of frames.

    Attributes:
        image_size: The pixels along a frame's side.
        patch: The pixels along a latent's side.
        channels: The values in a latent.
        vae: A diffusers AutoencoderKL that gives `channels` values a patch. Without one, the latents are the patches'
            principal components.
    """

    image_size: PositiveInt
    patch: PositiveInt
    channels: PositiveInt
    vae: str | None = None

    @property
    def grid(self) -> int:
        """Returns the number of latents along a frame's side."""
        return self.image_size // self.patch


class NetworkConfig(Settings):
    """The settings of MuSe's network or of Diffusion Policy's.

    Attributes:
        family: Which of the two it is.
        force: Whether it reads and predicts the fingers' wrenches.
        tactile_shape: If given, depth maps of these rows and columns take the wrenches' place.
        observer: Whether its own commands, and the wrench that its deflection implies, take their place. It then reads
            no force sensor.
        envelope: Whether it reads each step's mean, vibration and net wrench, in place of the step's own samples.
        early_fusion: How force joins the visual tokens before the backbone.
        late_fusion: The kind of adapter through which force reaches the backbone's last layers.
        commanded: Whether it learns the expert's commanded targets, which betray force, in place of achieved poses.
        tokenizer: The frozen encoder of frames.
        text_encoder: A CLIP model. Without one, an instruction is a sum of random vectors of its words and word pairs.
        text_size: The size of an instruction's embedding.
        frames_per_token: How many frames a visual token spans.
        patches_per_token: How many latents it spans along a side.
        patch_width: The width of a latent's embedding, before neighbours are merged.
        width: The width of the backbone's tokens.
        layers: The number of its layers.
        heads: The number of its attention heads.
        mlp_ratio: The hidden width of its MLPs, as a multiple of `width`.
        activation: Their nonlinearity. A ReLU costs a CPU a fraction of a GELU's time.
        backbone: A MAR checkpoint for MuSe's layers to start from.
        adapters: How many of the last layers are followed by an adapter.
        summary_width: The width of the summary, on which the action and wrench heads are conditioned.
        summary_depth: The number of residual MLPs that refine it.
        action_head: The sizes of MuSe's denoiser of actions.
        wrench_head: The sizes of the denoiser of wrenches.
        video_head: The sizes of MuSe's denoiser of future frames.
        unet_channels: The channels at each level of Diffusion Policy's U-Net.
        mode_weights: How often each of MuSe's modes is drawn: video, dynamics, full dynamics, policy and inverse.
        video_loss_share: The share of the masked tokens that the video loss scores.
        video_loss_weight: The weight of the video loss, beside an action loss of weight 1.
        wrench_loss_weight: The weight of the wrench loss.
    """

    family: Family = "muse"
    force: bool = False
    tactile_shape: tuple[PositiveInt, PositiveInt] | None = None
    observer: bool = False
    envelope: bool = False
    early_fusion: Literal["tokens", "linear", "additive", "none"] = "tokens"
    late_fusion: Literal["cross_attention", "film", "none"] = "cross_attention"
    commanded: bool = False
    tokenizer: TokenizerConfig
    text_encoder: str | None = None
    text_size: PositiveInt
    frames_per_token: Literal[1, 2, 4]
    patches_per_token: PositiveInt
    patch_width: PositiveInt
    width: PositiveInt
    layers: PositiveInt
    heads: PositiveInt
    mlp_ratio: PositiveInt
    activation: Activation = "relu"
    backbone: str | None = None
    adapters: int = Field(ge=0)
    summary_width: PositiveInt
    summary_depth: PositiveInt
    action_head: HeadConfig
    wrench_head: HeadConfig
    video_head: HeadConfig
    unet_channels: tuple[PositiveInt, ...]
    mode_weights: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat, NonNegativeFloat, NonNegativeFloat]
    video_loss_share: float = Field(gt=0, le=1)
    video_loss_weight: NonNegativeFloat = 1.0
    wrench_loss_weight: NonNegativeFloat = 1.0

    @property
    def modality(self) -> Modality:
        """Returns the sense that the network has if `force` is set."""
        if self.observer:
            return DEFLECTIONS
        return Depths(self.tactile_shape) if self.tactile_shape else WRENCHES

    @property
    def has_finger_wrenches(self) -> bool:
        """Tells whether what it reads and predicts are the fingers' wrenches themselves."""
        return self.force and self.modality is WRENCHES

    @model_validator(mode="after")
    def _check_sizes(self) -> "NetworkConfig":
        if self.width % self.heads or self.tokenizer.image_size % (self.tokenizer.patch * self.patches_per_token):
            raise ValueError("heads must divide width, and patch × patches_per_token must divide image_size")
        return self
