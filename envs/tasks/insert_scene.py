"""Builds the scene of a peg and the bore that it fits: a block, rings of beads, and a bottom."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

# These are all in metres.
PEG_LENGTH = 0.085  # from the TCP to the peg's flat end
SHAFT_HALF_LENGTH = 0.034
HANDLE_WIDTH = 0.024
COLLAR = 0.009  # from the first ring up to the top of the block
BLOCK_HALF_WIDTH = 0.042
OPENING_CLEARANCE = 0.0055  # between the peg and the block's top
RING_PITCH = 0.008
BEAD_RADIUS = 0.003
CLEARANCE = 0.0005  # between the peg and the beads
MOUTH_CLEARANCE = 0.0025  # in the first ring
PLUNGER_TRAVEL = 0.007

ROUND_SIDES = 8  # A round bore has this many beads in a ring, and its block this many plates.


@dataclass(frozen=True, kw_only=True)
class Fit:
    """A peg and its bore. The bore's wall is rings of beads, on which a peg that is askew catches.

    Attributes:
        round: Whether the peg is a cylinder. Otherwise it is a box.
        along: The peg's half size in the direction that the bore tilts, in metres.
        across: Its half size across that, in metres.
        depth: The distance from the first ring to the bottom, in metres.
        friction: The coefficient of the peg's shaft.
        plunger: MJCF attributes of a slide joint. With them, the bottom starts higher and has to be pushed down.
        on_peg: More MJCF geoms for the peg, about the TCP.
        on_block: More MJCF geoms for the block, about the middle of the first ring.
    """

    round: bool
    along: float
    across: float
    depth: float = 0.045
    friction: float = 1.5
    plunger: str = ""
    on_peg: str = ""
    on_block: str = ""

    @cached_property
    def mjcf(self) -> str:
        """The scene has the bodies "block", "bore" and "peg", and a material of the same name for each."""
        if self.round:
            shaft = f'type="cylinder" size="{self.along} {SHAFT_HALF_LENGTH}"'
        else:
            shaft = f'type="box" size="{self.across} {self.along} {SHAFT_HALF_LENGTH}"'
        return f"""
          <asset><material name="peg"/><material name="block"/><material name="bore"/></asset>
          <worldbody>
            <body name="block" mocap="true" childclass="fixture">{self._block()}{self.on_block}
              <geom type="cylinder" size=".04 .002" pos="0 0 -.058" class="look" rgba=".1 .1 .1 1"/></body>
            <body name="bore" mocap="true" childclass="fixture">{self._beads()}{self._bottom()}</body>
            <body name="peg" childclass="object"><freejoint/>
              <geom type="box" size="{HANDLE_WIDTH / 2} .012 .017" mass=".03" material="peg"/>
              <geom name="shaft" {shaft} pos="0 0 {PEG_LENGTH - SHAFT_HALF_LENGTH}" mass=".04" material="peg"
                    conaffinity="0" priority="1" friction="{self.friction}" solref=".003 1" solimp=".8 .9995 .0004"
                    margin=".0001"/>
              {self.on_peg}</body>
          </worldbody>"""

    def _beads(self) -> str:
        rings = math.ceil(self.depth / RING_PITCH)
        return "".join(
            f'<geom size="{BEAD_RADIUS}" pos="{x} {y} {-ring * RING_PITCH}" conaffinity="2" material="bore"/>'
            for ring in range(rings)
            for x, y in self._bead_centres(ring)
        )

    def _bead_centres(self, ring: int) -> list[tuple[float, float]]:
        """Returns the x and y of one ring's beads, which are staggered against those of its neighbours."""
        gap = BEAD_RADIUS + (MOUTH_CLEARANCE if ring == 0 else CLEARANCE)
        is_odd = ring % 2 == 1
        if self.round:
            radius = self.along + gap
            stagger = 0.5 if is_odd else 0.0  # of the angle between beads
            angles = (np.arange(ROUND_SIDES) + stagger) * math.tau / ROUND_SIDES
            return [(radius * math.cos(angle), radius * math.sin(angle)) for angle in angles]

        # There are two beads before the peg and two behind it, and one on either side.
        stagger = 0.4 if is_odd else -0.4  # of the peg's half size
        ends = [(side * (self.along + gap), share * self.across) for side in (-1, 1) for share in (-0.6, 0.6)]
        sides = [(side * stagger * self.along, side * (self.across + gap)) for side in (-1, 1)]
        return ends + sides

    def _block(self) -> str:
        """Returns a ring of plates with a skirt below, which leaves the bore room to tilt."""
        sides = ROUND_SIDES if self.round else 4
        outer = BLOCK_HALF_WIDTH
        half_side = outer * math.tan(math.pi / sides)
        block = ""
        for side in range(sides):
            inner = (self.across if side % 2 == 1 else self.along) + OPENING_CLEARANCE
            block += f"""<frame euler="0 0 {360 * side / sides}">
              <geom type="box" size="{(outer - inner) / 2} {half_side} .0015"
                    pos="{(outer + inner) / 2} 0 {COLLAR - 0.0015}" material="block"/>
              <geom class="look" type="box" size=".001 {half_side} .034" pos="{outer - 0.001} 0 {COLLAR - 0.037}"
                    material="block"/></frame>"""
        return block

    def _bottom(self) -> str:
        plate = f"""<geom type="box" size=".016 .016 .004" pos="0 0 {-self.depth - 0.004}" conaffinity="2"
                          rgba=".1 .1 .1 1"/>"""
        if not self.plunger:
            return plate
        joint = f'<joint type="slide" axis="0 0 -1" range="0 {PLUNGER_TRAVEL}" armature=".2" {self.plunger}/>'
        return f'<body pos="0 0 {PLUNGER_TRAVEL}">{joint}{plate}</body>'
