"""Depth images of MuJoCo's primitives and meshes. Each geom is tested only inside its box on the screen.

This is several times faster than `mj_multiRay`, which the tests hold it to. Hit functions work in the geom's frame and
return the multiple of `ray` at which it first enters the geom, or MISS.
"""

import math
from typing import NamedTuple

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
PLANE = int(_KINDS.mjGEOM_PLANE)
SPHERE = int(_KINDS.mjGEOM_SPHERE)
CAPSULE = int(_KINDS.mjGEOM_CAPSULE)
ELLIPSOID = int(_KINDS.mjGEOM_ELLIPSOID)
CYLINDER = int(_KINDS.mjGEOM_CYLINDER)
BOX = int(_KINDS.mjGEOM_BOX)
MESH = int(_KINDS.mjGEOM_MESH)
DRAWABLE = (PLANE, SPHERE, CAPSULE, ELLIPSOID, CYLINDER, BOX, MESH)
MISS = 1e30

# Where `hit_mesh` keeps its three vectors in its scratch array.
_POINT = 0
_RAY = 3
_NORMAL = 6
SCRATCH_SIZE = 9


class Shapes(NamedTuple):
    """A world's geoms as rays are cast at them. The poses are live views of its data."""

    kinds: np.ndarray  # (geoms,), MuJoCo's geom types
    half_extents: np.ndarray  # (geoms, 3), of a box about each geom's origin that holds it
    positions: np.ndarray  # (geoms, 3), in the base frame
    rotations: np.ndarray  # (geoms, 9), row by row
    mj_ray_mesh: int  # the address of MuJoCo's `mj_rayMesh`
    model: int  # the address of the mjModel
    data: int  # the address of the mjData


class Pinhole(NamedTuple):
    """A pinhole camera with MuJoCo's axes: x to the right, y up, and looking along -z."""

    position: np.ndarray  # (3,), in the base frame
    rotation: np.ndarray  # (9,), row by row
    focal: float  # pixels


@jit
def _slab(origin: float, ray: float, half: float) -> tuple[float, float]:
    """Returns where a ray enters and leaves the space between two parallel planes."""
    inverse = 1.0 / (ray + 1e-30)
    return -origin * inverse - half * abs(inverse), -origin * inverse + half * abs(inverse)


@jit
def _ball(origin: Vec, ray: Vec, radius: float) -> tuple[float, float]:
    """Returns where a ray enters and leaves a ball about the origin."""
    a = dot(ray, ray) + 1e-30
    b = dot(origin, ray)
    discriminant = b * b - a * (dot(origin, origin) - radius * radius)
    root = math.sqrt(abs(discriminant))
    inverse = 1.0 / a
    enters = (-b - root) * inverse if discriminant >= 0.0 else MISS
    return enters, (root - b) * inverse


@jit
def _hit_box(origin: Vec, ray: Vec, half: Vec) -> float:
    enters_x, leaves_x = _slab(origin[0], ray[0], half[0])
    enters_y, leaves_y = _slab(origin[1], ray[1], half[1])
    enters_z, leaves_z = _slab(origin[2], ray[2], half[2])
    entry = max(enters_x, enters_y, enters_z)
    return entry if entry <= min(leaves_x, leaves_y, leaves_z) else MISS


@jit
def _hit_ellipsoid(origin: Vec, ray: Vec, half: Vec) -> float:
    x = 1.0 / half[0]
    y = 1.0 / half[1]
    z = 1.0 / half[2]
    entry, _ = _ball((origin[0] * x, origin[1] * y, origin[2] * z), (ray[0] * x, ray[1] * y, ray[2] * z), 1.0)
    return entry


@jit
def _hit_cylinder(origin: Vec, ray: Vec, radius: float, half_length: float) -> float:
    enters_side, leaves_side = _ball((origin[0], origin[1], 0.0), (ray[0], ray[1], 0.0), radius)
    enters_ends, leaves_ends = _slab(origin[2], ray[2], half_length)
    entry = max(enters_side, enters_ends)
    return entry if entry <= min(leaves_side, leaves_ends) else MISS


@jit
def _hit_capsule(origin: Vec, ray: Vec, radius: float, half_length: float) -> float:
    # Only the ball at the point of the axis nearest to where the ray enters the endless cylinder can be hit first.
    side, _ = _ball((origin[0], origin[1], 0.0), (ray[0], ray[1], 0.0), radius)
    height = min(max(origin[2] + side * ray[2], -half_length), half_length)
    entry, _ = _ball((origin[0], origin[1], origin[2] - height), ray, radius)
    return entry


