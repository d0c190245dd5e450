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
WHITE = 255.0
PEN_RADIUS = 0.0028  # m
NIB = PEN_RADIUS * np.array([(0, 0), (0.7, 0.7), (0.7, -0.7), (-0.7, 0.7), (-0.7, -0.7)])  # the points that it marks
STROKE_POINTS = 160
MIN_FORCE = 3.0  # N, below which rubbing removes nothing
WEAR = 0.08  # N·m: a mark is gone after this much of (force above MIN_FORCE) × (sliding under the felt)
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
    """A wavy stroke, as marks on the texels of a geom's upper side. Everything here is in that geom's frame.

    Args:
        rng: Draws the stroke.
        colour: One of `COLOURS`.
        half_size: The half sizes of the textured side, along x and y, in metres.
        spread: How far the stroke's middle may be from the origin, along x and along y, in metres.
        height: Gives the surface's z, (n,), above points, (n, 2).

    Attributes:
        centre: The stroke's middle, (2,).
        along: Its unit direction, (2,), which is near y.
        half_length: Half of its length.
        texels: Each mark's index in the flattened texture, (n,).
        marks: Each mark's position, (n, 3).
        stations: Each mark's distance along the stroke from its middle, (n,).
        ink: How much is left of each mark, (n,), from 0 to 1.
    """

    def __init__(
        self,
        rng: np.random.Generator,
        colour: str,
        half_size: tuple[float, float],
        spread: float,
        height: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        self.colour = np.array(COLOURS[colour], dtype=float)
        self.spread = spread
        self.centre = rng.uniform(-spread, spread, size=2)
        angle = rng.uniform(-0.25, 0.25)
        self.along = np.array([np.sin(angle), np.cos(angle)])
        self.half_length = rng.uniform(0.025, 0.04)

        inked_points = (self._draw_line(rng)[:, None] + NIB).reshape(-1, 2)
        texel_size = 2 * np.array(half_size) / TEXELS
        columns, rows = ((inked_points + half_size) / texel_size).astype(int).T
        self.texels = np.unique(rows * TEXELS + columns)

        # There is one mark in the middle of each texel that the pen touched.
        rows, columns = np.divmod(self.texels, TEXELS)
        xy = (np.column_stack((columns, rows)) + 0.5) * texel_size - half_size
        self.marks = np.column_stack((xy, height(xy)))
        self.stations = (xy - self.centre) @ self.along
        self.ink = np.ones(len(xy))

    def _draw_line(self, rng: np.random.Generator) -> np.ndarray:
        """Draws the pen's path, (STROKE_POINTS, 2), which is a sine wave along the stroke."""
        amplitude = rng.uniform(0.003, 0.007)  # m
        wavenumber = rng.uniform(150, 320)  # rad/m
        phase = rng.uniform(0, 2 * np.pi)
        stations = np.linspace(-self.half_length, self.half_length, STROKE_POINTS)
        wave = amplitude * np.sin(stations * wavenumber + phase)
        across = (self.along[1], -self.along[0])
        return self.centre + np.outer(stations, self.along) + np.outer(wave, across)


@jit
def draw(texture: np.ndarray, texels: np.ndarray, ink: np.ndarray, colour: np.ndarray) -> None:
    """Paints a `Drawing`'s marks into a white texture of shape (TEXELS², 3)."""
    for mark in range(len(ink)):
        for channel in range(3):
            texture[texels[mark], channel] = WHITE + ink[mark] * (colour[channel] - WHITE)


@jit
def rub(
    marks: np.ndarray,
    ink: np.ndarray,
    felt_centre: np.ndarray,
    felt_half_size: np.ndarray,
    positions: np.ndarray,
    rotations: np.ndarray,
    felt: int,
    surface: int,
    force: np.ndarray,
) -> float:
    """Wears the marks under the felt for one step.

    Args:
        marks: Their positions in the surface's frame, (n, 3).
        ink: How much is left of each, (n,). This is reduced in place.
        felt_centre: Where the felt was after the last step, (3,). This is brought up to date in place.
        felt_half_size: The felt's half sizes, (3,).
        positions: Every geom's position, (geoms, 3).
        rotations: Every geom's flattened rotation, (geoms, 9).
        felt: The felt's geom.
        surface: The surface's geom.
        force: The force between those two, (3,), in base axes.

    Returns:
        The share of the ink that is gone.
    """
    felt_axes = mat_of(rotations[felt])
    felt_normal = felt_axes[2]
    surface_axes = mat_of(rotations[surface])
    normal_force = abs(dot(force, felt_normal))
    travel = sub(positions[felt], felt_centre)
    put_vec(felt_centre, 0, vec_at(positions[felt], 0))
    if normal_force > MIN_FORCE:
        sliding = norm(combine(travel, 1.0, felt_normal, -dot(travel, felt_normal)))
        felt_to_surface = sub(positions[surface], positions[felt])
        for mark in range(len(ink)):
            felt_to_mark = add(felt_to_surface, apply(surface_axes, vec_at(marks[mark], 0)))
            x, y, z = apply_transposed(felt_axes, felt_to_mark)
            if abs(x) < felt_half_size[0] and abs(y) < felt_half_size[1] and abs(z) < felt_half_size[2] + NAP:
                ink[mark] = max(ink[mark] - (normal_force - MIN_FORCE) * sliding / WEAR, 0.0)
    return 1.0 - ink.mean()
