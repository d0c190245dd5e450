"""Turns a suite's method names into policies: shipped or retrained checkpoints, scripts and trivial predictors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from wrenchbench.assets import shipped_checkpoints
from wrenchbench.benchmarks import ladder
from wrenchbench.benchmarks.config import (
    Profile,
    Recipe,
    Suite,
    load_profile,
    load_recipes,
    load_scoop_recipes,
    load_touch_recipes,
)
from wrenchbench.benchmarks.force_prediction import predictor
from wrenchbench.benchmarks.retrain import Study
from wrenchbench.benchmarks.retrain_scoop import ScoopStudy
from wrenchbench.benchmarks.retrain_touch import TouchStudy
from wrenchbench.benchmarks.scoop_config import ScoopRecipe
from wrenchbench.benchmarks.touch_config import TouchRecipe
from wrenchbench.envs.errors import InputError
from wrenchbench.envs.registry import task_class
from wrenchbench.envs.rollout import PolicySource
from wrenchbench.policies.loading import digest, load_policy, locate
from wrenchbench.policies.trainer import default_device

PREDICTORS = ("zero", "mean", "last")
# For force errors: a fresh prediction at every frame from the whole history, as the mean of 8 untempered samples.
FORCE_DEPLOYMENT = {"executed_steps": 4, "history_weight": 1.0, "temperature": 1.0, "wrench_samples": 8}


@dataclass
class Methods:
    """With a `cache`, models are retrained and scripts searched for; without one, the shipped ones are used."""

    profile: str
    modality: str
    cache: Path | None
    workers: int | None
    recipes: dict[str, Recipe] = field(default_factory=load_recipes)
    touch_recipes: dict[str, TouchRecipe] = field(default_factory=load_touch_recipes)
    scoop_recipes: dict[str, ScoopRecipe] = field(default_factory=load_scoop_recipes)
    checkpoints: dict[str, Path] = field(default_factory=dict)
    scripts: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)

    @cached_property
    def sizes(self) -> Profile:
        return load_profile(self.profile, self.modality)

    def find_checkpoints(
        self, methods: Sequence[str], tasks: Sequence[str], out: Path, dataset: Path | None = None
    ) -> None:
        models = list(dict.fromkeys(self._model(method) for method in methods if method in self.recipes))
        per_task = [method for method in methods if method in self.touch_recipes]
        scooping = [method for method in methods if method in self.scoop_recipes]
        if dataset and (models or per_task):
            raise InputError(f"--dataset is for the scooping models. Valid choices: {', '.join(self.scoop_recipes)}.")
        if self.cache is not None:
            if models:
                self.checkpoints |= Study(self.sizes, self.recipes, self.cache).build(models, out, self.workers)
            if per_task:
                study = TouchStudy(self.sizes.visuotactile, self.touch_recipes, self.cache)
                self.checkpoints |= study.build(per_task, tasks, out, self.workers)
            if scooping:
                scoops = ScoopStudy(self.sizes.scooping, self.scoop_recipes, self.cache)
                self.checkpoints |= scoops.build(scooping, out, self.workers, dataset)
            return
        models += per_task + scooping
        if models and (self.profile, self.modality) != ("cpu", "wrench"):
            wanted = f"the {self.modality} modality" if self.profile == "cpu" else f"the profile {self.profile!r}"
            raise InputError(f"No checkpoints are shipped for {wanted}. Add --retrain to train them.")
        if missing := [model for model in models if model not in shipped_checkpoints()]:
            raise InputError(
                f"No checkpoint is shipped for {', '.join(missing)}. Add --retrain to train what is missing."
            )
        self.checkpoints = {model: locate(model) for model in models}

    def policy(self, suite: Suite, method: str, task: str) -> PolicySource:
        if method in self.recipes | self.touch_recipes | self.scoop_recipes:
            return self._learned(method, task)
        scripts = task_class(task).scripts
        if method == "expert":
            return scripts["expert"]()
        searched = self.cache is not None
        settings = ladder.search(task, method, self.workers) if searched else suite.scripts[method][task]
        self.scripts.setdefault(method, {})[task] = settings
        return scripts["blind"](settings)

    def force_predictors(self, method: str, tasks: Sequence[str]) -> list[PolicySource]:
        if method in PREDICTORS:
            return [predictor(method, list(self.sizes.episodes["finetuning"]), self.sizes.network.modality)] * len(
                tasks
            )
        return [self._learned(method, task, **FORCE_DEPLOYMENT) for task in tasks]

    def provenance(self) -> dict[str, Any]:
        return {
            "profile": self.profile,
            "modality": "tactile" if self.sizes.network.tactile_shape else "wrench",
            "retrained": self.cache is not None,
            "checkpoints": {name: digest(path) for name, path in self.checkpoints.items()},
            "scripts": self.scripts,
        }

    def _model(self, method: str) -> str:
        return (method in self.recipes and self.recipes[method].weights) or method

    def _learned(self, method: str, task: str, **changes: Any) -> PolicySource:
        model = self._model(method)
        own = {} if model == method else self.recipes[method].deployment.model_dump(exclude_unset=True)
        device = "cpu" if self.profile == "cpu" else default_device().type
        return partial(load_policy, self.checkpoints[model], task, device, **own | changes)
