"""Kernels for the RMSD after the best rotation, by the quaternion characteristic polynomial (QCP).

Two centred structures with sums of squares Ga and Gb and 3 × 3 covariance M deviate by Ga + Gb - 2λ, where
λ, their overlap, is the largest root of (λ² - F)² - 8Dλ - 4Q. F and Q are the sums of squares of M and of its
cofactors, and D is its determinant. Matrices travel as tuples of nine numbers, which stay in registers.
"""

from typing import Any

import numpy as np

from foldsift.arrays import Coordinates, Floats, Indices
from foldsift.kernels import FAST, kernel

Matrix = tuple[Any, ...]

_TINY = np.float32(1e-30)
_DOUBT = np.float32(2e-6)  # Far above the rounding of a single-precision sum over an outline.


@kernel(fastmath=FAST)
def _cofactors(m: Matrix) -> Matrix:
    a, b, c, d, e, f, g, h, i = m
    return (
        e * i - f * h, f * g - d * i, d * h - e * g,
        c * h - b * i, a * i - c * g, b * g - a * h,
        b * f - c * e, c * d - a * f, a * e - b * d,
    )  # fmt: skip


@kernel(fastmath=FAST)
def _dot(m: Matrix, n: Matrix) -> Any:
    return (
        m[0] * n[0] + m[1] * n[1] + m[2] * n[2]
        + m[3] * n[3] + m[4] * n[4] + m[5] * n[5]
        + m[6] * n[6] + m[7] * n[7] + m[8] * n[8]
    )  # fmt: skip


@kernel(fastmath=FAST)
def _newton(root: Any, f: Any, q: Any, d: Any) -> tuple[Any, Any]:
    """The step down to the largest root, and a quarter of the slope."""
    excess = root * root - f
    slope = max(root * excess - (d + d), _TINY)
    return (np.float32(0.25) * excess * excess - (d + d) * root - q) / slope, slope


@kernel(fastmath=FAST)
def _covariance(a: Coordinates, i: int, b: Coordinates, j: int, zero: Any) -> tuple[Matrix, Any]:
    """That of `a[i]` and `b[j]`, and their sum of squares, in the precision of `zero`."""
    xx = xy = xz = yx = yy = yz = zx = zy = zz = squares = zero
    for k in range(a.shape[2]):
        x, y, z = zero + a[i, 0, k], zero + a[i, 1, k], zero + a[i, 2, k]
        u, v, w = zero + b[j, 0, k], zero + b[j, 1, k], zero + b[j, 2, k]
        xx, xy, xz = xx + x * u, xy + x * v, xz + x * w
        yx, yy, yz = yx + y * u, yy + y * v, yz + y * w
        zx, zy, zz = zx + z * u, zy + z * v, zz + z * w
        squares += x * x + y * y + z * z + u * u + v * v + w * w
    return (xx, xy, xz, yx, yy, yz, zx, zy, zz), squares


@kernel(fastmath=FAST)
def beyond(a: Coordinates, i: int, b: Coordinates, j: int, limit: float) -> bool:
    """True only if the RMSD of `a[i]` and `b[j]` exceeds `limit`. Close calls give False.

    Nothing is solved: the polynomial and its derivatives are all positive only above its largest root.
    """
    m, squares = _covariance(a, i, b, j, np.float32(0))
    cofactors = _cofactors(m)
    f, q = _dot(m, m), _dot(cofactors, cofactors)
    d = m[0] * cofactors[0] + m[1] * cofactors[1] + m[2] * cofactors[2]
    root = np.float32(squares - a.shape[2] * limit * limit) * np.float32(0.5)
    excess = root * root - f
    return (
        (root > 0)
        & (3 * root * root > f)
        & (root * excess > d + d)
        & (excess * excess - 8 * d * root - 4 * q > _DOUBT * squares**4)
    )


@kernel(fastmath=FAST)
def pair(a: Coordinates, i: int, b: Coordinates, j: int) -> float:
    """The RMSD of `a[i]` and `b[j]`, in double precision."""
    m, squares = _covariance(a, i, b, j, 0.0)
    cofactors = _cofactors(m)
    f, q = _dot(m, m), _dot(cofactors, cofactors)
    # The cofactors' cofactors are D times M. This D stays accurate where the atoms lie nearly on a line.
    d = _dot(_cofactors(cofactors), m) / (f + _TINY)
    root = min(squares / 2, np.sqrt(f + 2 * np.sqrt(q + 2 * max(d, 0.0) * np.sqrt(3 * f))))
    last = root
    for _ in range(60):
        step, slope = _newton(root, f, q, d)
        if slope < 1e-14 * f * root or not 1e-15 * root < step < last:  # Only rounding is left.
            break
        root, last = root - step, step
    deviation = squares - 2 * root
    return np.sqrt(deviation / a.shape[2]) if deviation > 1e-14 * squares else 0.0


@kernel
def exact(a: Coordinates, rows: Indices, b: Coordinates, columns: Indices, out: Floats) -> None:
    """The RMSD of each `a[rows[k]]` and `b[columns[k]]` in double precision. Both are (n, 3, atoms)."""
    for k in range(len(rows)):
        out[k] = pair(a, rows[k], b, columns[k])


@kernel(fastmath=FAST)
def estimate(
    covariances: Floats, rows: Floats, columns: Floats, atoms: int, within: float, out: Floats
) -> None:
    """RMSDs (r, c) `within` so many Å, or -1 where the precision of `covariances` cannot promise that.

    `covariances` is (r, 9, c), and `rows` and `columns` are sums of squares. The inner loop has no branch,
    so it runs on many pairs at once.
    """
    one, two, tolerance = np.float32(1), np.float32(2), np.float32(within)
    per_atom, rounding = np.float32(1 / atoms), np.finfo(covariances.dtype).eps
    sum_rounding = rounding * np.float32(2 + np.sqrt(atoms) / 4)
    for i in range(len(rows)):
        c, row = covariances[i], rows[i]
        for j in range(len(columns)):
            squares = row + columns[j] + _TINY
            s = two / squares
            m = (
                s * c[0, j], s * c[1, j], s * c[2, j],
                s * c[3, j], s * c[4, j], s * c[5, j],
                s * c[6, j], s * c[7, j], s * c[8, j],
            )  # fmt: skip
            cofactors = _cofactors(m)
            f, q = _dot(m, m), _dot(cofactors, cofactors)
            d = m[0] * cofactors[0] + m[1] * cofactors[1] + m[2] * cofactors[2]
            root = np.sqrt(f + two * np.sqrt(q + two * max(d, _TINY)))
            for _ in range(5):
                root -= _newton(root, f, q, d)[0]
            step, slope = _newton(root, f, q, d)
            distance = np.sqrt(max(one - root + step, _TINY) * squares * per_atom)
            error = two * abs(step) + sum_rounding + rounding * f / slope
            trusted = error * squares * per_atom < tolerance * max(distance + distance, tolerance)
            out[i, j] = distance if trusted & (root > 0) else -one
