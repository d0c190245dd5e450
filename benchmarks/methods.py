"""Turns a suite's method names into policies: shipped or retrained checkpoints, users' methods, and scripts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from wrenchbench.assets import shipped_checkpoints
from wrenchbench.benchmarks import learners
from wrenchbench.benchmarks.learners import LearnerEntry
from wrenchbench.benchmarks.scoring import ladder
from wrenchbench.benchmarks.scoring.predictors import PREDICTORS, predictor
from wrenchbench.benchmarks.scoring.results import SEED_MARK
from wrenchbench.benchmarks.suites.schema import Suite
from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.common.inputs import Inputs
from wrenchbench.common.parallel import Workers
from wrenchbench.common.provenance import default_cache
from wrenchbench.envs.registry import is_task, task_class
from wrenchbench.envs.rollout import PolicySource
from wrenchbench.policies.checkpoint import digest
from wrenchbench.policies.loading import load_policy, locate
from wrenchbench.policies.modalities import Modality
from wrenchbench.policies.muse.study import MuseStudy
from wrenchbench.policies.sources import is_checkpoint, is_in_reach, may_meet, policy_digest, policy_source
from wrenchbench.policies.studies.catalogue import load_studies
from wrenchbench.policies.studies.study import Study
from wrenchbench.policies.training import ranks
from wrenchbench.policies.training.trainer import default_device

S = TypeVar("S", bound=Study)
# For force errors: a fresh prediction at every frame from the whole history, as the mean of 8 untempered samples.
FORCE_DEPLOYMENT: dict[str, Any] = {"executed_steps": 4, "history_weight": 1.0, "temperature": 1.0, "wrench_samples": 8}


@dataclass
class Methods:
    """The source of a run's policies.

    Where several studies have a method of one name, a task is met by that of the study which has demonstrations of it.

    Attributes:
        workers: Where to collect, train and search.
        profile: The size of the studies: "cpu", "paper" or a user's file.
        modality: The sense that the transfer studies' models gain: "wrench" or "tactile".
        retrain: Whether to train the models and search for the scripts, or to use the shipped ones.
        cache_folder: For demonstrations and weights, in place of the user's cache.
        inputs: What users' learners have read.
    """

    workers: Workers
    profile: str = "cpu"
    modality: str = "wrench"
    retrain: bool = False
    cache_folder: Path | None = None
    inputs: Inputs = field(default_factory=Inputs)
    _checkpoints: dict[str, Path] = field(default_factory=dict)  # by a model's full name
    _learners: dict[str, LearnerEntry] = field(default_factory=dict)
    _learned: dict[str, Path] = field(default_factory=dict)  # what each learner has left, by its full name
    _scripts: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)  # settings, by method and task
    _own: dict[str, Any] = field(default_factory=dict)  # the provenance of users' methods

    @cached_property
    def studies(self) -> dict[str, Study]:
        """Every study at this profile's size, by name."""
        return load_studies(self.profile, self.modality, self.cache_folder)

    @property
    def transfer_studies(self) -> list[MuseStudy]:
        """Those with pretraining and fine-tuning tasks, whose data users' learners get."""
        return [study for study in self.studies.values() if isinstance(study, MuseStudy)]

    @property
    def added_sense(self) -> Modality:
        """The sense that the transfer studies' models gain."""
        return self.transfer_studies[0].sizes.network.modality

    def roles(self, suite: Suite) -> dict[str, str]:
        """The tasks of a suite's force errors, each with whether it is one for "pretraining" or for "finetuning"."""
        studies = {name: study for name, study in self.studies.items() if isinstance(study, MuseStudy)}
        roles: dict[str, str] = {}
        for name in suite.force_studies if suite.force_episodes else ():
            check_choice("study under force_studies:", name, studies)
            roles |= {task: role for task, role in studies[name].roles.items() if is_task(task) and task not in roles}
        return roles

    def model_names(self) -> list[str]:
        """The full names of all that `train` can build."""
        return [name for study in self.studies.values() for name in _models(study)]

    def train(self, names: Sequence[str], out: Path, dataset: Path | None) -> list[Path]:
        """Builds the models of these full names.

        Args:
            names: Some of `model_names()`.
            out: Gets their checkpoints.
            dataset: A user's own episodes, from which every stage then learns alone.

        Returns:
            The checkpoints' paths, for the first of `torchrun`'s processes. The others get none.
        """
        for name in names:
            check_choice("model", name, self.model_names())
        paths: list[Path] = []
        with ranks.joined(self.cache_folder or default_cache()):
            for study in self.studies.values():
                if models := [model for name, model in _models(study).items() if name in names]:
                    chosen = study.on_dataset(dataset) if dataset else study
                    paths += chosen.build(models, out, self.workers).values()
            return [] if ranks.rank() else paths

    def add_training_seeds(self, suite: Suite, methods: Sequence[str], count: int) -> list[str]:
        """Adds methods that repeat some of `methods` with further training seeds, and returns their names.

        Users' learners are always repeated. So are the suite's headline methods, or all the learned ones if none of
        those was chosen, unless shipped checkpoints stand beside learners.
        """
        if count == 1:
            return []
        own = [method for method in methods if method in suite.learners]
        learned = [method for method in methods if self._is_trained_here(suite, method)]
        headline = [method for method in learned if method in suite.headline] or learned
        repeated = own if own and not self.retrain else [*headline, *own]
        if not repeated:
            raise InputError(f"--training-seeds needs a method that is trained, and none of {', '.join(methods)} is.")
        names = []
        for method in repeated:
            for seed in range(1, count):
                suffix = f"{SEED_MARK}{seed}"
                names.append(method + suffix)
                if entry := suite.learners.get(method):
                    self._learners[method + suffix] = entry.model_copy(update={"seed": entry.seed + seed})
                for name, study in self.studies.items():
                    if method in study.recipes:
                        self.studies[name] = study.with_seed(method, seed, suffix)
        return names

    def prepare(self, suite: Suite, methods: Sequence[str], tasks: Sequence[str], out: Path) -> None:
        """Finds or trains all that these methods need for these tasks. What is trained goes into `out`."""
        self._learners = {name: suite.learners[name] for name in methods if name in suite.learners} | self._learners
        given = {name: source for name, source in suite.policies.items() if not self._is_trained_here(suite, name)}
        sources = given | {name: entry.source for name, entry in self._learners.items()}
        self._own = {name: {"sha256": policy_digest(sources[name])} for name in methods if name in sources}
        self._find_checkpoints([method for method in methods if self._is_trained_here(suite, method)], tasks, out)
        if self._learners:
            for study in self.transfer_studies:
                if any(self._transfer_study(task) is study for task in tasks):
                    self._train_learners(study, out)

    def covers(self, suite: Suite, method: str, task: str) -> bool:
        """Whether a method is scored on a task. A hidden-state group's tasks and models meet only each other."""
        if not self._is_trained_here(suite, method):
            return may_meet(suite.policies.get(method), task)
        return any(_is_in_reach(task, study) for study in self._studies_with(method))

    def policy(self, suite: Suite, method: str, task: str) -> PolicySource:
        """The factory of a method's policy for a task, once `prepare` has run."""
        if self._is_trained_here(suite, method):
            return self._trained(method, task)
        if entry := self._learners.get(method):
            folder = self._learned[self._transfer_study(task).full_name(method)]
            return partial(learners.load, entry.source, entry.options, folder)
        if method in suite.policies or method == "expert":
            return policy_source(suite.policies.get(method, method), task)
        return self._blind_script(suite, method, task)

    def force_predictors(self, suite: Suite, method: str, tasks: Sequence[str]) -> list[PolicySource]:
        """What predicts force for a method on each of these tasks."""
        if method in suite.policies and is_checkpoint(suite.policies[method]):
            return [partial(load_policy, suite.policies[method], task, **FORCE_DEPLOYMENT) for task in tasks]
        if self._is_trained_here(suite, method):
            return [self._trained(method, task, **FORCE_DEPLOYMENT) for task in tasks]
        if method in suite.policies or method not in PREDICTORS:
            return [self.policy(suite, method, task) for task in tasks]
        taught = [tuple(filter(is_task, self._transfer_study(task).sizes.episodes["finetuning"])) for task in tasks]
        predictors = {some: predictor(method, some, self.added_sense) for some in set(taught)}
        return [predictors[some] for some in taught]

    def provenance(self) -> dict[str, Any]:
        """What `results.json` says of where the methods came from."""
        return {
            "profile": self.profile,
            "modality": "wrench" if self.added_sense.sensor == "finger_wrench" else "tactile",
            "retrained": self.retrain,
            "checkpoints": {name: digest(path) for name, path in self._checkpoints.items()},
            "scripts": self._scripts,
            "own": self._own,
        }

    def _is_trained_here(self, suite: Suite, method: str) -> bool:
        """Whether it is a study's method. A user's checkpoint may have the name of one, as `train` writes it."""
        return suite.policies.get(method, method) == method and bool(self._studies_with(method))

    def _studies_with(self, method: str) -> list[Study]:
        return [study for study in self.studies.values() if method in study.recipes]

    def _transfer_study(self, task: str) -> MuseStudy:
        return _study_for(task, self.transfer_studies)

    def _find_checkpoints(self, methods: Sequence[str], tasks: Sequence[str], out: Path) -> None:
        missing: list[str] = []
        for study in self.studies.values():
            tasks_of: dict[str, list[str]] = defaultdict(list)
            for method in methods:
                for task in tasks if method in study.recipes else ():
                    if _study_for(task, self._studies_with(method)) is study and _is_in_reach(task, study):
                        tasks_of[study.model_of(method)].append(task)
            if self.retrain and tasks_of:
                wanted = list(dict.fromkeys(task for some in tasks_of.values() for task in some))
                built = study.build(list(tasks_of), out, self.workers, wanted)
                self._checkpoints |= {study.full_name(model): path for model, path in built.items()}
            else:
                missing += map(study.full_name, tasks_of)
        self._checkpoints |= self._shipped(missing)

    def _shipped(self, names: Sequence[str]) -> dict[str, Path]:
        if names and (self.profile, self.modality) != ("cpu", "wrench"):
            wanted = f"the {self.modality} modality" if self.profile == "cpu" else f"the profile {self.profile!r}"
            raise InputError(f"No checkpoints are shipped for {wanted}. Add --retrain to train them.")
        if absent := [name for name in names if name not in shipped_checkpoints()]:
            raise InputError(
                f"No checkpoint is shipped for {', '.join(absent)}. Add --retrain to `wrenchbench run` to train it."
            )
        return {name: locate(name) for name in names}

    def _train_learners(self, study: MuseStudy, out: Path) -> None:
        folders = learners.train_learners(self._learners, study, out / study.prefix, self.workers, self.inputs)
        counts = {role: sum(tasks.values()) for role, tasks in study.sizes.episodes.items()}
        for name, entry in self._learners.items():
            self._learned[study.full_name(name)] = folders[name]
            details = entry.model_dump(mode="json") | {"episodes": counts, "weights": folders[name].name}
            self._own[study.full_name(name)] = {"sha256": self._own[name]["sha256"]} | details

    def _trained(self, method: str, task: str, **changes: Any) -> PolicySource:
        study = _study_for(task, self._studies_with(method))
        recipe = study.recipes[method]
        borrowed = recipe.deployment.model_dump(exclude_unset=True) if recipe.weights else {}
        checkpoint = self._checkpoints[study.full_name(study.model_of(method))]
        device = "cpu" if self.profile == "cpu" else default_device().type
        return partial(load_policy, checkpoint, task, device, **borrowed | changes)

    def _blind_script(self, suite: Suite, method: str, task: str) -> PolicySource:
        scripts = task_class(task).scripts
        if method not in ladder.RUNGS or "blind" not in scripts:
            raise InputError(f"{method} cannot act in {task}.")
        if self.retrain:
            settings = ladder.search(task, method, self.workers)
        elif task in suite.scripts.get(method, {}):
            settings = suite.scripts[method][task]
        else:
            raise InputError(f"The suite has no settings for {method} on {task}. Add --retrain to search for them.")
        self._scripts.setdefault(method, {})[task] = settings
        return scripts["blind"](settings)


def _study_for(task: str, studies: Sequence[S]) -> S:
    """The first that has demonstrations of a task, or else the first whose models may be scored on it."""
    return max(studies, key=lambda study: (task in study.tasks, _is_in_reach(task, study)))


def _is_in_reach(task: str, study: Study) -> bool:
    """Whether a study's models may be scored on a task. That of a hidden-state group has the group's name as prefix."""
    return task in study.tasks or is_in_reach(task, [study.prefix])


def _models(study: Study) -> dict[str, str]:
    """Its methods that have weights of their own, by their full names."""
    return {study.full_name(name): name for name, recipe in study.recipes.items() if not recipe.weights}
