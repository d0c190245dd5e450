"""Scripts that scoop from the bowl of soup: the expert, and the blind one of the force ladder."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.envs.tasks import rigid_scoop_path
from wrenchbench.envs.tasks.rigid_scoop_path import CORNER, DESCENT_TIME, HIGHEST_FLOOR, floor_time
from wrenchbench.envs.tasks.scoop_scripts import BlindScooper, ScoopExpert

if TYPE_CHECKING:
    from wrenchbench.envs.tasks.rigid_scoop import RigidScoop

FIRST_DEPTH = 0.003  # m into the surface, through the arm's give alone
FLOOR_FORCE = 2.0  # N upwards, beyond the wall's share, which tells the expert that the lip is on the floor
WALL_LIFT = 0.9  # the upward force that the wall and its friction give, for each newton of horizontal force


class SoupExpert(ScoopExpert):
    """Makes for the lowest floor until it feels the true one, and otherwise scoops as `ScoopExpert` does.

    Attributes:
        floor: The height that it takes the floor to have, in metres. It never reads the task's.
    """

    task: "RigidScoop"

    def begin(self) -> None:
        """Plans the path for the lowest floor."""
        self.floor = 0.0
        self.path = rigid_scoop_path.plan(self.task.start, self.task.bowl, self.floor)
        self.depth = FIRST_DEPTH

    def plan(self) -> np.ndarray:
        """Plans anew if a floor stops the lip on its way down."""
        if DESCENT_TIME <= self.step / ACTION_HZ < floor_time(self.floor):
            forwards, _, upwards = self.force()
            if upwards - WALL_LIFT * abs(forwards) > FLOOR_FORCE:
                lip = self.world.body_position[self.task.head]
                self.floor = np.clip(lip[2] - CORNER[2] - self.task.bowl[2], 0.0, HIGHEST_FLOOR)
                self.path = rigid_scoop_path.plan(self.task.start, self.task.bowl, self.floor)
        return super().plan()


class BlindSoupScooper(BlindScooper):
    """Scoops on a guess at the "floor", and aims "depth" metres into that and the wall. Below 0, it keeps clear."""

    task: "RigidScoop"
    ranges: ClassVar = {"floor": (-0.004, HIGHEST_FLOOR), "depth": (-0.006, 0.01)}

    def begin(self) -> None:
        """Plans the path through the bowl as a camera would place it on the table, whose height is known."""
        error = self.draw_position_error() * (1.0, 1.0, 0.0)
        self.path = rigid_scoop_path.plan(self.task.start, self.task.bowl + error, self.settings["floor"])
