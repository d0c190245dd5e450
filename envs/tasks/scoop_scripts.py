"""Scripted scoopers: the expert, and the blind one of the force ladder."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from wrenchbench.envs.tasks import scoop_path
from wrenchbench.envs.tasks.blind import Blind
from wrenchbench.envs.tasks.script import Script

if TYPE_CHECKING:
    from wrenchbench.envs.tasks.scoop import Scoop

SCOOPING_FORCE = 4.0  # N, against the bowl
FORCE_GAIN = 0.0002  # m in a step for each newton of error
FIRST_DEPTH = 0.005  # m into the surface, which gives about that force through the spoon's give and the arm's
RIDING_LENGTH = 0.9  # of the path's `inward`, above which the lip should be wholly on the surface


class Scooper(Script):
    """Follows `path`, which a subclass plans in `begin`, and stays at its end."""

    task: "Scoop"
    path: scoop_path.Stroke

    def follow(self, depth: float) -> np.ndarray:
        """Returns the move to the path's next row, with the lip aimed `depth` metres into the surface."""
        path = self.path
        row = min(self.step + 1, len(path.lip) - 1)
        lip = path.lip[row] + depth * path.inward[row]
        hand = scoop_path.spoon_pose(lip, path.pitch[row]) @ scoop_path.SPOON_FROM_TCP
        return self.track(hand[:3, 3], hand[:3, :3])

    def inward(self) -> np.ndarray:
        """Returns the way into the surface that the lip should be on now, (3,), or zeros in the air."""
        return self.path.inward[min(self.step, len(self.path.inward) - 1)]


class ScoopExpert(Scooper):
    """Keeps `SCOOPING_FORCE` on the floor and on the wall."""

    def begin(self) -> None:
        """Plans the path through the true bowl."""
        self.path = self.task.stroke()
        self.depth = FIRST_DEPTH

    def plan(self) -> np.ndarray:
        """Aims deeper while it feels too little force, and shallower while it feels too much."""
        inward = self.inward()
        if np.linalg.norm(inward) > RIDING_LENGTH:
            self.depth += FORCE_GAIN * (SCOOPING_FORCE + self.force() @ inward)
        return self.follow(self.depth)

    def kick_size(self) -> np.ndarray:
        """Keeps kicks small throughout, since pasta spills easily."""
        return np.array([0.0008, 0.0008, 0.0005, 0.004, 0.004, 0.004])


class BlindScooper(Scooper, Blind):
    """Scoops where it takes the bowl to be, "depth" metres into its floor and wall."""

    ranges: ClassVar = {"depth": (0.0, 0.012)}

    def begin(self) -> None:
        """Plans the path through the bowl as a camera would place it."""
        self.path = scoop_path.plan(self.task.start, self.task.source + self.draw_position_error())

    def plan(self) -> np.ndarray:
        """Follows the path, and counts itself in contact wherever the path rides on the bowl."""
        self.contact_steps = self.contact_steps + 1 if self.inward().any() else 0
        return self.follow(self.settings["depth"])
