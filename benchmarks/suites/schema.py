"""What a suite's YAML file says."""

from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import Field, PositiveInt, model_validator

from wrenchbench.benchmarks.learners import LearnerEntry
from wrenchbench.benchmarks.scoring.conditions import CONDITION_MARK, CONDITIONS
from wrenchbench.benchmarks.scoring.ladder import RUNGS
from wrenchbench.benchmarks.scoring.predictors import PREDICTORS
from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.common.settings import Settings, validate
from wrenchbench.common.yaml_files import load_extending, load_yaml
from wrenchbench.envs.registry import group_of, short_name
from wrenchbench.policies.studies.catalogue import method_names
from wrenchbench.policies.studies.places import PolicyName, TaskName

SUITES = Path(__file__).parent


class Suite(Settings):
    """Some methods on some tasks, and what to report of them.

    Attributes:
        extends: A shipped suite, which this one has been merged into by the time it is read.
        title: The report's heading.
        description: The text under it.
        methods: The reference methods, each with a line that says what it is.
        policies: Users' own policies, by name.
        learners: Users' own learning methods, by name.
        tasks: Those in which the methods act.
        groups: Sets of tasks, each with a mean of its own.
        episodes: How many there are of each task.
        force_episodes: How many there are of each task for force errors, if it has any.
        force_studies: The transfer studies whose tasks those are.
        replays: How many held-out demonstrations the stages of robot replay are scored on.
        conditions: For each condition, the methods that are always scored under it too.
        differences: Pairs of methods, each with what its difference means.
        shares: Triples of a method, a floor and a ceiling, each with what the method's share of the way means.
        headline: The methods that further training seeds repeat.
        shown: The methods that get videos and plots, if not all do.
        plotted: The tasks that get plots of predicted force.
        tactile: Whether videos show the tactile images.
        with_touch: The methods that remain when tactile depth takes the wrenches' place.
        paper_note: How the paper's scores differ from ours.
        paper: Those scores, by method and task.
        scripts: The blind scripts' settings, by method and task.
        certifies: Whether it says what each task needs, and certifies those on which both blind scripts fall short.
    """

    extends: None = None
    title: str
    description: str = ""
    methods: dict[str, str] = Field(default={})
    policies: dict[str, PolicyName] = Field(default={})
    learners: dict[Annotated[str, Field(pattern=r"^\w[\w-]*$")], LearnerEntry] = Field(default={})
    tasks: tuple[TaskName, ...] = ()
    groups: dict[str, tuple[TaskName, ...]] = Field(default={})
    episodes: PositiveInt = 50
    force_episodes: PositiveInt | None = None
    force_studies: tuple[str, ...] = ("transfer",)
    replays: PositiveInt | None = None
    conditions: dict[str, tuple[str, ...]] = Field(default={})
    differences: tuple[tuple[tuple[str, str], str], ...] = ()
    shares: tuple[tuple[tuple[str, str, str], str], ...] = ()
    headline: tuple[str, ...] = ()
    shown: tuple[str, ...] = ()
    plotted: tuple[str, ...] = ()
    tactile: bool = False
    with_touch: tuple[str, ...] = ()
    paper_note: str = ""
    paper: dict[str, dict[str, float]] = Field(default={})
    scripts: dict[str, dict[str, dict[str, float]]] = Field(default={})
    certifies: bool = False

    @property
    def own(self) -> dict[str, str]:
        """The user's methods, each with where it comes from."""
        return self.policies | {name: entry.source for name, entry in self.learners.items()}

    @property
    def described(self) -> dict[str, str]:
        """Every method, with the line that says what it is."""
        return self.methods | {name: self.methods.get(name, short_name(source)) for name, source in self.own.items()}

    def joined_by(self, name: str, policy: str) -> "Suite":
        """The suite with one more policy, which is compared with the first method."""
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
        listed["shares"] = [name for methods, _ in self.shares for name in methods]
        for field, named in (listed | self.conditions).items():
            for name in named:
                check_choice(f"method under {field}:", name, self.described)
        return self

    def with_tactile_modality(self) -> "Suite":
        """The suite with tactile depth in the wrenches' place, and without the tasks whose cue is a force."""
        if not self.with_touch:
            choices = ", ".join(name for name in suite_names() if load_suite(name).with_touch)
            raise InputError(f"--modality tactile needs a transfer suite. Valid choices: {choices}.")
        return self.model_copy(
            update={
                "title": f"{self.title}, with touch",
                "description": f"{self.description} In this run, tactile depth takes the place of force throughout.",
                "methods": {name: self.methods[name] for name in self.with_touch if name in self.methods},
                "tasks": tuple(task for task in self.tasks if group_of(task) != "hidden_force"),
                "force_studies": tuple(study for study in self.force_studies if study != "hidden_force"),
                "tactile": True,
                "plotted": (),
                "paper": {},
            }
        )


def load_suite(name: str) -> Suite:
    """A shipped suite by name, or a user's own YAML file."""
    shipped = {suite: partial(load_yaml, SUITES / f"{suite}.yaml") for suite in suite_names()}
    values, path = load_extending("suite", name, shipped)
    return validate(Suite, values, path)


def suite_names() -> list[str]:
    """The names of the shipped suites."""
    return sorted(path.stem for path in SUITES.glob("*.yaml"))


def reference_methods() -> tuple[str, ...]:
    """The names of all the methods that come with wrenchbench."""
    return (*method_names(), *PREDICTORS, *RUNGS, "expert")
