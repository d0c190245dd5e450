"""The tasks and sizes of a visuotactile study, and the stages of training that they make."""

from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, PositiveInt, model_validator

from wrenchbench.common.errors import check_choice
from wrenchbench.common.settings import Settings, validate
from wrenchbench.envs.registry import short_name
from wrenchbench.policies.config import TrainConfig
from wrenchbench.policies.studies.places import TaskOrDataset
from wrenchbench.policies.vt_muse.config import ActConfig, EncoderConfig, Senses, TouchCoderConfig

StageName = Literal["stage_1", "stage_2", "touch_coder", "policy"]
PRETRAINING_STAGES = ("touch_coder", "stage_1", "stage_2")


class Stage(NamedTuple):
    """One network to train, with the trainer's settings and how many demonstrations it gets of each task."""

    name: str
    network: ActConfig | EncoderConfig | TouchCoderConfig
    training: TrainConfig
    episodes: dict[str, int]


class VtMuseSizes(Settings):
    """The networks' settings lack what follows from the rest, such as `senses`, and are checked once that is added.

    Attributes:
        groups: The sets of tasks that share an encoder, with how many trajectories it gets of each.
        labelled: How many of a task's trajectories its policy learns from.
        senses: The camera, and the sizes of the images.
        encoder: The encoder's settings for Stage I.
        latent: What Stage II adds to them.
        policy: The settings of each task's policy.
        touch_decoder: Those of the decoder that single-frame pretraining puts behind the policy's tactile stem.
        training: The trainer's settings for each stage.
    """

    groups: dict[str, dict[TaskOrDataset, PositiveInt]]
    labelled: PositiveInt
    senses: Senses
    encoder: dict[str, Any]
    latent: dict[str, Any]
    policy: dict[str, Any]
    touch_decoder: dict[str, Any]
    training: dict[StageName, TrainConfig] = Field(min_length=4)

    @property
    def tasks(self) -> list[str]:
        """Those of all the groups."""
        return [task for group in self.groups.values() for task in group]

    def group_of(self, task: str) -> str:
        """The name of the group that a task is in."""
        check_choice("visuotactile task", task, self.tasks)
        return next(name for name, group in self.groups.items() if task in group)

    def stages(self, task: str, start: str | None) -> list[Stage]:
        """The stages that end in a task's policy. `start` is the last one before it, if there is any."""
        group = self.group_of(task)
        senses = {"senses": self.senses}
        policy = validate(ActConfig, self.policy | senses, "policy")
        networks: dict[StageName, Any] = {}
        if start is not None:
            check_choice("stage", start, PRETRAINING_STAGES)
        if start == "touch_coder":
            coder = {"touch": policy.touch, "width": policy.transformer.width, "decoder": self.touch_decoder}
            networks["touch_coder"] = validate(TouchCoderConfig, coder | senses, "touch_decoder")
        elif start is not None:
            encoder = self.encoder | senses | {"tasks": tuple(map(short_name, self.groups[group]))}
            networks["stage_1"] = validate(EncoderConfig, encoder, "encoder")
            if start == "stage_2":
                networks["stage_2"] = validate(EncoderConfig, encoder | {"latent": self.latent}, "encoder")
            policy = policy.model_copy(update={"memory_width": networks["stage_1"].width})
        earlier = [
            Stage(f"{stage} on {group}", network, self.training[stage], self.groups[group])
            for stage, network in networks.items()
        ]
        last = Stage(f"policy for {short_name(task)}", policy, self.training["policy"], {task: self.labelled})
        return [*earlier, last]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.tasks or len(set(map(short_name, self.tasks))) < len(self.tasks):
            raise ValueError("groups needs at least one task, and none may be in two of them")
        self.stages(self.tasks[0], "stage_2")
        if self.policy.get("touch"):
            self.stages(self.tasks[0], "touch_coder")
        return self
