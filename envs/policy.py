"""What the benchmark asks of a policy, and what a policy may ask of the benchmark."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np

from wrenchbench.common.errors import InputError, check_choice

# A policy chooses what it observes, and how its actions are carried out.
OBSERVATION_OPTIONS = ("sensors", "image_size", "camera_hz", "tactile_shape", "render_mode")
CONTROL_OPTIONS = ("control", "stiffness", "rotational_stiffness", "grip_force", "yielding", "wrench_source")
# The env's other options define the test, and belong to whoever runs it.
TEST_OPTIONS = (
    "task",
    "split",
    "noise",
    "physics_hz",
    "moved_camera",
    "deadband",
    "motor_encoders",
    "max_episode_steps",
    "rig",
    "operator",
    "max_steps",
)


@runtime_checkable
class Policy(Protocol):
    """A policy is anything with `reset` and `act`. It need not inherit from this class.

    It may also have any of these:

    - `env_kwargs` is a dict of the sensors and the control settings that the policy needs, as `gymnasium.make` takes.
    - `predict_wrench()` returns both fingers' wrenches over the 16 steps from the last action on, or None if it has no
      prediction. They are (2, 96, 6), at 120 Hz, in N and N·m, in tool axes about the TCP.
    - `without_wrenches()` returns a copy that does not read the measured wrenches.
    - `identity` is a string that changes whenever the policy does. It is for a policy whose weights lie where we
      cannot look, such as on a server.
    """

    def reset(self, instruction: str, seed: int) -> None:
        """Forgets the last episode, before the first action of a new one.

        Args:
            instruction: The episode's goal in words.
            seed: The episode's seed, for a policy that draws random numbers.
        """

    def act(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        """Chooses the action for the next 50 ms.

        Args:
            observation: An array for each of the env's sensors, without a batch axis.

        Returns:
            (7,) in [-1, 1] in delta control, or (23,) as from `target_action` in target control.
        """


def chosen_options(policy: object) -> dict[str, Any]:
    """Returns those of a policy's `env_kwargs` that are its to choose.

    Raises:
        InputError: If one of them is no option of any env.
    """
    asked = getattr(policy, "env_kwargs", {})
    if not isinstance(asked, Mapping):
        raise InputError(f"A policy's env_kwargs must be a dict of options, and not {type(asked).__name__}.")
    chosen = {name: value for name, value in asked.items() if name not in TEST_OPTIONS}
    for name in chosen:
        check_choice("option in env_kwargs:", name, (*OBSERVATION_OPTIONS, *CONTROL_OPTIONS))
    return chosen


def overruled_options(policy: object) -> list[str]:
    """Returns the names in a policy's `env_kwargs` that define the test, and so have no effect when it is scored."""
    return [name for name in getattr(policy, "env_kwargs", {}) if name in TEST_OPTIONS]


def declared_identity(thing: object) -> str | None:
    """Returns the `identity` by which a policy or a learner vouches for what lies beyond its code and files."""
    found = getattr(thing, "identity", None)
    return found if isinstance(found, str) else None
