"""Depth images of MuJoCo's primitives and meshes. Each geom is tested only inside its box on the screen.

This is several times faster than `mj_multiRay`, which the tests hold it to. Hit functions work in the geom's frame and
return the multiple of `ray` at which it first enters the geom, or MISS.
"""

import math

import mujoco
import numpy as np

from wrenchbench.common.jit import jit, jit_nogil
from wrenchbench.controllers.frames import (
    Mat,
    Vec,
    add,
    apply,
    apply_transposed,
    combine,
    dot,
    mat_of,
    product,
    put_vec,
    scale,
    sub,
    transposed,
    unit,
    vec_at,
)
from wrenchbench.envs.sim.native import call_ray

_KINDS = mujoco.mjtGeom
PLANE, SPHERE, CAPSULE = int(_KINDS.mjGEOM_PLANE), int(_KINDS.mjGEOM_SPHERE), int(_KINDS.mjGEOM_CAPSULE)
ELLIPSOID, CYLINDER, BOX = int(_KINDS.mjGEOM_ELLIPSOID), int(_KINDS.mjGEOM_CYLINDER), int(_KINDS.mjGEOM_BOX)
MESH = int(_KINDS.mjGEOM_MESH)
DRAWABLE = (PLANE, SPHERE, CAPSULE, ELLIPSOID, CYLINDER, BOX, MESH)
MISS = 1e30


@jit
def _slab(origin: float, ray: float, half: float) -> tuple[float, float]:
    """Where a ray enters and leaves the space between two parallel planes."""
    inverse = 1.0 / (ray + 1e-30)
    return -origin * inverse - half * abs(inverse), -origin * inverse + half * abs(inverse)


@jit
def _ball(origin: Vec, ray: Vec, radius: float) -> tuple[float, float]:
    """Where a ray enters and leaves a ball about the origin."""
    a, b = dot(ray, ray) + 1e-30, dot(origin, ray)
    discriminant = b * b - a * (dot(origin, origin) - radius * radius)
    root, inverse = math.sqrt(abs(discriminant)), 1.0 / a
    return (-b - root) * inverse if discriminant >= 0.0 else MISS, (root - b) * inverse


@jit
def _hit_box(origin: Vec, ray: Vec, half: Vec) -> float:
    x, y, z = _slab(origin[0], ray[0], half[0]), _slab(origin[1], ray[1], half[1]), _slab(origin[2], ray[2], half[2])
    entry = max(x[0], y[0], z[0])
    return entry if entry <= min(x[1], y[1], z[1]) else MISS


@jit
def _hit_ellipsoid(origin: Vec, ray: Vec, half: Vec) -> float:
    x, y, z = 1.0 / half[0], 1.0 / half[1], 1.0 / half[2]
    return _ball((origin[0] * x, origin[1] * y, origin[2] * z), (ray[0] * x, ray[1] * y, ray[2] * z), 1.0)[0]


@jit
def _hit_cylinder(origin: Vec, ray: Vec, radius: float, half_length: float) -> float:
    side, ends = (
        _ball((origin[0], origin[1], 0.0), (ray[0], ray[1], 0.0), radius),
        _slab(origin[2], ray[2], half_length),
    )
    entry = max(side[0], ends[0])
    return entry if entry <= min(side[1], ends[1]) else MISS


@jit
def _hit_capsule(origin: Vec, ray: Vec, radius: float, half_length: float) -> float:
    # Only the ball at the point of the axis nearest to where the ray enters the endless cylinder can be hit first.
    side = _ball((origin[0], origin[1], 0.0), (ray[0], ray[1], 0.0), radius)[0]
    height = min(max(origin[2] + side * ray[2], -half_length), half_length)
    return _ball((origin[0], origin[1], origin[2] - height), ray, radius)[0]


@jit
def hit_mesh(shapes: tuple, geom: int, origin: Vec, ray: Vec, scratch: np.ndarray) -> tuple[float, Vec]:
    """As `hit`, with the normal there. `scratch` has room for nine values."""
    _, _, positions, rotations, (function, model, data) = shapes
    axes, start = mat_of(rotations[geom]), scratch.ctypes.data
    put_vec(scratch, 0, add(positions[geom], apply(axes, origin)))
    put_vec(scratch, 3, apply(axes, ray))
    distance = call_ray(function, model, data, geom, start, start + 24, start + 48)
    return distance if distance >= 0.0 else MISS, apply_transposed(axes, vec_at(scratch, 6))


@jit
def hit(kind: int, origin: Vec, ray: Vec, half: Vec) -> float:
    if kind == BOX or kind == PLANE:  # noqa: SIM109
        return _hit_box(origin, ray, half)
    if kind == CYLINDER:
        return _hit_cylinder(origin, ray, half[0], half[2])
    if kind == CAPSULE:
        return _hit_capsule(origin, ray, half[0], half[2] - half[0])
    return _hit_ellipsoid(origin, ray, half)


