"""A GelSight Mini's gel: how it is indented, how its markers move, and how it looks under its three lights.

A gel is seen from behind. Its image's rows run along the tool's y axis, and its columns towards the left fingertip and
away from the right one. Lengths are in metres, and places are (down, across) from the image's centre.
"""

import math

import numpy as np

from wrenchbench.common.jit import jit, jit_nogil
from wrenchbench.controllers.frames import add, apply_transposed, combine, cross, mat_of, scale, sub, vec_at
from wrenchbench.controllers.gripper import SIDES
from wrenchbench.envs.sim.rendering.raycast import MESH, geom_view, hit, hit_mesh

HEIGHT, WIDTH, THICKNESS = 0.02075, 0.02525, 0.0045
SKIRT, SHEAR_SKIRT = 0.0007, 0.003  # beyond a contact, the dent and the shear fade by 1/e over these lengths
DEPTH_STEP = 2.0**-18  # about 4 µm
SHEAR_STIFFNESS, MOST_SHEAR = 5000.0, 0.0025  # N/m at first; the gel stiffens towards that displacement
MARKER_ROWS, MARKER_COLUMNS, MARKER_RADIUS, MARKER_DARKNESS = 7, 9, 0.00055, 0.8
CELLS = 3  # along each side of a marker's share of the gel, for finding the contact patch
LIGHTS = ((1.0, 0.0), (-0.5, 0.866), (-0.5, -0.866))  # the directions of the red, green and blue ones
RESTING_COLOUR = (128.0, 142.0, 150.0)


@jit
def indent(contacts: np.ndarray, pad: int, side: float, shapes: tuple, out: np.ndarray) -> None:
    """Fills `out` with how far the geoms that touch `pad` reach into it. `contacts` are pairs of geoms."""
    (kinds, halves, positions, rotations, _), scratch = shapes, np.empty(9)
    rows, columns = out.shape
    out[:] = 0.0
    touching = np.zeros(len(kinds), np.bool_)
    for first, second in contacts:
        if first == pad or second == pad:
            touching[first + second - pad] = True
    for geom in np.flatnonzero(touching):
        kind, half = kinds[geom], vec_at(halves[geom], 0)
        centre, axes = geom_view(positions[geom], rotations[geom], positions[pad], rotations[pad])
        back, ray = combine(centre, 1.0, axes[0], side * THICKNESS / 2), scale(axes[0], -side)
        for row in range(rows):
            start = combine(back, 1.0, axes[1], _place(row, rows, HEIGHT))
            for column in range(columns):
                origin = combine(start, 1.0, axes[2], side * _place(column, columns, WIDTH))
                if kind == MESH:
                    distance = hit_mesh(shapes, int(geom), origin, ray, scratch)[0]
                else:
                    distance = hit(kind, origin, ray, half)
                out[row, column] = max(out[row, column], THICKNESS - distance if distance > 0.0 else 0.0)


@jit
def spread(values: np.ndarray, length: float) -> None:
    """Raises each value, in place, to the greatest of the others that is left after fading with distance.

    An elastic layer on a rigid back lies so: it follows what presses it, and relaxes exponentially from where it parts.
    """
    rows, columns = values.shape
    down, across = HEIGHT / rows, WIDTH / columns
    vertical, level = math.exp(-down / length), math.exp(-across / length)
    diagonal = math.exp(-math.hypot(down, across) / length)
    for view in (values[:, ::1], values[::-1, ::-1]):
        for row in range(rows):
            above, carried = view[max(row - 1, 0)], 0.0
            for column in range(columns):
                beside = max(above[max(column - 1, 0)], above[min(column + 1, columns - 1)])
                carried = max(max(view[row, column], vertical * above[column], diagonal * beside), level * carried)
                view[row, column] = carried


@jit
def depths(contacts: np.ndarray, pads: tuple, shapes: tuple, rows: int, columns: int) -> np.ndarray:
    """Both gels' indentation, (2, rows, columns)."""
    surface, result = np.empty((rows, columns)), np.empty((2, rows, columns), np.float32)
    for finger in range(2):
        indent(contacts, pads[finger], SIDES[finger], shapes, surface)
        spread(surface, SKIRT)
        for row in range(rows):
            for column in range(columns):
                result[finger, row, column] = np.rint(surface[row, column] / DEPTH_STEP) * DEPTH_STEP
    return result


