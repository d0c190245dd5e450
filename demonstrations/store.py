"""The episode store: a folder for each task, with one compressed HDF5 file for each episode."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import numpy as np
from pydantic import BaseModel

from wrenchbench.common.errors import InputError
from wrenchbench.common.files import atomic_path, superseding
from wrenchbench.common.identity import contents, identity
from wrenchbench.common.progress import progress_bar
from wrenchbench.common.provenance import versions
from wrenchbench.common.settings import parse_versioned
from wrenchbench.demonstrations import checksums
from wrenchbench.demonstrations.episode import Episode

FORMAT = 1
CHUNK_BYTES = 2**20


class _Manifest(BaseModel, extra="allow"):
    task: str | None = None
    split: str = "train"
    env: dict[str, Any] = {}


class Store:
    """One task's episodes. Those that did not succeed are kept apart, in `failed/`."""

    def __init__(self, folder: str | Path) -> None:
        """Nothing is read or written until a method asks for it."""
        self.folder = Path(folder)
        self._manifest = self.folder / "dataset.json"

    def claim(
        self,
        setup: dict[str, Any],
        made_by: str | None = None,
        compare: Callable[[Sequence[int]], Iterable[tuple[int, bool]]] | None = None,
    ) -> None:
        """Starts a dataset, or checks that new episodes would be of a kind with those that are here.

        Args:
            setup: The `task`, `split` and `env` options, and whatever else must stay the same.
            made_by: The identity of the code and the files that make the episodes, or None if the caller vouches
                for them.
            compare: Makes the episodes of some seeds again, and yields each seed with whether this store `holds` its
                episode. Where they were made by something else, the dataset goes on only if it holds them all.

        Raises:
            InputError: If the folder holds other episodes.
        """
        setup = json.loads(json.dumps({"format": FORMAT, **setup}))
        seeds = sorted(self.tried())
        if self._manifest.exists() or seeds:
            found = self.setup()
            unlike = [name for name, value in setup.items() if found.get(name) != value]
            if unlike and seeds:
                raise self._refusal(
                    "; ".join(f"{name} is {found.get(name)} there, not {setup[name]}" for name in unlike)
                )
            if not unlike and found.get("identity") == made_by:
                return
        if seeds and compare is None:
            raise self._refusal("they were made with another version of the code, or of a file that it reads")
        if seeds and compare:
            checks = progress_bar(
                compare(seeds), f"checking {self.folder.name}", len(seeds), False, unit="episode", delay=1.0
            )
            for seed, same in checks:
                if not same:
                    raise self._refusal(
                        f"their source or their code has changed, and episode {seed} comes out otherwise"
                    )
        with atomic_path(self._manifest) as scratch:
            manifest = setup | {"versions": versions(), "identity": made_by}
            scratch.write_text(json.dumps(manifest, indent=2), encoding="utf-8")

    def setup(self) -> dict[str, Any]:
        """The contents of `dataset.json`.

        Raises:
            InputError: If it is missing, damaged or of another format.
        """
        try:
            text = self._manifest.read_text("utf-8-sig", "replace")
        except OSError as error:
            raise InputError(f"{self.folder} is not a dataset: {error}") from error
        return parse_versioned(_Manifest, text, FORMAT, self._manifest).model_dump()

    def seeds(self, succeeded: bool = True) -> list[int]:
        return sorted(int(path.stem) for path in self._shelf(succeeded).glob("*.h5") if path.stem.isdecimal())

    def path(self, seed: int, succeeded: bool = True) -> Path:
        return self._shelf(succeeded) / f"{seed:06d}.h5"

    def tried(self) -> set[int]:
        return {*self.seeds(), *self.seeds(succeeded=False)}

    def identity(self, count: int | None = None) -> str:
        """A name that changes when any of the first `count` successful episodes does."""
        seeds = progress_bar(
            self._usable()[:count], f"checking {self.folder.name}", leave=False, unit="episode", delay=2.0
        )
        return identity([(seed, contents(self.path(seed))) for seed in seeds])

    def holds(self, episode: Episode) -> bool:
        """Whether this very episode is stored. It may have gained further streams since."""
        succeeded = episode.score == 1.0
        if not self.path(episode.seed, succeeded).exists():
            return False
        stored = self.read(episode.seed, succeeded=succeeded)
        pairs = [(stored.streams.get(name), values) for name, values in episode.streams.items()]
        pairs += [(stored.times.get(name), episode.times[name]) for name in episode.streams]
        same_facts = (stored.instruction, stored.failure) == (episode.instruction, episode.failure)
        return same_facts and all(old is not None and np.array_equal(old, new) for old, new in pairs)

    def stream_names(self, seed: int | None = None) -> list[str]:
        """Those of a successful episode, by default the first."""
        with self._opened(self.path(self._usable()[0] if seed is None else seed)) as file:
            return list(file["streams"])

    def write(self, episode: Episode) -> None:
        """Stores an episode under its seed. Another that is there already is set aside."""
        path = self.path(episode.seed, episode.score == 1.0)
        facts = {
            "format": FORMAT,
            "instruction": episode.instruction,
            "score": episode.score,
            "failure": episode.failure,
        }
        with superseding(path.parent) as scratch, checksums.writing(scratch / path.name, facts) as file:
            for name, values in episode.streams.items():
                rows = min(len(values), max(CHUNK_BYTES // max(values[:1].nbytes, 1), 1))
                chunks = (rows, *values.shape[1:]) if rows else True
                compression = hdf5plugin.Zstd(clevel=1)
                file.create_dataset(f"streams/{name}", data=values, chunks=chunks, fletcher32=True, **compression)
                file.create_dataset(f"times/{name}", data=episode.times[name], fletcher32=True)

    def read(
        self, seed: int, streams: Collection[str] | None = None, succeeded: bool = True, optional: Collection[str] = ()
    ) -> Episode:
        """Reads the streams that are named, or all of them. Where no slips were marked, there were none."""
        path = self.path(seed, succeeded)
        with self._opened(path) as file:
            present = list(file["streams"])
            names = present if streams is None else [name for name in (*streams, *optional) if name in present]
            values, times = ({name: file[f"{kind}/{name}"][()] for name in names} for kind in ("streams", "times"))
            if streams and "slipping" in streams and "slipping" not in present:
                times["slipping"] = file["times/proprio"][:-1]
                values["slipping"] = np.zeros(len(times["slipping"]), bool)
            facts = file.attrs["instruction"], float(file.attrs["score"]), file.attrs["failure"]
        if missing := sorted(set(streams or ()) - values.keys()):
            raise InputError(f"{path} has no {' or '.join(missing)}. Its streams are {', '.join(present)}.")
        return Episode(seed, *facts, values, times)

    @contextmanager
    def _opened(self, path: Path) -> Iterator[h5py.File]:
        try:
            with checksums.reading(path) as file:
                if file.attrs["format"] != FORMAT:
                    raise OSError(f"it has format {file.attrs['format']}, and this version reads format {FORMAT}")
                yield file
        except (OSError, KeyError, ValueError, RuntimeError) as error:
            raise InputError(f"Cannot read {path}: {error}. Move it away, and collect again to replace it.") from error

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{self.folder} holds other episodes: {cause}. Choose another folder.")

    def _usable(self) -> list[int]:
        self.setup()
        if not (seeds := self.seeds()):
            raise InputError(f"{self.folder} has no successful episode.")
        return seeds

    def _shelf(self, succeeded: bool) -> Path:
        return self.folder if succeeded else self.folder / "failed"
