"""A user's own learning method in the transfer suites. It gets the demonstrations that the reference methods get."""

import itertools
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, Protocol

from filelock import FileLock
from pydantic import Field, NonNegativeInt

from wrenchbench.common.errors import InputError
from wrenchbench.common.identity import Survey, code_identity, contents, identity
from wrenchbench.common.inputs import Inputs, watching
from wrenchbench.common.parallel import Workers, parallel_map
from wrenchbench.common.progress import tell
from wrenchbench.common.settings import Settings
from wrenchbench.common.user_code import imported, locate_module, without_exit
from wrenchbench.envs.policy import Policy, declared_identity
from wrenchbench.envs.rollout import seeded_generators
from wrenchbench.policies.dataset import EpisodeDataset
from wrenchbench.policies.muse.study import MuseStudy
from wrenchbench.policies.studies.places import Code

SIGHT = ("proprio", "wrist_rgb")
DATA_OF_STAGE: dict[str, str] = {"pretrain": "pretraining", "adapt": "finetuning"}


class LearnerEntry(Settings):
    """A user's own learning method."""

    source: Code
    options: dict[str, Any] = Field(default={})  # for its constructor
    stages: tuple[Literal["pretrain", "adapt"], ...] = Field(default=("pretrain", "adapt"), min_length=1)
    seed: NonNegativeInt = 0


class Learner(Protocol):
    """Each stage runs on a new instance, perhaps on another machine, and leaves all that it has learned in `out`.

    After an interruption, a stage finds `out` as it left it, unless something that it had read has changed.
    """

    def pretrain(self, data: EpisodeDataset, out: Path) -> None:
        """`data` has poses and frames, and no force."""

    def adapt(self, data: EpisodeDataset, replay: EpisodeDataset | None, pretrained: Path | None, out: Path) -> None:
        """`data` has the new sense too. `replay` and `pretrained` are the first stage's data and `out`, if it ran."""

    def policy(self, folder: Path) -> Policy:
        """From the `out` of either stage."""


@dataclass(frozen=True)
class LearnerStage:
    """One stage of one learner.

    What it will read is known only once it has run. So each attempt has a folder of its own, beside a log of its
    inputs, and counts for as long as those are unchanged.

    Attributes:
        entry: The learner.
        stage: "pretrain" or "adapt".
        place: The start of its attempts' paths, named by the identity of all that is known beforehand.
        start: The `out` of the stage before, if there was one.
        declared: Whether the learner has an `identity`, which vouches for what we cannot see.
    """

    entry: LearnerEntry
    stage: str
    place: Path
    start: Path | None
    declared: bool

    def finished(self) -> Path | None:
        """Its `out`, if it has run to its end on the present inputs."""
        folder, _ = self._attempt()
        return folder if folder.with_suffix(".done").exists() else None

    def run(self, datasets: Mapping[str, EpisodeDataset], cache: Path) -> Path:
        """Returns its `out`. A run that wants the same stage waits for this one."""
        self.place.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.place.with_suffix(".lock")):
            folder, inputs = self._attempt()
            if not folder.with_suffix(".done").exists():
                folder.with_suffix(".inputs").touch()
                folder.mkdir(exist_ok=True)
                self._learn(datasets, folder, inputs, cache)
                folder.with_suffix(".done").touch()
        return folder

    def _attempt(self) -> tuple[Path, Inputs]:
        """The first whose inputs are unchanged, or else a new one."""
        for number in itertools.count():
            folder = self.place.with_name(f"{self.place.name}-{number}")
            log = folder.with_suffix(".inputs")
            inputs = Inputs.from_log(log) if log.exists() else Inputs(log=log)
            if inputs.hold(vouched=self.declared):
                break
        return folder, inputs

    def _learn(self, datasets: Mapping[str, EpisodeDataset], out: Path, inputs: Inputs, cache: Path) -> None:
        source = self.entry.source
        with watching(inputs, ignored=[cache]), seeded_generators(self.entry.seed), without_exit(source):
            learner = built(source, self.entry.options)
            survey = Survey()
            survey.digest((self.entry.options, learner))
            inputs.add_named(survey.texts, [locate_module(source)])
            if self.stage == "pretrain":
                learner.pretrain(datasets["pretraining"], out)
            else:
                learner.adapt(datasets["finetuning"], datasets["pretraining"] if self.start else None, self.start, out)
        if inputs.unknown and not self.declared:
            tell(f"{source} {inputs.unknown}, so each run trains it, unless it declares an `identity`.")


