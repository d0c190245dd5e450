"""The base of the force ladder's scripts, which show how far a task can be done without feeling anything."""

import copy
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from wrenchbench.controllers import command as cmd
from wrenchbench.envs.actions import MAX_ROTATIONAL_STIFFNESS, MAX_STIFFNESS
from wrenchbench.envs.tasks.instruments import FirstSight
from wrenchbench.envs.tasks.script import ConfinedScript

EXPECTED_FORCE_Z = cmd.WRENCH + 2  # in a command
PUSH_RAMP_STEPS = 10
GUESS_STREAM = 1  # keeps the guess at a hidden state apart from the script's other draws


class Blind(ConfinedScript):
    """A script that never reads a force, and knows the geometry only as well as a camera could.

    It looks once, at the start, and then knows only its hand's pose. Its `world` is a `FirstSight`, and its `task` is a
    copy from then, in which any hidden state is a guess. It must not look up the poses of hidden parts.

    A rigid script has the greatest stiffness and no push. A compliant one has settings for those too: "stiffness" in
    N/m, "rotational" in N·m/rad, and "push" in newtons along the tool's axis. They apply from the first contact step.

    Args:
        settings: A value for each key of `ranges`, and for a compliant script each key of `compliance_ranges`.

    Attributes:
        ranges: The least and the most of each setting of the motion. The ladder's search samples a range on a log
            scale where it is positive.
        compliance_ranges: The ranges of the further settings that a compliant script has.
        contact_steps: The steps since the script believes that it reached the work. `plan` counts them.
    """

    world: Any  # a `FirstSight`, which tasks' methods take for a `World`
    ranges: ClassVar[dict[str, tuple[float, float]]] = {}
    stiffness_ranges: ClassVar = {"stiffness": (20.0, 3000.0), "rotational": (0.1, 30.0)}
    compliance_ranges: ClassVar = stiffness_ranges | {"push": (0.0, 18.0)}
    RIGID: ClassVar = {"stiffness": MAX_STIFFNESS, "rotational": MAX_ROTATIONAL_STIFFNESS, "push": 0.0}

    # These are standard deviations. A pixel of the wrist camera covers about 3 mm at the tool, and averaging along
    # edges does better across the view.
    LATERAL_ERROR = 0.001  # m
    DEPTH_ERROR = 0.003  # m
    TILT_ERROR = np.radians(2.0)

    def __init__(self, settings: Mapping[str, float]) -> None:
        super().__init__()
        self.settings = self.RIGID | dict(settings)

    def reset(self, instruction: str, seed: int = 0) -> None:
        """Takes up a new episode, out of contact."""
        self.contact_steps = 0
        instruments: Any = self.rig
        instruments.world = FirstSight(self._simulation)
        instruments.task = copy.deepcopy(self._simulation.task)
        instruments.task.hide(np.random.default_rng((seed, GUESS_STREAM)))
        super().reset(instruction, seed)

    def act(self, observation: Mapping[str, np.ndarray]) -> np.ndarray:
        """Returns a target action, (23,), with the settings' stiffness and push once the script is in contact."""
        self.world.follow()
        action = super().act(observation)
        if self.contact_steps:
            action[cmd.SOFT], action[cmd.STIFF] = self.stiffnesses()
            action[cmd.ROTATIONAL] = self.settings["rotational"]
            action[EXPECTED_FORCE_Z] -= self.push()
        return action

    def stiffnesses(self) -> tuple[float, float]:
        """Returns the stiffness along the tool's axis, and that across it, in N/m."""
        return self.settings["stiffness"], self.settings["stiffness"]

    def push(self) -> float:
        """Returns the force to push with along the tool's axis, in newtons. It ramps up over half a second."""
        return self.settings["push"] * min(self.contact_steps / PUSH_RAMP_STEPS, 1.0)

    def draw_position_error(self) -> np.ndarray:
        """Draws the error of a position that is seen from above, (3,), in metres."""
        return self.rng.normal(0.0, (self.LATERAL_ERROR, self.LATERAL_ERROR, self.DEPTH_ERROR))

    def kick_size(self) -> np.ndarray:
        """Returns zeros, since a blind script gives no demonstrations."""
        return np.zeros(6)
