"""Insert a peg to the bottom of a corrugated hole whose bore is tilted under a level top."""

import math
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

from wrenchbench.controllers.frames import rotation_matrix
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.task import Task
from wrenchbench.envs.sim.world import DOWN, World, yawed
from wrenchbench.envs.tasks.peg_scripts import BlindInserter, PegExpert

HANDLE_WIDTH = 0.024
LENGTH = 0.085  # from the TCP to the peg's flat end
DEPTH = 0.045  # from the first ring to the bottom
RINGS, RING_PITCH, RIDGE_RADIUS = 6, 0.008, 0.003
CLEARANCE, MOUTH_CLEARANCE = 0.0005, 0.0025
FRICTION = 1.5
TILTS = math.radians(5), math.radians(20)  # forwards or backwards; a bore that is nearly upright needs no feel
COLLAR = 0.009  # from the first ring up to the top of the block
RED, PURPLE, WHITE, GREEN = (0.85, 0.1, 0.1), (0.55, 0.2, 0.75), (0.95, 0.95, 0.93), (0.15, 0.62, 0.25)


@dataclass(frozen=True)
class Section:
    """A peg's cross-section: half sizes along the tilt and across it."""

    round: bool
    along: float
    across: float

    def ridges(self, ring: int) -> list[tuple[float, float]]:
        """The centres of one ring of beads, staggered against its neighbours."""
        gap = RIDGE_RADIUS + (CLEARANCE if ring else MOUTH_CLEARANCE)
        if self.round:
            angles = (np.arange(8) + ring % 2 / 2) * np.pi / 4
            return [((self.along + gap) * math.cos(a), (self.along + gap) * math.sin(a)) for a in angles]
        stagger = 0.4 if ring % 2 else -0.4
        sides = [(side * (self.along + gap), y * self.across) for side in (-1, 1) for y in (-0.6, 0.6)]
        return [*sides, *((side * stagger * self.along, side * (self.across + gap)) for side in (-1, 1))]


ROUND, SMALL_ROUND, RECTANGLE = Section(True, 0.01, 0.01), Section(True, 0.008, 0.008), Section(False, 0.008, 0.011)


@cache
def scene(section: Section) -> str:
    beads = "".join(
        f'<geom size="{RIDGE_RADIUS}" pos="{x} {y} {-ring * RING_PITCH}" conaffinity="2" material="bore"/>'
        for ring in range(RINGS)
        for x, y in section.ridges(ring)
    )
    # The block is a ring of plates with a skirt below, which leaves the bore room to tilt.
    sides, outer = (8 if section.round else 4), 0.042
    block = ""
    for side in range(sides):
        inner = (section.across if side % 2 else section.along) + 0.0055
        half = outer * math.tan(math.pi / sides)
        block += f"""<frame euler="0 0 {360 * side / sides}">
          <geom type="box" size="{(outer - inner) / 2} {half} .0015" pos="{(outer + inner) / 2} 0 {COLLAR - 0.0015}"
                material="block"/>
          <geom class="look" type="box" size=".001 {half} .034" pos="{outer - 0.001} 0 {COLLAR - 0.037}"
                material="block"/></frame>"""
    shaft = (
        f'type="cylinder" size="{section.along} .034"'
        if section.round
        else f'type="box" size="{section.across} {section.along} .034"'
    )
    return f"""
      <asset><material name="peg"/><material name="block"/><material name="bore"/></asset>
      <worldbody>
        <body name="block" mocap="true" childclass="fixture">{block}
          <geom type="cylinder" size=".04 .002" pos="0 0 -.058" class="look" rgba=".1 .1 .1 1"/></body>
        <body name="bore" mocap="true" childclass="fixture">{beads}
          <geom type="box" size=".016 .016 .004" pos="0 0 {-DEPTH - 0.004}" conaffinity="2" rgba=".1 .1 .1 1"/></body>
        <body name="peg" childclass="object"><freejoint/>
          <geom type="box" size="{HANDLE_WIDTH / 2} .012 .017" mass=".03" material="peg"/>
          <geom name="shaft" {shaft} pos="0 0 {LENGTH - 0.034}" mass=".04" material="peg" conaffinity="0" priority="1"
                friction="{FRICTION}" solref=".003 1" solimp=".8 .9995 .0004" margin=".0001"/></body>
      </worldbody>"""


class Insert(Task):
    max_steps = 220
    state_size = 12
    scripts: ClassVar = {"expert": PegExpert, "blind": BlindInserter}
    starts_holding = True
    length, depth, collar = LENGTH, DEPTH, COLLAR
    # Each pair: its share of episodes, instruction, section, peg colour and hole colour.
    pairs: ClassVar[tuple[tuple[float, str, Section, tuple, tuple], ...]]

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        pair = self.pairs[rng.choice(len(self.pairs), p=[pair[0] for pair in self.pairs])]
        _, self.instruction, section, self.peg_colour, self.hole_colour = pair
        self.mjcf = scene(section)
        self.mouth = rng.uniform((0.46, -0.03, 0.06), (0.52, 0.03, 0.06))  # the middle of the first ring
        self.heading = yawed(rng.uniform(-0.12, 0.12))
        self.axes = self.heading @ rotation_matrix(np.array([0.0, rng.choice((-1, 1)) * rng.uniform(*TILTS), 0.0]))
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

    def paint(self, world: World) -> None:
        world.colour("peg", self.peg_colour)
        world.colour("block", self.hole_colour)
        world.colour("bore", 0.4 * np.array(self.hole_colour))  # the sensor cameras cast no shadows

    def tip(self, world: World) -> np.ndarray:
        return world.body_position[self.peg] + LENGTH * world.body_rotation[self.peg, 2::3]

    def judge(self, world: World) -> Verdict:
        x, y, z = ((self.tip(world) - self.mouth) @ self.axes).tolist()
        aside = math.hypot(x, y)
        inside = aside < 0.005 and z < 0.0
        self.seated_steps = self.seated_steps + 1 if inside and z < 0.002 - DEPTH else 0
        reward = self.progress(-10.0 * (aside + (z if inside else abs(z))))
        dropped = math.dist(world.body_position[self.peg].tolist(), world.tcp_position.tolist()) > 0.04
        return Verdict(
            float(self.seated_steps >= 3), reward, "dropped" * dropped, "jammed" if inside else "missed_hole"
        )

    def state(self, world: World) -> np.ndarray:
        peg_axis = world.body_rotation[self.peg, 2::3]
        return np.concatenate((self.tip(world) - self.mouth, peg_axis, self.axes[:, 2], self.axes[:, 1]))


class PegInsert(Insert):
    pairs = ((1.0, "place the peg in the hole", ROUND, RED, WHITE),)


class PegInsertDiverse(Insert):
    pairs = (
        (7 / 15, "place the rectangular peg in the hole", RECTANGLE, RED, GREEN),
        (3 / 15, "place the rectangular peg in the hole", RECTANGLE, RED, WHITE),
        (5 / 15, "place the small purple peg in the hole", SMALL_ROUND, PURPLE, WHITE),
    )
