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
from wrenchbench.envs.tasks.seating_scene import (
    PLUG,
    PORT_HALF_LENGTH,
    PORT_HALF_WIDTH,
    TUBE,
    TUBE_BORE,
    TUBE_LENGTH,
    TUBE_RADIUS,
    port,
    scene,
)
from wrenchbench.envs.tasks.seating_scripts import BlindSeater, SeatExpert

ENTERED_DEPTH = 0.001  # m below the mouth, beyond which the tip is inside


class Seating(Insertion):
    """What is held must stay deep in the bore, and along it, for half a second.

    Attributes:
        width: The width of what is held, between the fingers.
        needed_depth: How far below the mouth the tip must be.
        needed_cosine: The least cosine of the angle between the peg and the bore.
        capture: How far aside the tip can come down and still slide in.
        start: Where the tip starts, from the mouth, (3,). Each variant draws this and `mouth`.
        grasp_offset: How much nearer to the tip than usual the fingers hold.
    """

    max_steps = 200
    scripts: ClassVar = {"expert": SeatExpert, "blind": BlindSeater}
    length = TUBE_LENGTH
    collar = 0.0
    depth = 0.05
    tolerance = 0.01
    heading = UPRIGHT
    axes = UPRIGHT
    width: ClassVar = 2 * TUBE_RADIUS
    needed_depth: ClassVar = 0.04
    needed_cosine: ClassVar = UPRIGHT_COSINE
    capture: ClassVar = 0.003
    start: np.ndarray
    grasp_offset = 0.0

    def arrange(self, world: World) -> None:
        """Places the block and its bore, with the peg in an upright hand, however it sits there."""
        peg_rotation = self.in_hand @ DOWN
        peg_axis = peg_rotation[:, 2]
        peg_position = self.mouth + self.start - self.length * peg_axis
        world.place("block", self.mouth)
        world.place("bore", self.mouth, self.axes)
        world.place("peg", peg_position, peg_rotation)
        world.place_hand(peg_position + self.grasp_offset * peg_axis, DOWN, holding=self.width)
        self.peg = world.model.body("peg").id

    def judge(self, world: World) -> Verdict:
        """Scores a peg that stays seated, and rewards the way there and lining up with the bore."""
        (x, y, z), axis = self.in_bore(world)
        cosine = -axis[2]
        inside = max(abs(x), abs(y)) < self.tolerance and z < -ENTERED_DEPTH
        dropped = world.has_dropped(self.peg)
        held = self.hold(inside and z < -self.needed_depth and cosine > self.needed_cosine and not dropped)

        # From outside, the way leads through the mouth.
        depth_left = max(z + self.needed_depth, 0.0) if inside else abs(z) + self.needed_depth
        way_left = math.hypot(x, y) + depth_left
        whole_way = self.needed_depth + self.start[2]
        angle = math.acos(min(cosine, 1.0))
        return Verdict(
            score=1.0 if held == 1.0 else 0.0,
            reward=self.progress(0.3 * held - 0.7 * way_left / whole_way - 0.3 * angle),
            failure="dropped" if dropped else "",
            shortfall="jammed" if inside else "missed_hole",
        )


class InsertHole(Seating):
    """The bore leans by 30°, forwards or backwards, under a level lid."""

    instruction = "insert the tube into the slanted hole"
    collar = 0.007
    mjcf = scene(peg=TUBE, bore=TUBE_BORE, opening=(0.016, 0.011), top=collar, height=0.1, colour=".85 .83 .75")
    tilts = (math.radians(30), math.radians(30))

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        mouth_height = 0.1 - self.collar
        self.mouth = rng.uniform(low=(0.48, -0.03, mouth_height), high=(0.52, 0.03, mouth_height))
        self.axes = pitched(math.radians(rng.choice((-30, 30))))
        self.start = np.array([0.0, 0.0, self.collar + 0.002])
        self.grasp_offset = rng.uniform(-0.0025, 0.0025)


class InsertTube(Seating):
    """The rack's hole is upright, but the tube sits askew in the hand by up to 8°."""

    instruction = "put the tube in the rack"
    mjcf = scene(peg=TUBE, bore=TUBE_BORE, opening=(0.012, 0.012), top=0.0, height=0.06, colour=".9 .55 .15")

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.mouth = rng.uniform(low=(0.46, -0.03, 0.06), high=(0.52, 0.03, 0.06))
        self.start = rng.uniform(low=(-0.02, -0.02, 0.025), high=(0.02, 0.02, 0.045))
        self.in_hand = pitched(math.radians(rng.uniform(-8, 8)))
        self.grasp_offset = rng.uniform(-0.005, 0.005)


class InsertHDMI(Seating):
    """The port is upright and tight, and the plug sits askew in the hand by up to 10°."""

    instruction = "plug the HDMI cable into the port"
    mjcf = scene(
        peg=PLUG,
        bore=port(),
        opening=(PORT_HALF_LENGTH, PORT_HALF_WIDTH),
        top=0.0,
        height=0.04,
        colour=".8 .81 .84",
    )
    length = 0.034
    depth = 0.007
    tolerance = 0.005
    width = 0.01
    needed_depth = 0.0028
    needed_cosine = 0.965
    capture = 0.001

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.mouth = rng.uniform(low=(0.495, -0.005, 0.04), high=(0.505, 0.005, 0.04))
        self.start = rng.uniform(low=(-0.005, -0.005, 0.01), high=(0.005, 0.005, 0.01))
        self.in_hand = pitched(math.radians(rng.uniform(-10, 10)))
