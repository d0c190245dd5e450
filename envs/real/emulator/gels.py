"""The simulated gels' calibration, made as a user's is: from pictures of a ball."""

import numpy as np

from wrenchbench.envs.real.devices.gelsight import GelCalibration, calibrate
from wrenchbench.envs.sim.rendering import gel
from wrenchbench.envs.sim.rendering.tactile import pictures, resting_markers

SHAPE = (90, 120)  # pixels, down and across
BALL = 0.008  # m, its diameter
PRESSES = 12
PRESS_DEPTH = 0.0012  # m
PRESS_REACH = 0.006  # m from the middle, on each axis


def pressed(place: np.ndarray, depth: float, ball: float = BALL) -> tuple[np.ndarray, np.ndarray]:
    """Simulates a ball that is pressed into a gel.

    Args:
        place: The ball's centre, (2,), in metres down and across from the gel's middle.
        depth: How far it is pressed in, in metres.
        ball: Its diameter, in metres.

    Returns:
        The RGB image, (90, 120, 3), and the indentation in metres, (90, 120).
    """
    places = ((np.moveaxis(np.indices(SHAPE), 0, 2) + 0.5) / SHAPE - 0.5) * (gel.HEIGHT, gel.WIDTH)
    squared_distances = ((places - place) ** 2).sum(axis=2)
    surface = (np.sqrt((ball**2 / 4 - squared_distances).clip(0)) - ball / 2 + depth).clip(0)
    gel.spread(surface, gel.SKIRT)
    left, _ = pictures(np.array([surface, surface], np.float32), resting_markers())
    return left, surface


def ball_calibration() -> GelCalibration:
    """Calibrates the simulated gel from presses at fixed random places."""
    places = np.random.default_rng(0).uniform(-PRESS_REACH, PRESS_REACH, (PRESSES, 2))
    presses = {str(place): pressed(place, PRESS_DEPTH)[0] for place in places}
    untouched, _ = pressed(places[0], depth=0.0)
    return calibrate(untouched, presses, ball=BALL, view=(gel.HEIGHT, gel.WIDTH), border=0.0)
