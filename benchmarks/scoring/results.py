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


class Row(Settings):
    """One method's episodes on one task, and their mean score.

    Attributes:
        method: The method's name.
        task: The task's name.
        env_id: The Gymnasium id of the env, which has the task's version.
        env_kwargs: The options that the policy chose, and those of any condition.
        split: The split that the episodes come from: "test", "validation" or "train".
        episodes: The number of episodes.
        score: Their mean score, from 0 to 1.
        ci95: The low and high ends of that mean's 95% interval, by Wilson's method.
        privileged: Whether the policy could read the simulator's state.
        setup: What the suite decided about the task, the rig and the noise.
        records: Each episode's seed, score, cause of failure, peak force in newtons, and number of steps.
    """

    method: str
    task: str
    env_id: str
    env_kwargs: dict[str, Any]
    split: str
    episodes: int
    score: float
    ci95: tuple[float, float]
    privileged: bool
    setup: dict[str, Any] = Field(default={})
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
        """Summarises episodes as a row.

        Args:
            method: The method's name.
            task: The task's name.
            split: The split that the episodes come from.
            records: At least one episode.
            privileged: Whether the policy could read the simulator's state.
            env_kwargs: The options that the env was made with.
            setup: What the suite decided about the task, the rig and the noise.
            env: The env's id, if it is not that of the simulated task.

        Returns:
            The row, with its mean score and that mean's interval.
        """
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
        """Returns each episode's score from 0 to 1, as (episodes,)."""
        return np.array([record.score for record in self.records])

    @property
    def failures(self) -> Counter[str]:
        """Counts the episodes that fell short, by their cause."""
        return Counter(record.failure.partition(":")[0] for record in self.records if record.failure)

    @property
    def peak_force(self) -> float:
        """Returns the median of the episodes' peak forces, in newtons."""
        return statistics.median(record.peak_force for record in self.records)

    @property
    def summary(self) -> str:
        """Returns the score and its interval as text, such as `0.80 [0.67, 0.89]`."""
        low, high = self.ci95
        return f"{self.score:.2f} [{low:.2f}, {high:.2f}]"


class ForceErrors(Settings):
    """The mean errors of the predictions in one episode.

    An error is the L2 distance between 6D wrenches in N and N·m, or the root mean square of depth in µm.

    Attributes:
        fingers: The error of each finger's reading, averaged over both.
        net: The error of the net reading, which leaves out the squeeze.
        fingers_in_contact: The fingers' error during contact, or None if there was no contact.
        net_in_contact: The net error during contact, or None if there was no contact.
    """

    fingers: float
    net: float
    fingers_in_contact: float | None
    net_in_contact: float | None


class ForceRecord(Settings):
    """A method's errors on one of the expert's episodes.

    Attributes:
        seed: The episode's seed.
        given: The errors with the force history given.
        masked: The errors with it masked, or None if the method cannot do without it.
    """

    seed: int
    given: ForceErrors
    masked: ForceErrors | None


class ForceRow(Settings):
    """One method's force predictions on one task, and their mean error.

    Attributes:
        method: The method's name.
        task: The task's name.
        env_id: The Gymnasium id of the env, which has the task's version.
        split: The split that the episodes come from: "test", "validation" or "train".
        episodes: The number of episodes.
        ft_error: The mean L2 distance from each finger's measured wrench in N and N·m, with the history given. For a
            method that predicts tactile depth, it is the root mean square error in µm.
        ci95: The low and high ends of that mean's 95% interval, by Student's t, or None for a single episode.
        privileged: Whether the policy could read the simulator's state.
        setup: What the suite decided about the task, the rig and the noise.
        records: Each episode's errors.
    """

    method: str
    task: str
    env_id: str
    split: str
    episodes: int
    ft_error: float
    ci95: tuple[float, float] | None
    privileged: bool
    setup: dict[str, Any] = Field(default={})
    records: tuple[ForceRecord, ...]

    @staticmethod
    def of(
        method: str, task: str, split: str, records: Sequence[ForceRecord], privileged: bool, setup: dict[str, Any]
    ) -> "ForceRow":
        """Summarises episodes as a row.

        Args:
            method: The method's name.
            task: The task's name.
            split: The split that the episodes come from.
            records: At least one episode.
            privileged: Whether the policy could read the simulator's state.
            setup: What the suite decided about the task, the rig and the noise.

        Returns:
            The row, with its mean error and that mean's interval.
        """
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
    """One replay of a held-out demonstration.

    Forces and errors are root mean squares, or None if the replay had no such step.

    Attributes:
        seed: The demonstration's seed.
        tracker_scale: The factor on the noise and drift of the profile's tracker.
        score: The replay's score, from 0 to 1.
        failure: Why it fell short, if it did.
        tracking_error: The error of the tracked position, in metres.
        true_force: The true force during contact, in newtons.
        contact_error: The recovered force's error against that true force, in newtons.
        free_error: Its error out of contact, in newtons.
        torque_error: The recovered torque's error, in N·m.
        demonstration_error: The recovered force's error against the demonstration's force while that pressed, in
            newtons.
    """

    seed: int
    tracker_scale: float
    score: float
    failure: str
    tracking_error: float | None
    true_force: float | None
    contact_error: float | None
    free_error: float | None
    torque_error: float | None
    demonstration_error: float | None


class ViewRecord(Settings):
    """One novel viewpoint on the replay of a held-out demonstration.

    Attributes:
        seed: The demonstration's seed.
        distance: The viewpoint's distance from the camera, in metres.
        kept: The share of the view that its crop keeps.
        psnr: The novel view's PSNR against the simulator's view from there, in decibels.
        unmoved_psnr: The PSNR of the camera's own frames against that view, in decibels.
    """

    seed: int
    distance: float
    kept: float
    psnr: float
    unmoved_psnr: float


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
    """

    format: int = FORMAT
    suite: str
    provenance: dict[str, Any]
    rows: tuple[Row | ForceRow, ...] = Field(min_length=1)
    faults: dict[str, str] = Field(default={})
    replays: tuple[ReplayRecord, ...] = ()
    views: tuple[ViewRecord, ...] = ()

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
