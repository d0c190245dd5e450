"""What every task must hold to, ours or a user's. Each check takes a task's name, and raises an `AssertionError`."""

import copy
import itertools
import pickle
import random
import warnings
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils.env_checker import check_env

from wrenchbench.envs.registry import env_id, expert_of, make_expert
from wrenchbench.envs.rollout import run_episodes
from wrenchbench.envs.sensors import SENSORS
from wrenchbench.envs.sim.rig import SPLITS

EVERYTHING: dict[str, Any] = {"sensors": SENSORS, "image_size": 24}
EXPERT_FLOOR, EXPERT_EPISODES = 0.9, 20
STILL = np.zeros(7)


def play_expert(env: gymnasium.Env, seed: int, steps: int = 10_000) -> Iterator[tuple]:
    """Yields (action, observation, reward, info) until the episode ends."""
    observation, info = env.reset(seed=seed)
    expert = make_expert(env)
    expert.reset(info["instruction"], seed)
    for _ in range(steps):
        action = expert.act(observation)
        observation, reward, terminated, truncated, info = env.step(action)
        yield action, observation, reward, info
        if terminated or truncated:
            return


def as_bytes(observation: dict[str, np.ndarray]) -> bytes:
    return b"".join(observation[name].tobytes() for name in sorted(observation))


def trajectory(env: gymnasium.Env, seed: int, steps: int = 30) -> list[bytes]:
    return [as_bytes(observation) for _, observation, _, _ in play_expert(env, seed, steps)]


def observations_are_fresh_and_fit_their_spaces(task: str) -> None:
    env = _make(task, **EVERYTHING)
    seen = [observation for _, observation, _, _ in play_expert(env, 0)]
    for before, after in itertools.pairwise(seen):
        for name, space in env.observation_space.items():
            _require(after[name] in space, f"{name}, of shape {after[name].shape}, is outside {space}")
            _require(not np.shares_memory(before[name], after[name]), f"{name} is the same array at two steps")


def gymnasiums_checker_passes(task: str) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(infinity|symmetric and normalized)")
        for control in ("delta", "target"):
            check_env(_make(task, control=control, **EVERYTHING).unwrapped, skip_render_check=True)


def a_seed_gives_the_same_bytes_whatever_came_before(task: str) -> None:
    fresh, used = _make(task, **EVERYTHING), _make(task, **EVERYTHING)
    before = _global_generators()
    other = trajectory(used, 2, 70)
    _require(before == _global_generators(), "it draws from a global generator, and not from its own `rng`")
    first = trajectory(fresh, 1)
    _require(first == trajectory(used, 1), "an episode depends on those before it")
    _require(first != other[: len(first)], "two seeds give the same episode")


def splits_share_no_episode(task: str) -> None:
    envs = [_make(task, sensors=["proprio", "state"], split=split) for split in SPLITS]
    starts = {as_bytes(env.reset(seed=seed)[0]) for env in envs for seed in range(5)}
    _require(len(starts) == 5 * len(SPLITS), "some episodes start alike")


def a_state_restored_in_contact_continues_exactly(task: str) -> None:
    env, other = _make(task, **EVERYTHING), _make(task, **EVERYTHING)
    forces = [np.linalg.norm(seen["wrist_wrench"][:, :3].mean(axis=0)) for _, seen, _, _ in play_expert(env, 0)]
    trajectory(env, 0, int(np.argmax(forces[: max(len(forces) - 25, 1)])) + 1)  # before any goal is held
    state, clone = pickle.loads(pickle.dumps(env.unwrapped.get_state())), copy.deepcopy(env)
    actions = np.random.default_rng(0).uniform(-0.02, 0.02, (200, 7))

    def carry_on(env: Any) -> list:
        env.unwrapped.rig.max_steps, steps = 10_000, []
        for observation, *rest in map(env.step, actions):
            steps.append((as_bytes(observation), *rest))
            if rest[1]:
                break
        return steps

    expected = carry_on(env)
    other.reset(seed=7)
    for restored in (env, other):
        restored.unwrapped.set_state(state)
    same = all(carry_on(restored) == expected for restored in (env, other, clone))
    _require(same, "it keeps something of an episode outside its own attributes, or changes the model")


def episodes_start_at_rest_and_zeros_hold_still(task: str) -> None:
    env = _make(task, sensors=["proprio", "state"], noise=False, split="test")
    for seed in range(10):
        first, _ = env.reset(seed=seed)
        _require(np.abs(env.unwrapped.rig.world.qvel).max() < 0.01, f"something moves at the start of seed {seed}")
        last = [env.step(STILL)[0] for _ in range(10)][-1]
        for name in first:
            _require(np.allclose(last[name], first[name], 0, 2e-3), f"{name} drifts in seed {seed}")


def doing_nothing_times_out_with_a_cause(task: str) -> None:
    env = _make(task, sensors=["proprio"])
    env.reset(seed=0)
    for step in range(env.unwrapped.rig.max_steps):
        *_, terminated, _, info = env.step(STILL)
        _require(not terminated, f"doing nothing ends the episode at step {step}, with {info}")
    _require(info["score"] == 0 and info["failure"], "doing nothing scores, or the verdict has no `shortfall`")


def the_expert_succeeds(task: str) -> None:
    records = run_episodes(expert_of(task), task, "validation", range(EXPERT_EPISODES))
    score, causes = np.mean([record.score for record in records]), {record.failure for record in records} - {""}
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
