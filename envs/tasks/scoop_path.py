"""The path of one scoop, which the expert, the blind script and the stand-in for a person all follow."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator

from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.controllers.poses import pose
from wrenchbench.envs.sim.world import DOWN, pitched

# These are as in the MJCF of the spoon and the bowls.
LIP = np.array([0.08, 0.0, -0.06])  # in the spoon's frame
SPOON_FROM_TCP = pose(np.zeros(3), pitched(math.radians(-25)) @ DOWN)  # the TCP's pose in the spoon's frame
FLOOR_RADIUS = 0.05  # m
RIM_HEIGHT = 0.03  # m above the floor
WALL_SLOPE = math.radians(60)
TARGET = np.array([0.5, 0.18, 0.008])  # the middle of the empty bowl's floor

ENTRY_PITCH = math.radians(86)  # lip down; steeper than the wall, so that it can go in behind the pieces
FLOOR_TIME = 1.4  # s, at which the lip reaches a floor that can be seen

# These describe the far side of a bowl, from the middle of its floor.
FLOOR_NORMAL = np.array([0.0, 0.0, 1.0])
WALL_NORMAL = np.array([-math.sin(WALL_SLOPE), 0.0, math.cos(WALL_SLOPE)])
UP_THE_WALL = np.array([1 / math.tan(WALL_SLOPE), 0.0, 1.0])  # for each metre of height
CORNER = np.array([FLOOR_RADIUS - 0.0025, 0.0, 0.001])  # where the lip, which is straight, meets the wall
MIRRORED = np.array([-1.0, 1.0, 1.0])  # turns any of them into the near side's

IN_THE_AIR = np.zeros(3)


class Stroke(NamedTuple):
    """The path of a scoop, with a row for each step.

    Attributes:
        lip: The position of the spoon's lip, (steps, 3).
        pitch: The spoon's pitch, (steps,), which is positive with the lip down.
        inward: The way into the bowl's surface while the lip should ride on it, and zero otherwise, (steps, 3).
    """

    lip: np.ndarray
    pitch: np.ndarray
    inward: np.ndarray


class Waypoint(NamedTuple):
    """A point of a `Stroke`, at `time` seconds. Its pitch is in degrees."""

    time: float
    lip: np.ndarray
    degrees: float
    inward: np.ndarray = IN_THE_AIR


def spoon_pose(lip: np.ndarray, pitch: float) -> np.ndarray:
    """Returns the pose of the spoon, (4, 4), that has its lip at a position, (3,), and a pitch in radians."""
    rotation = pitched(pitch)
    return pose(lip - rotation @ LIP, rotation)


def plan(start: np.ndarray, source: np.ndarray, pace: float = 1.0) -> Stroke:
    """Plans a scoop from one bowl into the bowl at `TARGET`.

    Args:
        start: Where the lip starts, (3,).
        source: The middle of the full bowl's floor, (3,).
        pace: How many of the usual 50 ms steps one row advances by.

    Returns:
        The stroke, which takes 7.7 s at the usual pace.
    """
    near = source + CORNER * MIRRORED
    down_the_wall = (
        Waypoint(time=0.0, lip=start, degrees=math.degrees(ENTRY_PITCH)),
        Waypoint(time=0.7, lip=near + (-0.007, 0.0, 0.026), degrees=81),
        Waypoint(
            time=0.95, lip=near + 0.012 * UP_THE_WALL * MIRRORED, degrees=78, inward=-0.7 * WALL_NORMAL * MIRRORED
        ),
    )
    return through((*down_the_wall, *from_the_floor(near, source + CORNER)), pace)


def from_the_floor(near: np.ndarray, far: np.ndarray, depth: float = RIM_HEIGHT, delay: float = 0.0) -> list[Waypoint]:
    """Gives the waypoints of a scoop from the moment at which the lip reaches the floor.

    Args:
        near: Where the lip meets the floor and the near wall, (3,).
        far: Where it meets the floor and the far wall, (3,).
        depth: The height of the rim above the floor, in metres.
        delay: How many seconds after `FLOOR_TIME` the lip reaches the floor.

    Returns:
        The waypoints, up to the tipping of the spoon over the bowl at `TARGET`.
    """
    into_corner = -(FLOOR_NORMAL + WALL_NORMAL) / 1.5
    deeper = depth - RIM_HEIGHT
    waypoints = (
        # It goes across the floor,
        Waypoint(time=FLOOR_TIME, lip=near, degrees=73, inward=into_corner * MIRRORED),
        Waypoint(time=1.8, lip=near + (0.004, 0.0, 0.0), degrees=66, inward=-FLOOR_NORMAL),
        Waypoint(time=2.9, lip=far - (0.006, 0.0, 0.0), degrees=38, inward=-FLOOR_NORMAL),
        Waypoint(time=3.15, lip=far, degrees=32, inward=into_corner),
        # up the far wall while it levels out,
        Waypoint(time=3.45, lip=far + 0.007 * UP_THE_WALL, degrees=18, inward=-WALL_NORMAL),
        Waypoint(time=3.95, lip=far + 0.021 * UP_THE_WALL, degrees=-7, inward=-WALL_NORMAL),
        Waypoint(time=4.25, lip=far + (0.008, 0.0, 0.029 + deeper / 2), degrees=-12),
        # and over to the target,
        Waypoint(time=4.65, lip=far + (-0.012, 0.005, 0.052 + deeper), degrees=-10),
        Waypoint(time=5.8, lip=TARGET + (0.02, 0.0, 0.064), degrees=-6),
        # where it tips.
        Waypoint(time=6.8, lip=TARGET + (0.0, 0.0, 0.016), degrees=45),
        Waypoint(time=7.7, lip=TARGET + (-0.01, 0.0, 0.024), degrees=52),
    )
    return [point._replace(time=point.time + delay) for point in waypoints]


def through(waypoints: Sequence[Waypoint], pace: float) -> Stroke:
    """Returns the smooth stroke through some waypoints, with a row for every `pace` steps of 50 ms."""
    times = np.array([point.time for point in waypoints])
    values = np.array([(*point.lip, math.radians(point.degrees), *point.inward) for point in waypoints])
    rows = PchipInterpolator(times, values)(np.arange(0.0, times[-1], pace / ACTION_HZ))
    return Stroke(lip=rows[:, :3], pitch=rows[:, 3], inward=rows[:, 4:])
