"""The simulated gels' calibration, made as a user's is: from pictures of a ball."""

import numpy as np

from wrenchbench.envs.real.devices.gelsight import GelCalibration, calibrate
from wrenchbench.envs.sim.rendering import gel
from wrenchbench.envs.sim.rendering.tactile import pictures, resting_markers

SHAPE, BALL = (90, 120), 0.008


def pressed(place: np.ndarray, depth: float, ball: float = BALL) -> tuple[np.ndarray, np.ndarray]:
    """The image and the indentation under a ball at `place`, in metres down and across from the middle."""
    places = ((np.moveaxis(np.indices(SHAPE), 0, 2) + 0.5) / SHAPE - 0.5) * (gel.HEIGHT, gel.WIDTH)
    surface = (np.sqrt((ball**2 / 4 - ((places - place) ** 2).sum(axis=2)).clip(0)) - ball / 2 + depth).clip(0)
    gel.spread(surface, gel.SKIRT)
    return pictures(np.array([surface] * 2, np.float32), resting_markers())[0], surface


def ball_calibration() -> GelCalibration:
    places = np.random.default_rng(0).uniform(-0.006, 0.006, (12, 2))
    presses = {str(place): pressed(place, 0.0012)[0] for place in places}
    return calibrate(pressed(places[0], 0.0)[0], presses, BALL, (gel.HEIGHT, gel.WIDTH), 0.0)
