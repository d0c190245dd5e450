"""Suites, profiles and model recipes, as the YAML files beside this one give them."""

from pathlib import Path
from typing import Any, Literal, TypeVar

import yaml
from pydantic import BaseModel, Field, PositiveFloat, PositiveInt, RootModel, model_validator

from wrenchbench.demonstrations.settings import Settings, validate
from wrenchbench.envs.errors import InputError, check_choice
from wrenchbench.policies.config import Deployment, NetworkConfig, TrainConfig

HERE = Path(__file__).parent
Data = Literal["pretraining", "finetuning"]
SEED_MARK = ".seed"  # between a method's name and a further training seed
S = TypeVar("S", bound=BaseModel)


class Profile(Settings):
    """The size of the study."""

    episodes: dict[Data, dict[str, PositiveInt]]
    network: NetworkConfig
    pretraining: TrainConfig
    finetuning: TrainConfig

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

    def seeded(self, seed: int) -> "Recipe":
        return self.model_copy(update={"training": self.training | {"seed": seed}})

    def configs(self, profile: Profile) -> tuple[NetworkConfig, TrainConfig]:
        stage = profile.finetuning if "finetuning" in self.data else profile.pretraining
        training = stage.model_dump() | {"steps": max(round(self.budget * stage.steps), 1)} | self.training
        network = profile.network.model_dump() | self.network
        return validate(NetworkConfig, network, "The network"), validate(TrainConfig, training, "The training")


class Suite(Settings):
    title: str
    description: str
    methods: dict[str, str]  # each with a line that says what it is
    tasks: tuple[str, ...] = ()  # for rollouts
    episodes: PositiveInt = 50
    force_episodes: PositiveInt | None = None  # of each of the profile's tasks, for force errors
    differences: tuple[tuple[tuple[str, str], str], ...] = ()  # pairs of methods, each with what its difference means
    headline: tuple[str, ...] = ()  # the methods that further training seeds repeat
    shown: tuple[str, ...] = ()  # the methods that get videos and plots, if not all
    plotted: tuple[str, ...] = ()  # the tasks that get plots of predicted force
    paper: dict[str, dict[str, float]] = Field(default={})  # the paper's scores, by method and task
    scripts: dict[str, dict[str, dict[str, float]]] = Field(default={})  # blind scripts' settings, likewise


def names(kind: str) -> list[str]:
    """The names of the suites or of the profiles."""
    return sorted(path.stem for path in (HERE / f"{kind}s").glob("*.yaml"))


def load_suite(name: str) -> Suite:
    check_choice("suite", name, names("suite"))
    return _read(Suite, HERE / "suites" / f"{name}.yaml")


def load_profile(name: str) -> Profile:
    """A shipped profile by name, or a user's own YAML file."""
    if name.lower().endswith((".yaml", ".yml")):
        return _read(Profile, Path(name).expanduser())
    check_choice("profile", name, names("profile"))
    return _read(Profile, HERE / "profiles" / f"{name}.yaml")


def load_recipes() -> dict[str, Recipe]:
    return _read(RootModel[dict[str, Recipe]], HERE / "models.yaml").root


def _read(kind: type[S], path: Path) -> S:
    try:
        return validate(kind, yaml.safe_load(path.read_bytes()), path)
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not YAML: {' '.join(str(error).split())}") from error