@jit
def normal_at(kind: int, half: Vec, p: Vec) -> Vec:
    """The outward normal at a point of the surface, in the geom's frame."""
    if kind == PLANE:
        return 0.0, 0.0, 1.0
    if kind == CAPSULE:
        return unit((p[0], p[1], math.copysign(max(abs(p[2]) - half[2] + half[0], 0.0), p[2])))
    if kind == SPHERE or kind == ELLIPSOID:  # noqa: SIM109
        return unit((p[0] / half[0] ** 2, p[1] / half[1] ** 2, p[2] / half[2] ** 2))
    if abs(p[2]) > half[2] - 1e-7:
        return 0.0, 0.0, math.copysign(1.0, p[2])
    if kind == CYLINDER:
        return p[0] / half[0], p[1] / half[0], 0.0
    if abs(p[0]) > half[0] - 1e-7:
        return math.copysign(1.0, p[0]), 0.0, 0.0
    return 0.0, math.copysign(1.0, p[1]), 0.0


@jit
def _screen_box(half: Vec, origin: Vec, view: Mat, focal: float, height: int, width: int) -> tuple[int, int, int, int]:
    """The rows and columns that can show a geom: (top, bottom, left, right)."""
    top, bottom, left, right = MISS, -MISS, MISS, -MISS
    in_front = 0
    for corner in range(8):
        point = (half[0] * (2 * (corner & 1) - 1), half[1] * ((corner & 2) - 1), half[2] * ((corner & 4) / 2 - 1))
        x, y, z = apply_transposed(view, sub(point, origin))
        if z < -1e-6:
            in_front += 1
            row, column = height / 2 + focal * y / z, width / 2 - focal * x / z
            top, bottom, left, right = min(top, row), max(bottom, row), min(left, column), max(right, column)
    if in_front == 0:
        return 0, 0, 0, 0
    if in_front < 8:
        return 0, height, 0, width
    return max(int(top), 0), min(int(bottom) + 1, height), max(int(left), 0), min(int(right) + 1, width)


@jit
def geom_view(position: np.ndarray, rotation: np.ndarray, eye: np.ndarray, axes: np.ndarray) -> tuple[Vec, Mat]:
    """The camera's position and axes in a geom's frame."""
    to_geom = transposed(mat_of(rotation))
    return apply(to_geom, sub(eye, position)), product(to_geom, mat_of(axes))


@jit
def first_ray(view: Mat, focal: float, row: int, height: int, width: int) -> Vec:
    """The ray through a row's first pixel, scaled to unit depth. Each further column adds view[0] / focal."""
    return sub(combine(view[0], (0.5 - width / 2) / focal, view[1], (height / 2 - 0.5 - row) / focal), view[2])


@jit_nogil
def cast(
    geoms: np.ndarray, shapes: tuple, eye: np.ndarray, axes: np.ndarray, focal: float, height: int, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's depth along the optical axis, and its geom or -1. `shapes` is that of a `World`."""
    (kinds, halves, positions, rotations, _), scratch = shapes, np.empty(9)
    depth, seen, hits = np.full((height, width), MISS), np.full((height, width), -1), np.empty(width)
    for geom in geoms:
        kind, half = kinds[geom], vec_at(halves[geom], 0)
        origin, view = geom_view(positions[geom], rotations[geom], eye, axes)
        top, bottom, left, right = _screen_box(half, origin, view, focal, height, width)
        across = scale(view[0], 1.0 / focal)
        for row in range(top, bottom if right > left else top):
            start = combine(first_ray(view, focal, row, height, width), 1.0, across, left)
            # One plain loop for each shape, so that the compiler vectorises it.
            if kind == BOX or kind == PLANE:  # noqa: SIM109
                for i in range(right - left):
                    hits[i] = _hit_box(origin, combine(start, 1.0, across, i), half)
            elif kind == CYLINDER:
                for i in range(right - left):
                    hits[i] = _hit_cylinder(origin, combine(start, 1.0, across, i), half[0], half[2])
            elif kind == CAPSULE:
                for i in range(right - left):
                    hits[i] = _hit_capsule(origin, combine(start, 1.0, across, i), half[0], half[2] - half[0])
            elif kind == MESH:
                for i in range(right - left):
                    hits[i] = hit_mesh(shapes, geom, origin, combine(start, 1.0, across, i), scratch)[0]
            else:
                for i in range(right - left):
                    hits[i] = _hit_ellipsoid(origin, combine(start, 1.0, across, i), half)
            depths, ids = depth[row, left:right], seen[row, left:right]
            for i in range(right - left):
                nearer = (hits[i] > 0.0) & (hits[i] < depths[i])
                depths[i], ids[i] = hits[i] if nearer else depths[i], geom if nearer else ids[i]
    return depth, seen
