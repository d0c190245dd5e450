"""The format of `results.json`."""

import csv
import datetime
import platform
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from wrenchbench.benchmarks.scoring.conditions import CONDITION_MARK, CONDITIONS
from wrenchbench.benchmarks.scoring.statistics import interval, mean_interval
from wrenchbench.common.errors import InputError
from wrenchbench.common.files import atomic_path, superseding
from wrenchbench.common.provenance import versions
from wrenchbench.common.settings import Settings, parse_versioned
from wrenchbench.envs.registry import REAL_ID, env_id
from wrenchbench.envs.rollout import Record
from wrenchbench.envs.sensors import NOISELESS, SensorModel
from wrenchbench.envs.sim.rig import PHYSICS_HZ

FORMAT = 1
SEED_MARK = ".seed"  # between a method's name and a further training seed
ADDRESSES = ("host", "port", "source", "emulator", "dynamics", "model", "norms", "calibration")  # keys of a rig file


def provenance(seed: int) -> dict[str, Any]:
    return {
        "versions": versions(),
        "seed": seed,
        "platform": f"{platform.system()} {platform.machine()}, Python {platform.python_version()}",
        "date": datetime.date.today().isoformat(),
    }


def rig_setup(rig_file: dict[str, Any]) -> dict[str, Any]:
    """What defines the test on a real rig: its file, but for where the devices and their own files are found."""
    return {"rig": _without_addresses(rig_file), "emulated": rig_file.get("emulator") is not None}


def _without_addresses(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_addresses(part) for name, part in value.items() if name not in ADDRESSES}
    return list(map(_without_addresses, value)) if isinstance(value, list) else value


class Row(Settings):
    """One method on one task."""

    method: str
    task: str
    env_id: str
    env_kwargs: dict[str, Any]  # the options that the policy chose, and those of any condition
    split: str
    episodes: int
    score: float
    ci95: tuple[float, float]
    privileged: bool
    setup: dict[str, Any] = Field(default={})  # what the suite decided about the task, the rig and the noise
    records: tuple[Record, ...]

    @staticmethod
    def of(
        method: str,
        task: str,
        split: str,
        records: Sequence[Record],
        privileged: bool,
        env_kwargs: dict[str, Any],
        setup: dict[str, Any] | None = None,
        env: str = "",
    ) -> "Row":
        scores = [record.score for record in records]
        return Row(
            method=method,
            task=task,
            env_id=env or env_id(task),
            env_kwargs=env_kwargs,
            split=split,
            episodes=len(scores),
            score=sum(scores) / len(scores),
            ci95=interval(scores),
            privileged=privileged,
            setup=setup or {},
            records=tuple(records),
        )

    @property
    def scores(self) -> np.ndarray:
        return np.array([record.score for record in self.records])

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


class ForceErrors(Settings):
    """Mean L2 distances in one episode. One without contact has no errors in contact."""

    fingers: float
    net: float
    fingers_in_contact: float | None
    net_in_contact: float | None


class ForceRecord(Settings):
    seed: int
    given: ForceErrors  # with the force history
    masked: ForceErrors | None  # without it, if the method can do without


class ForceRow(Settings):
    """One method's force predictions on one task."""

    method: str
    task: str
    env_id: str
    split: str
    episodes: int
    ft_error: float  # of each finger, with the history given
    ci95: tuple[float, float] | None
    privileged: bool
    setup: dict[str, Any] = Field(default={})  # what the suite decided about the task, the rig and the noise
    records: tuple[ForceRecord, ...]

    @staticmethod
    def of(
        method: str, task: str, split: str, records: Sequence[ForceRecord], privileged: bool, setup: dict[str, Any]
    ) -> "ForceRow":
        errors = [record.given.fingers for record in records]
        return ForceRow(
            method=method,
            task=task,
            env_id=env_id(task),
            split=split,
            episodes=len(errors),
            ft_error=statistics.fmean(errors),
            ci95=mean_interval([errors]),
            privileged=privileged,
            setup=setup or {},
            records=tuple(records),
        )


class ReplayRecord(Settings):
    """One replay of a held-out demonstration. Errors are root mean squares in SI units, if there was any such step."""

    seed: int
    tracker_scale: float  # of the profile's noise and drift
    score: float
    failure: str
    tracking_error: float | None  # of the tracked position
    true_force: float | None  # in contact
    contact_error: float | None  # of the recovered force, against the replay's true one
    free_error: float | None
    torque_error: float | None
    demonstration_error: float | None  # against the force in the demonstration, while that pressed


