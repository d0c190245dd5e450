"""Importing and exporting whole datasets, an episode at a time."""

import hashlib
import importlib
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.common.identity import code_identity, contents, identity
from wrenchbench.common.progress import progress_bar
from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.formats.recording import Recording
from wrenchbench.demonstrations.store import Store

IMPORTS, EXPORTS = ("umi", "umi_ft", "acp", "univtac"), ("umi", "umi_ft", "lerobot", "robomimic")
UNREADABLE = (ValueError, KeyError, IndexError, TypeError, OSError, RuntimeError, zipfile.BadZipFile, zlib.error)


@dataclass
class Report:
    """What an import or an export did."""

    episodes: int = 0
    left_out: set[str] = field(default_factory=set)  # what has no place on the other side
    refused: dict[int, str] = field(default_factory=dict)  # episodes, each with its cause
    notes: set[str] = field(default_factory=set)  # sentences on what else its user must know


def import_dataset(
    kind: str, source: str | Path, out: str | Path, instruction: str | None = None, fill_missing_chunks: bool = False
) -> Report:
    """Makes a dataset of another project's recordings. Run again, it goes on where it stopped.

    If the source has changed since, the stored episodes must all come out of it as they are.

    Args:
        kind: One of `IMPORTS`.
        source: The recordings' file or folder.
        out: The dataset's folder.
        instruction: For every episode, in place of the source's.
        fill_missing_chunks: Whether to read a Zarr chunk that is missing as its array's fill value. That is right only
            if the store is whole, and its writer left such chunks out.

    Returns:
        What was left out, and the episodes that could not be read. The others are kept.

    Raises:
        InputError: No episode can be read, or `out` holds other episodes.
    """
    source, store, report = Path(source), Store(Path(out)), Report()
    origin = {"format": kind, "name": source.name, "place": hashlib.sha256(bytes(source.resolve())).hexdigest()[:16]}
    setup = {
        "task": None,
        "split": "train",
        "env": {"camera_hz": ACTION_HZ},
        "source": origin,
        "instruction": instruction,
    }
    module = _format(kind, IMPORTS)
    recordings = partial(module.read, source, fill_missing_chunks)

    def converted(recording: Recording, seed: int) -> Episode:
        episode = recording.episode(seed)
        return replace(episode, instruction=instruction or episode.instruction)

    def compare(seeds: Sequence[int]) -> Iterator[tuple[int, bool]]:
        """An episode that the source no longer has, or that cannot be read now, is not the same."""
        missing = set(seeds)
        for seed, recording in recordings():
            if seed in missing:
                missing.remove(seed)
                try:
                    yield seed, store.holds(converted(recording(), seed))
                except UNREADABLE:
                    yield seed, False
        yield from ((seed, False) for seed in missing)

    done = set(store.seeds())
    for seed, recording in progress_bar(recordings(), "importing", unit="episode", delay=1.0):
        try:
            found = recording()
            episode = None if seed in done else converted(found, seed)
            report.left_out |= found.left_out(seed)
        except UNREADABLE as error:
            report.refused[seed] = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            continue
        report.notes |= {f"The missing chunks of {name} were read as its fill value." for name in found.filled}
        if not report.episodes:  # not before, so that a wrong source leaves nothing behind
            store.claim(
                setup,
                identity(contents(source), fill_missing_chunks, code_identity(__name__, module.__name__)),
                compare,
            )
        if episode:
            store.write(episode)
        report.episodes += 1
    if not report.episodes:
        causes = [f" Episode {seed}: {cause}." for seed, cause in report.refused.items()]
        raise InputError(f"{source} has no episode that can be read as {kind}.{''.join(causes[:1])}")
    return report


def export_dataset(kind: str, dataset: str | Path, out: str | Path) -> Report:
    """Writes a dataset's successful episodes in another project's format.

    Args:
        kind: One of `EXPORTS`.
        dataset: Its folder.
        out: The new file or folder. It appears only once it is whole, and is never replaced.

    Returns:
        What was left out, and what else the export's user must know.

    Raises:
        InputError: `out` exists, or an episode lacks a stream, is unlike the first, or has a value that is not finite.
    """
    module, store, out, report = _format(kind, EXPORTS), Store(Path(dataset)), Path(out), Report()
    setup, seeds, present = store.setup(), store.seeds(), set(store.stream_names())
    if out.exists():
        raise InputError(f"{out} is already there. Choose another name.")
    if missing := {*module.NEEDS, "command"} - present:
        raise InputError(f"{kind} needs {' and '.join(sorted(missing))}, which {dataset} lacks.")
    held = {*present, "slipping"} & set(module.HOLDS)
    report.left_out = {module.LOSES}
    if failed := len(store.seeds(succeeded=False)):
        report.left_out.add(f"{failed} failed episode{'s' * (failed > 1)}")
    if "reward" in module.HOLDS and "reward" not in present:
        report.notes.add("The dataset has no rewards, so those of the export are 0.")

    def episodes() -> Iterator[Episode]:
        shapes: dict[str, tuple[int, ...]] = {}
        for seed in progress_bar(seeds, "exporting", unit="episode", delay=1.0):
            episode = store.read(seed, held)
            _check_streams(episode, shapes, store.path(seed))
            report.left_out |= {*store.stream_names(seed)} - {
                *held,
                "action",
            }  # a command holds all that its action did
            report.episodes += 1
            yield episode

    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".part", f".{out.name}.", out.parent) as scratch:
        notes = module.write(episodes(), setup, Path(scratch, "whole"))
        report.notes |= notes
        Path(scratch, "whole").rename(out)
    return report


def _check_streams(episode: Episode, shapes: dict[str, tuple[int, ...]], path: Path) -> None:
    """`shapes` keeps those of the first episode's rows."""
    for name, values in episode.streams.items():
        if values.shape[1:] != shapes.setdefault(name, values.shape[1:]):
            raise InputError(f"{path} has {name} of shape {values.shape[1:]}, and the first episode {shapes[name]}.")
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            raise InputError(f"{path} has a value in {name} that is not finite. Move it out of the dataset.")


def _format(kind: str, choices: tuple[str, ...]) -> Any:
    kind = kind.lower().replace("-", "_")
    check_choice("format", kind, choices)
    return importlib.import_module(f"wrenchbench.demonstrations.formats.{kind}")
