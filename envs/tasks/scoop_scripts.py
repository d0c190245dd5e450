"""Scripted scoopers: the expert, and the blind one of the force ladder."""

from typing import ClassVar

import numpy as np

from wrenchbench.envs.tasks import scoop_path
from wrenchbench.envs.tasks.script import Blind, Script

PRESSURE = 4.0  # N
PRESSURE_GAIN = 0.0002  # m in a step for each newton
FIRST_DEPTH = 0.005  # m into the surface, which gives about that much through the spoon's give and the arm's


class Scooper(Script):
    path: scoop_path.Stroke

    def follow(self, depth: float) -> np.ndarray:
        """The move to this step's place on the path, with the lip aimed `depth` into the surface."""
        lip, pitch, inward = (values[min(self.step + 1, len(values) - 1)] for values in self.path)
        hand = scoop_path.spoon_pose(lip + depth * inward, pitch) @ scoop_path.SPOON_FROM_TCP
        return self.track(hand[:3, 3], hand[:3, :3])

    def inward(self) -> np.ndarray:
        return self.path.inward[min(self.step, len(self.path.inward) - 1)]


class ScoopExpert(Scooper):
    """Keeps `PRESSURE` on the floor and on the wall."""

    def begin(self) -> None:
        self.path, self.depth = scoop_path.plan(self.task.start, self.task.source), FIRST_DEPTH

    def plan(self) -> np.ndarray:
        if np.linalg.norm(inward := self.inward()) > 0.9:
            self.depth += PRESSURE_GAIN * (PRESSURE + self.force() @ inward)
        return self.follow(self.depth)

    def kick_size(self) -> np.ndarray:
        return np.array([0.0008, 0.0008, 0.0005, 0.004, 0.004, 0.004])


class BlindScooper(Scooper, Blind):
    """Scoops where it takes the bowl to be, `depth` into its floor and wall."""

    ranges: ClassVar = {"depth": (0.0, 0.012)}

    def begin(self) -> None:
        error = self.rng.normal(0.0, (self.LATERAL_ERROR, self.LATERAL_ERROR, self.DEPTH_ERROR))
        self.path = scoop_path.plan(self.task.start, self.task.source + error)

    def plan(self) -> np.ndarray:
        self.contact_steps = self.contact_steps + 1 if self.inward().any() else 0
        return self.follow(self.settings["depth"])
