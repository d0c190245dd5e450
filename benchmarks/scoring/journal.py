"""Keeps a run's finished episodes, so that the same command can go on after an interruption."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ValidationError

from wrenchbench.benchmarks.scoring.rows import ForceRecord
from wrenchbench.common.files import atomic_path
from wrenchbench.common.identity import identity
from wrenchbench.common.inputs import Inputs
from wrenchbench.envs.rollout import Record


class Batch(BaseModel):
    """The records of some episodes, with the files that were read to make them."""

    records: list[Record | ForceRecord]
    files: dict[str, str]
    guessed: set[str]
    unknown: str

    @property
    def inputs(self) -> Inputs:
        """What must be unchanged for the records to count."""
        return Inputs(dict(self.files), guessed=set(self.guessed), unknown=self.unknown)

    def save(self, path: Path) -> None:
        """Leaves out the faults, whose cause may be mended by the next run."""
        sound = [record for record in self.records if not (isinstance(record, Record) and record.is_fault)]
        if sound:
            with atomic_path(path) as scratch:
                scratch.write_text(self.model_copy(update={"records": sound}).model_dump_json(), encoding="utf-8")


@dataclass
class Journal:
    """A folder that several runs may share. Each keeps to subfolders of its own.

    Attributes:
        folder: Holds a subfolder for each trial of each unfinished run.
        run: The identity of what the run's trials have in common.
        inputs: All that the run has read so far.
    """

    folder: Path
    run: str
    inputs: Inputs = field(default_factory=Inputs)
    _used: set[Path] = field(default_factory=set)
    _checked: dict[str, str] = field(default_factory=dict)

    def path(self, trial: str, seeds: Sequence[int]) -> Path:
        """Where a batch of the trial with this identity is kept."""
        folder = self.folder.resolve() / identity(self.run, trial)
        self._used.add(folder)
        return folder / f"{seeds[0]}-{seeds[-1]}.json"

    def kept(self, path: Path) -> Batch | None:
        """The batch at `path`, if there is one and all that it read is unchanged."""
        try:
            batch = Batch.model_validate_json(path.read_bytes())
        except (FileNotFoundError, ValidationError):  # a damaged one is run again
            return None
        return batch if batch.inputs.hold(self._checked) else None

    def discard(self) -> None:
        """Deletes this run's episodes, once its results hold them."""
        for folder in self._used:
            shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):  # another run's are still there
            self.folder.rmdir()
