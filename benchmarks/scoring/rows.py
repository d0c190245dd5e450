"""What is measured of one method on one task, and of each episode."""

import statistics
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from wrenchbench.benchmarks.scoring.statistics import interval, mean_interval
from wrenchbench.common.settings import Settings
from wrenchbench.envs.registry import env_id
from wrenchbench.envs.rollout import Record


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
