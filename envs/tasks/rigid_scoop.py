"""Scoop pasta with a rigid spoon, from a floor that soup hides."""

from typing import ClassVar

import numpy as np

from wrenchbench.envs.sim.world import World, yawed
from wrenchbench.envs.tasks import rigid_scoop_path
from wrenchbench.envs.tasks.rigid_scoop_scripts import BlindSoupScooper, SoupExpert
from wrenchbench.envs.tasks.scoop import PIECE_RADIUS, Scoop
from wrenchbench.envs.tasks.scoop_path import Stroke


class RigidScoop(Scoop):
    """`Scoop` with a steel spoon, and a bowl of opaque soup whose floor is at a hidden height.

    A spoon that aims under the floor has no give to save it, and one that aims over it passes above the pasta. The
    wall and the soup's level are the same whatever the floor's height. The soup is drawn, and not simulated.

    Attributes:
        bowl: The middle of the lowest floor that the full bowl could have, (3,). The bowl stands on the table.
        floor: The height of its true floor above that, in metres. It is hidden, as are the heights of `source` and
            `pieces`.
    """

    instruction = "scoop the pasta out of the soup, into the other bowl"
    max_steps = 220
    scripts: ClassVar = {"expert": SoupExpert, "blind": BlindSoupScooper}
    objects: ClassVar = ("steel_spoon.xml", "soup_bowl.xml", "empty_bowl.xml")
    rigid_spoon: ClassVar = True
    typical_scoop: ClassVar = 11  # The pasta is spread over a wider floor.

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        super().__init__(rng, held_out)
        self.bowl = np.append(self.source[:2], rigid_scoop_path.FOOT_HEIGHT)

    def hide(self, rng: np.random.Generator) -> None:
        """Draws the floor's height, and lays the pasta on it."""
        self.floor = rng.uniform(0.0, rigid_scoop_path.HIGHEST_FLOOR)
        self.source[2] = self.bowl[2] + self.floor
        self.pieces[:, 2] = self.source[2] + PIECE_RADIUS

    def stroke(self, pace: float = 1.0) -> Stroke:
        """Returns the path of a scoop that rides on the true floor, with a row for every `pace` steps."""
        return rigid_scoop_path.plan(self.start, self.bowl, self.floor, pace)

    def lay_out(self, world: World) -> np.ndarray:
        """Places everything but the hand, and returns the spoon's pose, (4, 4)."""
        world.place("soup_bowl", self.bowl, yawed(self.yaw))
        return super().lay_out(world)

    def sight(self, world: World) -> np.ndarray:
        """Returns both bowls from the lip, without the floor's height."""
        lip = world.body_position[self.head]
        return np.concatenate((self.bowl - lip, self.target - lip))
