"""What a suite's YAML file says."""

from functools import cache
from typing import Annotated

from pydantic import Field, PositiveInt, model_validator

from wrenchbench.benchmarks.config_files import file_values, names
from wrenchbench.benchmarks.learners import LearnerEntry
from wrenchbench.benchmarks.profiles.schema import load_recipes, load_scoop_recipes, load_touch_recipes
from wrenchbench.benchmarks.scoring.conditions import CONDITION_MARK, CONDITIONS
from wrenchbench.benchmarks.scoring.ladder import RUNGS
from wrenchbench.benchmarks.scoring.predictors import PREDICTORS
from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.common.settings import Settings, validate
from wrenchbench.envs.registry import short_name
from wrenchbench.policies.studies.places import PolicyName, TaskName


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
        for name in self.conditions:
            check_choice("name under conditions:", name, CONDITIONS)
        paired = [name.partition(CONDITION_MARK)[0] for pair, _ in self.differences for name in pair]
        listed = {"differences": paired, "headline": self.headline, "shown": self.shown, "with_touch": self.with_touch}
        for field, named in (listed | self.conditions).items():
            for name in named:
                check_choice(f"method under {field}:", name, self.described)
        return self

    def with_tactile_modality(self) -> "Suite":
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


def load_suite(name: str) -> Suite:
    """A shipped suite by name, or a user's own YAML file."""
    return validate(Suite, *file_values("suite", name))


@cache
def reference_methods() -> tuple[str, ...]:
    return (*load_recipes(), *load_touch_recipes(), *load_scoop_recipes(), *PREDICTORS, *RUNGS, "expert")
