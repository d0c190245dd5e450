"""Turns a suite's method names into policies: shipped or retrained checkpoints, scripts and trivial predictors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from wrenchbench.assets import shipped_checkpoints
from wrenchbench.benchmarks import learners
from wrenchbench.benchmarks.profiles.schema import (
    Profile,
    Recipe,
    load_profile,
    load_recipes,
    load_scoop_recipes,
    load_touch_recipes,
)
from wrenchbench.benchmarks.scoring import ladder
from wrenchbench.benchmarks.scoring.ladder import RUNGS
from wrenchbench.benchmarks.scoring.predictors import predictor
from wrenchbench.benchmarks.scoring.results import SEED_MARK
from wrenchbench.benchmarks.suites.schema import PREDICTORS, Suite
from wrenchbench.common.errors import InputError
from wrenchbench.common.inputs import Inputs
from wrenchbench.common.parallel import Workers
from wrenchbench.common.provenance import default_cache
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.registry import is_task, task_class
from wrenchbench.envs.rollout import PolicySource
from wrenchbench.envs.sensors import CAMERAS
from wrenchbench.policies.force_conditioned.sizes import ScoopRecipe
from wrenchbench.policies.force_conditioned.study import ScoopStudy
from wrenchbench.policies.loading import digest, load_policy, locate
from wrenchbench.policies.muse.study import Study
from wrenchbench.policies.sources import is_checkpoint, policy_digest, policy_source
from wrenchbench.policies.training import ranks
from wrenchbench.policies.training.trainer import default_device
from wrenchbench.policies.vt_muse.sizes import TouchRecipe
from wrenchbench.policies.vt_muse.study import TouchStudy

# For force errors: a fresh prediction at every frame from the whole history, as the mean of 8 untempered samples.
FORCE_DEPLOYMENT: dict[str, Any] = {"executed_steps": 4, "history_weight": 1.0, "temperature": 1.0, "wrench_samples": 8}


@dataclass
class Methods:
    """With `retrain`, models are trained and scripts searched for. Without it, the shipped ones are used."""

    workers: Workers
    profile: str = "cpu"
    modality: str = "wrench"
    retrain: bool = False
    cache_folder: Path | None = None
    recipes: dict[str, Recipe] = field(default_factory=load_recipes)
    touch_recipes: dict[str, TouchRecipe] = field(default_factory=load_touch_recipes)
    scoop_recipes: dict[str, ScoopRecipe] = field(default_factory=load_scoop_recipes)
    checkpoints: dict[str, Path] = field(default_factory=dict)
    scripts: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)
    own: dict[str, Any] = field(default_factory=dict)  # the provenance of users' methods
    inputs: Inputs = field(default_factory=Inputs)  # what users' learners have read
    _taught: dict[str, Path] = field(default_factory=dict)

    @cached_property
    def sizes(self) -> Profile:
        return load_profile(self.profile, self.modality)

    @property
    def cache(self) -> Path:
        return self.cache_folder or default_cache()

    def train(self, models: Sequence[str], out: Path, dataset: Path | None) -> list[Path]:
        """With a `dataset`, every stage learns from that alone. Of `torchrun`'s processes, the first gets the paths."""
        if dataset:
            store, usual = Store(dataset), self.sizes.visuotactile.senses.camera
            camera = next((name for name in (usual, *CAMERAS) if name in store.stream_names()), usual)
            self.sizes = self.sizes.on_dataset(dataset, len(store.seeds()), camera)
        with ranks.joined(self.cache):
            self.find_checkpoints(models, self.sizes.visuotactile.tasks, out, dataset)
            return [] if ranks.rank() else list(self.checkpoints.values())

    def seeded(self, method: str, seed: int) -> str:
        """Adds the recipe of a method with a further training seed, and returns its name."""
        if method not in self.recipes:
            raise InputError(f"--training-seeds cannot repeat {method}. Valid choices: {', '.join(self.recipes)}.")
        recipe = self.recipes[method]
        name = f"{method}{SEED_MARK}{seed}"
        if recipe.weights:
            self.recipes[name] = recipe.model_copy(update={"weights": self.seeded(recipe.weights, seed)})
        else:
            self.recipes[name] = recipe.seeded(seed)
        return name

    def find_own(self, suite: Suite, methods: Sequence[str], out: Path) -> None:
        """Checks users' policies, and trains their learners."""
        self.own = {name: {"sha256": policy_digest(source)} for name, source in suite.own.items() if name in methods}
        entries = {name: entry for name, entry in suite.learners.items() if name in methods}
        if entries:
            study = Study(self.sizes, self.recipes, self.cache)
            self._taught = learners.train_learners(entries, study, out, self.workers, self.inputs)
        for name, entry in entries.items():
            counts = {role: sum(tasks.values()) for role, tasks in self.sizes.episodes.items()}
            self.own[name] |= entry.model_dump(mode="json") | {"episodes": counts, "weights": self._taught[name].name}

    def find_checkpoints(
        self, methods: Sequence[str], tasks: Sequence[str], out: Path, dataset: Path | None = None
    ) -> None:
        models = list(dict.fromkeys(self._model(method) for method in methods if method in self.recipes))
        per_task = list(dict.fromkeys(self._model(method) for method in methods if method in self.touch_recipes))
        scooping = [method for method in methods if method in self.scoop_recipes]
        if self.retrain:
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
        if method in suite.learners:
            entry = suite.learners[method]
            return partial(learners.load, entry.source, entry.options, self._taught[method])
        if method in suite.policies or method == "expert":
            return policy_source(suite.policies.get(method, method), task)
        if not (method in RUNGS and "blind" in (scripts := task_class(task).scripts)):
            raise InputError(f"{method} cannot act in {task}.")
        settings = (
            ladder.search(task, method, self.workers) if self.retrain else suite.scripts.get(method, {}).get(task)
        )
        if settings is None:
            raise InputError(f"The suite has no settings for {method} on {task}. Add --retrain to search for them.")
        self.scripts.setdefault(method, {})[task] = settings
        return scripts["blind"](settings)

    def force_predictors(self, suite: Suite, method: str, tasks: Sequence[str]) -> list[PolicySource]:
        if method in suite.policies and is_checkpoint(suite.policies[method]):
            return [partial(load_policy, suite.policies[method], task, **FORCE_DEPLOYMENT) for task in tasks]
        if method not in (*self.recipes, *PREDICTORS):
            return [self.policy(suite, method, task) for task in tasks]
        if method in PREDICTORS:
            taught = list(filter(is_task, self.sizes.episodes["finetuning"]))
            return [predictor(method, taught, self.sizes.network.modality)] * len(tasks)
        return [self._learned(method, task, **FORCE_DEPLOYMENT) for task in tasks]

    def provenance(self) -> dict[str, Any]:
        return {
            "profile": self.profile,
            "modality": "tactile" if self.sizes.network.tactile_shape else "wrench",
            "retrained": self.retrain,
            "checkpoints": {name: digest(path) for name, path in self.checkpoints.items()},
            "scripts": self.scripts,
            "own": self.own,
        }

    def _model(self, method: str) -> str:
        return getattr(self._recipe(method), "weights", None) or method

    def _recipe(self, method: str) -> Recipe | TouchRecipe | ScoopRecipe:
        return (self.recipes | self.touch_recipes | self.scoop_recipes)[method]

    def _learned(self, method: str, task: str, **changes: Any) -> PolicySource:
        model = self._model(method)
        own = {} if model == method else self._recipe(method).deployment.model_dump(exclude_unset=True)
        device = "cpu" if self.profile == "cpu" else default_device().type
        return partial(load_policy, self.checkpoints[model], task, device, **own | changes)
