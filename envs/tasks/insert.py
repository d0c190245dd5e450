"""Push something that is held to the bottom of a bore. A peg's is corrugated, and tilted under a level top."""

import math
from typing import ClassVar, NamedTuple

import numpy as np

from wrenchbench.controllers.frames import Vec, point_in
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.task import Task, draw
from wrenchbench.envs.sim.world import DOWN, UPRIGHT, World, pitched, yawed
from wrenchbench.envs.tasks.insert_scene import COLLAR, HANDLE_WIDTH, LENGTH, Fit
from wrenchbench.envs.tasks.insert_scripts import BlindInserter, InsertExpert

RED, PURPLE, WHITE, GREEN = (0.85, 0.1, 0.1), (0.55, 0.2, 0.75), (0.95, 0.95, 0.93), (0.15, 0.62, 0.25)
ROUND, SMALL_ROUND, RECTANGLE = Fit(True, 0.01, 0.01), Fit(True, 0.008, 0.008), Fit(False, 0.008, 0.011)


class Pair(NamedTuple):
    instruction: str
    fit: Fit
    peg_colour: tuple[float, float, float]
    hole_colour: tuple[float, float, float]


class Insertion(Task):
    """Its scene has the bodies "block", "bore" and "peg"."""

    max_steps = 220
    state_size = 12
    scripts: ClassVar = {"expert": InsertExpert, "blind": BlindInserter}
    starts_holding = True
    length, collar = LENGTH, COLLAR
    tilts: ClassVar = (0.0, 0.0)  # the least and the most, forwards or backwards
    tolerance: ClassVar = 0.005  # how far from the bore's axis the tip may be
    breadth: ClassVar = 0.0  # how far to either side any place will do
    stall_force: ClassVar = 26.0  # N, at which the expert would stop advancing; above half of it, it draws back
    in_hand = UPRIGHT  # how the peg is turned from the hand's usual grasp, in base axes at the start
    keyed = False  # whether the yaw matters
    depth: float

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.mouth = rng.uniform((0.46, -0.03, 0.06), (0.52, 0.03, 0.06))  # the middle of the first ring
        yaw = 0.35 if self.keyed and not held_out else 0.12  # from small ones alone, policies never learn to see it
        self.heading = yawed(rng.uniform(-yaw, yaw))
        tilt = rng.choice((-1, 1)) * rng.uniform(*self.tilts)
        self.axes = self.heading @ pitched(tilt)
        self.hand_start = (
            self.mouth + (0.0, 0.0, COLLAR + LENGTH) + rng.uniform((-0.02, -0.02, 0.025), (0.02, 0.02, 0.045))
        )
        self.seated_steps = 0

    def arrange(self, world: World) -> None:
        world.place("block", self.mouth, self.heading)
        world.place("bore", self.mouth, self.axes)
        world.place("peg", self.hand_start, DOWN)
        world.place_hand(self.hand_start, DOWN, HANDLE_WIDTH)
        self.peg = world.model.body("peg").id

    def tip(self, world: World) -> np.ndarray:
        return world.body_position[self.peg] + self.length * world.body_rotation[self.peg, 2::3]

    def in_bore(self, world: World) -> tuple[Vec, Vec]:
        """The tip, and the peg's axis, in the bore's frame."""
        return point_in(
            self.mouth, self.axes, world.body_position[self.peg], world.body_rotation[self.peg], self.length
        )

    def unfinished(self, world: World) -> tuple[float, str]:
        """How much is left to do once the tip is at the bottom, from 0 to 1, and what to call that."""
        return 0.0, ""

    def judge(self, world: World) -> Verdict:
        (x, y, z), _ = self.in_bore(world)
        aside = math.hypot(x, max(abs(y) - self.breadth, 0.0))
        inside = aside < self.tolerance and z < 0.0
        home = inside and z < 0.002 - self.depth
        left, cause = self.unfinished(world)
        self.seated_steps = self.seated_steps + 1 if home and not left else 0
        reward = self.progress(-10.0 * (aside + (z if inside else abs(z))) - 0.4 * (left if inside else bool(cause)))
        shortfall = cause if home and left else "jammed" if inside else "missed_hole"
        return Verdict(float(self.seated_steps >= 3), reward, "dropped" * world.has_dropped(self.peg), shortfall)

    def state(self, world: World) -> np.ndarray:
        peg_axis = world.body_rotation[self.peg, 2::3]
        return np.concatenate((self.tip(world) - self.mouth, peg_axis, self.axes[:, 2], self.axes[:, 1]))


class Mating(Insertion):
    """A peg and the bore that fits it."""

    pairs: ClassVar[dict[Pair, float]]  # each with its share of episodes

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        pair = draw(rng, self.pairs)
        self.instruction, self.mjcf, self.depth = pair.instruction, pair.fit.mjcf, pair.fit.depth
        self.peg_colour, self.hole_colour = pair.peg_colour, pair.hole_colour
        self.keyed = self.keyed or not pair.fit.round
        super().__init__(rng, held_out)

    def paint(self, world: World) -> None:
        world.colour("peg", self.peg_colour)
        world.colour("block", self.hole_colour)
        world.colour("bore", 0.4 * np.array(self.hole_colour))  # the sensor cameras cast no shadows


class Peg(Mating):
    tilts = math.radians(5), math.radians(20)  # a bore that is nearly upright needs no feel
    stall_force = 5.0


IN_GREEN = Pair("place the rectangular peg in the hole", RECTANGLE, RED, GREEN)
IN_WHITE = IN_GREEN._replace(hole_colour=WHITE)
SMALL_PURPLE = Pair("place the small purple peg in the hole", SMALL_ROUND, PURPLE, WHITE)


class PegInsert(Peg):
    pairs: ClassVar = {Pair("place the peg in the hole", ROUND, RED, WHITE): 1.0}


class PegInsertDiverse(Peg):
    pairs: ClassVar = {IN_GREEN: 7 / 15, IN_WHITE: 3 / 15, SMALL_PURPLE: 5 / 15}


class RectangularPegInsert(Peg):
    pairs: ClassVar = {IN_GREEN: 0.7, IN_WHITE: 0.3}


class PurplePegInsert(Peg):
    pairs: ClassVar = {SMALL_PURPLE: 1.0}


class WhitePegInsert(Peg):
    pairs: ClassVar = {Pair("place the white peg in the red hole", ROUND, WHITE, RED): 1.0}


class GreenPegInsert(Peg):
    pairs: ClassVar = {Pair("place the green rectangular peg in the hole", RECTANGLE, GREEN, WHITE): 1.0}