@jit
def traction(
    pad: int,
    side: float,
    shapes: tuple,
    contacts: np.ndarray,
    points: np.ndarray,
    frames: np.ndarray,
    loads: np.ndarray,
) -> tuple[float, float, float]:
    """The force on a gel, down and across, and the moment about its centre that turns down towards across.

    `loads` has each contact's wrench on its second geom, in the contact's frame.
    """
    force, moment = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
    for i in range(len(contacts)):
        sign = 1.0 * (contacts[i, 1] == pad) - 1.0 * (contacts[i, 0] == pad)
        frame = mat_of(frames[i])
        push = scale(apply_transposed(frame, vec_at(loads[i], 0)), sign)
        turn = scale(apply_transposed(frame, vec_at(loads[i], 3)), sign)
        force, moment = add(force, push), add(moment, add(turn, cross(sub(points[i], shapes[2][pad]), push)))
    axes = mat_of(shapes[3][pad])
    force, moment = apply_transposed(axes, force), apply_transposed(axes, moment)
    return force[1], side * force[2], side * moment[0]


@jit
def marker_places(patch: np.ndarray, load: tuple[float, float, float]) -> np.ndarray:
    """(MARKER_ROWS, MARKER_COLUMNS, 2). Under the contact patch, the surface shifts and turns as one with the load.

    Args:
        patch: 1 where something touches and 0 elsewhere, in CELLS × CELLS cells for each marker. It is overwritten.
        load: As `traction` gives it.
    """
    rows, columns = patch.shape
    cells = y = x = square = 0.0
    for row, column in np.ndindex(rows, columns):
        weight, down, across = patch[row, column], _place(row, rows, HEIGHT), _place(column, columns, WIDTH)
        cells, y, x, square = (
            cells + weight,
            y + weight * down,
            x + weight * across,
            square + weight * (down**2 + across**2),
        )
    y, x, square = y / max(cells, 1.0), x / max(cells, 1.0), square / max(cells, 1.0)
    twist = (load[2] - y * load[1] + x * load[0]) / (square - y * y - x * x + SHEAR_SKIRT**2)
    spread(patch, SHEAR_SKIRT)
    places = np.empty((MARKER_ROWS, MARKER_COLUMNS, 2))
    for row, column in np.ndindex(MARKER_ROWS, MARKER_COLUMNS):
        down, across = _place(row, MARKER_ROWS, HEIGHT), _place(column, MARKER_COLUMNS, WIDTH)
        pull = (load[0] - twist * (across - x), load[1] + twist * (down - y))
        stiffness = math.hypot(SHEAR_STIFFNESS, math.hypot(pull[0], pull[1]) / MOST_SHEAR)
        give = patch[CELLS * row + CELLS // 2, CELLS * column + CELLS // 2] / stiffness
        places[row, column, 0], places[row, column, 1] = down + give * pull[0], across + give * pull[1]
    return places


@jit_nogil
def light(surface: np.ndarray, image: np.ndarray) -> None:
    """Fills `image`. A slope takes the colour of the light that it faces, and a dent's floor is a little dimmer."""
    rows, columns = surface.shape
    for row in range(rows):
        above, below, down = surface[max(row - 1, 0)], surface[min(row + 1, rows - 1)], _place(row, rows, 1.0)
        for column in range(columns):
            slope_down = (below[column] - above[column]) * (rows / (2 * HEIGHT))
            rise = surface[row, min(column + 1, columns - 1)] - surface[row, max(column - 1, 0)]
            slope_across = rise * (columns / (2 * WIDTH))
            gain = 0.8 / math.sqrt(1.0 + slope_down**2 + slope_across**2)
            facing = (0.2 * down - gain * slope_down, 0.2 * _place(column, columns, 1.0) - gain * slope_across)
            level = 1.0 - 0.6 / THICKNESS * surface[row, column]
            for c in range(3):
                value = RESTING_COLOUR[c] * (level + facing[0] * LIGHTS[c][0] + facing[1] * LIGHTS[c][1])
                image[row, column, c] = min(max(value, 0.0), 255.0)


@jit
def draw_markers(places: np.ndarray, image: np.ndarray) -> None:
    """Dark discs whose rims fade over a pixel, so that moves of less than a pixel show."""
    rows, columns, _ = image.shape
    down, across = HEIGHT / rows, WIDTH / columns
    reach = MARKER_RADIUS + max(down, across) / 2
    for y, x in places.reshape(-1, 2):
        top, left = (y - reach) / down + (rows - 1) / 2, (x - reach) / across + (columns - 1) / 2
        for row in range(max(math.ceil(top), 0), min(int(top + 2 * reach / down) + 1, rows)):
            for column in range(max(math.ceil(left), 0), min(int(left + 2 * reach / across) + 1, columns)):
                distance = math.sqrt((_place(row, rows, HEIGHT) - y) ** 2 + (_place(column, columns, WIDTH) - x) ** 2)
                cover = min(max((reach - distance) / max(down, across), 0.0), 1.0)
                for c in range(3):
                    image[row, column, c] = image[row, column, c] * (1.0 - MARKER_DARKNESS * cover)


@jit
def _place(index: int, count: int, length: float) -> float:
    """The middle of a pixel."""
    return (index + 0.5 - count / 2) * (length / count)
