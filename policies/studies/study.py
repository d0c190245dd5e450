"""What every study does: from nothing to its methods' checkpoints, keeping each finished part for the next run."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Generic, Self

from wrenchbench.common.files import superseding
from wrenchbench.common.parallel import Workers
from wrenchbench.common.settings import Settings
from wrenchbench.envs.registry import short_name
from wrenchbench.policies.checkpoint import SUFFIX, Checkpoint
from wrenchbench.policies.config import Deployment
from wrenchbench.policies.studies.recipe import Recipe, Sizes
from wrenchbench.policies.studies.runs import TrainingRun, train_all


@dataclass(frozen=True)
class Study(ABC, Generic[Sizes]):
    """Some methods of one family, trained on some tasks at one size.

    The study itself is a YAML file. Its family's subclass says how such a file becomes demonstrations and training
    runs. A *model* is a method that has weights of its own.

    Attributes:
        sizes_type: The class of its sizes.
        per_task: Whether each model has a checkpoint for each task, and not one for all.
        sizes: Its tasks, and the sizes of its data, its networks and their training.
        recipes: How each of its methods is made, by name.
        cache: The folder for demonstrations, corpora and weights.
        prefix: Goes before its checkpoints' names, to tell them from other studies' models of the same name.
    """

    sizes_type: ClassVar[type[Settings]]
    per_task: ClassVar[bool] = False

    sizes: Sizes
    recipes: Mapping[str, Recipe]
    cache: Path
    prefix: str = ""

    @property
    @abstractmethod
    def tasks(self) -> list[str]:
        """The tasks, or the users' datasets, that it has demonstrations of."""

    @abstractmethod
    def collect(self, models: Sequence[str], tasks: Sequence[str], workers: Workers) -> None:
        """Gathers the demonstrations that these models need. `tasks` matters only to a per-task study."""

    @abstractmethod
    def runs(self, model: str, task: str) -> list[TrainingRun]:
        """The training runs that end in a model, each of which starts from the one before it."""

    @abstractmethod
    def on_dataset(self, folder: Path) -> Self:
        """The study with a user's dataset in the place of all its demonstrations."""

    def with_touch(self) -> Self:
        """The study with tactile depth in the wrenches' place, if that means anything for it."""
        return self

    def deployment(self, model: str) -> Deployment:
        """The settings that a model's checkpoint carries."""
        return self.recipes[model].deployment

    def checkpoint(self, model: str, task: str, runs: Sequence[TrainingRun], folder: Path) -> Checkpoint:
        """A model's checkpoint once its `runs` have finished. Any file that it needs beside it goes into `folder`."""
        return replace(Checkpoint.load(runs[-1].weights), deployment=self.deployment(model))

    def model_of(self, method: str) -> str:
        """The model whose weights a method uses, which is most often itself."""
        return self.recipes[method].weights or method

    def full_name(self, model: str) -> str:
        """A model's name among those of all studies, which is also its checkpoint's name without the suffix."""
        return f"{self.prefix}-{model}" if self.prefix else model

    def with_seed(self, method: str, seed: int, suffix: str) -> Self:
        """The study with one more method, `method + suffix`, whose own training has another seed."""
        recipe = self.recipes[method]
        if recipe.weights:
            study = self.with_seed(recipe.weights, seed, suffix)
            repeated = recipe.model_copy(update={"weights": recipe.weights + suffix})
        else:
            study = self
            repeated = recipe.model_copy(update={"seed": recipe.seed + seed})
        return replace(study, recipes={**study.recipes, method + suffix: repeated})

    def build(
        self, models: Sequence[str], out: Path, workers: Workers = None, tasks: Sequence[str] = ()
    ) -> dict[str, Path]:
        """Collects and trains what is missing, and writes the checkpoints. Any that they supersede are set aside.

        Args:
            models: The names of those to build.
            out: Gets `<model>.safetensors`, or `<model>/<task>.safetensors` from a per-task study.
            workers: Where to collect and to train.
            tasks: Those that a per-task study trains for, by default all of its own.

        Returns:
            Each model's file or folder.
        """
        tasks = (tasks or self.tasks) if self.per_task else [""]
        self.collect(models, tasks, workers)
        runs = {(model, task): self.runs(model, task) for model in models for task in tasks}
        train_all(runs.values(), out / "tensorboard", workers)
        paths = {}
        for model in models:
            name = self.full_name(model)
            with superseding(out / name if self.per_task else out) as scratch:
                for task in tasks:
                    file = (short_name(task) if self.per_task else name) + SUFFIX
                    self.checkpoint(model, task, runs[model, task], scratch).save(scratch / file)
            paths[model] = out / (name if self.per_task else name + SUFFIX)
        return paths
