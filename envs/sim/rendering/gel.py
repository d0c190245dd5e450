"""A GelSight Mini's gel: how it is indented, how its markers move, and how it looks under its three lights.

A gel is seen from behind. Its image's rows run along the tool's y axis, and its columns towards the left fingertip and
away from the right one. Lengths are in metres, and places are (down, across) from the image's centre.
"""

import math

import numpy as np

from wrenchbench.common.jit import jit, jit_nogil
from wrenchbench.controllers.frames import add, apply_transposed, combine, cross, mat_of, scale, sub, vec_at
from wrenchbench.controllers.gripper import SIDES
from wrenchbench.envs.sim.rendering.raycast import MESH, SCRATCH_SIZE, Shapes, geom_view, hit, hit_mesh

HEIGHT = 0.02075
WIDTH = 0.02525
THICKNESS = 0.0045
SKIRT = 0.0007  # beyond a contact, the dent fades by 1/e over this length
SHEAR_SKIRT = 0.003  # and the shear over this one
DEPTH_STEP = 2.0**-18  # about 4 µm
SHEAR_STIFFNESS = 5000.0  # N/m, under a light load
MOST_SHEAR = 0.0025  # the gel stiffens towards this displacement
MARKER_ROWS = 7
MARKER_COLUMNS = 9
MARKER_RADIUS = 0.00055
MARKER_DARKNESS = 0.8
CELLS = 3  # along each side of a marker's share of the gel, for finding the contact patch
LIGHTS = ((1.0, 0.0), (-0.5, 0.866), (-0.5, -0.866))  # the directions of the red, green and blue ones
RESTING_COLOUR = (128.0, 142.0, 150.0)


@jit
def indent(contacts: np.ndarray, pad: int, side: float, shapes: Shapes, out: np.ndarray) -> None:
    """Fills `out` with how far the geoms that touch `pad` reach into it. `contacts` are pairs of geoms."""
    positions = shapes.positions
    rotations = shapes.rotations
    scratch = np.empty(SCRATCH_SIZE)
    rows, columns = out.shape
    out[:] = 0.0
    touching = np.zeros(len(shapes.kinds), np.bool_)
    for first, second in contacts:
        if first == pad:
            touching[second] = True
        elif second == pad:
            touching[first] = True
    for geom in np.flatnonzero(touching):
        kind = shapes.kinds[geom]
        half = vec_at(shapes.half_extents[geom], 0)
        centre, axes = geom_view(positions[geom], rotations[geom], positions[pad], rotations[pad])
        back = combine(centre, 1.0, axes[0], side * THICKNESS / 2)
        ray = scale(axes[0], -side)
        for row in range(rows):
            start = combine(back, 1.0, axes[1], _place(row, rows, HEIGHT))
            for column in range(columns):
                origin = combine(start, 1.0, axes[2], side * _place(column, columns, WIDTH))
                if kind == MESH:
                    distance, _ = hit_mesh(shapes, int(geom), origin, ray, scratch)
                else:
                    distance = hit(kind, origin, ray, half)
                out[row, column] = max(out[row, column], THICKNESS - distance if distance > 0.0 else 0.0)


@jit
def spread(values: np.ndarray, length: float) -> None:
    """Raises each value, in place, to the greatest of the others that is left after fading with distance.

    An elastic layer on a rigid back lies so: it follows what presses it, and relaxes exponentially from where it parts.
    """
    rows, columns = values.shape
    down = HEIGHT / rows
    across = WIDTH / columns
    vertical = math.exp(-down / length)
    level = math.exp(-across / length)
    diagonal = math.exp(-math.hypot(down, across) / length)
    for view in (values[:, ::1], values[::-1, ::-1]):
        for row in range(rows):
            above = view[max(row - 1, 0)]
            carried = 0.0
            for column in range(columns):
                beside = max(above[max(column - 1, 0)], above[min(column + 1, columns - 1)])
                carried = max(max(view[row, column], vertical * above[column], diagonal * beside), level * carried)
                view[row, column] = carried


@jit
def depths(contacts: np.ndarray, pads: tuple[int, int], shapes: Shapes, rows: int, columns: int) -> np.ndarray:
    """Returns both gels' indentation in metres, (2, rows, columns)."""
    surface = np.empty((rows, columns))
    result = np.empty((2, rows, columns), np.float32)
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
    shapes: Shapes,
    contacts: np.ndarray,
    points: np.ndarray,
    frames: np.ndarray,
    loads: np.ndarray,
) -> tuple[float, float, float]:
    """Returns the force on a gel, down and across, and the moment about its centre that turns down towards across.

    `loads` has each contact's wrench on its second geom, in the contact's frame.
    """
    force = (0.0, 0.0, 0.0)
    moment = (0.0, 0.0, 0.0)
    for i in range(len(contacts)):
        if contacts[i, 1] == pad:
            sign = 1.0
        elif contacts[i, 0] == pad:
            sign = -1.0
        else:
            continue
        frame = mat_of(frames[i])
        push = scale(apply_transposed(frame, vec_at(loads[i], 0)), sign)
        turn = scale(apply_transposed(frame, vec_at(loads[i], 3)), sign)
        force = add(force, push)
        moment = add(moment, add(turn, cross(sub(points[i], shapes.positions[pad]), push)))
    axes = mat_of(shapes.rotations[pad])
    force = apply_transposed(axes, force)
    moment = apply_transposed(axes, moment)
    return force[1], side * force[2], side * moment[0]


