"""Turns a depth image into colour: textures, diffuse light and shadows."""

from typing import NamedTuple

import numpy as np

from wrenchbench.common.jit import jit, jit_nogil
from wrenchbench.controllers.frames import apply_transposed, combine, dot, mat_of, scale, sub, vec_at
from wrenchbench.envs.sim.rendering.raycast import (
    MESH,
    SCRATCH_SIZE,
    Pinhole,
    Shapes,
    cast,
    first_ray,
    geom_view,
    hit_mesh,
    normal_at,
)

AMBIENT = 0.42
SUNLIGHT = 0.42
HEADLIGHT = 0.2
WHITE = (255.0, 255.0, 255.0)  # of a geom with no texture
BACKGROUND = (206, 212, 220)
SHADOW_BIAS = 0.004  # m

# The columns of `Surfaces.textures`.
ADDRESS = 0  # of the texture's first texel, or -1 for none
COLUMNS = 1
ROWS = 2
DENSITY_X = 3  # texels a metre
DENSITY_Y = 4


class Surfaces(NamedTuple):
    """How a world's geoms look."""

    sun: np.ndarray  # (3,), the direction towards the light
    colours: np.ndarray  # (geoms, 4), RGBA from 0 to 1
    textures: np.ndarray  # (geoms, 5)
    texels: np.ndarray  # all the textures' bytes, end to end


@jit_nogil
def shade(
    depth: np.ndarray,
    seen: np.ndarray,
    sunlit: np.ndarray,
    shapes: Shapes,
    camera: Pinhole,
    surfaces: Surfaces,
) -> np.ndarray:
    """Colours a depth image. A texture is projected along the geom's z axis, onto its upper half.

    Args:
        depth: (height, width), as `raycast.cast` gives it.
        seen: (height, width), each pixel's geom or -1.
        sunlit: (height, width), how much of the sun reaches each pixel, from 0 to 1.
        shapes: The world's geoms.
        camera: The one that took `depth`.
        surfaces: How the geoms look.

    Returns:
        A (height, width, 3) `uint8` RGB image.
    """
    height, width = depth.shape
    focal = camera.focal
    textures = surfaces.textures
    texels = surfaces.texels
    scratch = np.empty(SCRATCH_SIZE)
    image = np.empty((height, width, 3), np.uint8)
    for row in range(height):
        end = 0
        while end < width:
            # A run of pixels on one geom shares its set-up.
            start = end
            geom = seen[row, end]
            while end < width and seen[row, end] == geom:
                end += 1
            if geom < 0:
                for column in range(start, end):
                    image[row, column, 0], image[row, column, 1], image[row, column, 2] = BACKGROUND
                continue
            kind = shapes.kinds[geom]
            half = vec_at(shapes.half_extents[geom], 0)
            colour = vec_at(surfaces.colours[geom], 0)
            address = int(textures[geom, ADDRESS])
            columns = int(textures[geom, COLUMNS])
            rows = int(textures[geom, ROWS])
            origin, view = geom_view(shapes.positions[geom], shapes.rotations[geom], camera.position, camera.rotation)
            light = apply_transposed(mat_of(shapes.rotations[geom]), surfaces.sun)
            ray = first_ray(view, focal, row, height, width)
            across = scale(view[0], 1.0 / focal)
            for column in range(start, end):
                point = combine(origin, 1.0, combine(ray, 1.0, across, column), depth[row, column])
                if kind == MESH:
                    _, normal = hit_mesh(shapes, geom, origin, combine(ray, 1.0, across, column), scratch)
                else:
                    normal = normal_at(kind, half, point)
                level = AMBIENT + SUNLIGHT * sunlit[row, column] * max(dot(normal, light), 0.0)
                level += HEADLIGHT * max(dot(normal, view[2]), 0.0)
                red, green, blue = WHITE
                if address >= 0 and point[2] > -1e-6:
                    u = np.uint32(abs(point[0] + half[0]) * textures[geom, DENSITY_X]) % np.uint32(columns)
                    v = np.uint32(abs(point[1] + half[1]) * textures[geom, DENSITY_Y]) % np.uint32(rows)
                    texel = address + 3 * (np.int64(v) * columns + np.int64(u))
                    red = texels[texel]
                    green = texels[texel + 1]
                    blue = texels[texel + 2]
                image[row, column, 0] = min(level * colour[0] * red, 255.0)
                image[row, column, 1] = min(level * colour[1] * green, 255.0)
                image[row, column, 2] = min(level * colour[2] * blue, 255.0)
    return image


@jit_nogil
def draw_without_shadows(
    geoms: np.ndarray, shapes: Shapes, camera: Pinhole, surfaces: Surfaces, height: int, width: int
) -> np.ndarray:
    """Casts rays at `geoms` and shades the result in one call, since passing named tuples from Python takes time."""
    depth, seen = cast(geoms, shapes, camera, height, width)
    sunlit = np.ones((height, width), np.float32)
    return shade(depth, seen, sunlit, shapes, camera, surfaces)


@jit
def sunlit_share(depth: np.ndarray, camera: Pinhole, light_depth: np.ndarray, light: Pinhole) -> np.ndarray:
    """Returns, for each pixel, the share of the 2×2 nearest rays from the light that get as far as its point."""
    height, width = depth.shape
    size = len(light_depth)
    view = mat_of(camera.rotation)
    light_view = mat_of(light.rotation)
    share = np.ones((height, width), np.float32)
    for row in range(height):
        ray = first_ray(view, camera.focal, row, height, width)
        for column in range(width):
            point = combine(camera.position, 1.0, combine(ray, 1.0, view[0], column / camera.focal), depth[row, column])
            x, y, z = apply_transposed(light_view, sub(point, light.position))
            v = (size - 1) / 2 + light.focal * y / z
            u = (size - 1) / 2 - light.focal * x / z
            if z < 0.0 and 0.0 <= v < size - 1 and 0.0 <= u < size - 1:
                for corner in range(4):
                    if light_depth[int(v) + corner // 2, int(u) + corner % 2] < -z - SHADOW_BIAS:
                        share[row, column] -= 0.25
    return share


@jit
def halve(image: np.ndarray) -> np.ndarray:
    """Returns an image of half the height and width, with the mean of every 2×2 pixels."""
    small = np.empty((image.shape[0] // 2, image.shape[1] // 2, 3), np.uint8)
    for row, column, c in np.ndindex(small.shape):
        y = 2 * row
        x = 2 * column
        total = 2 + image[y, x, c] + image[y, x + 1, c] + image[y + 1, x, c] + image[y + 1, x + 1, c]  # 2 rounds it
        small[row, column, c] = total // 4
    return small
