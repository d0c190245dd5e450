"""Push something that is held to the bottom of a bore. A peg's is corrugated, and tilted under a level top."""

import math
from typing import ClassVar, NamedTuple

import numpy as np

from wrenchbench.controllers.frames import Vec, point_in
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.task import Task, draw
from wrenchbench.envs.sim.world import DOWN, UPRIGHT, World, pitched, yawed
from wrenchbench.envs.tasks.bodies import Z_AXIS
from wrenchbench.envs.tasks.insert_scene import COLLAR, HANDLE_WIDTH, PEG_LENGTH, Fit
from wrenchbench.envs.tasks.insert_scripts import BlindInserter, InsertExpert

SEATED_GAP = 0.002  # m above the bottom, within which the tip is home
SEATED_STEPS = 3  # for which it must stay there

# The block's yaw, in radians. Where it matters, demonstrations have larger ones: from small ones alone, policies never
# learn to see it.
MAX_YAW = 0.12
MAX_DEMONSTRATED_YAW = 0.35

RED = (0.85, 0.1, 0.1)
PURPLE = (0.55, 0.2, 0.75)
WHITE = (0.95, 0.95, 0.93)
GREEN = (0.15, 0.62, 0.25)
BORE_SHADE = 0.4  # The bore is painted darker than the block, since the sensor cameras cast no shadows.

ROUND = Fit(round=True, along=0.01, across=0.01)
SMALL_ROUND = Fit(round=True, along=0.008, across=0.008)
RECTANGLE = Fit(round=False, along=0.008, across=0.011)


class Pair(NamedTuple):
    """A peg and its hole, with the instruction that names them. The colours are RGB, from 0 to 1."""

    instruction: str
    fit: Fit
    peg_colour: tuple[float, float, float]
    hole_colour: tuple[float, float, float]


class Insertion(Task):
    """The tip of what is held must reach the bottom of a bore. The scene has the bodies "block", "bore" and "peg".

    Attributes:
        length: The distance from the TCP to the tip.
        collar: The height of the block's top above the bore's mouth.
        depth: The distance from the mouth to the bottom.
        tilts: The least and the most that the bore leans by, forwards or backwards.
        tolerance: How far from the bore's axis the tip may be.
        breadth: How far to either side of that axis any place will do.
        stall_force: The force at which the expert would stop advancing. Above half of it, it draws back.
        in_hand: How the peg is turned from the hand's usual grasp, (3, 3), in base axes at the start.
        keyed: Whether the yaw matters.
        mouth: The middle of the bore's mouth, (3,).
        heading: The block's rotation, (3, 3).
        axes: The bore's rotation, (3, 3), whose z axis points out of it.
    """

    max_steps = 220
    state_size = 12
    scripts: ClassVar = {"expert": InsertExpert, "blind": BlindInserter}
    starts_holding = True
    length = PEG_LENGTH
    collar = COLLAR
    depth: float
    tilts: ClassVar = (0.0, 0.0)
    tolerance: ClassVar = 0.005
    breadth: ClassVar = 0.0
    stall_force: ClassVar = 26.0
    in_hand = UPRIGHT
    keyed = False

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.mouth: np.ndarray = rng.uniform(low=(0.46, -0.03, 0.06), high=(0.52, 0.03, 0.06))
        max_yaw = MAX_DEMONSTRATED_YAW if self.keyed and not held_out else MAX_YAW
        self.heading = yawed(rng.uniform(-max_yaw, max_yaw))
        tilt = rng.choice((-1, 1)) * rng.uniform(*self.tilts)
        self.axes = self.heading @ pitched(tilt)
        above_block = self.mouth + (0.0, 0.0, COLLAR + PEG_LENGTH)
        self.hand_start = above_block + rng.uniform(low=(-0.02, -0.02, 0.025), high=(0.02, 0.02, 0.045))
        self.seated_steps = 0

    def arrange(self, world: World) -> None:
        """Places the block and its bore, with the peg in the hand above them."""
        world.place("block", self.mouth, self.heading)
        world.place("bore", self.mouth, self.axes)
        world.place("peg", self.hand_start, DOWN)
        world.place_hand(self.hand_start, DOWN, holding=HANDLE_WIDTH)
        self.peg = world.model.body("peg").id

    def tip(self, world: World) -> np.ndarray:
        """Returns the middle of the peg's end, (3,)."""
        return world.body_position[self.peg] + self.length * world.body_rotation[self.peg, Z_AXIS]

    def in_bore(self, world: World) -> tuple[Vec, Vec]:
        """Returns the tip and the peg's axis in the bore's frame, whose origin is the mouth."""
        position = world.body_position[self.peg]
        rotation = world.body_rotation[self.peg]
        return point_in(self.mouth, self.axes, position, rotation, self.length)

    def unfinished(self, world: World) -> tuple[float, str]:
        """Returns the share that is left of any work at the bottom, and the cause to give if it stays undone."""
        return 0.0, ""

    def judge(self, world: World) -> Verdict:
        """Scores a tip that stays at the bottom, and rewards the way there through the mouth."""
        (x, y, z), _ = self.in_bore(world)
        aside = math.hypot(x, max(abs(y) - self.breadth, 0.0))
        inside = aside < self.tolerance and z < 0.0
        home = inside and z < SEATED_GAP - self.depth
        work_left, work_cause = self.unfinished(world)
        self.seated_steps = self.seated_steps + 1 if home and work_left == 0.0 else 0

        if inside:
            distance = aside + z
            shortfall = work_cause if home and work_left > 0.0 else "jammed"
        else:  # Neither going deeper nor working the mechanism earns anything outside the bore.
            distance = aside + abs(z)
            work_left = 1.0 if work_cause else 0.0
            shortfall = "missed_hole"
        return Verdict(
            score=1.0 if self.seated_steps >= SEATED_STEPS else 0.0,
            reward=self.progress(-10.0 * distance - 0.4 * work_left),
            failure="dropped" if world.has_dropped(self.peg) else "",
            shortfall=shortfall,
        )

    def state(self, world: World) -> np.ndarray:
        """Returns the tip from the mouth, the peg's axis, and the bore's z and y axes."""
        peg_axis = world.body_rotation[self.peg, Z_AXIS]
        return np.concatenate((self.tip(world) - self.mouth, peg_axis, self.axes[:, 2], self.axes[:, 1]))


