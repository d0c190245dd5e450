"""Profiles and model recipes, as the YAML files beside this one give them."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt, RootModel, model_validator

from wrenchbench.benchmarks.config_files import HERE, file_values
from wrenchbench.common.errors import check_choice
from wrenchbench.common.settings import Settings, read_yaml, validate
from wrenchbench.policies.config import Deployment, TrainConfig
from wrenchbench.policies.force_conditioned.sizes import ScoopProfile, ScoopRecipe
from wrenchbench.policies.muse.config import NetworkConfig
from wrenchbench.policies.studies.places import TaskOrDataset
from wrenchbench.policies.vt_muse.sizes import TouchProfile, TouchRecipe

Data = Literal["pretraining", "finetuning"]


class Profile(Settings):
    """The size of the study."""

    extends: None = None  # a shipped profile, which this has been merged into when it is read
    episodes: dict[Data, dict[TaskOrDataset, PositiveInt]]
    network: NetworkConfig
    pretraining: TrainConfig
    finetuning: TrainConfig
    depth_shape: tuple[PositiveInt, PositiveInt]  # of the depth maps that take the wrenches' place, when they do
    visuotactile: TouchProfile
    scooping: ScoopProfile

    def with_touch(self) -> "Profile":
        return self.model_copy(update={"network": self.network.model_copy(update={"tactile_shape": self.depth_shape})})

    def on_dataset(self, folder: Path, episodes: int, camera: str) -> "Profile":
        """With a user's dataset in the place of all the demonstrations."""
        counts, touch = {str(folder.resolve()): episodes}, self.visuotactile
        senses = touch.senses.model_copy(update={"camera": camera})
        touch = touch.model_copy(update={"groups": {"own": counts}, "labelled": episodes, "senses": senses})
        return self.model_copy(update={"episodes": dict.fromkeys(self.episodes, counts), "visuotactile": touch})

    @model_validator(mode="after")
    def _check_episodes(self) -> "Profile":
        if len(self.episodes) < 2 or not all(self.episodes.values()):
            raise ValueError("episodes needs at least one task under pretraining, and one under finetuning")
        return self


class Recipe(Settings):
    """How a model is made. With `weights`, it is that model again, with some of its deployment settings changed."""

    weights: str | None = None
    start: str | None = None
    data: tuple[Data, ...] = ()
    network: dict[str, Any] = Field(default={})  # changes to the profile's
    training: dict[str, Any] = Field(default={})
    budget: PositiveFloat = 1.0  # as a share of the profile's steps
    deployment: Deployment = Deployment()
    touch_deployment: Deployment | None = None  # with tactile depth in the wrenches' place

    def seeded(self, seed: int) -> "Recipe":
        return self.model_copy(update={"training": self.training | {"seed": seed}})

    def configs(self, profile: Profile) -> tuple[NetworkConfig, TrainConfig]:
        stage = profile.finetuning if "finetuning" in self.data else profile.pretraining
        training = stage.model_dump() | {"steps": max(round(self.budget * stage.steps), 1)} | self.training
        network = profile.network.model_dump() | self.network
        if not network["force"]:
            network["tactile_shape"] = None
        return validate(NetworkConfig, network, "The network"), validate(TrainConfig, training, "The training")

    def deployed(self, profile: Profile) -> Deployment:
        network, training = self.configs(profile)
        deployment = self.touch_deployment if network.tactile_shape and self.touch_deployment else self.deployment
        # Only a model that was trained with its history masked at times can do with less of it.
        return deployment if training.wrench_dropout else deployment.model_copy(update={"history_weight": 1.0})


def load_profile(name: str, modality: str = "wrench") -> Profile:
    """A shipped profile by name, or a user's own YAML file."""
    check_choice("modality", modality, ("wrench", "tactile"))
    profile = validate(Profile, *file_values("profile", name))
    return profile.with_touch() if modality == "tactile" else profile


def load_recipes() -> dict[str, Recipe]:
    return read_yaml(RootModel[dict[str, Recipe]], HERE / "models.yaml").root


def load_touch_recipes() -> dict[str, TouchRecipe]:
    return read_yaml(RootModel[dict[str, TouchRecipe]], HERE / "touch_models.yaml").root


def load_scoop_recipes() -> dict[str, ScoopRecipe]:
    return read_yaml(RootModel[dict[str, ScoopRecipe]], HERE / "scoop_models.yaml").root


def model_names() -> list[str]:
    """What `wrenchbench train` can build."""
    trained = [name for name, recipe in load_recipes().items() if recipe.data]
    per_task = [name for name, recipe in load_touch_recipes().items() if not recipe.weights]
    return [*trained, *per_task, *load_scoop_recipes()]
