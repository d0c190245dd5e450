"""Scores predicted wrenches, or tactile depth in their place, against those of held-out demonstrations."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np

from wrenchbench.benchmarks.scoring.batching import run_trials
from wrenchbench.benchmarks.scoring.evaluation import Entries, episode_seeds, name_of_object
from wrenchbench.benchmarks.scoring.journal import Journal
from wrenchbench.benchmarks.scoring.rows import ForceErrors, ForceRecord, ForceRow
from wrenchbench.benchmarks.scoring.trials import Trial
from wrenchbench.common.errors import InputError
from wrenchbench.common.parallel import Workers
from wrenchbench.common.supervision import heartbeat
from wrenchbench.envs.policy import OBSERVATION_OPTIONS, chosen_options
from wrenchbench.envs.registry import env_id, make_expert
from wrenchbench.envs.rollout import (
    POLICY_ERRORS,
    PolicySource,
    Record,
    build_policy,
    fault,
    run_episode,
    seeded_generators,
)
from wrenchbench.envs.sensors import STEPS_PER_FRAME, read_stream
from wrenchbench.policies.config import HORIZON
from wrenchbench.policies.modalities import WRENCHES, Modality, Wrenches

NET_CONTACT_FORCE = 2.0  # N of net force, which is above the weight of anything that is carried


@dataclass(frozen=True)
class Demonstration:
    """One of the expert's episodes, with the truth that predictions are scored against.

    Attributes:
        instruction: The episode's text.
        seed: Its seed.
        observations: The observation before each step.
        felt: What each finger measured during the steps, (2, samples, channels).
        contact: Whether the net force was over `NET_CONTACT_FORCE`, (samples,).
    """

    instruction: str
    seed: int
    observations: list[dict[str, np.ndarray]]
    felt: np.ndarray
    contact: np.ndarray


def prediction_shape(modality: Modality) -> tuple[int, int, int]:
    """Returns the shape of one prediction: the fingers, the samples of the horizon, and the channels."""
    samples, channels = modality.shape
    return 2, HORIZON * samples, channels


def expert_episodes(
    task: str, split: str, seeds: Sequence[int], options: Mapping[str, Any], modality: Modality = WRENCHES
) -> list[Demonstration]:
    """Runs the undisturbed expert, and returns its episodes as an env with `options` shows them."""
    with closing(_make(task, split, options)) as env:
        return [_expert_episode(env, seed, modality) for seed in seeds]


def _make(task: str, split: str, options: Mapping[str, Any]) -> gymnasium.Env:
    """Of the options, only those of the observations count, so that all methods are scored on the same forces."""
    kept = {name: value for name, value in options.items() if name in OBSERVATION_OPTIONS}
    return gymnasium.make(env_id(task), **kept, control="target", split=split)


def _expert_episode(env: gymnasium.Env, seed: int, modality: Modality) -> Demonstration:
    """The truth is read from the rig, since a policy need not observe it, or may do so at another size."""
    first, info = env.reset(seed=seed)
    rig = env.get_wrapper_attr("rig")
    observations = [first]
    wrenches = []
    depths = []

    def watch(observation: dict[str, np.ndarray]) -> None:
        observations.append(observation)
        wrenches.append(read_stream("finger_wrench", rig.samples))
        if not isinstance(modality, Wrenches):
            depths.append(modality.readings(rig.touch(modality.sensor, *modality.env_kwargs["tactile_shape"])))

    record = run_episode(env, make_expert(env), seed, watch)
    if record.is_fault:
        raise InputError(f"The task's expert failed in episode {seed} with {record.failure}")
    heartbeat(f"it was about to watch episode {seed}", loading=True)
    measured = np.concatenate(wrenches, axis=1)
    felt = np.concatenate(depths, axis=1) if depths else measured
    force = measured.sum(axis=0)[:, :3].reshape(felt.shape[1], -1, 3).mean(axis=1)
    contact = np.linalg.norm(force, axis=1) > NET_CONTACT_FORCE
    return Demonstration(info["instruction"], seed, observations[:-1], felt, contact)


def predictions(policy: Any, demonstration: Demonstration, modality: Modality = WRENCHES) -> np.ndarray:
    """Shows a policy the episode, and asks it at every camera frame. Its actions are ignored."""
    name = modality.predictor
    shape = prediction_shape(modality)
    activity = f"it watched episode {demonstration.seed}"
    chunks = []
    with seeded_generators(demonstration.seed):
        heartbeat(activity)
        policy.reset(demonstration.instruction, seed=demonstration.seed)
        for step, observation in enumerate(demonstration.observations):
            heartbeat(activity)
            policy.act(copy.deepcopy(observation))
            if step % STEPS_PER_FRAME == 0:
                chunk = getattr(policy, name)() if hasattr(policy, name) else None
                if np.shape(chunk) != shape or not np.isfinite(chunk).all():  # type: ignore[arg-type]
                    found = "nothing" if chunk is None else f"shape {np.shape(chunk)}"
                    raise InputError(f"{name}() must give finite values of shape {shape}, and gave {found}.")
                chunks.append(np.array(chunk))
    return np.array(chunks)


def errors(chunks: np.ndarray, felt: np.ndarray, contact: np.ndarray, modality: Modality = WRENCHES) -> ForceErrors:
    """Returns the mean distances of `chunks` (chunks, 2, samples, channels), over every sample inside the episode."""
    starts = np.arange(len(chunks)) * STEPS_PER_FRAME * modality.shape[0]
    times = starts[:, None] + np.arange(chunks.shape[2])
    inside = times < felt.shape[1]
    miss = chunks.swapaxes(0, 1)[:, inside] - felt[:, times[inside]]
    contact = contact[times[inside]]
    fingers = modality.distance(miss).mean(axis=0)
    net = modality.distance(modality.net(miss))
    return ForceErrors(
        fingers=fingers.mean(),
        net=net.mean(),
        fingers_in_contact=fingers[contact].mean() if contact.any() else None,
        net_in_contact=net[contact].mean() if contact.any() else None,
    )


@dataclass(frozen=True)
class Predictions(Trial):
    """The policy watches the expert, and predicts the `modality` that the suite asks for."""

    modality: Modality = WRENCHES

    def make_env(self, policy: Any) -> gymnasium.Env:
        """Makes the expert's env, with the observations that the policy asks for."""
        return _make(self.task, self.split, chosen_options(policy))

    def play(self, policy: Any, seeds: Sequence[int]) -> Iterator[ForceRecord | Record]:
        """Yields each episode's errors.

        A `Record` stands for an episode in which the policy failed, and is the last.
        """
        masked = None
        with closing(self.make_env(policy)) as env:
            for seed in seeds:
                shown = _expert_episode(env, seed, self.modality)
                try:
                    if masked is None and hasattr(policy, "without_wrenches"):
                        masked = policy.without_wrenches()
                    given = self._errors(policy, shown)
                    hidden = None if masked is None else self._errors(masked, shown)
                except POLICY_ERRORS as error:
                    yield Record(seed=seed, score=0.0, failure=fault(error), peak_force=0.0, steps=0)
                    return
                yield ForceRecord(seed=seed, given=given, masked=hidden)

    def _errors(self, policy: Any, shown: Demonstration) -> ForceErrors:
        return errors(predictions(policy, shown, self.modality), shown.felt, shown.contact, self.modality)


