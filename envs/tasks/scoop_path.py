"""The path of one scoop, which the expert, the blind script and the stand-in for a person all follow."""

import math
from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator

from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.controllers.poses import pose
from wrenchbench.envs.sim.world import DOWN, pitched

# As in the MJCF of the spoon and the bowls.
LIP = np.array([0.08, 0.0, -0.06])  # in the spoon's frame
SPOON_FROM_TCP = pose(np.zeros(3), pitched(math.radians(-25)) @ DOWN)
FLOOR_RADIUS, RIM_HEIGHT, WALL_SLOPE = 0.05, 0.03, math.radians(60)
TARGET = np.array([0.5, 0.18, 0.008])

ENTRY_PITCH = math.radians(86)  # lip down; steeper than the wall, so that it can go in behind the pieces
FLOOR_NORMAL, WALL_NORMAL = np.array([0.0, 0.0, 1.0]), np.array([-math.sin(WALL_SLOPE), 0.0, math.cos(WALL_SLOPE)])
CORNER = np.array([FLOOR_RADIUS - 0.0025, 0.0, 0.001])  # where the lip, which is straight, meets the wall
MIRRORED = np.array([-1.0, 1.0, 1.0])  # from the far side of the bowl to the near one
UP_THE_WALL = np.array([1 / math.tan(WALL_SLOPE), 0.0, 1.0])


class Stroke(NamedTuple):
    """A row for each step."""

    lip: np.ndarray
    pitch: np.ndarray
    inward: np.ndarray  # the way into the bowl's surface while the lip should ride on it, and zero otherwise


def spoon_pose(lip: np.ndarray, pitch: float) -> np.ndarray:
    return pose(lip - pitched(pitch) @ LIP, pitched(pitch))


def plan(start: np.ndarray, source: np.ndarray, pace: float = 1.0) -> Stroke:
    """Down the near wall, across the floor, up the far wall while levelling out, over to the target, and tip."""
    near, far, free = source + CORNER * MIRRORED, source + CORNER, np.zeros(3)
    into_corner = -(FLOOR_NORMAL + WALL_NORMAL) / 1.5
    keys = (
        (0.0, start, math.degrees(ENTRY_PITCH), free),
        (0.7, near + (-0.007, 0.0, 0.026), 81, free),
        (0.95, near + 0.012 * UP_THE_WALL * MIRRORED, 78, -0.7 * WALL_NORMAL * MIRRORED),
        (1.4, near, 73, into_corner * MIRRORED),
        (1.8, near + (0.004, 0.0, 0.0), 66, -FLOOR_NORMAL),
        (2.9, far - (0.006, 0.0, 0.0), 38, -FLOOR_NORMAL),
        (3.15, far, 32, into_corner),
        (3.45, far + 0.007 * UP_THE_WALL, 18, -WALL_NORMAL),
        (3.95, far + 0.021 * UP_THE_WALL, -7, -WALL_NORMAL),
        (4.25, far + (0.008, 0.0, 0.029), -12, free),
        (4.65, far + (-0.012, 0.005, 0.052), -10, free),
        (5.8, TARGET + (0.02, 0.0, 0.064), -6, free),
        (6.8, TARGET + (0.0, 0.0, 0.016), 45, free),
        (7.7, TARGET + (-0.01, 0.0, 0.024), 52, free),
    )
    rows = np.array([(time, *lip, math.radians(pitch), *inward) for time, lip, pitch, inward in keys])
    path = PchipInterpolator(rows[:, 0], rows[:, 1:])(np.arange(0.0, rows[-1, 0], pace / ACTION_HZ))
    return Stroke(path[:, :3], path[:, 3], path[:, 4:])
