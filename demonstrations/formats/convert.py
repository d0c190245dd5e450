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

IMPORTS = ("umi", "umi_ft", "acp", "univtac")
EXPORTS = ("umi", "umi_ft", "lerobot", "robomimic")
UNREADABLE = (ValueError, KeyError, IndexError, TypeError, OSError, RuntimeError, zipfile.BadZipFile, zlib.error)


@dataclass
class Report:
    """Tells what an import or an export did.

    Attributes:
        episodes: How many episodes the result has from this source.
        left_out: The streams and other parts that have no place in the result.
        refused: Why each episode that could not be read was refused, by its number.
        notes: Sentences on what else the result's user must know.
    """

    episodes: int = 0
    left_out: set[str] = field(default_factory=set)
    refused: dict[int, str] = field(default_factory=dict)
    notes: set[str] = field(default_factory=set)


def import_dataset(
    kind: str, source: str | Path, out: str | Path, instruction: str | None = None, fill_missing_chunks: bool = False
) -> Report:
    """Makes a dataset of another project's recordings.

    The episodes are resampled to 20 Hz, with wrenches at 120 Hz. Poses become those of the TCP, in metres and in the
    source's base frame. Wrenches are in N and N·m, in our tool axes and about the TCP.

    Run again, it goes on where it stopped. If the source has changed since, the stored episodes must all come out of it
    as they are.

    Args:
        kind: The source's format: "umi", "umi_ft", "acp" or "univtac".
        source: The recordings' file or folder.
        out: The dataset's folder, which `Store` then reads.
        instruction: An instruction for every episode, in place of the source's.
        fill_missing_chunks: Whether to read a Zarr chunk that is missing as its array's fill value. That is right only
            if the store is whole, and its writer left such chunks out.

    Returns:
        What was left out, and the episodes that could not be read. The others are kept.

    Raises:
        InputError: If the format is unknown or needs the `formats` extra, no episode can be read, or `out` holds other
            episodes.
    """
    source = Path(source)
    store = Store(Path(out))
    report = Report()
    place = hashlib.sha256(bytes(source.resolve())).hexdigest()[:16]
    origin = {"format": kind, "name": source.name, "place": place}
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
        """Yields whether each stored episode comes out the same. One that is gone or unreadable does not."""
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
    for seed, recording in progress_bar(recordings(), desc="importing", unit="episode", delay=1.0):
        try:
            found = recording()
            episode = None if seed in done else converted(found, seed)
            report.left_out |= found.left_out(seed)
        except UNREADABLE as error:
            report.refused[seed] = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            continue
        report.notes |= {f"The missing chunks of {name} were read as its fill value." for name in found.filled}
        if not report.episodes:  # not before, so that a wrong source leaves nothing behind
            made_by = identity(contents(source), fill_missing_chunks, code_identity(__name__, module.__name__))
            store.claim(setup, made_by, compare)
        if episode:
            store.write(episode)
        report.episodes += 1
    if not report.episodes:
        message = f"{source} has no episode that can be read as {kind}."
        if report.refused:
            seed, cause = next(iter(report.refused.items()))
            message += f" Episode {seed}: {cause}."
        raise InputError(message)
    return report


def export_dataset(kind: str, dataset: str | Path, out: str | Path) -> Report:
    """Writes a dataset's successful episodes in another project's format, with that project's units and frames.

    Args:
        kind: The format to write: "umi", "umi_ft", "lerobot" or "robomimic".
        dataset: The dataset's folder.
        out: The new file or folder. It appears only once it is whole, and is never replaced.

    Returns:
        What was left out, and what else the export's user must know.

    Raises:
        InputError: If the format is unknown or needs the `formats` extra, `out` exists, or an episode lacks a stream,
            is unlike the first, or has a value that is not finite.
    """
    module = _format(kind, EXPORTS)
    store = Store(Path(dataset))
    out = Path(out)
    report = Report()
    setup = store.setup()
    seeds = store.seeds()
    present = set(store.stream_names())
    if out.exists():
        raise InputError(f"{out} is already there. Choose another name.")
    if missing := {*module.NEEDS, "command"} - present:
        raise InputError(f"{kind} needs {' and '.join(sorted(missing))}, which {dataset} lacks.")
    held = {*present, "slipping"} & set(module.HOLDS)
    report.left_out = {module.LOSES}
    if failed := len(store.seeds(succeeded=False)):
        report.left_out.add("1 failed episode" if failed == 1 else f"{failed} failed episodes")
    if "reward" in module.HOLDS and "reward" not in present:
        report.notes.add("The dataset has no rewards, so those of the export are 0.")

    def episodes() -> Iterator[Episode]:
        shapes: dict[str, tuple[int, ...]] = {}
        for seed in progress_bar(seeds, desc="exporting", unit="episode", delay=1.0):
            episode = store.read(seed, held)
            _check_streams(episode, shapes, store.path(seed))
            # A command holds all that its action did.
            report.left_out |= set(store.stream_names(seed)) - held - {"action"}
            report.episodes += 1
            yield episode

    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(suffix=".part", prefix=f".{out.name}.", dir=out.parent) as scratch:
        notes = module.write(episodes(), setup, Path(scratch, "whole"))
        report.notes |= notes
        Path(scratch, "whole").rename(out)
    return report


def _check_streams(episode: Episode, shapes: dict[str, tuple[int, ...]], path: Path) -> None:
    """Refuses values that are not finite, and rows unlike the first episode's, whose shapes go into `shapes`."""
    for name, values in episode.streams.items():
        if values.shape[1:] != shapes.setdefault(name, values.shape[1:]):
            raise InputError(f"{path} has {name} of shape {values.shape[1:]}, and the first episode {shapes[name]}.")
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            raise InputError(f"{path} has a value in {name} that is not finite. Move it out of the dataset.")


def _format(kind: str, choices: tuple[str, ...]) -> Any:
    """Imports a format's module.

    One that imports has `read`. One that exports has `write`, the streams that it `NEEDS` and `HOLDS`, and a phrase for
    what it `LOSES`.
    """
    kind = kind.lower().replace("-", "_")
    check_choice("format", kind, choices)
    return importlib.import_module(f"wrenchbench.demonstrations.formats.{kind}")
