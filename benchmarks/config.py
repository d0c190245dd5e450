"""Suites, profiles and model recipes, as the YAML files beside this one give them."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt, RootModel, model_validator

from wrenchbench.benchmarks.scoop_config import ScoopProfile, ScoopRecipe
from wrenchbench.benchmarks.touch_config import TouchProfile, TouchRecipe
from wrenchbench.envs.errors import InputError, check_choice
from wrenchbench.envs.settings import Settings, read_yaml, validate
from wrenchbench.policies.config import Deployment, NetworkConfig, TrainConfig

HERE = Path(__file__).parent
Data = Literal["pretraining", "finetuning"]
SEED_MARK = ".seed"  # between a method's name and a further training seed


class Profile(Settings):
    """The size of the study."""

    episodes: dict[Data, dict[str, PositiveInt]]
    network: NetworkConfig
    pretraining: TrainConfig
    finetuning: TrainConfig
    depth_shape: tuple[PositiveInt, PositiveInt]  # of the depth maps that take the wrenches' place, when they do
    visuotactile: TouchProfile
    scooping: ScoopProfile

    def with_touch(self) -> "Profile":
        return self.model_copy(update={"network": self.network.model_copy(update={"tactile_shape": self.depth_shape})})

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


class Suite(Settings):
    title: str
    description: str
    methods: dict[str, str]  # each with a line that says what it is
    tasks: tuple[str, ...] = ()  # for rollouts
    groups: dict[str, tuple[str, ...]] = Field(default={})  # of tasks, each with a mean of its own
    episodes: PositiveInt = 50
    force_episodes: PositiveInt | None = None  # of each of the profile's tasks, for force errors
    replays: PositiveInt | None = None  # of held-out demonstrations, on which the stages of robot replay are scored
    conditions: dict[str, tuple[str, ...]] = Field(default={})  # each with the methods that always meet it too
    differences: tuple[tuple[tuple[str, str], str], ...] = ()  # pairs of methods, each with what its difference means
    headline: tuple[str, ...] = ()  # the methods that further training seeds repeat
    shown: tuple[str, ...] = ()  # the methods that get videos and plots, if not all
    plotted: tuple[str, ...] = ()  # the tasks that get plots of predicted force
    tactile: bool = False  # whether videos show the tactile images
    with_touch: tuple[str, ...] = ()  # the methods, when tactile depth takes the wrenches' place
    paper_note: str = ""
    paper: dict[str, dict[str, float]] = Field(default={})  # the paper's scores, by method and task
    scripts: dict[str, dict[str, dict[str, float]]] = Field(default={})  # blind scripts' settings, likewise

    def touched(self) -> "Suite":
        """The suite with tactile depth in the wrenches' place."""
        if not self.with_touch:
            choices = ", ".join(name for name in names("suite") if load_suite(name).with_touch)
            raise InputError(f"--modality tactile needs a transfer suite. Valid choices: {choices}.")
        return self.model_copy(
            update={
                "title": f"{self.title}, with touch",
                "description": f"{self.description} In this run, tactile depth takes the place of force throughout.",
                "methods": {name: self.methods[name] for name in self.with_touch},
                "tactile": True,
                "plotted": (),
                "paper": {},
            }
        )


def names(kind: str) -> list[str]:
    """The names of the suites or of the profiles."""
    return sorted(path.stem for path in (HERE / f"{kind}s").glob("*.yaml"))


def load_suite(name: str) -> Suite:
    check_choice("suite", name, names("suite"))
    return read_yaml(Suite, HERE / "suites" / f"{name}.yaml")


def load_profile(name: str, modality: str = "wrench") -> Profile:
    """A shipped profile by name, or a user's own YAML file."""
    check_choice("modality", modality, ("wrench", "tactile"))
    path = Path(name).expanduser()
    if not name.lower().endswith((".yaml", ".yml")):
        check_choice("profile", name, names("profile"))
        path = HERE / "profiles" / f"{name}.yaml"
    profile = read_yaml(Profile, path)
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
    return [*trained, *load_touch_recipes(), *load_scoop_recipes()]
