"""Smooth insertions that must stay in: a tube in a leaning hole or in a rack, and an HDMI plug in its port.

The places and the rules of success of InsertHole and InsertHDMI are UniVTAC's.
"""

import math
from typing import ClassVar

import numpy as np

from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.task import UPRIGHT_COSINE
from wrenchbench.envs.sim.world import DOWN, UPRIGHT, World, pitched
from wrenchbench.envs.tasks.insert import Insertion
from wrenchbench.envs.tasks.seating_scripts import BlindSeater, SeatExpert

TUBE_RADIUS, TUBE_LENGTH = 0.008, 0.0975  # the length is from the TCP to the round end
SLIPPERY = 'conaffinity="0" priority="1" friction=".3" solref=".004 1" solimp=".9 .999 .0004"'
TUBE = f"""
  <geom type="capsule" fromto="0 0 -.02 0 0 .03" size="{TUBE_RADIUS}" mass=".015" rgba=".2 .55 .9 1"/>
  <geom type="capsule" fromto="0 0 .03 0 0 {TUBE_LENGTH - TUBE_RADIUS}" size="{TUBE_RADIUS}" mass=".015" {SLIPPERY}
        rgba=".2 .55 .9 1"/>"""
# Eight rails with 1 mm of clearance, whose round ends are the mouth's lip, over a bottom.
TUBE_BORE = """
  <replicate count="8" euler="0 0 45">
    <geom type="capsule" fromto=".012 0 -.003 .012 0 -.05" size=".003" conaffinity="2" rgba=".06 .06 .06 1"/>
  </replicate>
  <geom type="box" size=".012 .012 .003" pos="0 0 -.053" conaffinity="2" rgba=".06 .06 .06 1"/>"""
PLUG = f"""
  <geom type="box" size=".005 .009 .018" pos="0 0 .006" mass=".02" rgba=".1 .1 .11 1"/>
  <geom type="box" size=".00225 .007 .005" pos="0 0 .029" mass=".005" {SLIPPERY} rgba=".9 .72 .25 1"/>
  <geom class="look" type="capsule" fromto="0 0 -.01 0 -.02 -.05" size=".003" rgba=".1 .1 .11 1"/>"""
# Two frames of round bars with 0.4 mm of clearance, over a bottom.
PORT = (
    "".join(
        f"""<geom type="capsule" fromto="{ends}" size=".0015" conaffinity="2" rgba=".12 .12 .13 1"/>"""
        for z in (-0.0015, -0.005)
        for side in (-1, 1)
        for ends in (
            f"-.0089 {side * 0.00415} {z} .0089 {side * 0.00415} {z}",
            f"{side * 0.0089} -.00415 {z} {side * 0.0089} .00415 {z}",
        )
    )
    + '<geom type="box" size=".01 .005 .003" pos="0 0 -.01" conaffinity="2" rgba=".03 .03 .03 1"/>'
)


def scene(peg: str, bore: str, opening: tuple[float, float], top: float, height: float, colour: str) -> str:
    """A hollow block, whose lid is `top` above the bore's mouth and has an opening of these half sizes."""
    (x, y), outer, block = opening, 0.05, ""
    for side in (-1, 1):
        block += f"""
          <geom type="box" size="{(outer - x) / 2} {outer} .0015" pos="{side * (outer + x) / 2} 0 {top - 0.0015}"/>
          <geom type="box" size="{x} {(outer - y) / 2} .0015" pos="0 {side * (outer + y) / 2} {top - 0.0015}"/>
          <geom type="box" size=".001 {outer} {height / 2}" pos="{side * outer} 0 {top - height / 2}" conaffinity="0"/>
          <geom type="box" size="{outer} .001 {height / 2}" pos="0 {side * outer} {top - height / 2}" conaffinity="0"/>
        """
    return f"""
      <default><default class="block"><geom contype="0" conaffinity="3" rgba="{colour} 1"/></default></default>
      <worldbody>
        <body name="block" mocap="true" childclass="block">{block}
          <geom class="look" type="box" size=".049 .049 .001" pos="0 0 {top - height + 0.002}" rgba=".06 .06 .06 1"/>
        </body>
        <body name="bore" mocap="true" childclass="fixture">{bore}</body>
        <body name="peg" childclass="object"><freejoint/>{peg}</body>
      </worldbody>"""


