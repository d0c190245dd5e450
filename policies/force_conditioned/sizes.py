"""The scooping part of a profile, and the recipes of its policies."""

from typing import Any

from pydantic import Field, model_validator

from wrenchbench.common.settings import Settings, validate
from wrenchbench.demonstrations.replay.scoops import Scoops
from wrenchbench.policies.config import Deployment, TrainConfig
from wrenchbench.policies.force_conditioned.config import Augmentation, ConditionedConfig


class ScoopProfile(Settings):
    scoops: Scoops
    network: dict[str, Any]  # without the head, the force and the images' size
    augmentation: Augmentation
    training: TrainConfig

    @model_validator(mode="after")
    def _check_network(self) -> "ScoopProfile":
        ScoopRecipe(network={"head": "act", "force": True}).configs(self, image_size=self.scoops.image_size)
        return self


class ScoopRecipe(Settings):
    """The dicts are changes to the profile's."""

    network: dict[str, Any]
    augmentation: dict[str, Any] = Field(default={})
    deployment: Deployment = Deployment()

    def configs(self, profile: ScoopProfile, **senses: Any) -> tuple[ConditionedConfig, Augmentation]:
        network = profile.network | self.network | senses
        augmentation = profile.augmentation.model_dump() | self.augmentation
        return validate(ConditionedConfig, network, "network"), validate(Augmentation, augmentation, "augmentation")