@jit
def marker_places(patch: np.ndarray, load: tuple[float, float, float]) -> np.ndarray:
    """Finds where the markers are. Under the contact patch, the surface shifts and turns as one with the load.

    Args:
        patch: 1 where something touches and 0 elsewhere, in CELLS × CELLS cells for each marker. It is overwritten.
        load: As `traction` gives it.

    Returns:
        (MARKER_ROWS, MARKER_COLUMNS, 2), each marker's place.
    """
    rows, columns = patch.shape
    force_down, force_across, moment = load
    # The patch's centroid (y, x), and its mean square distance from the image's centre.
    cells = 0.0
    y = 0.0
    x = 0.0
    square = 0.0
    for row, column in np.ndindex(rows, columns):
        weight = patch[row, column]
        down = _place(row, rows, HEIGHT)
        across = _place(column, columns, WIDTH)
        cells += weight
        y += weight * down
        x += weight * across
        square += weight * (down**2 + across**2)
    y /= max(cells, 1.0)
    x /= max(cells, 1.0)
    square /= max(cells, 1.0)
    twist = (moment - y * force_across + x * force_down) / (square - y * y - x * x + SHEAR_SKIRT**2)
    spread(patch, SHEAR_SKIRT)
    places = np.empty((MARKER_ROWS, MARKER_COLUMNS, 2))
    for row, column in np.ndindex(MARKER_ROWS, MARKER_COLUMNS):
        down = _place(row, MARKER_ROWS, HEIGHT)
        across = _place(column, MARKER_COLUMNS, WIDTH)
        pull_down = force_down - twist * (across - x)
        pull_across = force_across + twist * (down - y)
        stiffness = math.hypot(SHEAR_STIFFNESS, math.hypot(pull_down, pull_across) / MOST_SHEAR)
        give = patch[CELLS * row + CELLS // 2, CELLS * column + CELLS // 2] / stiffness
        places[row, column, 0] = down + give * pull_down
        places[row, column, 1] = across + give * pull_across
    return places


@jit_nogil
def light(surface: np.ndarray, image: np.ndarray) -> None:
    """Fills `image`. A slope takes the colour of the light that it faces, and a dent's floor is a little dimmer."""
    rows, columns = surface.shape
    for row in range(rows):
        above = surface[max(row - 1, 0)]
        below = surface[min(row + 1, rows - 1)]
        down = _place(row, rows, 1.0)
        for column in range(columns):
            slope_down = (below[column] - above[column]) * (rows / (2 * HEIGHT))
            rise = surface[row, min(column + 1, columns - 1)] - surface[row, max(column - 1, 0)]
            slope_across = rise * (columns / (2 * WIDTH))
            gain = 0.8 / math.sqrt(1.0 + slope_down**2 + slope_across**2)
            facing_down = 0.2 * down - gain * slope_down
            facing_across = 0.2 * _place(column, columns, 1.0) - gain * slope_across
            level = 1.0 - 0.6 / THICKNESS * surface[row, column]
            for c in range(3):
                value = RESTING_COLOUR[c] * (level + facing_down * LIGHTS[c][0] + facing_across * LIGHTS[c][1])
                image[row, column, c] = min(max(value, 0.0), 255.0)


@jit
def draw_markers(places: np.ndarray, image: np.ndarray) -> None:
    """Draws the markers as dark discs whose rims fade over a pixel, so that moves of less than a pixel show."""
    rows, columns, _ = image.shape
    down = HEIGHT / rows
    across = WIDTH / columns
    reach = MARKER_RADIUS + max(down, across) / 2
    for y, x in places.reshape(-1, 2):
        top = (y - reach) / down + (rows - 1) / 2
        left = (x - reach) / across + (columns - 1) / 2
        for row in range(max(math.ceil(top), 0), min(int(top + 2 * reach / down) + 1, rows)):
            for column in range(max(math.ceil(left), 0), min(int(left + 2 * reach / across) + 1, columns)):
                distance = math.sqrt((_place(row, rows, HEIGHT) - y) ** 2 + (_place(column, columns, WIDTH) - x) ** 2)
                cover = min(max((reach - distance) / max(down, across), 0.0), 1.0)
                for c in range(3):
                    image[row, column, c] = image[row, column, c] * (1.0 - MARKER_DARKNESS * cover)


@jit
def _place(index: int, count: int, length: float) -> float:
    """Returns the place of the middle of a pixel, one of `count` along `length`."""
    return (index + 0.5 - count / 2) * (length / count)
