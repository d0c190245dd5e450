"""The format of `results.json`, and the table that is printed from it."""

import datetime
import platform
import statistics
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import Field
from rich.table import Table
from rich.text import Text

from wrenchbench.benchmarks.statistics import interval
from wrenchbench.demonstrations.files import replacing
from wrenchbench.demonstrations.settings import Settings, parse_versioned
from wrenchbench.envs.errors import InputError
from wrenchbench.envs.provenance import versions
from wrenchbench.envs.registry import env_id
from wrenchbench.envs.rollout import Record

FORMAT = 1


def provenance(seed: int) -> dict[str, Any]:
    return {
        "versions": versions(),
        "seed": seed,
        "platform": f"{platform.system()} {platform.machine()}, Python {platform.python_version()}",
        "date": datetime.date.today().isoformat(),
    }


class Row(Settings):
    """One method on one task."""

    method: str
    task: str
    env_id: str
    env_kwargs: dict[str, Any]  # the options that the policy asked for
    split: str
    episodes: int
    score: float
    ci95: tuple[float, float]
    privileged: bool
    records: tuple[Record, ...]

    @staticmethod
    def of(
        method: str, task: str, split: str, records: Sequence[Record], privileged: bool, env_kwargs: dict[str, Any]
    ) -> "Row":
        scores = [record.score for record in records]
        return Row(
            method=method,
            task=task,
            env_id=env_id(task),
            env_kwargs=env_kwargs,
            split=split,
            episodes=len(scores),
            score=sum(scores) / len(scores),
            ci95=interval(scores),
            privileged=privileged,
            records=tuple(records),
        )

    @property
    def failures(self) -> Counter[str]:
        """How many episodes fell short for each cause."""
        return Counter(record.failure.partition(":")[0] for record in self.records if record.failure)

    @property
    def peak_force(self) -> float:
        """The median over episodes, in newtons."""
        return statistics.median(record.peak_force for record in self.records)

    @property
    def summary(self) -> str:
        return f"{self.score:.2f} [{self.ci95[0]:.2f}, {self.ci95[1]:.2f}]"


class Results(Settings):
    format: int = FORMAT
    suite: str
    provenance: dict[str, Any]
    rows: tuple[Row, ...] = Field(min_length=1)

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(row.method for row in self.rows))

    @property
    def tasks(self) -> list[str]:
        return list(dict.fromkeys(row.task for row in self.rows))

    def rows_of(self, method: str) -> list[Row]:
        return [row for row in self.rows if row.method == method]

    def mean(self, method: str) -> float:
        return statistics.fmean(row.score for row in self.rows_of(method))

    def save(self, path: str | Path) -> None:
        with replacing(Path(path)) as scratch:
            scratch.write_text(self.model_dump_json() + "\n", encoding="utf-8")

    @staticmethod
    def load(path: str | Path) -> "Results":
        try:
            return parse_versioned(Results, Path(path).read_bytes(), FORMAT, Path(path))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error

    def table(self) -> Table:
        first = self.rows[0]
        title = f"{self.suite}: mean score [95% interval] over {first.episodes} {first.split} episodes a task"
        table = Table(title=Text(title), box=None, pad_edge=False, title_justify="left")
        for heading in ("method", *self.tasks, "mean"):
            table.add_column(heading)
        for method in self.methods:
            table.add_row(Text(method), *(row.summary for row in self.rows_of(method)), f"{self.mean(method):.2f}")
        return table