def built(source: str, options: Mapping[str, Any]) -> Learner:
    """A new instance of the learner that `source` names."""
    with without_exit(source):
        return imported(source)(**options)


def load(source: str, options: Mapping[str, Any], folder: Path) -> Policy:
    """The policy that a learner makes of a stage's `out`."""
    return built(source, options).policy(folder)


def train_learners(
    entries: Mapping[str, LearnerEntry], study: MuseStudy, out: Path, workers: Workers, inputs: Inputs
) -> dict[str, Path]:
    """Runs the stages that have not run on their present inputs, and joins those to the run's `inputs`.

    Returns:
        What each learner has left, which is copied to `out/<name>/<a hash of it>`.
    """
    declared = {name: declared_identity(_checked(entry)) for name, entry in entries.items()}
    folders: dict[str, Path] = {}
    for stage, data in DATA_OF_STAGE.items():
        stages = {}
        for name, entry in entries.items():
            if stage in entry.stages:
                start = folders.get(name)
                code = code_identity(locate_module(entry.source), EpisodeDataset.__module__)
                learner = (code, entry.source.rpartition(":")[2], entry.options, entry.seed, declared[name])
                earlier = start and (contents(start), study.data_identity("pretraining"))
                place = study.cache / "models" / identity(learner, stage, study.data_identity(data), earlier)
                stages[name] = LearnerStage(entry, stage, place.resolve(), start, declared[name] is not None)
        done = _run_all({each.place: each for each in stages.values()}, study, workers)
        for folder in done.values():
            inputs.join(Inputs.from_log(folder.with_suffix(".inputs")))
        folders |= {name: done[each.place] for name, each in stages.items()}
    return {name: _copied(folder, out / name) for name, folder in folders.items()}


def _checked(entry: LearnerEntry) -> Learner:
    learner = built(entry.source, entry.options)
    if missing := [name for name in (*entry.stages, "policy") if not hasattr(learner, name)]:
        raise InputError(f"{entry.source} is no learner: it lacks {' and '.join(missing)}.")
    return learner


def _run_all(stages: Mapping[Path, LearnerStage], study: MuseStudy, workers: Workers) -> dict[Path, Path]:
    done = {place: folder for place, stage in stages.items() if (folder := stage.finished())}
    waiting = {place: stage for place, stage in stages.items() if place not in done}
    needed = {DATA_OF_STAGE[stage.stage] for stage in waiting.values()}
    if any(stage.start for stage in waiting.values()):
        needed.add("pretraining")
    datasets = {data: _dataset(study, data, workers) for data in sorted(needed)}
    jobs = [partial(stage.run, datasets, study.cache) for stage in waiting.values()]
    return done | dict(zip(waiting, parallel_map(jobs, workers), strict=True))


def _dataset(study: MuseStudy, data: str, workers: Workers) -> EpisodeDataset:
    study.collect_role(data, workers)
    streams = SIGHT if data == "pretraining" else (*SIGHT, study.sizes.network.modality.sensor)
    return EpisodeDataset([(store.folder, count) for store, count in study.sources(data)], streams, cache=study.cache)


def _copied(folder: Path, parent: Path) -> Path:
    copy = parent / contents(folder)
    if not copy.exists():
        parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(".part", ".", parent) as scratch:
            shutil.copytree(folder, Path(scratch, "whole")).rename(copy)
    return copy
