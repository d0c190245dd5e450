"""A drawing on a surface, which comes off only under pressure and sliding."""

from collections.abc import Callable

import numpy as np

from wrenchbench.common.jit import jit
from wrenchbench.controllers.frames import (
    add,
    apply,
    apply_transposed,
    combine,
    dot,
    mat_of,
    norm,
    put_vec,
    sub,
    vec_at,
)

TEXELS = 192  # along each side of a surface's texture
PEN_RADIUS = 0.0028
MIN_PRESSURE = 3.0  # N
WEAR = 0.08  # N·m: a mark is gone after this much of (force above MIN_PRESSURE) × (sliding under the felt)
NAP = 0.001  # m; the felt's fibres reach this far beyond its face
COLOURS = {
    "black": (25, 25, 30),
    "blue": (25, 60, 200),
    "green": (20, 140, 60),
    "red": (205, 30, 35),
    "orange": (245, 125, 15),
    "brown": (105, 62, 25),
    "purple": (120, 35, 170),
}


class Drawing:
    """A wavy stroke, as marks on the texels of a geom's upper side. Everything here is in that geom's frame."""

    def __init__(
        self, rng: np.random.Generator, colour: str, half_size: tuple[float, float], spread: float, height: Callable
    ) -> None:
        """The stroke's middle is within `spread` of the origin. `height(xy)` is the surface's z."""
        self.colour = np.array(COLOURS[colour], dtype=float)
        self.spread, self.centre = spread, rng.uniform(-spread, spread, 2)
        angle = rng.uniform(-0.25, 0.25)
        self.along = np.array([np.sin(angle), np.cos(angle)])
        self.half_length = rng.uniform(0.025, 0.04)
        s = np.linspace(-self.half_length, self.half_length, 160)
        wave = rng.uniform(0.003, 0.007) * np.sin(s * rng.uniform(150, 320) + rng.uniform(0, 2 * np.pi))
        line = self.centre + np.outer(s, self.along) + np.outer(wave, (self.along[1], -self.along[0]))
        nib = PEN_RADIUS * np.array([(0, 0), (0.7, 0.7), (0.7, -0.7), (-0.7, 0.7), (-0.7, -0.7)])
        pitch = 2 * np.array(half_size) / TEXELS
        cells = (((line[:, None] + nib).reshape(-1, 2) + half_size) / pitch).astype(int)
        self.texels = np.unique(cells[:, 1] * TEXELS + cells[:, 0])
        xy = (np.column_stack((self.texels % TEXELS, self.texels // TEXELS)) + 0.5) * pitch - half_size
        self.marks = np.column_stack((xy, height(xy)))
        self.stations = (xy - self.centre) @ self.along  # where each mark lies along the stroke
        self.ink = np.ones(len(xy))


@jit
def draw(texture: np.ndarray, texels: np.ndarray, ink: np.ndarray, colour: np.ndarray) -> None:
    """Paints marks into a white texture of shape (TEXELS², 3)."""
    for mark in range(len(ink)):
        for c in range(3):
            texture[texels[mark], c] = 255.0 + ink[mark] * (colour[c] - 255.0)


@jit
def rub(
    marks: np.ndarray,
    ink: np.ndarray,
    last_centre: np.ndarray,
    felt_half: np.ndarray,
    positions: np.ndarray,
    rotations: np.ndarray,
    felt: int,
    surface: int,
    force: np.ndarray,
) -> float:
    """Wears the marks under the felt for one step, and returns the share of the ink that is gone.

    `force` acts between felt and surface, in base axes. `last_centre` is the felt's, and is brought up to date.
    """
    felt_axes, surface_axes = mat_of(rotations[felt]), mat_of(rotations[surface])
    pressure = abs(dot(force, felt_axes[2]))
    travel = sub(positions[felt], last_centre)
    put_vec(last_centre, 0, vec_at(positions[felt], 0))
    if pressure > MIN_PRESSURE:
        sliding = norm(combine(travel, 1.0, felt_axes[2], -dot(travel, felt_axes[2])))
        between = sub(positions[surface], positions[felt])
        for mark in range(len(ink)):
            x, y, z = apply_transposed(felt_axes, add(between, apply(surface_axes, vec_at(marks[mark], 0))))
            if abs(x) < felt_half[0] and abs(y) < felt_half[1] and abs(z) < felt_half[2] + NAP:
                ink[mark] = max(ink[mark] - (pressure - MIN_PRESSURE) * sliding / WEAR, 0.0)
    return 1.0 - ink.mean()
