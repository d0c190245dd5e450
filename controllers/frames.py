"""Vectors and rotations for compiled code.

A vector is three floats and a matrix is its three columns. Results are tuples, which stay in registers; arguments may
also be arrays. `rotation_matrix` and `rotation_vector` are the same maths for numpy callers.
"""

import math
from typing import Any

import numpy as np

from wrenchbench.common.jit import jit

Vec = tuple[float, float, float]
Mat = tuple[Vec, Vec, Vec]
AnyVec = Any  # a Vec or an array of three floats


@jit
def vec_at(values: np.ndarray, start: int) -> Vec:
    """Returns the three values from `start` on."""
    return values[start], values[start + 1], values[start + 2]


@jit
def put_vec(values: np.ndarray, start: int, v: Vec) -> None:
    """Writes a vector into the three values from `start` on."""
    values[start], values[start + 1], values[start + 2] = v


@jit
def mat_of(m: np.ndarray) -> Mat:
    """Returns the columns of nine values in row-major order, which is how MuJoCo stores them."""
    return (m[0], m[3], m[6]), (m[1], m[4], m[7]), (m[2], m[5], m[8])


@jit
def add(a: AnyVec, b: AnyVec) -> Vec:
    """Returns a + b."""
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@jit
def sub(a: AnyVec, b: AnyVec) -> Vec:
    """Returns a - b."""
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@jit
def scale(a: AnyVec, s: float) -> Vec:
    """Returns the vector a times the number s."""
    return a[0] * s, a[1] * s, a[2] * s


@jit
def combine(a: AnyVec, s: float, b: AnyVec, t: float) -> Vec:
    """Returns a s + b t."""
    return add(scale(a, s), scale(b, t))


@jit
def dot(a: AnyVec, b: AnyVec) -> float:
    """Returns the dot product of a and b."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@jit
def cross(a: AnyVec, b: AnyVec) -> Vec:
    """Returns the cross product a × b."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@jit
def norm(a: AnyVec) -> float:
    """Returns the length of a."""
    return math.sqrt(dot(a, a))


@jit
def unit(a: AnyVec) -> Vec:
    """Returns the direction of a. Zero stays zero."""
    return scale(a, 1.0 / max(norm(a), 1e-300))


@jit
def limit(a: AnyVec, length: float) -> Vec:
    """Returns a, shortened to at most `length`."""
    return scale(a, length / max(norm(a), length))


@jit
def apply(m: Mat, v: AnyVec) -> Vec:
    """Returns the matrix m times the vector v."""
    return add(combine(m[0], v[0], m[1], v[1]), scale(m[2], v[2]))


@jit
def apply_transposed(m: Mat, v: AnyVec) -> Vec:
    """Returns the transpose of m times v, which for a rotation is v in the rotated axes."""
    return dot(m[0], v), dot(m[1], v), dot(m[2], v)


@jit
def product(a: Mat, b: Mat) -> Mat:
    """Returns the matrix product a b."""
    return apply(a, b[0]), apply(a, b[1]), apply(a, b[2])


@jit
def transposed(m: Mat) -> Mat:
    """Returns the transpose of m."""
    return (m[0][0], m[1][0], m[2][0]), (m[0][1], m[1][1], m[2][1]), (m[0][2], m[1][2], m[2][2])


@jit
def from_columns(first: AnyVec, second: AnyVec) -> Mat:
    """Returns the rotation of a 6D representation, by Gram-Schmidt."""
    x = unit(first)
    z = unit(cross(x, second))
    return x, cross(z, x), z


@jit
def exp(rotvec: AnyVec) -> Mat:
    """Returns the rotation of a rotation vector in rad."""
    angle = norm(rotvec)
    x, y, z = unit(rotvec)
    s = math.sin(angle)
    c = math.cos(angle)
    k = 1.0 - c
    return (
        (c + k * x * x, k * x * y + s * z, k * x * z - s * y),
        (k * x * y - s * z, c + k * y * y, k * y * z + s * x),
        (k * x * z + s * y, k * y * z - s * x, c + k * z * z),
    )


@jit
def log(r: Mat) -> Vec:
    """Returns the rotation vector of a rotation, with a length of at most π."""
    sine = scale((r[1][2] - r[2][1], r[2][0] - r[0][2], r[0][1] - r[1][0]), 0.5)
    cosine = 0.5 * (r[0][0] + r[1][1] + r[2][2] - 1.0)
    angle = math.atan2(norm(sine), cosine)
    if cosine > -0.9:
        return scale(unit(sine), angle)
    # Near a half turn the antisymmetric part vanishes, and the symmetric part gives the axis.
    if r[0][0] >= max(r[1][1], r[2][2]):
        k = 0
        basis = (1.0, 0.0, 0.0)
    elif r[1][1] >= r[2][2]:
        k = 1
        basis = (0.0, 1.0, 0.0)
    else:
        k = 2
        basis = (0.0, 0.0, 1.0)
    axis = unit(combine(add(r[k], transposed(r)[k]), 0.5, basis, -cosine))
    return scale(axis, angle if dot(axis, sine) >= 0.0 else -angle)


@jit
def turn_between(start: Mat, end: Mat) -> Vec:
    """Returns the rotation vector, in base axes, that takes `start` to `end`."""
    return log(product(end, transposed(start)))


@jit
def point_in(
    origin: np.ndarray, axes: np.ndarray, start: np.ndarray, rotation: np.ndarray, length: float
) -> tuple[Vec, Vec]:
    """Returns the point `length` along a body's z axis, and that axis, in the frame of `origin` and `axes` (3, 3)."""
    frame = mat_of(axes.ravel())
    along = mat_of(rotation)[2]
    return apply_transposed(frame, sub(combine(start, 1.0, along, length), origin)), apply_transposed(frame, along)


@jit
def rotation_matrix(rotvec: np.ndarray) -> np.ndarray:
    """Returns the (3, 3) matrix of a rotation vector in rad."""
    return np.array(transposed(exp(rotvec)))


@jit
def rotation_vector(matrix: np.ndarray) -> np.ndarray:
    """Returns the rotation vector, (3,) in rad, of a (3, 3) matrix."""
    return np.array(log(mat_of(matrix.ravel())))


@jit
def rotation_from_6d(columns: np.ndarray) -> np.ndarray:
    """Returns the (3, 3) rotation whose first two columns are these six values, once they are made orthonormal."""
    return np.array(transposed(from_columns(vec_at(columns, 0), vec_at(columns, 3))))
