"""The two checks of a checkpoint: the same actions for recorded observations, and no fall in closed-loop score."""

import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wrenchbench.benchmarks.scoring.evaluation import evaluate_all
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.benchmarks.scoring.rows import Row
from wrenchbench.benchmarks.scoring.statistics import chance_of_fall
from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.common.files import superseding
from wrenchbench.common.parallel import Workers
from wrenchbench.envs.actions import ENTRIES
from wrenchbench.envs.rollout import PolicySource, build_policy, prepare, run_episode
from wrenchbench.policies.sources import may_meet

FORMAT = 1
FALSE_ALARM_RATE = 0.05  # for one comparison, over all of its tests together
# Far above the rounding differences between processors, and far below anything that changes behaviour.
TOLERANCES = {
    "delta": np.full(7, 1e-3),
    "target": np.concatenate(
        [
            np.full(3, 2e-5),  # position, m
            np.full(6, 2e-4),  # rotation
            np.full(1, 5e-5),  # width, m
            np.full(1, 0.01),  # grip force, N
            np.full(2, 2.0),  # both stiffnesses, N/m
            np.full(3, 2e-3),  # soft direction
            np.full(1, 0.01),  # rotational stiffness, N·m/rad
            np.full(3, 0.02),  # force, N
            np.full(3, 2e-3),  # torque, N·m
        ]
    ),
}


