"""Round Gaussian splats, and their rasteriser. The libraries for that need CUDA."""

import math
from typing import NamedTuple

import numpy as np

from wrenchbench.common.jit import jit

SPREAD = 0.55  # of a splat, in the pixels that it came from
MIN_VARIANCE = 0.03  # pixels², on the screen
MAX_VARIANCE = 100.0
REACH = 2.5  # standard deviations, beyond which a splat is not drawn
OPACITY = 0.7
NEAR = 0.01  # m


class Splats(NamedTuple):
    """Holds splats from front to back, an order that also holds for any viewpoint nearby. Lengths are in metres."""

    centres: np.ndarray  # (n, 3)
    deviations: np.ndarray  # (n,)
    colours: np.ndarray  # (n, 3)

    @staticmethod
    def of_pixels(points: np.ndarray, colours: np.ndarray, focal: float) -> "Splats":
        """Makes a splat of each pixel's point and colour, both (n, 3). `focal` is the camera's, in pixels."""
        order = np.argsort(points[:, 2], kind="stable")
        return Splats(points[order], points[order, 2] * SPREAD / focal, colours[order])


@jit
def render(
    splats: Splats, camera_from_scene: np.ndarray, matrix: np.ndarray, height: int, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Draws splats by alpha compositing.

    Args:
        splats: The splats, in the scene's frame.
        camera_from_scene: The scene's pose in the camera's frame, (4, 4).
        matrix: The camera matrix, (3, 3), in pixels.
        height: The image's height, in pixels.
        width: The image's width, in pixels.

    Returns:
        The uint8 image, (height, width, 3), and the share of each pixel that is covered, (height, width).
    """
    light = np.zeros((height, width, 3), np.float32)
    transmittance = np.ones((height, width), np.float32)
    projection = matrix @ np.ascontiguousarray(camera_from_scene[:3])
    across = np.empty(width)
    for index in range(len(splats.centres)):
        x = splats.centres[index, 0]
        y = splats.centres[index, 1]
        z = splats.centres[index, 2]
        depth = projection[2, 0] * x + projection[2, 1] * y + projection[2, 2] * z + projection[2, 3]
        if not depth > NEAR:
            continue
        u = (projection[0, 0] * x + projection[0, 1] * y + projection[0, 2] * z + projection[0, 3]) / depth
        v = (projection[1, 0] * x + projection[1, 1] * y + projection[1, 2] * z + projection[1, 3]) / depth
        variance = min((splats.deviations[index] * matrix[0, 0] / depth) ** 2 + MIN_VARIANCE, MAX_VARIANCE)
        reach = REACH * math.sqrt(variance)
        left = max(math.ceil(u - reach), 0)
        right = min(math.floor(u + reach) + 1, width)
        for column in range(left, right):
            across[column] = math.exp(-0.5 * (column - u) ** 2 / variance)
        for row in range(max(math.ceil(v - reach), 0), min(math.floor(v + reach) + 1, height)):
            down = OPACITY * math.exp(-0.5 * (row - v) ** 2 / variance)
            for column in range(left, right):
                share = down * across[column] * transmittance[row, column]
                transmittance[row, column] -= share
                for channel in range(3):
                    light[row, column, channel] += share * splats.colours[index, channel]
    covered = 1 - transmittance
    colours = light / np.maximum(covered, 1e-6).reshape(height, width, 1)
    return (colours + 0.5).clip(0, 255).astype(np.uint8), covered
