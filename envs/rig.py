"""The seam between the env and whatever moves: a simulation, or hardware."""

from typing import Any, NamedTuple, Protocol

import numpy as np

PORTRAIT_SHAPE = (360, 480)  # the rows and columns of what `Rig.render` returns


class Verdict(NamedTuple):
    """How the episode stands after a step.

    Attributes:
        score: From 0 to 1. A score of 1 is a success and ends the episode. Our tasks give 0, 0.5 or 1.
        reward: The step's dense reward.
        failure: A cause that ends the episode now, such as "dropped", or "" for none.
        shortfall: The cause to report if the step limit is reached now, such as "missed_hole".
    """

    score: float = 0.0
    reward: float = 0.0
    failure: str = ""
    shortfall: str = ""


class Rig(Protocol):
    """An arm with its gripper and its sensors, which `WrenchEnv` drives at 20 Hz.

    Attributes:
        max_steps: The step limit.
        state_size: The length of the privileged state, or 0 if there is none.
        has_twins: Whether its episodes have a hidden state, and so twins.
        delay: How many samples late the 120 Hz streams arrive.
        instruction: The episode's goal in words.
        proprio: (16,) `float64`. It holds the TCP's position in the base frame in metres, the first two columns of its
            rotation, the width in metres, and the same columns relative to the rotation at the episode's start.
        samples: (SAMPLES, CHANNELS) `float32`, the last step's 120 Hz measurements in SI units, oldest first.
            Wrenches are the world's on the tool, in tool axes about the TCP.
        command: (23,), the last command, laid out as by `target_action`. After a reset, it is one that holds still and
            keeps the grasp.
        peak_force: The greatest net force of the episode, in N.
    """

    max_steps: int
    state_size: int
    has_twins: bool
    delay: int
    instruction: str
    proprio: np.ndarray
    samples: np.ndarray
    command: np.ndarray
    peak_force: float

    @property
    def time(self) -> float:
        """The time since the reset, in seconds."""

    def reset(self, seed: int, twin: bool = False) -> None:
        """Starts the episode that `seed` chooses, or its twin, at rest and with the sensors tared."""

    def step(self, command: np.ndarray) -> Verdict:
        """Runs the controllers for 50 ms.

        Args:
            command: (23,) `float64`, already checked. The rig keeps this array.

        Returns:
            How the episode stands. A safety stop is a failure with a reward of -1.
        """

    def abort(self, cause: str) -> None:
        """Stops a real arm until its operator has confirmed the next reset. The operator is told the `cause`."""

    def close(self) -> None:
        """Releases the rig's devices."""

    def age(self, sensor: str) -> float:
        """Returns how many seconds before `time` a camera or the gels took the frame that they would give now."""

    def frame(self, camera: str, rows: int, columns: int | None = None) -> np.ndarray:
        """Takes a colour image.

        Args:
            camera: "wrist" or "external".
            rows: The image's height, in pixels.
            columns: Its width, which is the same as its height if left out.

        Returns:
            A new (rows, columns, 3) `uint8` RGB array, with row 0 on top.
        """

    def touch(self, sensor: str, rows: int, columns: int) -> np.ndarray:
        """Reads both gels, the left one first.

        Args:
            sensor: "tactile_depth" or "tactile_rgb".
            rows: The height of each gel's image, in pixels.
            columns: Its width.

        Returns:
            A new array: (2, rows, columns) `float32` indentations in metres, or (2, rows, columns, 3) `uint8` images.
        """

    def render(self) -> np.ndarray:
        """Returns a picture for people, (360, 480, 3) `uint8`."""

    def privileged_state(self) -> np.ndarray:
        """Returns the task's true state, (state_size,). A real rig raises `InputError`."""

    def get_state(self) -> Any:
        """Returns a snapshot from which `set_state` resumes exactly. A real rig raises `InputError`."""

    def set_state(self, state: Any) -> None:
        """Resumes from a snapshot of `get_state`. It raises `InputError` if that is of another task or rig."""