class Mating(Insertion):
    """A peg goes into the bore that fits it.

    Attributes:
        pairs: The pegs and holes, each pair with its share of the episodes.
    """

    pairs: ClassVar[dict[Pair, float]]

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        pair = draw(rng, self.pairs)
        self.instruction = pair.instruction
        self.mjcf = pair.fit.mjcf
        self.depth = pair.fit.depth
        self.peg_colour = pair.peg_colour
        self.hole_colour = pair.hole_colour
        self.keyed = self.keyed or not pair.fit.round
        super().__init__(rng, held_out)

    def paint(self, world: World) -> None:
        """Gives the peg and the hole their pair's colours."""
        world.colour("peg", self.peg_colour)
        world.colour("block", self.hole_colour)
        world.colour("bore", BORE_SHADE * np.array(self.hole_colour))


class Peg(Mating):
    """The bore leans in a way that no camera shows, so it has to be felt."""

    tilts = (math.radians(5), math.radians(20))  # A bore that is nearly upright needs no feel.
    stall_force = 5.0


RED_ROUND = Pair("place the peg in the hole", fit=ROUND, peg_colour=RED, hole_colour=WHITE)
WHITE_ROUND = Pair("place the white peg in the red hole", fit=ROUND, peg_colour=WHITE, hole_colour=RED)
SMALL_PURPLE = Pair("place the small purple peg in the hole", fit=SMALL_ROUND, peg_colour=PURPLE, hole_colour=WHITE)
RECTANGLE_IN_GREEN = Pair("place the rectangular peg in the hole", fit=RECTANGLE, peg_colour=RED, hole_colour=GREEN)
RECTANGLE_IN_WHITE = RECTANGLE_IN_GREEN._replace(hole_colour=WHITE)
GREEN_RECTANGLE = Pair(
    "place the green rectangular peg in the hole",
    fit=RECTANGLE,
    peg_colour=GREEN,
    hole_colour=WHITE,
)


class PegInsert(Peg):
    """A round red peg goes into a white block."""

    pairs: ClassVar = {RED_ROUND: 1.0}


class PegInsertDiverse(Peg):
    """The peg is rectangular in two episodes of three, and otherwise small and round."""

    pairs: ClassVar = {RECTANGLE_IN_GREEN: 7 / 15, RECTANGLE_IN_WHITE: 3 / 15, SMALL_PURPLE: 5 / 15}


class RectangularPegInsert(Peg):
    """A rectangular red peg goes into a green or a white block."""

    pairs: ClassVar = {RECTANGLE_IN_GREEN: 0.7, RECTANGLE_IN_WHITE: 0.3}


class PurplePegInsert(Peg):
    """A small, round purple peg goes into a white block."""

    pairs: ClassVar = {SMALL_PURPLE: 1.0}


class WhitePegInsert(Peg):
    """A round white peg goes into a red block."""

    pairs: ClassVar = {WHITE_ROUND: 1.0}


class GreenPegInsert(Peg):
    """A rectangular green peg goes into a white block."""

    pairs: ClassVar = {GREEN_RECTANGLE: 1.0}
