"""The one rollout loop."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from wrenchbench.envs.agents import Agent, is_model
from wrenchbench.envs.errors import InputError
from wrenchbench.envs.policy import Policy
from wrenchbench.envs.registry import env_id

PolicySource = Policy | Callable[[], Policy]


@dataclass(frozen=True)
class Record:
    """How one episode ended."""

    seed: int
    score: float
    failure: str
    peak_force: float
    steps: int

    @property
    def is_fault(self) -> bool:
        """Whether the policy's code failed, as opposed to its attempt."""
        return self.failure.startswith(("policy_error", "bad_action"))


def is_factory(source: object) -> bool:
    return isinstance(source, type) or (callable(source) and not isinstance(source, Policy))


def build_policy(source: PolicySource) -> Policy:
    """The policy itself, or the one that a factory makes."""
    if isinstance(source, str | Path):
        raise InputError(f"A name is not a policy. Pass wrenchbench.load_policy({str(source)!r}).")
    policy = source() if is_factory(source) else source  # type: ignore[operator]
    if is_model(policy):
        return Agent(policy)
    if not isinstance(policy, Policy):
        raise InputError(
            f"A policy needs reset(instruction, seed) and act(obs), and {type(policy).__name__} lacks one."
        )
    return policy


def prepare(source: PolicySource, task: str, split: str, **overrides: Any) -> tuple[gymnasium.Env, Any]:
    """The env that a policy asks for, and the policy ready to act in it."""
    policy: Any = build_policy(source)
    env = gymnasium.make(env_id(task), **{**getattr(policy, "env_kwargs", {}), **overrides, "split": split})
    return env, policy.for_env(env) if hasattr(policy, "for_env") else policy


def run_episode(
    env: gymnasium.Env, policy: Policy, seed: int, watch: Callable[[dict[str, np.ndarray]], None] | None = None
) -> Record:
    """Runs to the episode's end. A policy that raises, or gives a malformed action, fails with that as the cause.

    `watch` sees the observation after each step.
    """
    observation, info = env.reset(seed=seed)
    steps, over = 0, False
    while not over:
        try:
            if steps == 0:
                policy.reset(info["instruction"], seed=seed)
            action = policy.act(observation)
        except BaseException as error:
            env.get_wrapper_attr("rig").abort("policy_error" if isinstance(error, Exception) else "interrupted")
            if not isinstance(error, Exception):
                raise
            return Record(seed, 0.0, fault(error), info["peak_force"], steps)
        try:
            observation, _, terminated, truncated, info = env.step(action)
        except InputError as error:
            return Record(seed, 0.0, f"bad_action: {error}", info["peak_force"], steps)
        steps, over = steps + 1, terminated or truncated
        if watch:
            watch(observation)
    return Record(seed, info["score"], info["failure"], info["peak_force"], steps)


def fault(error: BaseException) -> str:
    """The cause to record when a policy's own code has raised."""
    return f"policy_error: {type(error).__name__}: {error}"


def run_episodes(source: PolicySource, task: str, split: str, seeds: Sequence[int]) -> list[Record]:
    env, policy = prepare(source, task, split)
    with closing(env):
        return [run_episode(env, policy, seed) for seed in seeds]
