"""Turns a suite's method names into policies: shipped or retrained checkpoints, scripts and trivial predictors."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from wrenchbench.assets import shipped_checkpoints
from wrenchbench.benchmarks import ladder
from wrenchbench.benchmarks.config import Recipe, Suite, load_profile, load_recipes
from wrenchbench.benchmarks.force_prediction import predictor
from wrenchbench.benchmarks.retrain import Study
from wrenchbench.envs.errors import InputError
from wrenchbench.envs.registry import task_class
from wrenchbench.envs.rollout import PolicySource
from wrenchbench.policies.loading import load_policy, locate
from wrenchbench.policies.trainer import default_device

PREDICTORS = ("zero", "mean", "last")
# For force errors: a fresh prediction at every frame from the whole history, as the mean of 8 untempered samples.
FORCE_DEPLOYMENT = {"executed_steps": 4, "history_weight": 1.0, "temperature": 1.0, "wrench_samples": 8}


@dataclass
class Methods:
    """With a `cache`, models are retrained and scripts searched for; without one, the shipped ones are used."""

    suite: Suite
    profile: str
    cache: Path | None
    workers: int | None
    recipes: dict[str, Recipe] = field(default_factory=load_recipes)
    checkpoints: dict[str, Path] = field(default_factory=dict)
    scripts: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)

    def find_checkpoints(self, methods: Sequence[str], out: Path) -> None:
        models = list(dict.fromkeys(self._model(method) for method in methods if method in self.recipes))
        if self.cache is not None:
            study = Study(load_profile(self.profile), self.recipes, self.cache)
            self.checkpoints = study.build(models, out, self.workers) if models else {}
            return
        if models and self.profile != "cpu":
            raise InputError(
                f"Checkpoints are shipped only for the cpu profile. Add --retrain to use {self.profile!r}."
            )
        if missing := [model for model in models if model not in shipped_checkpoints()]:
            raise InputError(
                f"No checkpoint is shipped for {', '.join(missing)}. Add --retrain to train what is missing."
            )
        self.checkpoints = {model: locate(model) for model in models}

    def policy(self, method: str, task: str) -> PolicySource:
        if method in self.recipes:
            return self._learned(method, task)
        scripts = task_class(task).scripts
        if method == "expert":
            return scripts["expert"]()
        searched = self.cache is not None
        settings = ladder.search(task, method, self.workers) if searched else self.suite.scripts[method][task]
        self.scripts.setdefault(method, {})[task] = settings
        return scripts["blind"](settings)

    def force_predictors(self, method: str, tasks: Sequence[str]) -> list[PolicySource]:
        if method in PREDICTORS:
            return [predictor(method, list(load_profile(self.profile).episodes["finetuning"]))] * len(tasks)
        return [self._learned(method, task, **FORCE_DEPLOYMENT) for task in tasks]

    def provenance(self) -> dict[str, Any]:
        return {
            "profile": self.profile,
            "retrained": self.cache is not None,
            "checkpoints": digests(self.checkpoints),
            "scripts": self.scripts,
        }

    def _model(self, method: str) -> str:
        return self.recipes[method].weights or method

    def _learned(self, method: str, task: str, **changes: Any) -> PolicySource:
        recipe = self.recipes[method]
        own = recipe.deployment.model_dump(exclude_unset=True) if recipe.weights else {}
        device = "cpu" if self.profile == "cpu" else default_device().type
        return partial(load_policy, self.checkpoints[self._model(method)], task, device, **own | changes)


def digests(checkpoints: dict[str, Path]) -> dict[str, str]:
    return {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in checkpoints.items()}
