"""Builds the scenes of the bent bores: a probe whose head is sprung, and the ridges of a bore inside a fixture.

The *bore's frame* has its origin at the middle of the mouth, and its z axis points in. The probe's frame has the same
axes, with its origin where the fingers hold it.
"""

import math
from typing import NamedTuple

import numpy as np

from wrenchbench.controllers.frames import rotation_matrix
from wrenchbench.envs.sim.world import DOWN

LIP_CLEARANCE = 0.0035  # m between the head and the first ridge, which is the mouth's lip
HANDLE_WIDTH = 0.016  # m
HANDLE_MASS = 0.007  # kg
HEAD_MASS = 0.003  # kg
STEM_RADIUS = 0.0015  # m
AXIAL_STIFFNESS = 1500.0  # N/m, of the stem
STEM_DAMPING = 1.5  # N·s/m
LOAD_SAMPLES = 12  # of the stem's load, which span one step
LOAD_INTERVAL = 0.004  # s between them, at least

# The stem's sensor remembers its last samples, so that a jab between two verdicts counts too.
STEM_SENSOR = f'<force name="stem" site="neck" nsample="{LOAD_SAMPLES}" interval="{LOAD_INTERVAL}"/>'
# The pads' own contact would let the handle rock in view, and pry the fingers apart by a width that can be read.
# So each pad has one hard contact, whose friction against twisting and rolling stands for the pad's whole face.
FIRM_GRIP = 'priority="3" condim="6" friction="1.5 .02 .02" solref=".006 1" solimp=".9999 .9999 .001"'
SLIPPERY = 'conaffinity="0" priority="1" friction=".12" solimp=".995 .995 .001"'


class Bore(NamedTuple):
    """What every episode of a task has in common. Lengths are in metres.

    Attributes:
        fixture: The file under assets/objects/ with the body "fixture", in the bore's frame, and the materials. It
            also defines the default class "head", which gives the head's shape.
        axes: (3, 3), whose columns are the bore's axes in the base frame.
        grip_angle: How far the fingers point away from the stem, about the bore's x axis, in radians.
        sides: How many straight bars make up a ridge.
        ridges: How many ridges there are. The head must reach the last but one.
        pitch: From one ridge to the next.
        ridge_radius: That of a ridge's bars.
        head_radius: Half of the head's width.
        clearance: Between the head and a ridge, where the bore is straight. The steepest bend takes nearly all of it.
        stem_length: From the TCP to the middle of the head.
        stem_stiffness: Against bending, in N/m at the head.
        strength: The force on the head, in any direction, above which the stem breaks, in N.
    """

    fixture: str
    axes: np.ndarray
    grip_angle: float
    sides: int
    ridges: int
    pitch: float
    ridge_radius: float
    head_radius: float
    clearance: float
    stem_length: float
    stem_stiffness: float
    strength: float

    @property
    def depth(self) -> float:
        """How far in the middle of the head must go, in metres."""
        return (self.ridges - 2) * self.pitch

    @property
    def hand(self) -> np.ndarray:
        """The tool's rotation at which the stem points into the bore, (3, 3)."""
        return self.axes @ rotation_matrix(np.array([self.grip_angle, 0.0, 0.0]))


OIL_WAY = Bore(
    fixture="casting.xml",
    axes=DOWN,
    grip_angle=0.0,
    sides=8,
    ridges=9,
    pitch=0.008,
    ridge_radius=0.003,
    head_radius=0.011,
    clearance=0.0014,
    stem_length=0.095,
    stem_stiffness=400.0,
    strength=1.8,
)
CABLE_DUCT = Bore(
    fixture="brick_wall.xml",
    axes=np.array([[-1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, 1.0, 0.0]]),  # level, along the base's y axis
    grip_angle=math.radians(30),
    sides=4,
    ridges=10,
    pitch=0.0105,
    ridge_radius=0.005,
    head_radius=0.015,
    clearance=0.002,
    stem_length=0.12,
    stem_stiffness=250.0,
    strength=1.4,
)


def scene(bore: Bore) -> str:
    """Returns the MJCF sections of a task, with the bodies "fixture", "probe", "head", and "ridge0" onwards."""
    ridges = "".join(_ridge(bore, index) for index in range(bore.ridges))
    return f"""
      <include file="objects/{bore.fixture}"/>
      <worldbody>{ridges}{_probe(bore)}</worldbody>
      <sensor>{STEM_SENSOR}</sensor>"""


def _ridge(bore: Bore, index: int) -> str:
    """Returns a ring of bars. Cameras see only the first, and the last has the bore's bottom behind it."""
    is_lip = index == 0
    reach = bore.head_radius + bore.ridge_radius + (LIP_CLEARANCE if is_lip else bore.clearance)
    half_side = reach * math.tan(math.pi / bore.sides)
    looks = 'material="lip"' if is_lip else 'material="ridge" group="3"'
    bottom = ""
    if index == bore.ridges - 1:
        depth = bore.head_radius + bore.pitch / 2
        bottom = f'<geom type="box" size="{reach} {reach} .002" pos="0 0 {depth}" conaffinity="2" {looks}/>'
    return f"""
      <body name="ridge{index}" mocap="true" childclass="fixture">{bottom}
        <replicate count="{bore.sides}" euler="0 0 {360 / bore.sides}">
          <geom type="capsule" fromto="{reach} {-half_side} 0 {reach} {half_side} 0" size="{bore.ridge_radius}"
                conaffinity="2" {looks}/>
        </replicate>
      </body>"""


def _probe(bore: Bore) -> str:
    """Returns the probe. Cameras see a rigid stem and head, and not the sprung head that touches the bore."""
    length = bore.stem_length
    mark = length - bore.depth  # which reaches the mouth as the head gets home
    bending = f'type="slide" stiffness="{bore.stem_stiffness}" damping="{STEM_DAMPING}"'
    return f"""
      <body name="probe" childclass="look">
        <freejoint/>
        <geom type="box" size="{HANDLE_WIDTH / 2} .011 .014" euler="{math.degrees(bore.grip_angle)} 0 0"
              mass="{HANDLE_MASS}" material="handle"/>
        <geom class="object" size="{HANDLE_WIDTH / 2}" mass="0" group="4" {FIRM_GRIP}/>
        <geom type="cylinder" fromto="0 0 0 0 0 .022" size=".004" material="lip"/>
        <geom type="capsule" fromto="0 0 0 0 0 {length}" size="{STEM_RADIUS}" material="brittle"/>
        <geom type="cylinder" pos="0 0 {mark}" size="{1.3 * STEM_RADIUS} .002" rgba=".85 .1 .1 1"/>
        <geom class="head" pos="0 0 {length}" group="2"/>
        <body name="head" pos="0 0 {length}">
          <site name="neck" group="4"/>
          <joint name="bend" axis="1 0 0" {bending}/>
          <joint axis="0 1 0" {bending}/>
          <joint axis="0 0 1" type="slide" stiffness="{AXIAL_STIFFNESS}" damping="{2 * STEM_DAMPING}"/>
          <geom class="head" mass="{HEAD_MASS}" group="3" contype="2" {SLIPPERY}/>
        </body>
      </body>"""
