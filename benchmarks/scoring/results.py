"""The format of `results.json`."""

import csv
import datetime
import platform
import statistics
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import Field

from wrenchbench.benchmarks.scoring.certificate import Certificate
from wrenchbench.benchmarks.scoring.conditions import CONDITION_MARK, CONDITIONS
from wrenchbench.benchmarks.scoring.rows import ForceRow, ReplayRecord, Row, ViewRecord
from wrenchbench.common.errors import InputError
from wrenchbench.common.files import atomic_path, superseding
from wrenchbench.common.provenance import versions
from wrenchbench.common.settings import Settings, parse_versioned
from wrenchbench.envs.registry import REAL_ID
from wrenchbench.envs.sensors import NOISELESS, SensorModel
from wrenchbench.envs.sim.rig import PHYSICS_HZ

FORMAT = 1
SEED_MARK = ".seed"  # between a method's name and a further training seed
ADDRESSES = ("host", "port", "source", "emulator", "dynamics", "model", "norms", "calibration")  # keys of a rig file


def without_further_seeds(methods: Sequence[str]) -> list[str]:
    """Leaves out the methods that repeat another of `methods` with a further training seed, such as `muse.seed1`."""
    return [name for name in methods if SEED_MARK not in name or name.partition(SEED_MARK)[0] not in methods]


def provenance(seed: int) -> dict[str, Any]:
    """Describes a run: the packages' versions, its seed, the platform and the date."""
    return {
        "versions": versions(),
        "seed": seed,
        "platform": f"{platform.system()} {platform.machine()}, Python {platform.python_version()}",
        "date": datetime.date.today().isoformat(),
    }


def rig_setup(rig_file: dict[str, Any]) -> dict[str, Any]:
    """Returns what defines the test on a real rig: its file, but for where the devices and their own files are."""
    return {"rig": _without_addresses(rig_file), "emulated": rig_file.get("emulator") is not None}


def _without_addresses(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_addresses(part) for name, part in value.items() if name not in ADDRESSES}
    return list(map(_without_addresses, value)) if isinstance(value, list) else value