@jit
def hit_mesh(shapes: Shapes, geom: int, origin: Vec, ray: Vec, scratch: np.ndarray) -> tuple[float, Vec]:
    """Returns where a ray first enters a mesh, and the normal there. `scratch` has room for SCRATCH_SIZE values."""
    axes = mat_of(shapes.rotations[geom])
    put_vec(scratch, _POINT, add(shapes.positions[geom], apply(axes, origin)))
    put_vec(scratch, _RAY, apply(axes, ray))
    start = scratch.ctypes.data
    distance = call_ray(
        shapes.mj_ray_mesh,
        shapes.model,
        shapes.data,
        geom,
        start + _POINT * scratch.itemsize,
        start + _RAY * scratch.itemsize,
        start + _NORMAL * scratch.itemsize,
    )
    normal = apply_transposed(axes, vec_at(scratch, _NORMAL))
    return distance if distance >= 0.0 else MISS, normal


@jit
def hit(kind: int, origin: Vec, ray: Vec, half: Vec) -> float:
    """Returns where a ray first enters a primitive with these half extents, or MISS."""
    if kind == BOX or kind == PLANE:  # noqa: SIM109
        return _hit_box(origin, ray, half)
    if kind == CYLINDER:
        return _hit_cylinder(origin, ray, half[0], half[2])
    if kind == CAPSULE:
        return _hit_capsule(origin, ray, half[0], half[2] - half[0])
    return _hit_ellipsoid(origin, ray, half)


@jit
def normal_at(kind: int, half: Vec, p: Vec) -> Vec:
    """Returns the outward normal at the point `p` of a primitive's surface, in the geom's frame."""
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
    """Returns the rows and columns that can show a geom, as (top, bottom, left, right)."""
    top = MISS
    bottom = -MISS
    left = MISS
    right = -MISS
    in_front = 0
    for corner in range(8):
        point = (  # each bit of `corner` chooses a side
            half[0] if corner & 1 else -half[0],
            half[1] if corner & 2 else -half[1],
            half[2] if corner & 4 else -half[2],
        )
        x, y, z = apply_transposed(view, sub(point, origin))
        if z < -1e-6:
            in_front += 1
            row = height / 2 + focal * y / z
            column = width / 2 - focal * x / z
            top = min(top, row)
            bottom = max(bottom, row)
            left = min(left, column)
            right = max(right, column)
    if in_front == 0:
        return 0, 0, 0, 0
    if in_front < 8:
        return 0, height, 0, width
    return max(int(top), 0), min(int(bottom) + 1, height), max(int(left), 0), min(int(right) + 1, width)


@jit
def geom_view(position: np.ndarray, rotation: np.ndarray, eye: np.ndarray, axes: np.ndarray) -> tuple[Vec, Mat]:
    """Returns a camera's position `eye` and its `axes` in the frame of a geom at `position` and `rotation`."""
    to_geom = transposed(mat_of(rotation))
    return apply(to_geom, sub(eye, position)), product(to_geom, mat_of(axes))


@jit
def first_ray(view: Mat, focal: float, row: int, height: int, width: int) -> Vec:
    """Returns the ray through a row's first pixel, at unit depth. Each further column adds view[0] / focal."""
    return sub(combine(view[0], (0.5 - width / 2) / focal, view[1], (height / 2 - 0.5 - row) / focal), view[2])


@jit_nogil
def cast(geoms: np.ndarray, shapes: Shapes, camera: Pinhole, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns each pixel's depth along the optical axis in metres, or MISS, and which of `geoms` it shows, or -1."""
    focal = camera.focal
    scratch = np.empty(SCRATCH_SIZE)
    depth = np.full((height, width), MISS)
    seen = np.full((height, width), -1)
    hits = np.empty(width)
    for geom in geoms:
        kind = shapes.kinds[geom]
        half = vec_at(shapes.half_extents[geom], 0)
        origin, view = geom_view(shapes.positions[geom], shapes.rotations[geom], camera.position, camera.rotation)
        top, bottom, left, right = _screen_box(half, origin, view, focal, height, width)
        if right <= left:
            continue
        across = scale(view[0], 1.0 / focal)
        for row in range(top, bottom):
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
                    hits[i], _ = hit_mesh(shapes, geom, origin, combine(start, 1.0, across, i), scratch)
            else:
                for i in range(right - left):
                    hits[i] = _hit_ellipsoid(origin, combine(start, 1.0, across, i), half)
            depths = depth[row, left:right]
            ids = seen[row, left:right]
            for i in range(right - left):
                nearer = (hits[i] > 0.0) & (hits[i] < depths[i])
                depths[i] = hits[i] if nearer else depths[i]
                ids[i] = geom if nearer else ids[i]
    return depth, seen
