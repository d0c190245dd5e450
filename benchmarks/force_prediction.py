"""Scores predicted wrenches, or tactile depth in their place, against those of held-out demonstrations."""

import copy
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import gymnasium
import numpy as np

from wrenchbench.benchmarks.evaluation import Entries, episode_seeds, is_privileged
from wrenchbench.benchmarks.progress import Journal, run_rows
from wrenchbench.benchmarks.results import ForceErrors, ForceRecord, ForceRow
from wrenchbench.envs.errors import InputError
from wrenchbench.envs.executor import Workers
from wrenchbench.envs.registry import env_id, make_expert
from wrenchbench.envs.rollout import PolicySource, Record, build_policy, fault, run_episode
from wrenchbench.envs.sensors import STEPS_PER_FRAME, read_stream
from wrenchbench.policies.config import HORIZON
from wrenchbench.policies.modalities import WRENCHES, Modality, Wrenches

CONTACT_FORCE = 2.0  # N of net force, which is above the weight of anything that is carried


@dataclass(frozen=True)
class Demonstration:
    instruction: str
    seed: int
    observations: list[dict[str, np.ndarray]]  # the one before each step
    felt: np.ndarray  # (2, samples, channels): what each finger measured during the steps
    contact: np.ndarray  # (samples,)


def prediction_shape(modality: Modality) -> tuple[int, int, int]:
    return 2, HORIZON * modality.shape[0], modality.shape[1]


def _modality(policy: Any) -> Modality:
    modality = getattr(policy, "modality", None)
    return modality if isinstance(modality, Modality) else WRENCHES


def demonstrate(
    task: str, split: str, seeds: Sequence[int], options: Mapping[str, Any], modality: Modality = WRENCHES
) -> list[Demonstration]:
    """The undisturbed expert's episodes, as an env with `options` shows them."""
    with closing(_make(task, split, options)) as env:
        return [_demonstrate(env, seed, modality) for seed in seeds]


def _make(task: str, split: str, options: Mapping[str, Any]) -> gymnasium.Env:
    """Options that would change how the expert moves or grips are left out, so all are scored on the same forces."""
    kept = {
        name: value
        for name, value in options.items()
        if name not in ("stiffness", "rotational_stiffness", "grip_force")
    }
    return gymnasium.make(env_id(task), **{**kept, "control": "target", "split": split})


def _demonstrate(env: gymnasium.Env, seed: int, modality: Modality) -> Demonstration:
    first, info = env.reset(seed=seed)
    observations, wrenches, rig = [first], [], env.get_wrapper_attr("rig")

    def watch(observation: dict[str, np.ndarray]) -> None:
        observations.append(observation)
        wrenches.append(read_stream("finger_wrench", rig.samples))

    run_episode(env, make_expert(env), seed, watch)
    felt = measured = np.concatenate(wrenches, axis=1)
    if not isinstance(modality, Wrenches):  # wrenches are read from the rig, since a policy need not observe them
        felt = np.concatenate([modality.readings(seen[modality.sensor]) for seen in observations[1:]], axis=1)
    force = measured.sum(axis=0)[:, :3].reshape(felt.shape[1], -1, 3).mean(axis=1)
    contact = np.linalg.norm(force, axis=1) > CONTACT_FORCE
    return Demonstration(info["instruction"], seed, observations[:-1], felt, contact)


def predictions(policy: Any, demonstration: Demonstration) -> np.ndarray:
    """Shows a policy the episode, and asks it at every camera frame. Its actions are ignored."""
    policy.reset(demonstration.instruction, seed=demonstration.seed)
    chunks, name, shape = [], _modality(policy).predictor, prediction_shape(_modality(policy))
    for step, observation in enumerate(demonstration.observations):
        policy.act(copy.deepcopy(observation))
        if step % STEPS_PER_FRAME == 0:
            chunk = getattr(policy, name)() if hasattr(policy, name) else None
            if np.shape(chunk) != shape or not np.isfinite(chunk).all():  # type: ignore[arg-type]
                found = "nothing" if chunk is None else f"shape {np.shape(chunk)}"
                raise InputError(f"{name}() must give finite values of shape {shape}, and gave {found}.")
            chunks.append(np.array(chunk))
    return np.array(chunks)


def errors(chunks: np.ndarray, felt: np.ndarray, contact: np.ndarray, modality: Modality = WRENCHES) -> ForceErrors:
    """Mean distances of `chunks` (chunks, 2, samples, channels), over every sample that falls inside the episode."""
    starts = np.arange(len(chunks)) * STEPS_PER_FRAME * modality.shape[0]
    times = starts[:, None] + np.arange(chunks.shape[2])
    inside = times < felt.shape[1]
    miss, contact = chunks.swapaxes(0, 1)[:, inside] - felt[:, times[inside]], contact[times[inside]]
    fingers, net = modality.distance(miss).mean(axis=0), modality.distance(modality.net(miss))
    return ForceErrors(
        fingers=fingers.mean(),
        net=net.mean(),
        fingers_in_contact=fingers[contact].mean() if contact.any() else None,
        net_in_contact=net[contact].mean() if contact.any() else None,
    )


def evaluate_force(policy: PolicySource, task: str, episodes: int = 20, seed: int = 0, split: str = "test") -> ForceRow:
    """Scores a policy's `predict_wrench()` on the expert's episodes. The result has `ft_error` and `ci95`."""
    name = getattr(policy, "__name__", type(policy).__name__)
    rows, faults = evaluate_forces({(name, task): policy}, episode_seeds(episodes, seed), split, 1)
    if faults:
        raise InputError(faults[name])
    return rows[0]


def evaluate_forces(
    entries: Entries, seeds: Sequence[int], split: str, workers: Workers, journal: Journal | None = None
) -> tuple[list[ForceRow], dict[str, str]]:
    """The rows, and the cause for each method that failed. Such a method has no rows, since its mean would mislead."""
    players = {row: partial(_records, source, row[1], split) for row, source in entries.items()}
    found = dict(zip(entries, run_rows("predicting force", players, seeds, workers, journal), strict=True))
    faults = {method: one.failure for (method, _), some in found.items() for one in some if isinstance(one, Record)}
    rows = []
    for (method, task), records in found.items():
        if method not in faults:
            policy = build_policy(entries[method, task])
            with closing(_make(task, split, getattr(policy, "env_kwargs", {}))) as env:
                rows.append(ForceRow.of(method, task, split, records, is_privileged(policy, env)))
    return rows, faults


def _records(source: PolicySource, task: str, split: str, seeds: Sequence[int]) -> list[ForceRecord | Record]:
    """A `Record` stands for an episode in which the policy failed."""
    policy: Any = build_policy(source)
    masked = policy.without_wrenches() if hasattr(policy, "without_wrenches") else None
    records, modality = list[ForceRecord | Record](), _modality(policy)
    for shown in demonstrate(task, split, seeds, getattr(policy, "env_kwargs", {}), modality):
        truth = (shown.felt, shown.contact, modality)
        try:
            given = errors(predictions(policy, shown), *truth)
            hidden = None if masked is None else errors(predictions(masked, shown), *truth)
        except Exception as error:
            return [Record(shown.seed, 0.0, fault(error), 0.0, 0)]
        records.append(ForceRecord(seed=shown.seed, given=given, masked=hidden))
    return records
