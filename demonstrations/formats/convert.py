"""Importing and exporting whole datasets, an episode at a time."""

import hashlib
import importlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.errors import InputError, check_choice

IMPORTS, EXPORTS = ("umi", "umi_ft", "acp", "univtac"), ("umi", "umi_ft", "lerobot", "robomimic")


@dataclass
class Report:
    episodes: int = 0
    left_out: set[str] = field(default_factory=set)  # what has no place on the other side
    refused: dict[int, str] = field(default_factory=dict)  # episodes, each with its cause


def import_dataset(kind: str, source: str | Path, out: str | Path, instruction: str | None = None) -> Report:
    """Run again, it goes on where it stopped. An episode that cannot be read is reported, and the others are kept."""
    source, store, report = Path(source), Store(Path(out)), Report()
    origin = {"format": kind, "name": source.name, "place": hashlib.sha256(bytes(source.resolve())).hexdigest()[:16]}
    setup = {
        "task": None,
        "split": "train",
        "env": {"camera_hz": ACTION_HZ},
        "source": origin,
        "instruction": instruction,
    }
    done = set(store.seeds())
    for seed, recording in tqdm(_format(kind, IMPORTS).read(source), "importing", unit="episode", delay=1.0):
        if seed not in done:
            try:
                found = recording()
                episode = found.episode(seed)
            except (ValueError, KeyError, IndexError, OSError, RuntimeError) as error:
                report.refused[seed] = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
                continue
            report.left_out |= found.unread
        store.claim(setup)
        if seed not in done:
            store.write(replace(episode, instruction=instruction or episode.instruction))
        report.episodes += 1
    if not report.episodes:
        causes = [f" Episode {seed}: {cause}." for seed, cause in report.refused.items()]
        raise InputError(f"{source} has no episode that can be read as {kind}.{''.join(causes[:1])}")
    return report


def export_dataset(kind: str, dataset: str | Path, out: str | Path) -> Report:
    """Writes the successful episodes. `out` appears only once it is whole, and is never replaced."""
    module, store, out, report = _format(kind, EXPORTS), Store(Path(dataset)), Path(out), Report()
    setup, seeds, present = store.setup(), store.seeds(), set(store.stream_names())
    if out.exists():
        raise InputError(f"{out} is already there. Choose another name.")
    if missing := {*module.NEEDS, "command"} - present:
        raise InputError(f"{kind} needs {' and '.join(sorted(missing))}, which {dataset} lacks.")
    report.left_out = {module.LOSES, *(present - {*module.HOLDS, "action"})}  # a command holds all that its action did

    def episodes() -> Iterator[Episode]:
        for seed in tqdm(seeds, "exporting", unit="episode", delay=1.0):
            report.episodes += 1
            yield store.read(seed, {*present, "slipping"} & set(module.HOLDS))

    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".part", f".{out.name}.", out.parent) as scratch:
        module.write(episodes(), setup, Path(scratch, "whole"))
        Path(scratch, "whole").rename(out)
    return report


def _format(kind: str, choices: tuple[str, ...]) -> Any:
    kind = kind.lower().replace("-", "_")
    check_choice("format", kind, choices)
    return importlib.import_module(f"wrenchbench.demonstrations.formats.{kind}")
