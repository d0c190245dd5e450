"""Runs rows of seeded episodes in batches, and keeps the finished ones so that an interrupted run can go on."""

import itertools
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from tqdm import tqdm

from wrenchbench.benchmarks.results import ForceRecord
from wrenchbench.envs.executor import Workers, batches, spread
from wrenchbench.envs.files import key, replacing
from wrenchbench.envs.rollout import Record

BATCH = 10
RECORDS = TypeAdapter(list[Record | ForceRecord])
Player = Callable[[Sequence[int]], list]  # seeds -> their records


@dataclass(frozen=True)
class Journal:
    """`identity` stands for everything known that the records depend on."""

    folder: Path
    identity: str

    def shelf(self, *row: Any) -> Path:
        return self.folder / key(self.identity, row)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def run_rows(
    title: str, players: Mapping[Any, Player], seeds: Sequence[int], workers: Workers, journal: Journal | None
) -> Iterator[list]:
    """Each player's records, in order."""
    parts, jobs = batches(seeds, BATCH), list[Callable[[], list]]()
    for row, player in players.items():
        if journal:
            _forget_if_changed(journal.shelf(title, row), player)
            player = partial(_kept, journal.shelf(title, row), player)
        jobs += [partial(player, part) for part in parts]
    finished = spread(jobs, workers)
    with tqdm(desc=title, total=len(players) * len(seeds), unit="episode", leave=False, delay=2.0) as bar:
        for _ in players:
            records = []
            for part in itertools.islice(finished, len(parts)):
                records += part
                bar.update(len(part))
            yield records


def _kept(shelf: Path, player: Player, seeds: Sequence[int]) -> list:
    """A batch with a fault is not kept, since its cause may have been mended."""
    path = shelf / f"{key(list(seeds))}.json"
    if path.exists():
        return RECORDS.validate_json(path.read_bytes())
    records = player(seeds)
    if not any(isinstance(record, Record) and record.is_fault for record in records):
        with replacing(path) as scratch:
            scratch.write_bytes(RECORDS.dump_json(records))
    return records


def _forget_if_changed(shelf: Path, player: Player) -> None:
    """A user's policy may read weights that we cannot see, so one kept episode must repeat to the last digit."""
    if path := next(shelf.glob("*.json"), None):
        record = RECORDS.validate_json(path.read_bytes())[0]
        if player([record.seed]) != [record]:
            shutil.rmtree(shelf)