class ViewRecord(Settings):
    """One novel viewpoint on such a replay. PSNRs are in decibels, against the simulator's view from there."""

    seed: int
    distance: float  # from the camera
    kept: float  # the crop's share of the view
    psnr: float
    unmoved_psnr: float  # of the camera's own frames


class Results(Settings):
    """`methods`, `tasks` and `rows_of` are those of the rows that have scores."""

    format: int = FORMAT
    suite: str
    provenance: dict[str, Any]
    rows: tuple[Row | ForceRow, ...] = Field(min_length=1)
    faults: dict[str, str] = Field(default={})  # the methods that have no force errors, each with the cause
    replays: tuple[ReplayRecord, ...] = ()
    views: tuple[ViewRecord, ...] = ()

    @property
    def scored(self) -> list[Row]:
        return [row for row in self.rows if isinstance(row, Row)]

    @property
    def all_faulted(self) -> bool:
        """Whether the policies' code failed in every episode, so that nothing was measured."""
        return not self.forces and all(record.is_fault for row in self.scored for record in row.records)

    @property
    def forces(self) -> list[ForceRow]:
        return [row for row in self.rows if isinstance(row, ForceRow)]

    @property
    def first_seeds(self) -> list[str]:
        """The methods, without those that repeat another with a further training seed."""
        methods = self.methods
        return [name for name in methods if SEED_MARK not in name or name.partition(SEED_MARK)[0] not in methods]

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(row.method for row in self.scored))

    @property
    def tasks(self) -> list[str]:
        return list(dict.fromkeys(row.task for row in self.scored))

    def rows_of(self, method: str) -> list[Row]:
        return [row for row in self.scored if row.method == method]

    def mean(self, method: str) -> float:
        return statistics.fmean(row.score for row in self.rows_of(method))

    def save(self, path: str | Path) -> None:
        """Writes the JSON file. One that is there already is set aside."""
        with superseding(Path(path).parent) as scratch:
            (scratch / Path(path).name).write_text(self.model_dump_json() + "\n", encoding="utf-8")

    def save_table(self, path: Path) -> None:
        """The rows as CSV. An apostrophe goes before any text that a spreadsheet would take for a formula."""
        with atomic_path(path) as scratch, scratch.open("w", newline="", encoding="utf-8-sig") as file:
            table = csv.writer(file)
            table.writerow(("method", "task", "split", "episodes", "measure", "value", "low", "high", "privileged"))
            for row in self.rows:
                names = (
                    "'" + name if name.lstrip().startswith(tuple("=+-@")) else name for name in (row.method, row.task)
                )
                measured = ("score", row.score) if isinstance(row, Row) else ("ft_error", row.ft_error)
                table.writerow((*names, row.split, row.episodes, *measured, *(row.ci95 or ("", "")), row.privileged))

    @staticmethod
    def load(path: str | Path) -> "Results":
        """Reads a JSON file. Each row's `setup` also gets what the file says of it elsewhere."""
        try:
            results = parse_versioned(Results, Path(path).read_bytes(), FORMAT, Path(path))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        rows = [row.model_copy(update={"setup": _whole_setup(row, results.provenance)}) for row in results.rows]
        return results.model_copy(update={"rows": tuple(rows)})


def _whole_setup(row: Row | ForceRow, details: dict[str, Any]) -> dict[str, Any]:
    """The first results files have no `setup`. Their rows' options and their provenance tell most of it."""
    setup = dict(row.setup)
    if not setup and row.env_id == REAL_ID:
        setup = rig_setup(details.get("rig_file", {}))
    elif not setup and isinstance(row, Row):
        noise = row.env_kwargs.get("noise", True)
        setup = {
            "noise": noise if isinstance(noise, dict) else asdict(SensorModel() if noise else NOISELESS),
            "physics_hz": row.env_kwargs.get("physics_hz", PHYSICS_HZ),
            "moved_camera": row.env_kwargs.get("moved_camera", 0.0),
            "condition": next((name for name in CONDITIONS if row.method.endswith(CONDITION_MARK + name)), None),
        }
    if row.env_id != REAL_ID and "mujoco" in details.get("versions", {}):
        setup["mujoco_version"] = details["versions"]["mujoco"]
    return setup
