"""Turns a depth image into colour: textures, diffuse light and shadows."""

import numpy as np

from wrenchbench.common.jit import jit, jit_nogil
from wrenchbench.controllers.frames import apply_transposed, combine, dot, mat_of, scale, sub, vec_at
from wrenchbench.envs.sim.rendering.raycast import MESH, first_ray, geom_view, hit_mesh, normal_at

AMBIENT, SUNLIGHT, HEADLIGHT = 0.42, 0.42, 0.2
BACKGROUND = (206, 212, 220)
SHADOW_BIAS = 0.004  # m


@jit_nogil
def shade(
    depth: np.ndarray,
    seen: np.ndarray,
    sunlit: np.ndarray,
    shapes: tuple,
    eye: np.ndarray,
    axes: np.ndarray,
    focal: float,
    sun: np.ndarray,
    colours: np.ndarray,
    textures: np.ndarray,
    texels: np.ndarray,
) -> np.ndarray:
    """An RGB image. A texture is projected along the geom's z axis, onto its upper half.

    Args:
        sunlit: For each pixel, how much of the sun reaches it.
        sun: The direction towards the light.
        textures: For each geom, its texture's address (or -1), width, height, and texels a metre along x and y.
    """
    height, width = depth.shape
    (kinds, halves, positions, rotations, _), scratch = shapes, np.empty(9)
    image = np.empty((height, width, 3), np.uint8)
    for row in range(height):
        end = 0
        while end < width:
            # A run of pixels on one geom shares its set-up.
            start, geom = end, seen[row, end]
            while end < width and seen[row, end] == geom:
                end += 1
            if geom < 0:
                for column in range(start, end):
                    image[row, column, 0], image[row, column, 1], image[row, column, 2] = BACKGROUND
                continue
            kind, half, colour = kinds[geom], vec_at(halves[geom], 0), vec_at(colours[geom], 0)
            address, columns, rows = int(textures[geom, 0]), int(textures[geom, 1]), int(textures[geom, 2])
            origin, view = geom_view(positions[geom], rotations[geom], eye, axes)
            light = apply_transposed(mat_of(rotations[geom]), sun)
            ray, across = first_ray(view, focal, row, height, width), scale(view[0], 1.0 / focal)
            for column in range(start, end):
                point = combine(origin, 1.0, combine(ray, 1.0, across, column), depth[row, column])
                if kind == MESH:
                    normal = hit_mesh(shapes, geom, origin, combine(ray, 1.0, across, column), scratch)[1]
                else:
                    normal = normal_at(kind, half, point)
                level = AMBIENT + SUNLIGHT * sunlit[row, column] * max(dot(normal, light), 0.0)
                level += HEADLIGHT * max(dot(normal, view[2]), 0.0)
                red = green = blue = 255.0
                if address >= 0 and point[2] > -1e-6:
                    u = np.uint32(abs(point[0] + half[0]) * textures[geom, 3]) % np.uint32(columns)
                    v = np.uint32(abs(point[1] + half[1]) * textures[geom, 4]) % np.uint32(rows)
                    texel = address + 3 * (np.int64(v) * columns + np.int64(u))
                    red, green, blue = texels[texel], texels[texel + 1], texels[texel + 2]
                image[row, column, 0] = min(level * colour[0] * red, 255.0)
                image[row, column, 1] = min(level * colour[1] * green, 255.0)
                image[row, column, 2] = min(level * colour[2] * blue, 255.0)
    return image


@jit
def sunlit_share(
    depth: np.ndarray,
    eye: np.ndarray,
    axes: np.ndarray,
    focal: float,
    light_depth: np.ndarray,
    light_eye: np.ndarray,
    light_axes: np.ndarray,
    light_focal: float,
) -> np.ndarray:
    """For each pixel, the share of the 2×2 nearest rays from the light that get as far as its point."""
    height, width = depth.shape
    size = len(light_depth)
    view, light_view = mat_of(axes), mat_of(light_axes)
    share = np.ones((height, width), np.float32)
    for row in range(height):
        ray = first_ray(view, focal, row, height, width)
        for column in range(width):
            point = combine(eye, 1.0, combine(ray, 1.0, view[0], column / focal), depth[row, column])
            x, y, z = apply_transposed(light_view, sub(point, light_eye))
            v, u = (size - 1) / 2 + light_focal * y / z, (size - 1) / 2 - light_focal * x / z
            if z < 0.0 and 0.0 <= v < size - 1 and 0.0 <= u < size - 1:
                for corner in range(4):
                    if light_depth[int(v) + corner // 2, int(u) + corner % 2] < -z - SHADOW_BIAS:
                        share[row, column] -= 0.25
    return share


@jit
def halve(image: np.ndarray) -> np.ndarray:
    """The mean of every 2×2 pixels."""
    small = np.empty((image.shape[0] // 2, image.shape[1] // 2, 3), np.uint8)
    for row, column, c in np.ndindex(small.shape):
        y, x = 2 * row, 2 * column
        small[row, column, c] = (
            2 + image[y, x, c] + image[y, x + 1, c] + image[y + 1, x, c] + image[y + 1, x + 1, c]
        ) // 4
    return small
