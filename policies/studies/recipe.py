"""The one format in which a study says how each of its methods is made."""

from typing import Any, TypeVar

from pydantic import Field, NonNegativeInt, PositiveFloat

from wrenchbench.common.settings import Settings, validate
from wrenchbench.common.yaml_files import merged
from wrenchbench.policies.config import Deployment, TrainConfig

Sizes = TypeVar("Sizes", bound=Settings)


class Recipe(Settings):
    """How one method is trained and deployed.

    Attributes:
        weights: Another method, whose checkpoint this one uses. Then only `deployment` counts, as changes to it.
        start: What its own training starts from: another method, or an earlier stage that its family has.
        data: Which of the study's sets of demonstrations it learns from, where there are several.
        changes: How its networks and their training differ from the study's sizes, under the same keys.
        budget: The steps of its own training, as a share of the study's.
        seed: Is added to the seed of its own training. What it starts from stays the same.
        deployment: The settings with which it runs.
        touch_deployment: Those that it has when tactile depth takes the wrenches' place.
    """

    weights: str | None = None
    start: str | None = None
    data: tuple[str, ...] = ()
    changes: dict[str, Any] = Field(default={})
    budget: PositiveFloat = 1.0
    seed: NonNegativeInt = 0
    deployment: Deployment = Deployment()
    touch_deployment: Deployment | None = None

    def sizes(self, study: Sizes) -> Sizes:
        """The study's sizes with this recipe's changes."""
        return validate(type(study), merged(study.model_dump(), self.changes), "A recipe") if self.changes else study

    def training(self, usual: TrainConfig) -> TrainConfig:
        """The settings of its own training, from those that its sizes give that stage."""
        steps = max(round(self.budget * usual.steps), 1)
        return usual.model_copy(update={"steps": steps, "seed": usual.seed + self.seed})
