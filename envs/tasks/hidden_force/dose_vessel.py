"""The vessels of the dosing tasks: where their parts are, and how much they hold at each tilt.

The contents are modelled, and not simulated as pieces or as a fluid. They are one number, the *fill*, which is the
share of the starting volume that is left. How they flow does not depend on their density.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wrenchbench.common.jit import jit
from wrenchbench.controllers.frames import Vec, add, apply, dot, mat_of, vec_at
from wrenchbench.envs.sim.world import DOWN, UP, pitched

HANDLE_WIDTH = 0.016  # m
CARRYING_HEIGHT = 0.12  # m, of a vessel's centre above the table
# The hand's rotation while the vessel is level. It leans so that the wrist camera looks down into the vessel.
LEVEL_HAND = pitched(math.radians(40)) @ DOWN


class VesselPose(NamedTuple):
    """Where a vessel is. Positions are in metres in the base frame, and angles in radians."""

    centre: Vec  # of mass
    lip: Vec
    tilt: float  # towards the lip
    lean: float  # across that, to either side


@jit
def _locate(tcp_position: np.ndarray, tcp_rotation: np.ndarray, parts: np.ndarray) -> tuple[Vec, Vec, float, float]:
    """Returns a `VesselPose`'s fields. The rows of `parts` are those of `Vessel._in_tool_axes`."""
    position = vec_at(tcp_position, 0)
    rotation = mat_of(tcp_rotation.flatten())
    centre, lip, pouring_direction, tilt_axis, up = parts
    vertical = tcp_rotation[2]  # in tool axes
    dip = -dot(vertical, pouring_direction)
    uprightness = dot(vertical, up)
    tilt = math.atan2(dip, uprightness)
    lean = math.atan2(abs(dot(vertical, tilt_axis)), math.hypot(dip, uprightness))
    return add(position, apply(rotation, centre)), add(position, apply(rotation, lip)), tilt, lean


@dataclass(frozen=True, kw_only=True)
class Vessel:
    """A vessel with its contents. Its frame has its origin at the TCP, and the base's axes while it is level.

    Attributes:
        mass: Its own, in kg.
        centre: The centre of its mass and of its contents', in metres in its frame, as in its MJCF.
        lip: Where the contents leave it, in metres in its frame.
        pouring_direction: The level unit vector that dips as it pours.
        first_tilt: At which the full vessel begins to pour, in radians.
        last_tilt: At which it holds nothing, in radians.
        flow_share: The share of what it cannot hold that runs out in one step.
        dose: The mass that is to be left in it, in kg. The lightest contents fill it with just that.
        heaviest: What the densest contents fill it with, in kg.
    """

    mass: float
    centre: tuple[float, float, float]
    lip: tuple[float, float, float]
    pouring_direction: tuple[float, float, float]
    first_tilt: float
    last_tilt: float
    flow_share: float
    dose: float
    heaviest: float

    @cached_property
    def tilt_axis(self) -> np.ndarray:
        """The unit vector about which a positive turn pours, (3,), in the vessel's axes."""
        return np.cross(UP, self.pouring_direction)

    @cached_property
    def _in_tool_axes(self) -> np.ndarray:
        return np.array((self.centre, self.lip, self.pouring_direction, self.tilt_axis, UP)) @ LEVEL_HAND

    def pose(self, tcp_position: np.ndarray, tcp_rotation: np.ndarray) -> VesselPose:
        """Returns the pose of the vessel in a hand at this position, (3,), and rotation, (3, 3)."""
        return VesselPose._make(_locate(tcp_position, tcp_rotation, self._in_tool_axes))

    def tilt_for(self, fill: float) -> float:
        """Returns the greatest tilt, in radians, at which the vessel holds this fill."""
        return self.last_tilt - fill * (self.last_tilt - self.first_tilt)

    def outflow(self, fill: float, tilt: float) -> float:
        """Returns how much of the fill runs out in one step at a tilt in radians."""
        capacity = max(self.last_tilt - tilt, 0.0) / (self.last_tilt - self.first_tilt)
        return self.flow_share * max(fill - capacity, 0.0)


SCOOP = Vessel(
    mass=0.012,
    centre=(-0.072, 0.0, -0.015),
    lip=(-0.114, 0.0, -0.014),
    pouring_direction=(-1.0, 0.0, 0.0),
    first_tilt=0.12,
    last_tilt=0.82,
    flow_share=0.5,
    dose=0.05,
    heaviest=0.135,
)
JUG = Vessel(
    mass=0.022,
    centre=(-0.068, 0.0, -0.018),
    lip=(-0.068, -0.044, 0.004),
    pouring_direction=(0.0, -1.0, 0.0),
    first_tilt=0.2,
    last_tilt=1.05,
    flow_share=0.3,
    dose=0.04,
    heaviest=0.125,
)