class Seating(Insertion):
    """Each variant draws `mouth`, and `start`: where the tip is from there."""

    max_steps = 200
    scripts: ClassVar = {"expert": SeatExpert, "blind": BlindSeater}
    length, collar, depth = TUBE_LENGTH, 0.0, 0.05
    tolerance = 0.01
    width: ClassVar = 2 * TUBE_RADIUS  # of what is held
    needed_depth: ClassVar = 0.04
    needed_cosine: ClassVar = UPRIGHT_COSINE
    capture: ClassVar = 0.003  # how far aside the tip can come down and still slide in
    heading = axes = UPRIGHT
    slide = 0.0  # how much nearer to the tip than usual the fingers hold
    start: np.ndarray

    def arrange(self, world: World) -> None:
        peg = self.in_hand @ DOWN
        origin = self.mouth + self.start - self.length * peg[:, 2]
        world.place("block", self.mouth)
        world.place("bore", self.mouth, self.axes)
        world.place("peg", origin, peg)
        world.place_hand(origin + self.slide * peg[:, 2], DOWN, self.width)
        self.peg = world.model.body("peg").id

    def judge(self, world: World) -> Verdict:
        (x, y, z), axis = self.in_bore(world)
        cosine = -axis[2]
        inside, failure = max(abs(x), abs(y)) < self.tolerance and z < -0.001, "dropped" * world.has_dropped(self.peg)
        held = self.hold(inside and z < -self.needed_depth and cosine > self.needed_cosine and not failure)
        way = math.hypot(x, y) + (max(z + self.needed_depth, 0.0) if inside else abs(z) + self.needed_depth)
        reward = self.progress(
            0.3 * held - 0.7 * way / (self.needed_depth + self.start[2]) - 0.3 * math.acos(min(cosine, 1.0))
        )
        return Verdict(float(held == 1.0), reward, failure, "jammed" if inside else "missed_hole")


class InsertHole(Seating):
    """The bore leans by 30°, forwards or backwards, under a level lid."""

    instruction = "insert the tube into the slanted hole"
    collar = 0.007
    mjcf = scene(TUBE, TUBE_BORE, (0.016, 0.011), collar, 0.1, ".85 .83 .75")
    tilts = (math.radians(30),) * 2

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.mouth = rng.uniform((0.48, -0.03, 0.1 - self.collar), (0.52, 0.03, 0.1 - self.collar))
        self.axes = pitched(math.radians(rng.choice((-30, 30))))
        self.start, self.slide = np.array([0.0, 0.0, self.collar + 0.002]), rng.uniform(-0.0025, 0.0025)


class InsertTube(Seating):
    instruction = "put the tube in the rack"
    mjcf = scene(TUBE, TUBE_BORE, (0.012, 0.012), 0.0, 0.06, ".9 .55 .15")

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.mouth = rng.uniform((0.46, -0.03, 0.06), (0.52, 0.03, 0.06))
        self.start = rng.uniform((-0.02, -0.02, 0.025), (0.02, 0.02, 0.045))
        self.in_hand, self.slide = pitched(math.radians(rng.uniform(-8, 8))), rng.uniform(-0.005, 0.005)


class InsertHDMI(Seating):
    instruction = "plug the HDMI cable into the port"
    mjcf = scene(PLUG, PORT, (0.0089, 0.00415), 0.0, 0.04, ".8 .81 .84")
    length, depth, tolerance, width = 0.034, 0.007, 0.005, 0.01
    needed_depth, needed_cosine, capture = 0.0028, 0.965, 0.001

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.mouth = rng.uniform((0.495, -0.005, 0.04), (0.505, 0.005, 0.04))
        self.start = rng.uniform((-0.005, -0.005, 0.01), (0.005, 0.005, 0.01))
        self.in_hand = pitched(math.radians(rng.uniform(-10, 10)))