class _Tap:
    """Passes for a policy, and keeps what it is shown and what it does."""

    def __init__(self, policy: PolicySource) -> None:
        self.policy = build_policy(policy)
        self.steps: list[dict[str, np.ndarray]] = []

    def reset(self, instruction: str, seed: int) -> None:
        self.instruction = instruction
        self.policy.reset(instruction, seed=seed)

    def act(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        seen = {name: value.copy() for name, value in observation.items()}
        self.steps.append(seen | {"action": np.array(self.policy.act(observation))})
        return self.steps[-1]["action"]


def record_actions(policy: PolicySource, task: str, path: str | Path, steps: int = 60, seed: int = 0) -> None:
    """Saves the first `steps` observations of a validation episode, with the policy's actions, as an .npz file."""
    env, ready = prepare(policy, task, "validation")
    tap = _Tap(ready)
    with env:
        record = run_episode(env, tap, seed)
    if record.is_fault:
        raise InputError(f"The policy failed while it was being recorded: {record.failure}")
    streams: dict = {name: np.stack([step[name] for step in tap.steps[:steps]]) for name in tap.steps[0]}
    with superseding(Path(path).parent) as scratch, (scratch / Path(path).name).open("wb") as file:
        np.savez_compressed(file, format=FORMAT, instruction=tap.instruction, seed=seed, **streams)


def changed_action(policy: PolicySource, path: str | Path, slack: float = 1.0) -> str:
    """Describes the first action that is off the recording by more than `slack` tolerances, or returns ""."""
    try:
        with np.load(path, allow_pickle=False) as file:
            streams = dict(file)
        version = streams.pop("format")
        instruction = streams.pop("instruction")
        seed = streams.pop("seed")
        actions = streams.pop("action")
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a recording made by record_actions: {error!r}") from error
    if version != FORMAT:
        raise InputError(f"{path} has format {version}. This version of wrenchbench reads format {FORMAT}.")
    control = "delta" if actions.shape[1] == len(ENTRIES["delta"]) else "target"
    built = build_policy(policy)
    built.reset(str(instruction), seed=int(seed))
    for step, recorded in enumerate(actions):
        action = np.asarray(built.act({name: values[step] for name, values in streams.items()}))
        if action.shape != recorded.shape:
            return f"At step {step}, the action has shape {action.shape}, and the recording has {recorded.shape}."
        close = np.abs(action - recorded) <= slack * TOLERANCES[control]  # a NaN is never close
        if not close.all():
            index = np.flatnonzero(~close)[0]
            entry = f"action[{index}] ({ENTRIES[control][index]})"
            return f"At step {step}, {entry} is {action[index]:.6g}, and the recording has {recorded[index]:.6g}."
    return ""


@dataclass(frozen=True)
class Change:
    """A paired comparison on one task, or on all of a method's tasks together.

    Attributes:
        name: The method and the task.
        episodes: The number of pairs.
        before: The mean score of the baseline.
        after: The mean score now.
        chance: The chance of a fall this large, if nothing had changed.
        regressed: Whether that chance is too small to be believed.
        testable: Whether a fall to zero would count.
    """

    name: str
    episodes: int
    before: float
    after: float
    chance: float
    regressed: bool
    testable: bool

    def __str__(self) -> str:
        if self.regressed:
            verdict = "REGRESSION"
        elif self.testable:
            verdict = "ok"
        else:
            verdict = "too few successes to test"
        evidence = f"{self.episodes} episodes, p = {self.chance:.2g}"
        return f"{self.name}: {self.before:.2f} -> {self.after:.2f} ({evidence}) {verdict}"


def check_scored(results: Results) -> None:
    """Raises an `InputError` if the results have no scores."""
    if not results.scored:
        raise InputError(f"These {results.suite} results have force errors, and no scores to compare.")


def baseline(results: Results, method: str | None, policy: object = None) -> list[Row]:
    """Returns the rows of one method, which has to be named where there are several.

    If a checkpoint is to be held against them as `policy`, those of tasks that it may not meet are left out.
    """
    check_scored(results)
    if method is None and len(results.methods) > 1:
        raise InputError(
            f"These results have several methods, so name one. Valid choices: {', '.join(results.methods)}."
        )
    check_choice("method", method or results.methods[0], results.methods)
    rows = [row for row in results.rows_of(method or results.methods[0]) if may_meet(policy, row.task)]
    if not rows:
        raise InputError(f"{policy} never learned the tasks of these results.")
    return rows


def rerun(policy_for: Callable[[str], PolicySource], rows: Sequence[Row], workers: Workers) -> list[Row]:
    """Scores each task's policy on the very episodes of `rows`."""
    new_rows = []
    for row in rows:
        entries = {(row.method, row.task): policy_for(row.task)}
        seeds = [record.seed for record in row.records]
        new_rows += evaluate_all(entries, seeds, row.split, workers)
    return new_rows


def check_alike(old: Row, new: Row) -> None:
    """Raises an error that says how two rows' tests differ, if they do. The policies' own options may differ."""
    if new.env_id != old.env_id:
        raise InputError(f"{old.env_id} and {new.env_id} have different episodes. Record a new baseline.")
    first, second = (_flattened(row.setup | {"privileged": row.privileged}) for row in (old, new))
    unlike = [name for name in first if name in second and first[name] != second[name]]
    if unlike:
        listed = "; ".join(f"{name} was {first[name]} and is {second[name]}" for name in unlike)
        raise InputError(f"The two runs of {old.task} had unlike setups: {listed}. Record a new baseline.")


def _flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in values.items():
        if isinstance(value, dict):
            flat |= {prefix + name: "given"} | _flattened(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = value
    return flat


def compare(before: Sequence[Row], after: Sequence[Row]) -> list[Change]:
    """Tests each row of `before` for a fall. Rows pair by task, and by method too where a side has several."""
    by_method = len({row.method for row in before}) > 1 or len({row.method for row in after}) > 1
    pairs: dict[str, list[tuple[float, float]]] = {}
    for old in before:
        name = f"{old.method} on {old.task}"
        new = next((row for row in after if row.task == old.task and (row.method == old.method or not by_method)), None)
        if new is None:
            present = ", ".join(f"{row.method} on {row.task}" for row in after)
            raise InputError(f"The new results lack {name}. They have: {present}.")
        check_alike(old, new)
        scores = {record.seed: record.score for record in new.records if new.split == old.split}
        if missing := sum(record.seed not in scores for record in old.records):
            raise InputError(
                f"The new results lack {missing} of the {old.episodes} episodes of {name}. "
                "Use the same split and seed, and at least as many episodes."
            )
        pairs[name] = [(record.score, scores[record.seed]) for record in old.records]
        if sum(row.method == old.method for row in before) > 1:
            pairs.setdefault(f"{old.method} on all tasks", []).extend(pairs[name])
    level = FALSE_ALARM_RATE / max(len(pairs), 1)
    changes = []
    for name, paired in sorted(pairs.items()):
        old_scores, new_scores = np.transpose(paired)
        chance = chance_of_fall(new_scores - old_scores)
        change = Change(
            name=name,
            episodes=len(paired),
            before=old_scores.mean(),
            after=new_scores.mean(),
            chance=chance,
            regressed=chance < level,
            testable=chance_of_fall(-old_scores) < level,
        )
        changes.append(change)
    if not any(change.testable for change in changes):
        raise InputError("The baseline has too few successes for even a fall to zero to count. Use more episodes.")
    return changes
