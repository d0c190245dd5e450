"""Suites, profiles and model recipes, as the YAML files beside this one give them."""

from pathlib import Path
from typing import Literal, TypeVar

import yaml
from pydantic import BaseModel, Field, PositiveInt, RootModel

from wrenchbench.demonstrations.settings import Settings, validate
from wrenchbench.envs.errors import check_choice
from wrenchbench.policies.config import Deployment, Family, NetworkConfig, TrainConfig

HERE = Path(__file__).parent
Data = Literal["pretraining", "finetuning"]
S = TypeVar("S", bound=BaseModel)


class Profile(Settings):
    """The size of the study."""

    episodes: dict[Data, dict[str, PositiveInt]]
    network: NetworkConfig
    pretraining: TrainConfig
    finetuning: TrainConfig


class Recipe(Settings):
    family: Family = "muse"
    start: str | None = None
    data: tuple[Data, ...]
    force: bool = False  # read only from the fine-tuning data
    deployment: Deployment = Deployment()


class Suite(Settings):
    title: str
    description: str
    tasks: tuple[str, ...]
    methods: dict[str, str]  # each with a line that says what it is
    episodes: PositiveInt
    paper: dict[str, dict[str, float]] = Field(default={})  # the paper's scores, by method and task
    scripts: dict[str, dict[str, dict[str, float]]] = Field(
        default={}
    )  # the blind scripts' settings, by method and task


def names(kind: str) -> list[str]:
    """The names of the suites or of the profiles."""
    return sorted(path.stem for path in (HERE / f"{kind}s").glob("*.yaml"))


def load_suite(name: str) -> Suite:
    check_choice("suite", name, names("suite"))
    return _read(Suite, HERE / "suites" / f"{name}.yaml")


def load_profile(name: str) -> Profile:
    check_choice("profile", name, names("profile"))
    return _read(Profile, HERE / "profiles" / f"{name}.yaml")


def load_recipes() -> dict[str, Recipe]:
    return _read(RootModel[dict[str, Recipe]], HERE / "models.yaml").root


def _read(kind: type[S], path: Path) -> S:
    return validate(kind, yaml.safe_load(path.read_bytes()), path)
