"""Settings of the force-conditioned networks."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from wrenchbench.common.settings import Settings
from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.policies.config import StemConfig, TransformerConfig

OBSERVED_STEPS = 2
POSE_SIZE, MOVE_SIZE, WRENCH_SIZE = 9, 6, 6


class Augmentation(Settings):
    """A replay is open loop: it shows no recovery, and its force only ever carries on as it was."""

    novel_share: float = Field(ge=0, le=1)  # of the samples, which are seen from a novel viewpoint
    # The observed position is off by this deviation, in metres, and the label leads back to the replay's path.
    kick: NonNegativeFloat
    kick_decay: float = Field(ge=0, lt=1)  # the share of a kick that is left after each step
    # Noise on the observed force, in newtons. Without it, a policy that feels nothing asks for nothing.
    force_noise: NonNegativeFloat


class ConditionedConfig(Settings):
    family: Literal["force_conditioned"] = "force_conditioned"
    head: Literal["diffusion", "act", "flow"]
    force: bool  # without it, no wrench goes in and none comes out
    image_size: PositiveInt
    camera: Literal["external_rgb", "wrist_rgb"] = "external_rgb"
    wrench_source: Literal["joint_torque", "sensor"] = "joint_torque"
    vision: StemConfig
    vision_width: PositiveInt
    width: PositiveInt  # of a step's embedding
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
        return MOVE_SIZE + WRENCH_SIZE * self.force

    def env_kwargs(self) -> dict[str, Any]:
        """Either kind of policy runs through the admittance, which feels the wrench that its data had."""
        sensors = ("proprio", self.camera) + ("wrist_wrench",) * self.force
        cameras = {"image_size": self.image_size, "camera_hz": ACTION_HZ}
        return {"sensors": sensors, "control": "target", "wrench_source": self.wrench_source, **cameras}