class Results(Settings):
    """Everything that a run measured, as `results.json` holds it.

    Attributes:
        format: The version of the file's format.
        suite: The suite's name.
        provenance: How the run was made: the packages' versions, the seed, the platform, the date, and more.
        rows: A `Row` for each method and task that has scores, and a `ForceRow` for each that has force errors.
        faults: The methods that failed to predict force, each with the cause.
        replays: The scores of robot replay, if the suite has them.
        views: The scores of its novel views.
        certificates: Those of the tasks that the suite has tried to certify.
    """

    format: int = FORMAT
    suite: str
    provenance: dict[str, Any]
    rows: tuple[Row | ForceRow, ...] = Field(min_length=1)
    faults: dict[str, str] = Field(default={})
    replays: tuple[ReplayRecord, ...] = ()
    views: tuple[ViewRecord, ...] = ()
    certificates: tuple[Certificate, ...] = ()

    @property
    def scored(self) -> list[Row]:
        """Returns the rows that have scores."""
        return [row for row in self.rows if isinstance(row, Row)]

    @property
    def all_faulted(self) -> bool:
        """Tells whether the policies' code failed in every episode, so that nothing was measured."""
        return not self.forces and all(record.is_fault for row in self.scored for record in row.records)

    @property
    def forces(self) -> list[ForceRow]:
        """Returns the rows that have force errors."""
        return [row for row in self.rows if isinstance(row, ForceRow)]

    @property
    def first_seeds(self) -> list[str]:
        """Returns `methods`, without those that repeat another with a further training seed."""
        return without_further_seeds(self.methods)

    @property
    def methods(self) -> list[str]:
        """Returns the names of the methods that have scores, in the order of the rows."""
        return list(dict.fromkeys(row.method for row in self.scored))

    @property
    def tasks(self) -> list[str]:
        """Returns the names of the tasks that have scores, in the order of the rows."""
        return list(dict.fromkeys(row.task for row in self.scored))

    def rows_of(self, method: str) -> list[Row]:
        """Finds a method's scores.

        Args:
            method: One of `methods`.

        Returns:
            Its row for each task. There are none for an unknown method.
        """
        return [row for row in self.scored if row.method == method]

    def scores_on(self, task: str) -> dict[str, float]:
        """Finds a task's scores.

        Args:
            task: One of `tasks`.

        Returns:
            Each method's mean score on it.
        """
        return {row.method: row.score for row in self.scored if row.task == task}

    def mean(self, method: str) -> float:
        """Averages a method's scores, with equal weight for each task.

        Args:
            method: One of `methods`.

        Returns:
            The mean score, from 0 to 1.

        Raises:
            statistics.StatisticsError: If the method has no scores.
        """
        return statistics.fmean(row.score for row in self.rows_of(method))

    def save(self, path: str | Path) -> None:
        """Writes the results as JSON, which `load` reads.

        Args:
            path: The file to write. One that is there already is set aside.
        """
        with superseding(Path(path).parent) as scratch:
            (scratch / Path(path).name).write_text(self.model_dump_json() + "\n", encoding="utf-8")

    def save_table(self, path: Path) -> None:
        """Writes a line of CSV for each row, with its score or force error and that figure's interval.

        An apostrophe goes before any name that a spreadsheet would take for a formula.

        Args:
            path: The file to write. One that is there already is replaced.
        """
        with atomic_path(path) as scratch, scratch.open("w", newline="", encoding="utf-8-sig") as file:
            table = csv.writer(file)
            table.writerow(("method", "task", "split", "episodes", "measure", "value", "low", "high", "privileged"))
            for row in self.rows:
                measure = "score" if isinstance(row, Row) else "ft_error"
                low, high = row.ci95 or ("", "")
                table.writerow(
                    (
                        _not_a_formula(row.method),
                        _not_a_formula(row.task),
                        row.split,
                        row.episodes,
                        measure,
                        getattr(row, measure),
                        low,
                        high,
                        row.privileged,
                    )
                )

    @staticmethod
    def load(path: str | Path) -> "Results":
        """Reads a results file.

        Args:
            path: A JSON file from `save`, such as a run's `results.json`.

        Returns:
            The results. Each row's `setup` also gets what the file says of it elsewhere, such as MuJoCo's version.

        Raises:
            InputError: If the file cannot be read, is malformed, or has a format that this version does not know.
        """
        try:
            results = parse_versioned(Results, Path(path).read_bytes(), FORMAT, Path(path))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        rows = [row.model_copy(update={"setup": _whole_setup(row, results.provenance)}) for row in results.rows]
        return results.model_copy(update={"rows": tuple(rows)})


def _not_a_formula(text: str) -> str:
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _whole_setup(row: Row | ForceRow, details: dict[str, Any]) -> dict[str, Any]:
    """The first results files have no `setup`. Their rows' options and their provenance tell most of it."""
    setup = dict(row.setup)
    if not setup and row.env_id == REAL_ID:
        setup = rig_setup(details.get("rig_file", {})) | {"deadband": 0.0}
    elif not setup and isinstance(row, Row):
        noise = row.env_kwargs.get("noise", True)
        setup = {
            "noise": noise if isinstance(noise, dict) else asdict(SensorModel() if noise else NOISELESS),
            "physics_hz": row.env_kwargs.get("physics_hz", PHYSICS_HZ),
            "moved_camera": row.env_kwargs.get("moved_camera", 0.0),
            "deadband": 0.0,
            "motor_encoders": False,
            "condition": next((name for name in CONDITIONS if row.method.endswith(CONDITION_MARK + name)), None),
        }
    if row.env_id != REAL_ID and "mujoco" in details.get("versions", {}):
        setup["mujoco_version"] = details["versions"]["mujoco"]
    return setup
