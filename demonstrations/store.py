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
    """Reads and writes one dataset: a folder with `dataset.json`, and an HDF5 file for each episode.

    Episodes are numbered by their seeds. Those that did not succeed are kept apart, in `failed/`.

    Attributes:
        folder: The dataset's folder.
    """

    def __init__(self, folder: str | Path) -> None:
        """Names a dataset. Nothing is read or written until a method asks for it.

        Args:
            folder: The dataset's folder, which need not exist yet.
        """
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
                differences = [f"{name} is {found.get(name)} there, not {setup[name]}" for name in unlike]
                raise self._refusal("; ".join(differences))
            if not unlike and found.get("identity") == made_by:
                return
        if seeds and compare is None:
            raise self._refusal("they were made with another version of the code, or of a file that it reads")
        if seeds and compare:
            checks = progress_bar(
                compare(seeds),
                desc=f"checking {self.folder.name}",
                total=len(seeds),
                leave=False,
                unit="episode",
                delay=1.0,
            )
            for seed, same in checks:
                if not same:
                    cause = f"their source or their code has changed, and episode {seed} comes out otherwise"
                    raise self._refusal(cause)
        with atomic_path(self._manifest) as scratch:
            manifest = setup | {"versions": versions(), "identity": made_by}
            scratch.write_text(json.dumps(manifest, indent=2), encoding="utf-8")

    def setup(self) -> dict[str, Any]:
        """Reads `dataset.json`.

        Returns:
            The env's id under `task` (None if the episodes are of no task), the `split`, the options under `env`, and
                whatever else was noted when the dataset was started.

        Raises:
            InputError: If the file is missing, damaged or of another format.
        """
        try:
            text = self._manifest.read_text("utf-8-sig", "replace")
        except OSError as error:
            raise InputError(f"{self.folder} is not a dataset: {error}") from error
        return parse_versioned(_Manifest, text, FORMAT, self._manifest).model_dump()

    def seeds(self, succeeded: bool = True) -> list[int]:
        """Lists the stored episodes.

        Args:
            succeeded: Whether to list the successful episodes, or the failed ones.

        Returns:
            Their seeds, in rising order. The list is empty if the folder does not exist.
        """
        return sorted(int(path.stem) for path in self._folder_of(succeeded).glob("*.h5") if path.stem.isdecimal())

    def path(self, seed: int, succeeded: bool = True) -> Path:
        """Names an episode's file, whether or not it exists.

        Args:
            seed: The episode's seed.
            succeeded: Whether the episode is among the successes, or in `failed/`.

        Returns:
            The path of its HDF5 file.
        """
        return self._folder_of(succeeded) / f"{seed:06d}.h5"

    def tried(self) -> set[int]:
        """Returns the seeds of all the stored episodes, both successful and failed."""
        return {*self.seeds(), *self.seeds(succeeded=False)}

    def identity(self, count: int | None = None) -> str:
        """Computes a name that changes whenever the contents of the successful episodes do.

        Args:
            count: How many of the first successful episodes to cover. By default, all are covered.

        Returns:
            A digest of their seeds and files, for use in a cache's key.

        Raises:
            InputError: If the folder is no dataset, or has no successful episode.
        """
        seeds = progress_bar(
            self._successful_seeds()[:count], f"checking {self.folder.name}", leave=False, unit="episode", delay=2.0
        )
        return identity([(seed, contents(self.path(seed))) for seed in seeds])

    def holds(self, episode: Episode) -> bool:
        """Checks whether this very episode is stored.

        Args:
            episode: The episode to look for, under its seed.

        Returns:
            Whether the stored one has the same instruction, failure, values and times. It may have further streams.

        Raises:
            InputError: If the stored episode's file is damaged.
        """
        succeeded = episode.score == 1.0
        if not self.path(episode.seed, succeeded).exists():
            return False
        stored = self.read(episode.seed, succeeded=succeeded)
        if stored.instruction != episode.instruction or stored.failure != episode.failure:
            return False
        return all(
            name in stored.streams
            and np.array_equal(stored.streams[name], values)
            and np.array_equal(stored.times[name], episode.times[name])
            for name, values in episode.streams.items()
        )

    def stream_names(self, seed: int | None = None) -> list[str]:
        """Lists the streams of a successful episode, without reading them.

        Args:
            seed: The episode's seed. By default, it is the first successful one.

        Returns:
            The streams' names, in alphabetical order.

        Raises:
            InputError: If there is no such episode, or its file is damaged.
        """
        if seed is None:
            seed = self._successful_seeds()[0]
        with self._opened(self.path(seed)) as file:
            return list(file["streams"])

    def write(self, episode: Episode) -> None:
        """Stores an episode under its seed. A file that is there already is set aside, and not lost.

        Args:
            episode: The episode. It counts as successful if its score is 1, and otherwise goes into `failed/`.
        """
        path = self.path(episode.seed, episode.score == 1.0)
        attributes = {
            "format": FORMAT,
            "instruction": episode.instruction,
            "score": episode.score,
            "failure": episode.failure,
        }
        with superseding(path.parent) as scratch, checksums.writing(scratch / path.name, attributes) as file:
            for name, values in episode.streams.items():
                file.create_dataset(
                    f"streams/{name}",
                    data=values,
                    chunks=_chunk_shape(values),
                    fletcher32=True,
                    **hdf5plugin.Zstd(clevel=1),
                )
                file.create_dataset(f"times/{name}", data=episode.times[name], fletcher32=True)

    def read(
        self, seed: int, streams: Collection[str] | None = None, succeeded: bool = True, optional: Collection[str] = ()
    ) -> Episode:
        """Reads an episode.

        Args:
            seed: The episode's seed.
            streams: The names of the streams to read. By default, all are read. An episode in which no slips were
                marked gives `slipping` as False throughout, if that is asked for.
            succeeded: Whether the episode is among the successes, or in `failed/`.
            optional: Further streams, which are read if the episode has them.

        Returns:
            The episode. Each stream has time as its first axis. Sensors have `steps + 1` rows, from the reset on, but a
                camera has one for each of its frames. `action`, `command` and `reward` have `steps` rows. Times are in
                seconds since the reset.

        Raises:
            InputError: If the file is missing or damaged, or lacks one of `streams`.
        """
        path = self.path(seed, succeeded)
        with self._opened(path) as file:
            present = list(file["streams"])
            names = present if streams is None else [name for name in (*streams, *optional) if name in present]
            values = {name: file[f"streams/{name}"][()] for name in names}
            times = {name: file[f"times/{name}"][()] for name in names}
            if streams and "slipping" in streams and "slipping" not in present:
                times["slipping"] = file["times/proprio"][:-1]
                values["slipping"] = np.zeros(len(times["slipping"]), bool)
            instruction = file.attrs["instruction"]
            score = float(file.attrs["score"])
            failure = file.attrs["failure"]
        if missing := sorted(set(streams or ()) - values.keys()):
            raise InputError(f"{path} has no {' or '.join(missing)}. Its streams are {', '.join(present)}.")
        return Episode(seed=seed, instruction=instruction, score=score, failure=failure, streams=values, times=times)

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

    def _successful_seeds(self) -> list[int]:
        self.setup()
        if not (seeds := self.seeds()):
            raise InputError(f"{self.folder} has no successful episode.")
        return seeds

    def _folder_of(self, succeeded: bool) -> Path:
        return self.folder if succeeded else self.folder / "failed"


def _chunk_shape(values: np.ndarray) -> tuple[int, ...] | bool:
    """Returns a shape of whole rows and about `CHUNK_BYTES`. For an empty stream, True lets h5py choose."""
    if not len(values):
        return True
    row_bytes = max(values[:1].nbytes, 1)
    rows = min(len(values), max(CHUNK_BYTES // row_bytes, 1))
    return (rows, *values.shape[1:])
