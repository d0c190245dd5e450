"""What every task must hold to, ours or a user's. Each check takes a task's name, and raises an `AssertionError`."""

import copy
import itertools
import pickle
import random
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple, SupportsFloat

import gymnasium
import numpy as np
from gymnasium.utils.env_checker import check_env

from wrenchbench.envs.registry import env_id, expert_of, make_expert
from wrenchbench.envs.rollout import run_episodes
from wrenchbench.envs.sensors import SENSORS
from wrenchbench.envs.sim.rig import SPLITS

EVERYTHING: dict[str, Any] = {"sensors": SENSORS, "image_size": 24}
EXPERT_FLOOR = 0.9
EXPERT_EPISODES = 20
STILL = np.zeros(7)


class Step(NamedTuple):
    """An action, and what the env returned for it."""

    action: np.ndarray
    observation: dict[str, np.ndarray]
    reward: SupportsFloat
    info: dict[str, Any]


def play_expert(env: gymnasium.Env, seed: int, steps: int = 10_000) -> Iterator[Step]:
    """Yields the expert's steps, until the episode ends or there have been `steps` of them."""
    observation, info = env.reset(seed=seed)
    expert = make_expert(env)
    expert.reset(info["instruction"], seed)
    for _ in range(steps):
        action = expert.act(observation)
        observation, reward, terminated, truncated, info = env.step(action)
        yield Step(action, observation, reward, info)
        if terminated or truncated:
            return


def as_bytes(observation: dict[str, np.ndarray]) -> bytes:
    """Joins an observation's arrays, so that two observations can be compared exactly."""
    return b"".join(observation[name].tobytes() for name in sorted(observation))


def trajectory(env: gymnasium.Env, seed: int, steps: int = 30) -> list[bytes]:
    """Returns the bytes of each observation in the first `steps` steps of the expert's episode."""
    return [as_bytes(step.observation) for step in play_expert(env, seed, steps)]


def observations_are_fresh_and_fit_their_spaces(task: str) -> None:
    """Checks that each observation lies in its space, and shares no memory with the one before."""
    env = _make(task, **EVERYTHING)
    seen = [step.observation for step in play_expert(env, 0)]
    for before, after in itertools.pairwise(seen):
        for name, space in env.observation_space.items():
            _require(after[name] in space, f"{name}, of shape {after[name].shape}, is outside {space}")
            _require(not np.shares_memory(before[name], after[name]), f"{name} is the same array at two steps")


def gymnasiums_checker_passes(task: str) -> None:
    """Runs Gymnasium's own checker, with both kinds of action."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(infinity|symmetric and normalized)")
        for control in ("delta", "target"):
            check_env(_make(task, control=control, **EVERYTHING).unwrapped, skip_render_check=True)


def a_seed_gives_the_same_bytes_whatever_came_before(task: str) -> None:
    """Checks that an episode depends on its seed, and on nothing else."""
    fresh = _make(task, **EVERYTHING)
    used = _make(task, **EVERYTHING)
    before = _global_generators()
    other = trajectory(used, seed=2, steps=70)
    _require(before == _global_generators(), "it draws from a global generator, and not from its own `rng`")
    first = trajectory(fresh, seed=1)
    _require(first == trajectory(used, seed=1), "an episode depends on those before it")
    _require(first != other[: len(first)], "two seeds give the same episode")


def splits_share_no_episode(task: str) -> None:
    """Checks that the first few seeds of all the splits start differently."""
    envs = [_make(task, sensors=["proprio", "state"], split=split) for split in SPLITS]
    starts = {as_bytes(env.reset(seed=seed)[0]) for env in envs for seed in range(5)}
    _require(len(starts) == 5 * len(SPLITS), "some episodes start alike")


def a_state_restored_in_contact_continues_exactly(task: str) -> None:
    """Checks that a state saved at the greatest force continues alike in the same env, another one and a copy."""
    env = _make(task, **EVERYTHING)
    other = _make(task, **EVERYTHING)
    forces = [np.linalg.norm(step.observation["wrist_wrench"][:, :3].mean(axis=0)) for step in play_expert(env, 0)]
    early_forces = forces[: max(len(forces) - 25, 1)]  # before any goal is held
    trajectory(env, seed=0, steps=int(np.argmax(early_forces)) + 1)
    state = pickle.loads(pickle.dumps(env.unwrapped.get_state()))
    clone = copy.deepcopy(env)
    actions = np.random.default_rng(0).uniform(-0.02, 0.02, (200, 7))

    def carry_on(env: Any) -> list:
        env.unwrapped.rig.max_steps = 10_000
        steps = []
        for observation, reward, terminated, truncated, info in map(env.step, actions):
            steps.append((as_bytes(observation), reward, terminated, truncated, info))
            if terminated:
                break
        return steps

    expected = carry_on(env)
    other.reset(seed=7)
    for restored in (env, other):
        restored.unwrapped.set_state(state)
    same = all(carry_on(restored) == expected for restored in (env, other, clone))
    _require(same, "it keeps something of an episode outside its own attributes, or changes the model")


def episodes_start_at_rest_and_zeros_hold_still(task: str) -> None:
    """Checks that nothing moves at a reset, and that nothing drifts under actions of zero."""
    env = _make(task, sensors=["proprio", "state"], noise=False, split="test")
    for seed in range(10):
        first, _ = env.reset(seed=seed)
        _require(np.abs(env.unwrapped.rig.world.qvel).max() < 0.01, f"something moves at the start of seed {seed}")
        for _ in range(10):
            last, *_ = env.step(STILL)
        for name in first:
            _require(np.allclose(last[name], first[name], rtol=0, atol=2e-3), f"{name} drifts in seed {seed}")


def doing_nothing_times_out_with_a_cause(task: str) -> None:
    """Checks that an idle episode runs to its step limit, scores 0, and says why."""
    env = _make(task, sensors=["proprio"])
    env.reset(seed=0)
    for step in range(env.unwrapped.rig.max_steps):
        *_, terminated, _, info = env.step(STILL)
        _require(not terminated, f"doing nothing ends the episode at step {step}, with {info}")
    _require(info["score"] == 0 and info["failure"], "doing nothing scores, or the verdict has no `shortfall`")


def the_expert_succeeds(task: str) -> None:
    """Checks that the expert's mean score on validation episodes is at least `EXPERT_FLOOR`."""
    records = run_episodes(expert_of(task), task, "validation", range(EXPERT_EPISODES))
    score = np.mean([record.score for record in records])
    causes = {record.failure for record in records} - {""}
    _require(score >= EXPERT_FLOOR, f"it scores {score:.2f}, under {EXPERT_FLOOR}, through {', '.join(sorted(causes))}")


CHECKS = (
    observations_are_fresh_and_fit_their_spaces,
    gymnasiums_checker_passes,
    a_seed_gives_the_same_bytes_whatever_came_before,
    splits_share_no_episode,
    a_state_restored_in_contact_continues_exactly,
    episodes_start_at_rest_and_zeros_hold_still,
    doing_nothing_times_out_with_a_cause,
    the_expert_succeeds,
)


def _make(task: str, **options: Any) -> Any:
    return gymnasium.make(env_id(task), **options)


def _global_generators() -> tuple:
    return random.getstate(), pickle.dumps(np.random.get_state())  # noqa: NPY002


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise AssertionError(problem)
