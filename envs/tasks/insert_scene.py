"""Builds the scene of a peg and the bore that it fits: a block, rings of beads, and a bottom."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

LENGTH = 0.085  # from the TCP to the peg's flat end
HANDLE_WIDTH = 0.024
COLLAR = 0.009  # from the first ring up to the top of the block
RING_PITCH, RIDGE_RADIUS = 0.008, 0.003
CLEARANCE, MOUTH_CLEARANCE = 0.0005, 0.0025
PLUNGER_TRAVEL = 0.007


@dataclass(frozen=True)
class Fit:
    """`along` and `across` are the peg's half sizes, along the bore's tilt and across it."""

    round: bool
    along: float
    across: float
    depth: float = 0.045  # from the first ring to the bottom
    friction: float = 1.5
    plunger: str = ""  # with these attributes of a slide joint, the bottom starts higher and has to be pushed down
    on_peg: str = ""  # more geoms, about the TCP
    on_block: str = ""  # likewise, about the middle of the first ring

    def ridges(self, ring: int) -> list[tuple[float, float]]:
        """The centres of one ring of beads, staggered against its neighbours."""
        gap = RIDGE_RADIUS + (CLEARANCE if ring else MOUTH_CLEARANCE)
        if self.round:
            angles = (np.arange(8) + ring % 2 / 2) * np.pi / 4
            return [((self.along + gap) * math.cos(a), (self.along + gap) * math.sin(a)) for a in angles]
        stagger = 0.4 if ring % 2 else -0.4
        sides = [(side * (self.along + gap), y * self.across) for side in (-1, 1) for y in (-0.6, 0.6)]
        return [*sides, *((side * stagger * self.along, side * (self.across + gap)) for side in (-1, 1))]

    @cached_property
    def mjcf(self) -> str:
        beads = "".join(
            f'<geom size="{RIDGE_RADIUS}" pos="{x} {y} {-ring * RING_PITCH}" conaffinity="2" material="bore"/>'
            for ring in range(math.ceil(self.depth / RING_PITCH))
            for x, y in self.ridges(ring)
        )
        shaft = (
            f'type="cylinder" size="{self.along} .034"'
            if self.round
            else f'type="box" size="{self.across} {self.along} .034"'
        )
        return f"""
          <asset><material name="peg"/><material name="block"/><material name="bore"/></asset>
          <worldbody>
            <body name="block" mocap="true" childclass="fixture">{self._block()}{self.on_block}
              <geom type="cylinder" size=".04 .002" pos="0 0 -.058" class="look" rgba=".1 .1 .1 1"/></body>
            <body name="bore" mocap="true" childclass="fixture">{beads}{self._bottom()}</body>
            <body name="peg" childclass="object"><freejoint/>
              <geom type="box" size="{HANDLE_WIDTH / 2} .012 .017" mass=".03" material="peg"/>
              <geom name="shaft" {shaft} pos="0 0 {LENGTH - 0.034}" mass=".04" material="peg" conaffinity="0"
                    priority="1" friction="{self.friction}" solref=".003 1" solimp=".8 .9995 .0004" margin=".0001"/>
              {self.on_peg}</body>
          </worldbody>"""

    def _block(self) -> str:
        """A ring of plates with a skirt below, which leaves the bore room to tilt."""
        sides, outer = (8 if self.round else 4), 0.042
        half = outer * math.tan(math.pi / sides)
        block = ""
        for side in range(sides):
            inner = (self.across if side % 2 else self.along) + 0.0055
            block += f"""<frame euler="0 0 {360 * side / sides}">
              <geom type="box" size="{(outer - inner) / 2} {half} .0015" pos="{(outer + inner) / 2} 0 {COLLAR - 0.0015}"
                    material="block"/>
              <geom class="look" type="box" size=".001 {half} .034" pos="{outer - 0.001} 0 {COLLAR - 0.037}"
                    material="block"/></frame>"""
        return block

    def _bottom(self) -> str:
        plate = f"""<geom type="box" size=".016 .016 .004" pos="0 0 {-self.depth - 0.004}" conaffinity="2"
                          rgba=".1 .1 .1 1"/>"""
        if not self.plunger:
            return plate
        joint = f'<joint type="slide" axis="0 0 -1" range="0 {PLUNGER_TRAVEL}" armature=".2" {self.plunger}/>'
        return f'<body pos="0 0 {PLUNGER_TRAVEL}">{joint}{plate}</body>'
