"""The visuotactile part of a profile, and the recipes that turn it into stages of training."""

from typing import Any, Literal, NamedTuple

from pydantic import Field, PositiveInt, model_validator

from wrenchbench.common.errors import check_choice
from wrenchbench.common.settings import Settings, validate
from wrenchbench.envs.registry import short_name
from wrenchbench.policies.config import Deployment, TrainConfig
from wrenchbench.policies.studies.places import TaskOrDataset
from wrenchbench.policies.vt_muse.config import ActConfig, EncoderConfig, Senses, TouchCoderConfig


class TouchProfile(Settings):
    """The networks' settings lack what follows from the rest, such as `senses`, and are checked once that is added."""

    # The tasks that share an encoder, and their trajectories for it.
    groups: dict[str, dict[TaskOrDataset, PositiveInt]]
    labelled: PositiveInt  # how many of a task's trajectories its policy learns from
    senses: Senses
    encoder: dict[str, Any]
    latent: dict[str, Any]
    policy: dict[str, Any]
    touch_decoder: dict[str, Any]
    training: dict[Literal["stage_1", "stage_2", "touch_coder", "policy"], TrainConfig] = Field(min_length=4)

    @model_validator(mode="after")
    def _check_groups(self) -> "TouchProfile":
        if not self.tasks or len(set(map(short_name, self.tasks))) < len(self.tasks):
            raise ValueError("groups needs at least one task, and none may be in two of them")
        for pretraining in ("touch_coder", "stage_2"):
            TouchRecipe(pretraining=pretraining).stages(self, self.tasks[0])
        return self

    @property
    def tasks(self) -> list[str]:
        return [task for group in self.groups.values() for task in group]

    def group_of(self, task: str) -> str:
        check_choice("visuotactile task", task, self.tasks)
        return next(name for name, group in self.groups.items() if task in group)


class Stage(NamedTuple):
    name: str
    network: ActConfig | EncoderConfig | TouchCoderConfig
    training: TrainConfig
    episodes: dict[str, int]


class TouchRecipe(Settings):
    """How a per-task policy is made. The dicts are changes to the profile's."""

    weights: str | None = None  # with this, it is that model again, with some of its deployment settings changed
    pretraining: Literal["none", "touch_coder", "stage_1", "stage_2"] = "none"  # the last stage before the policy
    encoder: dict[str, Any] = Field(default={})
    latent: dict[str, Any] = Field(default={})
    policy: dict[str, Any] = Field(default={})
    deployment: Deployment = Deployment()

    def stages(self, profile: TouchProfile, task: str) -> list[Stage]:
        group, senses = profile.group_of(task), {"senses": profile.senses}
        networks: dict[Any, Any] = {}
        policy = validate(ActConfig, profile.policy | self.policy | senses, "policy")
        if self.pretraining == "touch_coder":
            coder = {"touch": policy.touch, "width": policy.transformer.width, "decoder": profile.touch_decoder}
            networks["touch_coder"] = validate(TouchCoderConfig, coder | senses, "touch_decoder")
        elif self.pretraining != "none":
            encoder = profile.encoder | self.encoder | senses | {"tasks": tuple(map(short_name, profile.groups[group]))}
            networks["stage_1"] = validate(EncoderConfig, encoder, "encoder")
            if self.pretraining == "stage_2":
                latent = {"latent": profile.latent | self.latent}
                networks["stage_2"] = validate(EncoderConfig, encoder | latent, "encoder")
            policy = policy.model_copy(update={"memory_width": networks["stage_1"].width})
        earlier = [
            Stage(f"{stage} on {group}", network, profile.training[stage], profile.groups[group])
            for stage, network in networks.items()
        ]
        return [
            *earlier,
            Stage(f"policy for {short_name(task)}", policy, profile.training["policy"], {task: profile.labelled}),
        ]