def evaluate_force(policy: PolicySource, task: str, episodes: int = 20, seed: int = 0, split: str = "test") -> ForceRow:
    """Scores a policy's `predict_wrench()` on the expert's episodes.

    Args:
        policy: As for `evaluate`. A checkpoint that has touch in the wrenches' place is scored on depth, in µm.
        task: One of `wrenchbench.tasks()`, or your own with an expert.
        episodes: How many to show it.
        seed: Chooses the episodes, as for `evaluate`.
        split: "test", "validation" or "train".

    Returns:
        A row with `ft_error`, the mean L2 distance from each finger's measured wrench in N and N·m, its 95% interval
        `ci95`, and each episode's `records`.

    Raises:
        InputError: If the policy raises, or its predictions are malformed.
    """
    name = name_of_object(policy)
    built = build_policy(policy)
    own = getattr(built, "modality", None)
    modality = own if isinstance(own, Modality) else WRENCHES
    rows, faults = evaluate_forces(
        {(name, task): built}, episode_seeds(episodes, seed), split, workers=1, modality=modality
    )
    if faults:
        raise InputError(faults[name])
    return rows[0]


def evaluate_forces(
    entries: Entries,
    seeds: Sequence[int],
    split: str,
    workers: Workers,
    journal: Journal | None = None,
    modality: Modality = WRENCHES,
) -> tuple[list[ForceRow], dict[str, str]]:
    """Returns the rows, and the cause for each method that failed.

    Such a method has no rows, since its mean would mislead.
    """
    trials = [Predictions(method, task, split, source, {}, modality) for (method, task), source in entries.items()]
    found = list(zip(trials, run_trials("predicting force", trials, seeds, workers, journal), strict=True))
    faults = {}
    for trial, (_, records) in found:
        for record in records:
            if isinstance(record, Record):
                faults[trial.method] = record.failure
    predicted = {"predicted": modality.sensor, "predicted_shape": list(modality.shape)}
    rows = [
        ForceRow.of(trial.method, trial.task, split, records, setup.privileged, setup.test | predicted)
        for trial, (setup, records) in found
        if trial.method not in faults
    ]
    return rows, faults
