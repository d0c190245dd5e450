"""Suites, profiles and model recipes, as the YAML files beside this one give them."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, RootModel, model_validator

from wrenchbench.benchmarks.places import Code, PolicyName, TaskName, TaskOrDataset
from wrenchbench.benchmarks.scoop_config import ScoopProfile, ScoopRecipe
from wrenchbench.benchmarks.touch_config import TouchProfile, TouchRecipe
from wrenchbench.envs.errors import InputError, check_choice
from wrenchbench.envs.registry import short_name
from wrenchbench.envs.settings import Settings, read_yaml, validate
from wrenchbench.envs.yaml_files import load_yaml
from wrenchbench.policies.config import Deployment, NetworkConfig, TrainConfig

HERE = Path(__file__).parent
Data = Literal["pretraining", "finetuning"]
PREDICTORS, RUNGS = ("zero", "mean", "last"), ("rigid", "compliant")  # the methods that need no training
WHOLE = ("episodes", "groups")  # tables that replace those of an extended file, where others are merged into them
SEED_MARK = ".seed"  # between a method's name and a further training seed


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


class LearnerEntry(Settings):
    """A user's own learning method."""

    source: Code
    options: dict[str, Any] = Field(default={})  # for its constructor
    stages: tuple[Literal["pretrain", "adapt"], ...] = Field(default=("pretrain", "adapt"), min_length=1)
    seed: NonNegativeInt = 0


class Suite(Settings):
    extends: None = None  # a shipped suite, which this has been merged into when it is read
    title: str
    description: str = ""
    methods: dict[str, str] = Field(default={})  # each with a line that says what it is
    policies: dict[str, PolicyName] = Field(default={})  # users' own methods, by name
    learners: dict[Annotated[str, Field(pattern=r"^\w[\w-]*$")], LearnerEntry] = Field(default={})
    tasks: tuple[TaskName, ...] = ()  # for rollouts
    groups: dict[str, tuple[TaskName, ...]] = Field(default={})  # of tasks, each with a mean of its own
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

    @property
    def own(self) -> dict[str, str]:
        """The user's methods, each with where it comes from."""
        return self.policies | {name: entry.source for name, entry in self.learners.items()}

    @property
    def described(self) -> dict[str, str]:
        return self.methods | {name: self.methods.get(name, short_name(source)) for name, source in self.own.items()}

    def joined_by(self, name: str, policy: str) -> "Suite":
        """With one more policy, which is compared with the first method."""
        name = f"{name} (given)" if name in reference_methods() else name
        pairs = tuple(((name, first), "") for first in list(self.methods)[:1])
        return self.model_copy(
            update={"policies": self.policies | {name: policy}, "differences": self.differences + pairs}
        )

    @model_validator(mode="after")
    def _check_methods(self) -> "Suite":
        known = reference_methods()
        for name in (self.own.keys() & known) | (self.policies.keys() & self.learners.keys()):
            raise ValueError(f"two methods are called {name!r}")
        for name in self.methods:
            check_choice("name under methods:", name, [*self.own, *known])
        paired = [name for pair, _ in self.differences for name in pair]
        listed = {"differences": paired, "headline": self.headline, "shown": self.shown, "with_touch": self.with_touch}
        for field, named in (listed | self.conditions).items():
            for name in named:
                check_choice(f"method under {field}:", name, self.described)
        return self

    def touched(self) -> "Suite":
        """The suite with tactile depth in the wrenches' place."""
        if not self.with_touch:
            choices = ", ".join(name for name in names("suite") if load_suite(name).with_touch)
            raise InputError(f"--modality tactile needs a transfer suite. Valid choices: {choices}.")
        return self.model_copy(
            update={
                "title": f"{self.title}, with touch",
                "description": f"{self.description} In this run, tactile depth takes the place of force throughout.",
                "methods": {name: self.methods[name] for name in self.with_touch if name in self.methods},
                "tactile": True,
                "plotted": (),
                "paper": {},
            }
        )


def names(kind: str) -> list[str]:
    """The names of the suites or of the profiles."""
    return sorted(path.stem for path in (HERE / f"{kind}s").glob("*.yaml"))


def load_suite(name: str) -> Suite:
    """A shipped suite by name, or a user's own YAML file."""
    return validate(Suite, *_values("suite", name))


def load_profile(name: str, modality: str = "wrench") -> Profile:
    """Likewise."""
    check_choice("modality", modality, ("wrench", "tactile"))
    profile = validate(Profile, *_values("profile", name))
    return profile.with_touch() if modality == "tactile" else profile


def _values(kind: str, name: str) -> tuple[Any, Path]:
    """A file may say that it `extends` a shipped one."""
    path = Path(name).expanduser()
    if path.suffix.lower() not in (".yaml", ".yml"):
        check_choice(kind, name, names(kind))
        path = HERE / f"{kind}s" / f"{name}.yaml"
    values = load_yaml(path)
    if isinstance(values, dict) and values.get("extends"):
        check_choice(f"{kind} for {path} under extends:", base := values.pop("extends"), names(kind))
        values = _merged(_values(kind, base)[0], values)
    return values, path


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: value if key in WHOLE else _merged(base.get(key), value) for key, value in changes.items()}


@cache
def reference_methods() -> tuple[str, ...]:
    return (*load_recipes(), *load_touch_recipes(), *load_scoop_recipes(), *PREDICTORS, *RUNGS, "expert")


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
