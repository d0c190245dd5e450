"""A trial is one method on one task. This says what it is scored under, and what its records depend on."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from pydantic_core import to_jsonable_python

from wrenchbench.common.code_files import is_ours
from wrenchbench.common.identity import Survey, code_identity, identity
from wrenchbench.common.inputs import Inputs
from wrenchbench.common.provenance import versions
from wrenchbench.common.supervision import heartbeat
from wrenchbench.common.user_code import is_reference, locate_module
from wrenchbench.envs.policy import chosen_options, declared_identity, overruled_options
from wrenchbench.envs.rollout import PolicySource
from wrenchbench.envs.sensors import PRIVILEGED, SensorModel
from wrenchbench.envs.sim.rig import PHYSICS_HZ, SimRig
from wrenchbench.envs.sim.task_identity import task_definition
from wrenchbench.envs.sim.world import World

SIMULATION = (gymnasium.Env, SimRig, World)  # a privileged policy holds these, and they are not its state


@dataclass(frozen=True)
class Setup:
    """What a trial is scored under.

    Attributes:
        env_kwargs: The env's options: the policy's own, and the trial's conditions.
        test: All that the suite decides about the task, the rig and the noise, as `results.json` records it.
        privileged: Whether the policy knows more than the sensors tell, or the rig is not the standard one.
        overruled: The options that the policy asked for, and that are not its to choose.
    """

    env_kwargs: dict[str, Any]
    test: dict[str, Any]
    privileged: bool
    overruled: list[str]


@dataclass(frozen=True)
class Probe:
    """What a few episodes show of a user's policy.

    Attributes:
        marks: For each episode in turn, the identity of its state, its actions and its record.
        repeats: Whether an episode has the same mark whatever came before it.
    """

    marks: tuple[str, ...]
    repeats: bool


@dataclass(frozen=True)
class Trial(ABC):
    """One method on one task.

    Attributes:
        method: Its name in the results.
        task: One of ours, or a user's `module:Class`.
        split: "validation" or "test".
        source: The policy, or a factory of it.
        conditions: The env's options that the suite sets, such as `moved_camera`.
    """

    method: str
    task: str
    split: str
    source: PolicySource
    conditions: Mapping[str, Any] = field(default_factory=dict)

    @abstractmethod
    def make_env(self, policy: Any) -> gymnasium.Env:
        """The env in which the policy is scored."""

    @abstractmethod
    def play(self, policy: Any, seeds: Sequence[int]) -> Iterator[Any]:
        """Yields each episode's record as it ends."""

    def __str__(self) -> str:
        return f"{self.method} on {self.task}"

    @property
    def runs_users_code(self) -> bool:
        """Whether the policy or the task is anyone's but ours. Ours keep no state, and read only their checkpoints."""
        return is_reference(self.task) or runs_users_code(self.source)

    @property
    def users_modules(self) -> list[str]:
        """The modules that its `module:name` references lead to."""
        return [locate_module(reference) for reference in (*references_in(self.source), *references_in(self.task))]

    def identity(self) -> str:
        """All that can be known of its records before any has been made."""
        task = task_definition(self.task) if is_reference(self.task) else None
        return identity(self, task, code_identity(*self.users_modules))

    def setup(self, policy: Any) -> Setup:
        """A bad task, sensor or checkpoint fails here, before any episode has run."""
        with closing(self.make_env(policy)) as env:
            rig = env.get_wrapper_attr("rig")
            sees_more = any(name in PRIVILEGED for name in env.get_wrapper_attr("sensors"))
        test = {
            "mujoco_version": versions()["mujoco"],
            "noise": asdict(rig.sensor_model),
            "physics_hz": rig.physics_hz,
            "moved_camera": rig.moved_camera,
            "deadband": rig.deadband,
            "motor_encoders": rig.motor_encoders,
            "max_steps": rig.max_steps,
            "condition": getattr(policy, "condition", None) if is_ours(type(policy).__module__) else None,
        }
        if is_reference(self.task):
            test["task_definition"] = task_definition(self.task)
        standard = (SensorModel(), PHYSICS_HZ, rig.task_class.deadband, rig.task_class.motor_encoders)
        altered = (rig.sensor_model, rig.physics_hz, rig.deadband, rig.motor_encoders) != standard
        return Setup(
            env_kwargs=as_json(chosen_options(policy) | dict(self.conditions)),
            test=as_json(test),
            privileged=is_privileged(policy) or sees_more or altered,
            overruled=overruled_options(policy),
        )

    def probe(self, policy: Any, seeds: Sequence[int], inputs: Inputs) -> Probe:
        """Plays these episodes in turn. What the policy's state names joins `inputs`."""
        marks = []
        for seed in seeds:
            actions = hashlib.sha256()
            records = list(self.play(Overheard(policy, actions), [seed]))
            marks.append(identity(state_of(policy, self.users_modules, inputs), actions.hexdigest(), records))
        return Probe(tuple(marks), repeats=len(set(zip(seeds, marks, strict=True))) == len(set(seeds)))


class Overheard:
    """Passes for a policy, and adds its actions to a hash."""

    def __init__(self, policy: Any, actions: Any) -> None:
        self._policy = policy
        self._actions = actions

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._policy, name)
        return (lambda env: Overheard(found(env), self._actions)) if name == "for_env" else found

    def reset(self, instruction: str, seed: int) -> None:
        """Resets the policy."""
        self._policy.reset(instruction, seed=seed)

    def act(self, observation: dict[str, np.ndarray]) -> Any:
        """The policy's action."""
        action = self._policy.act(observation)
        self._actions.update(identity(action).encode())
        return action


def state_of(policy: Any, modules: Sequence[str], inputs: Inputs) -> str:
    """The identity of all that a user's policy holds, or else the one that it declares.

    Args:
        policy: As it is now.
        modules: Those of the user's that it comes from.
        inputs: Gets the files that its state and its code name, and the cause if its state cannot be seen.
    """
    if declared := declared_identity(policy):
        return identity(declared)
    heartbeat("its weights were being read", loading=True)
    survey = Survey(ignored=SIMULATION)
    state = survey.digest(policy)
    inputs.add_named(survey.texts, modules)
    if survey.opaque:
        inputs.update(Inputs(unknown=f"holds an object that cannot be read, of the type {min(survey.opaque)}"))
    return state


def is_privileged(policy: Any) -> bool:
    """Whether a policy says that it knows more than the sensors tell, or is handed the env itself."""
    return bool(getattr(policy, "privileged", False)) or hasattr(policy, "for_env")


def overruling(method: str, options: Sequence[str]) -> str:
    """The warning for a policy that has asked for options which define the test."""
    return (
        f"{method} is scored without the {' and '.join(options)} in its env_kwargs. "
        "A policy chooses its sensors and its control, and the rest belongs to the test."
    )


def runs_users_code(source: Any) -> bool:
    """Whether a policy, or a factory of one, is or calls any code but ours."""
    if isinstance(source, partial):
        given = [argument for argument in source.args if callable(argument) or hasattr(argument, "act")]
        return any(references_in(source)) or any(map(runs_users_code, (source.func, *given)))
    return not is_ours(getattr(source, "__module__", None))


def references_in(source: Any) -> Iterator[str]:
    """The `module:name` references among a factory's arguments."""
    if isinstance(source, partial):
        for argument in source.args:
            yield from references_in(argument)
    elif is_reference(source):
        yield source


def as_json(value: Any) -> Any:
    """The value as a results file holds it."""
    return to_jsonable_python(value, fallback=lambda array: np.asarray(array).tolist())
