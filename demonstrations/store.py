"""The episode store: a folder for each task, with one compressed HDF5 file for each episode."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import numpy as np

from wrenchbench.envs.errors import InputError
from wrenchbench.envs.files import replacing

FORMAT = 1
CHUNK_BYTES = 2**20


@dataclass(frozen=True)
class Episode:
    """Observation streams start at the reset, so they have one row more than `action`."""

    seed: int
    instruction: str
    score: float
    failure: str
    streams: dict[str, np.ndarray]
    times: dict[str, np.ndarray]  # seconds since the reset, for each row or each 120 Hz sample


class Store:
    """One task's episodes. Those that did not succeed are kept apart, in `failed/`."""

    def __init__(self, folder: Path) -> None:
        self.folder = Path(folder)
        self._manifest = self.folder / "dataset.json"

    def claim(self, setup: dict[str, Any]) -> None:
        """Starts a dataset, or checks that the one that is here was made in the same way."""
        setup = json.loads(json.dumps({"format": FORMAT, **setup}))
        if not self._manifest.exists():
            with replacing(self._manifest) as scratch:
                scratch.write_text(json.dumps(setup, indent=2), encoding="utf-8")
        elif (found := self.setup()) != setup:
            differences = [
                f"{key} is {found.get(key)} there, not {value}"
                for key, value in setup.items()
                if found.get(key) != value
            ]
            raise InputError(f"{self.folder} holds other episodes: {'; '.join(differences)}. Choose another folder.")

    def setup(self) -> dict[str, Any]:
        try:
            setup = json.loads(self._manifest.read_bytes())
        except (OSError, ValueError) as error:
            raise InputError(f"{self.folder} is not a dataset: {error}") from error
        if setup.get("format") != FORMAT:
            raise InputError(f"{self._manifest} has format {setup.get('format')}. This version reads format {FORMAT}.")
        return setup

    def seeds(self, succeeded: bool = True) -> list[int]:
        return sorted(int(path.stem) for path in self._shelf(succeeded).glob("*.h5") if path.stem.isdecimal())

    def write(self, episode: Episode) -> None:
        with replacing(self.path(episode.seed, episode.score == 1.0)) as scratch, h5py.File(scratch, "w") as file:
            file.attrs.update(
                format=FORMAT, instruction=episode.instruction, score=episode.score, failure=episode.failure
            )
            for name, values in episode.streams.items():
                rows = min(len(values), max(CHUNK_BYTES // max(values[:1].nbytes, 1), 1))
                chunks = (rows, *values.shape[1:]) if rows else True
                file.create_dataset(f"streams/{name}", data=values, chunks=chunks, **hdf5plugin.Zstd(clevel=1))
                file[f"times/{name}"] = episode.times[name]

    def read(self, seed: int, streams: Collection[str] | None = None, succeeded: bool = True) -> Episode:
        """Reads the streams that are named, or all of them."""
        path = self.path(seed, succeeded)
        try:
            with h5py.File(path) as file:
                names = list(file["streams"] if streams is None else streams)
                values, times = (
                    {name: file[f"{group}/{name}"][()] for name in names} for group in ("streams", "times")
                )
                return Episode(
                    seed, file.attrs["instruction"], float(file.attrs["score"]), file.attrs["failure"], values, times
                )
        except (OSError, KeyError) as error:
            raise InputError(f"Cannot read {path}: {error}. Delete it, and collect again to replace it.") from error

    def _shelf(self, succeeded: bool) -> Path:
        return self.folder if succeeded else self.folder / "failed"

    def path(self, seed: int, succeeded: bool = True) -> Path:
        return self._shelf(succeeded) / f"{seed:06d}.h5"
