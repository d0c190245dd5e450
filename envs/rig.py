"""The seam between the env and whatever moves: a simulation, or hardware."""

from typing import Any, NamedTuple, Protocol

import numpy as np


class Verdict(NamedTuple):
    """How the episode stands after a step."""

    score: float = 0.0
    reward: float = 0.0
    failure: str = ""  # a cause that ends the episode now
    shortfall: str = ""  # the cause to give if time runs out now


class Rig(Protocol):
    max_steps: int
    state_size: int
    delay: int  # how many samples late the 120 Hz streams arrive
    instruction: str
    proprio: np.ndarray  # (16,), float64
    samples: np.ndarray  # (SAMPLES, CHANNELS), the last step's measurements
    command: np.ndarray  # (23,), the last command; after a reset, one that holds still and keeps the grasp
    peak_force: float  # N, the greatest net force of the episode

    @property
    def time(self) -> float:
        """Seconds since the reset."""

    def reset(self, seed: int) -> None:
        """Starts an episode, at rest and with the sensors tared."""

    def step(self, command: np.ndarray) -> Verdict:
        """Runs the controllers on `command` for 50 ms."""

    def abort(self, cause: str) -> None:
        """Stops a real arm until its operator has confirmed the next reset."""

    def close(self) -> None: ...

    def age(self, sensor: str) -> float:
        """How long before `time` a camera or the gels took the frame that they would give now."""

    def frame(self, camera: str, size: int) -> np.ndarray:
        """A new (size, size, 3) image from the "wrist" or the "external" camera."""

    def touch(self, sensor: str, rows: int, columns: int) -> np.ndarray:
        """Both fingers' new "tactile_depth" or "tactile_rgb"."""

    def render(self) -> np.ndarray:
        """A picture for people."""

    def privileged_state(self) -> np.ndarray:
        """The task's true state, (state_size,)."""

    def get_state(self) -> Any:
        """A snapshot that `set_state` resumes from exactly."""

    def set_state(self, state: Any) -> None: ...
