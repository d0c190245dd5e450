"""Gymnasium's `max_episode_steps`, kept by the env itself.

`gymnasium.make` does not tell an env its step limit. It wraps it in a `TimeLimit`, which cannot name the cause of a
truncation, ask a real rig's operator for a score, or be restored by `set_state`. So each registration lists
`adopt_limit` as a further wrapper, which hands the limit to the env and takes the `TimeLimit` off again.
"""

import dataclasses
import numbers
import sys
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, WrapperSpec

from wrenchbench.common.errors import InputError

NO_LIMIT = -1  # as Gymnasium spells it
ENDLESS = sys.maxsize  # the `max_steps` of a rig with no limit


class RegisteredLimit(int):
    """The limit that an id is registered with. Its type tells it from the same number given by a caller."""

    env_id: str


class _Adoption(tuple):
    """Holds `adopt_limit` and has no length, since `make_vec` gives no native vector env to an id with wrappers."""

    def __len__(self) -> int:
        return 0


ADOPTION = _Adoption([WrapperSpec("adopt_limit", f"{__name__}:adopt_limit", {})])


def registration(env_id: str, max_steps: int) -> dict[str, Any]:
    """Returns the arguments of `gymnasium.register` that state a step limit and let the env keep it.

    Args:
        env_id: The id that is being registered.
        max_steps: The limit to state, in steps at 20 Hz.

    Returns:
        `max_episode_steps` and `additional_wrappers`.
    """
    limit = RegisteredLimit(max_steps)
    limit.env_id = env_id
    return {"max_episode_steps": limit, "additional_wrappers": ADOPTION}


def adopt_limit(env: Any) -> gymnasium.Env:
    """Moves the step limit from Gymnasium's wrapper into the env.

    Args:
        env: What `gymnasium.make` has built so far.

    Returns:
        The same without its `TimeLimit`.

    Raises:
        InputError: As `apply_limit` does.
    """
    limit = NO_LIMIT
    if isinstance(env, gymnasium.wrappers.TimeLimit):
        limit = env.get_wrapper_attr("_max_episode_steps")
        env = env.env
    apply_limit(env.unwrapped, limit, env.unwrapped.spec)
    return env


def apply_limit(env: Any, limit: object, spec: EnvSpec | None) -> None:
    """Sets the step limit of a `WrenchEnv`, and gives it a spec that states the limit.

    Args:
        env: The env, without wrappers.
        limit: A number of steps, or `NO_LIMIT`. None, or the limit that the spec's id is registered with, leaves the
            env the limit of its task.
        spec: How the env was made, if Gymnasium has said so yet.

    Raises:
        InputError: If the limit is not a positive whole number, or a real rig cannot have it.
    """
    is_registered = isinstance(limit, RegisteredLimit) and (spec is None or spec.id == limit.env_id)
    if limit is not None and not is_registered:
        env.rig.max_steps = _checked(limit, spec.kwargs if spec else {})
    if spec is not None:
        stated = None if env.rig.max_steps == ENDLESS else int(env.rig.max_steps)
        # With no limit to state, `make(spec)` adds no `TimeLimit`, so its env has none either.
        env.spec = dataclasses.replace(spec, max_episode_steps=stated, additional_wrappers=ADOPTION)


def _checked(limit: object, options: dict[str, Any]) -> int:
    if not isinstance(limit, numbers.Integral) or (limit < 1 and limit != NO_LIMIT):
        raise InputError(f"max_episode_steps is {limit!r}; it must be a whole number above 0, or -1 for no limit.")
    if limit == NO_LIMIT and "rig" in options:
        raise InputError("A real rig needs a step limit, at which its operator scores the episode.")
    if options.get("max_steps") not in (None, limit):
        raise InputError(f"max_steps is {options['max_steps']} and max_episode_steps is {limit}. Give only one.")
    return ENDLESS if limit == NO_LIMIT else int(limit)
