"""How the modelled contents of the dosing tasks are drawn. The picture follows their volume, and never their mass."""

import math
from typing import NamedTuple

import numpy as np

from wrenchbench.envs.sim.world import World

UNSEEN = 1e-6  # m, the half size of a geom that has nothing to show
LEAST_VISIBLE_FLOW = 0.0003  # of the starting volume in a step

# The powder in the frame of the scoop's body, when the scoop is full. It shrinks towards the front of the floor.
FLOOR_FRONT = -0.028  # m along x
SCOOP_FLOOR = -0.015  # m along z
BED_HALF_SIZE = (0.029, 0.026, 0.009)  # m

# The batter in the frame of the jug's body.
JUG_FLOOR = -0.022  # m along z
JUG_RADIUS = 0.0305  # m
JUG_DEPTH = 0.044  # m, to the spout
FULL_DEPTH = 0.038  # m
SURFACE_HALF_THICKNESS = 0.001  # m


class Shape(NamedTuple):
    """A box or an ellipsoid, in metres in its body's frame."""

    position: tuple[float, float, float]
    half_size: tuple[float, float, float]


def reshape(world: World, geoms: np.ndarray, shapes: list[Shape]) -> None:
    """Moves and resizes boxes and ellipsoids that touch nothing, for MuJoCo's viewer and for our cameras."""
    values = np.array([shape.position + shape.half_size for shape in shapes])
    world.change("geom_pos", geoms, values[:, :3])
    world.change("geom_size", geoms, values[:, 3:])


def stream(lip: tuple[float, float, float], flow: float, half_width: float) -> Shape:
    """Returns the stream that falls from `lip` to the table. It thickens with `flow`, the fill lost in a step."""
    x, y, height = lip
    if flow < LEAST_VISIBLE_FLOW:
        return Shape((x, y, height / 2), (UNSEEN, UNSEEN, UNSEEN))
    half_thickness = min(0.025 * math.sqrt(flow), 0.005)  # m
    return Shape((x, y, height / 2), (half_thickness, half_thickness + half_width, abs(height) / 2))


def poured(share: float, floor: float, radius: float, height: float) -> Shape:
    """Returns the mound that a `share` of the contents makes at the height `floor`, given the whole one's size."""
    scale = max(share, 0.0) ** (1 / 3) + UNSEEN
    return Shape((0.0, 0.0, floor), (scale * radius, scale * radius, scale * height))


def powder(fill: float) -> list[Shape]:
    """Returns the bed of powder in the scoop, and the heap on it."""
    scale = math.sqrt(fill) + UNSEEN
    half_length = scale * BED_HALF_SIZE[0]
    half_width = BED_HALF_SIZE[1]
    half_depth = scale * BED_HALF_SIZE[2]
    middle = FLOOR_FRONT + half_length
    bed = Shape((middle, 0.0, SCOOP_FLOOR + half_depth), (half_length, half_width, half_depth))
    heap = Shape((middle, 0.0, SCOOP_FLOOR + 2 * half_depth), (half_length, half_width, 2 * half_depth))
    return [bed, heap]


def batter(fill: float, tilt: float) -> Shape:
    """Returns the batter's surface, which is to be turned by `tilt` against the jug so that it stays level."""
    slope = math.tan(tilt)
    depth = fill * FULL_DEPTH
    # It runs down from the wall under the spout, to the far wall or to the floor if it meets that first.
    front_depth = min(depth + JUG_RADIUS * slope, JUG_DEPTH)
    reach = JUG_RADIUS if 2 * JUG_RADIUS * slope <= front_depth else front_depth / slope / 2
    position = (0.0, reach - JUG_RADIUS, JUG_FLOOR + front_depth - reach * slope)
    return Shape(position, (math.sqrt(reach * JUG_RADIUS), reach / math.cos(tilt), SURFACE_HALF_THICKNESS))
