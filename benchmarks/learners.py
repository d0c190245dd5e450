"""A user's own learning method in the transfer suites. It gets the demonstrations that the reference methods get."""

import random
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch

from wrenchbench.benchmarks.config import Data
from wrenchbench.benchmarks.retrain import Study
from wrenchbench.benchmarks.suite_config import LearnerEntry
from wrenchbench.envs.errors import InputError
from wrenchbench.envs.executor import Workers, spread
from wrenchbench.envs.files import key, once
from wrenchbench.envs.imports import imported, source_digest
from wrenchbench.envs.policy import Policy
from wrenchbench.policies.dataset import EpisodeDataset

SIGHT = ("proprio", "wrist_rgb")


class Learner(Protocol):
    """Each stage runs on a new instance, perhaps on another machine, and leaves all that it has learned in `out`.

    After an interruption, a stage finds `out` as it left it.
    """

    def pretrain(self, data: EpisodeDataset, out: Path) -> None:
        """`data` has poses and frames, and no force."""

    def adapt(self, data: EpisodeDataset, replay: EpisodeDataset | None, pretrained: Path | None, out: Path) -> None:
        """`data` has the new sense too. `replay` and `pretrained` are the first stage's data and `out`, if it ran."""

    def policy(self, folder: Path) -> Policy:
        """From the `out` of either stage."""


@dataclass(frozen=True)
class Lesson:
    """One stage of one learner."""

    entry: LearnerEntry
    stage: str
    folder: Path
    datasets: Mapping[Data, EpisodeDataset]
    start: "Lesson | None"

    @property
    def mark(self) -> Path:
        return self.folder.with_suffix(".done")

    def run(self) -> None:
        once(self.mark, self._learn)

    def _learn(self, mark: Path) -> None:
        self.folder.mkdir(exist_ok=True)
        random.seed(self.entry.seed)
        np.random.seed(self.entry.seed)  # noqa: NPY002
        torch.manual_seed(self.entry.seed)
        if self.stage == "pretrain":
            built(self.entry).pretrain(self.datasets["pretraining"], self.folder)
        else:
            replay, pretrained = (self.datasets["pretraining"], self.start.folder) if self.start else (None, None)
            built(self.entry).adapt(self.datasets["finetuning"], replay, pretrained, self.folder)
        mark.touch()


def built(entry: LearnerEntry) -> Learner:
    learner = imported(entry.source)(**entry.options)
    if missing := [name for name in (*entry.stages, "policy") if not hasattr(learner, name)]:
        raise InputError(f"{entry.source} is no learner: it lacks {' and '.join(missing)}.")
    return learner


def load(entry: LearnerEntry, folder: Path) -> Policy:
    return built(entry).policy(folder)


def teach(entries: Mapping[str, LearnerEntry], study: Study, out: Path, workers: Workers) -> dict[str, Path]:
    """Runs the stages that have not run, and copies what each learner has left to `out/<name>/<its key>`."""
    for entry in entries.values():
        built(entry)
    roles: dict[str, tuple[Data, tuple[str, ...]]] = {
        "pretrain": ("pretraining", SIGHT),
        "adapt": ("finetuning", (*SIGHT, study.profile.network.modality.sensor)),
    }
    datasets: dict[Data, EpisodeDataset] = {}
    last: dict[str, Lesson] = {}
    for stage, (data, streams) in roles.items():
        pupils = {name: entry for name, entry in entries.items() if stage in entry.stages}
        if pupils:
            study.collect(data, workers)
            folders = [(store.folder, count) for store, count in study.sources(data)]
            datasets[data] = EpisodeDataset(folders, streams, cache=study.cache)
        for name, entry in pupils.items():
            start = last.get(name)
            made: Any = (source_digest(entry.source), entry.source.rpartition(":")[2], entry.options, entry.seed)
            folder = study.cache / "models" / key(made, stage, study.data_key(data), start and start.folder.name)
            last[name] = Lesson(entry, stage, folder, dict(datasets), start)
        wave = {last[name].folder: last[name] for name in pupils if not last[name].mark.exists()}
        list(spread([lesson.run for lesson in wave.values()], workers))
    for name, lesson in last.items():
        shutil.copytree(lesson.folder, out / name / lesson.folder.name, dirs_exist_ok=True)
    return {name: lesson.folder for name, lesson in last.items()}
