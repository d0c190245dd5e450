"""The path of one scoop from the bowl of soup, which goes steadily down the near wall until it meets the floor."""

import math

import numpy as np

from wrenchbench.envs.tasks import scoop_path
from wrenchbench.envs.tasks.scoop_path import MIRRORED, UP_THE_WALL, WALL_NORMAL, Stroke, Waypoint

# These are as in the bowl's MJCF. The last three are measured from its lowest possible floor.
FOOT_HEIGHT = 0.008  # m, of that floor above the table
FLOOR_RADIUS = 0.048  # m
HIGHEST_FLOOR = 0.016  # m
RIM_HEIGHT = 0.044  # m

CORNER = scoop_path.CORNER + (FLOOR_RADIUS - scoop_path.FLOOR_RADIUS, 0.0, 0.0)  # where the lip meets the far wall
DESCENT_TIME = 1.0  # s, at which the lip is on the near wall and begins its steady descent
DESCENT_HEIGHT = 0.024  # m above the lowest floor, at that time
DESCENT_SPEED = 0.02  # m/s downwards


def floor_time(floor: float) -> float:
    """Returns the time in seconds at which the lip reaches a floor this many metres above the lowest."""
    return DESCENT_TIME + (DESCENT_HEIGHT - floor) / DESCENT_SPEED


def plan(start: np.ndarray, bowl: np.ndarray, floor: float, pace: float = 1.0) -> Stroke:
    """Plans a scoop from the bowl of soup into the bowl at `scoop_path.TARGET`.

    Args:
        start: Where the lip starts, (3,).
        bowl: The middle of the lowest floor that the bowl could have, (3,).
        floor: The height above that of the floor to ride on, in metres.
        pace: How many of the usual 50 ms steps one row advances by.

    Returns:
        The stroke, which takes from 7.7 s on the highest floor to 8.5 s on the lowest, at the usual pace.
    """

    def on_near_wall(height: float) -> np.ndarray:
        return bowl + (CORNER + height * UP_THE_WALL) * MIRRORED

    down_the_wall = (
        Waypoint(time=0.0, lip=start, degrees=math.degrees(scoop_path.ENTRY_PITCH)),
        Waypoint(time=0.7, lip=on_near_wall(0.034) + (0.006, 0.0, 0.0), degrees=81),
        Waypoint(time=DESCENT_TIME, lip=on_near_wall(DESCENT_HEIGHT), degrees=78, inward=-0.7 * WALL_NORMAL * MIRRORED),
    )
    onwards = scoop_path.from_the_floor(
        near=on_near_wall(floor),
        far=bowl + CORNER + floor * UP_THE_WALL,
        depth=RIM_HEIGHT - floor,
        delay=floor_time(floor) - scoop_path.FLOOR_TIME,
    )
    return scoop_path.through((*down_the_wall, *onwards), pace)
