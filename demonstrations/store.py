"""The episode store: a folder for each task, with one compressed HDF5 file for each episode."""

import io
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import numpy as np

from wrenchbench.demonstrations.episode import Episode
from wrenchbench.envs.errors import InputError
from wrenchbench.envs.files import key, replacing

FORMAT = 1
CHUNK_BYTES = 2**20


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
                f"{name} is {found.get(name)} there, not {value}"
                for name, value in setup.items()
                if found.get(name) != value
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

    def path(self, seed: int, succeeded: bool = True) -> Path:
        return self._shelf(succeeded) / f"{seed:06d}.h5"

    def tried(self) -> set[int]:
        return {*self.seeds(), *self.seeds(succeeded=False)}

    def stamp(self, count: int | None = None) -> str:
        """A name that changes when any of the first `count` successful episodes does."""
        files = [self.path(seed).resolve() for seed in self._usable()[:count]]
        return key([(str(file), (status := file.stat()).st_size, status.st_mtime_ns) for file in files])

    def stream_names(self) -> list[str]:
        """Those of the first successful episode."""
        return list(self.read(self._usable()[0]).streams)

    def write(self, episode: Episode) -> None:
        buffer = io.BytesIO()  # HDF5 itself does not fail cleanly on a full disk
        with h5py.File(buffer, "w") as file:
            file.attrs.update(
                format=FORMAT, instruction=episode.instruction, score=episode.score, failure=episode.failure
            )
            for name, values in episode.streams.items():
                rows = min(len(values), max(CHUNK_BYTES // max(values[:1].nbytes, 1), 1))
                chunks = (rows, *values.shape[1:]) if rows else True
                file.create_dataset(f"streams/{name}", data=values, chunks=chunks, **hdf5plugin.Zstd(clevel=1))
                file[f"times/{name}"] = episode.times[name]
        with replacing(self.path(episode.seed, episode.score == 1.0)) as scratch:
            scratch.write_bytes(buffer.getbuffer())

    def read(
        self, seed: int, streams: Collection[str] | None = None, succeeded: bool = True, optional: Collection[str] = ()
    ) -> Episode:
        """Reads the streams that are named, or all of them. Where no slips were marked, there were none."""
        path = self.path(seed, succeeded)
        try:
            with h5py.File(path) as file:
                present = list(file["streams"])
                names = present if streams is None else [name for name in (*streams, *optional) if name in present]
                values, times = ({name: file[f"{kind}/{name}"][()] for name in names} for kind in ("streams", "times"))
                if streams and "slipping" in streams and "slipping" not in present:
                    times["slipping"] = file["times/proprio"][:-1]
                    values["slipping"] = np.zeros(len(times["slipping"]), bool)
                facts = file.attrs["instruction"], float(file.attrs["score"]), file.attrs["failure"]
        except (OSError, KeyError) as error:
            raise InputError(f"Cannot read {path}: {error}. Delete it, and collect again to replace it.") from error
        if missing := sorted(set(streams or ()) - values.keys()):
            raise InputError(f"{path} has no {' or '.join(missing)}. Its streams are {', '.join(present)}.")
        return Episode(seed, *facts, values, times)

    def _usable(self) -> list[int]:
        self.setup()
        if not (seeds := self.seeds()):
            raise InputError(f"{self.folder} has no successful episode.")
        return seeds

    def _shelf(self, succeeded: bool) -> Path:
        return self.folder if succeeded else self.folder / "failed"
