"""Settings of the force-conditioned networks."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from wrenchbench.common.settings import Settings
from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.policies.config import StemConfig, TransformerConfig

OBSERVED_STEPS = 2
POSE_SIZE = 9
MOVE_SIZE = 6
WRENCH_SIZE = 6


class Augmentation(Settings):
    """How samples are varied. A replay is open loop: it shows no recovery, and its force only carries on as it was.

    Attributes:
        novel_share: The share of the samples that are seen from a novel viewpoint.
        kick: The deviation by which the observed position is off, in metres. The label leads back to the replay's path.
        kick_decay: The share of a kick that is left after each step.
        force_noise: The noise on the observed force, in newtons. Without it, a policy that feels nothing asks for
            nothing.
    """

    novel_share: float = Field(ge=0, le=1)
    kick: NonNegativeFloat
    kick_decay: float = Field(ge=0, lt=1)
    force_noise: NonNegativeFloat


class ConditionedConfig(Settings):
    """The settings of a force-conditioned network.

    Attributes:
        family: The name by which a checkpoint finds the network's class.
        head: How an action chunk is generated.
        force: Whether a wrench goes in and comes out.
        image_size: The pixels along a frame's side.
        camera: The camera that the policy sees.
        wrench_source: Whether the wrench is recovered from the joint torques, or measured at the wrist.
        vision: The image encoder.
        vision_width: The width of its tokens.
        width: The width of one step's embedding.
        unet_channels: The channels at each level of the U-Net, for the diffusion and flow heads.
        transformer: The sizes of the ACT head.
        steps_per_token: How many steps each of its action tokens gives.
        style_size: The size of its posterior's latent.
        kl_weight: The weight of its KL divergence.
    """

    family: Literal["force_conditioned"] = "force_conditioned"
    head: Literal["diffusion", "act", "flow"]
    force: bool
    image_size: PositiveInt
    camera: Literal["external_rgb", "wrist_rgb"] = "external_rgb"
    wrench_source: Literal["joint_torque", "sensor"] = "joint_torque"
    vision: StemConfig
    vision_width: PositiveInt
    width: PositiveInt
    unet_channels: tuple[PositiveInt, ...] = Field(min_length=1, max_length=5)
    transformer: TransformerConfig
    steps_per_token: Literal[1, 2, 4, 8, 16]
    style_size: PositiveInt
    kl_weight: NonNegativeFloat = 10.0

    @model_validator(mode="after")
    def _check_patches(self) -> "ConditionedConfig":
        if self.vision.kind != "resnet18" and self.image_size % self.vision.patch:
            raise ValueError(f"a patch of {self.vision.patch} does not divide images of {self.image_size}")
        return self

    @property
    def action_size(self) -> int:
        """Returns the number of values in a step: a move and, with force, a wrench."""
        return MOVE_SIZE + WRENCH_SIZE if self.force else MOVE_SIZE

    def env_kwargs(self) -> dict[str, Any]:
        """Returns the options of the env that the policy runs in.

        Either kind of policy runs through the admittance, which feels the wrench that its data had.
        """
        sensors: tuple[str, ...] = ("proprio", self.camera)
        if self.force:
            sensors += ("wrist_wrench",)
        return {
            "sensors": sensors,
            "control": "target",
            "wrench_source": self.wrench_source,
            "image_size": self.image_size,
            "camera_hz": ACTION_HZ,
        }
