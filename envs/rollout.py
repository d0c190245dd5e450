"""The one rollout loop."""

import random
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from wrenchbench.common.errors import InputError
from wrenchbench.common.supervision import heartbeat
from wrenchbench.common.user_code import without_exit
from wrenchbench.envs.policy import Policy, chosen_options
from wrenchbench.envs.registry import env_id
from wrenchbench.envs.sb3_policy import Agent, is_model

PolicySource = Policy | Callable[[], Policy]
POLICY_ERRORS = (Exception, SystemExit)  # what fails an episode, where anything else stops the run


@dataclass(frozen=True)
class Record:
    """How one episode ended.

    Attributes:
        seed: The episode's seed.
        score: Its final score, from 0 to 1.
        failure: The cause of its failure, or "" for none.
        peak_force: The greatest net force on the tool, in N.
        steps: How many actions were carried out.
    """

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
    """Tells whether `source` is a class or a function that makes a policy, and not a policy itself."""
    return isinstance(source, type) or (callable(source) and not isinstance(source, Policy))


def build_policy(source: PolicySource) -> Policy:
    """Returns the policy itself, or the one that a factory makes. It raises `InputError` if that is no policy."""
    if isinstance(source, str | Path):
        raise InputError(f"A name is not a policy. Pass wrenchbench.load_policy({str(source)!r}).")
    policy: Any = source
    if is_factory(source):
        heartbeat("it was being loaded", loading=True)
        with without_exit("While it was being made, the policy"), seeded_generators(0):
            policy = policy()
    if is_model(policy):
        return Agent(policy)
    if not isinstance(policy, Policy):
        raise InputError(
            f"A policy needs reset(instruction, seed) and act(obs), and {type(policy).__name__} lacks one."
        )
    return policy


def prepare(source: PolicySource, task: str, split: str, **overrides: Any) -> tuple[gymnasium.Env, Any]:
    """Makes a task's env for a policy.

    Args:
        source: A policy, or a factory of one. The env gets the options that it may choose.
        task: A name that `env_id` takes.
        split: "train", "validation" or "test".
        overrides: Options that the caller sets, whoever may choose them.

    Returns:
        The env, and the policy ready to act in it.

    Raises:
        InputError: If the policy, the task or an option cannot be used.
    """
    policy: Any = build_policy(source)
    env = gymnasium.make(env_id(task), **{**chosen_options(policy), **overrides, "split": split})
    if hasattr(policy, "for_env"):
        policy = policy.for_env(env)
    return env, policy


@contextmanager
def seeded_generators(seed: int) -> Iterator[None]:
    """Seeds the global generators of Python, numpy and, if it is loaded, torch, and puts them back afterwards."""
    torch = sys.modules.get("torch")
    generators = [torch.default_generator] if torch else []
    if torch and torch.cuda.is_initialized():
        generators += torch.cuda.default_generators
    python_state = random.getstate()
    numpy_state = np.random.get_state()  # noqa: NPY002
    torch_states = [generator.get_state() for generator in generators]
    random.seed(int(seed))
    np.random.seed(seed % 2**32)  # noqa: NPY002
    for generator in generators:
        generator.manual_seed(int(seed))
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
        for generator, state in zip(generators, torch_states, strict=True):
            generator.set_state(state)


def run_episode(
    env: gymnasium.Env, policy: Policy, seed: int, watch: Callable[[dict[str, np.ndarray]], None] | None = None
) -> Record:
    """Runs one episode to its end, with the global random generators seeded by `seed`.

    Args:
        env: A wrenchbench env, which this resets.
        policy: If it raises, exits or gives a malformed action, the episode fails with that as the cause.
        seed: Chooses the episode, and is passed to the policy's `reset`.
        watch: Is called with the observation after each step.

    Returns:
        How the episode ended.

    Raises:
        InputError: If the task gives a score outside [0, 1].
    """
    observation, info = env.reset(seed=seed)
    activity = f"it ran episode {seed} of {env.spec.name if env.spec else 'its task'}"
    steps = 0
    over = False
    with seeded_generators(seed):
        while not over:
            heartbeat(activity)
            try:
                if steps == 0:
                    policy.reset(info["instruction"], seed=seed)
                action = policy.act(observation)
            except POLICY_ERRORS as error:
                env.get_wrapper_attr("rig").abort("policy_error")
                return Record(seed=seed, score=0.0, failure=fault(error), peak_force=info["peak_force"], steps=steps)
            except BaseException:
                env.get_wrapper_attr("rig").abort("interrupted")
                raise
            try:
                observation, _, terminated, truncated, info = env.step(action)
            except InputError as error:
                failure = f"bad_action: {error}"
                return Record(seed=seed, score=0.0, failure=failure, peak_force=info["peak_force"], steps=steps)
            if not 0.0 <= info["score"] <= 1.0:
                raise InputError(f"The task gave a score of {info['score']} in episode {seed}. Scores are from 0 to 1.")
            steps += 1
            over = terminated or truncated
            if watch:
                watch(observation)
    return Record(seed=seed, score=info["score"], failure=info["failure"], peak_force=info["peak_force"], steps=steps)


def fault(error: BaseException) -> str:
    """Returns the cause to record when a policy's own code has raised."""
    return f"policy_error: {type(error).__name__}: {error}"


def run_episodes(source: PolicySource, task: str, split: str, seeds: Sequence[int]) -> list[Record]:
    """Runs these episodes one after another, with one policy in one env."""
    env, policy = prepare(source, task, split)
    with closing(env):
        return [run_episode(env, policy, seed) for seed in seeds]
