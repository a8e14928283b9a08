"""Centred structures, and the RMSDs between two sets of them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from foldsift.arrays import Coordinates, Floats, Indices, Mask
from foldsift.errors import InputError
from foldsift.geometry import qcp
from foldsift.kernels import FAST, kernel
from foldsift.threads import each, spans

EXACT_COST = 12
"""One exact RMSD takes as long as about this many in a matrix."""

_TILE_COLUMNS, _TILE_PAIRS = 256, 2**14
_LARGEST = 1e7  # Å from the centre. Squares of far larger numbers overflow single precision.


@dataclass(frozen=True, eq=False)
class Centred:
    xyz: Coordinates
    """(n, 3, atoms), each structure with its centroid at the origin."""
    squares: Floats
    """(n,) sums of squares."""

    @classmethod
    def of(cls, coordinates: Floats, *, overwrite: bool = False) -> Self:
        """From (n, atoms, 3). With `overwrite`, a float32 array is used up in place of a copy."""
        n, atoms, _ = coordinates.shape
        memory = (
            np.require(coordinates, np.float32, ["C", "W"])
            if overwrite
            else np.empty((n, atoms, 3), np.float32)
        )
        xyz, squares = memory.reshape(n, 3, atoms), np.empty(n)
        each(
            lambda at: _centre(np.array(coordinates[at], np.float64, order="C"), xyz[at], squares[at]),
            spans(n, 1 + 2**16 // atoms),
        )
        if not (usable := squares < atoms * _LARGEST**2).all():
            raise InputError(f"Structure {usable.argmin()} has a NaN, infinite or absurdly large coordinate.")
        return cls(xyz, squares)

    def __len__(self) -> int:
        return len(self.xyz)

    def __getitem__(self, index: Any) -> Self:
        return type(self)(self.xyz[index], self.squares[index])

    @property
    def atoms(self) -> int:
        return self.xyz.shape[2]

    def reordered(self, order: Indices) -> Self:
        """With the atoms in another order."""
        return type(self)(self.xyz.take(order, axis=2), self.squares)

    def exact(self, rows: Indices, other: Self, columns: Indices) -> Floats:
        """The RMSD of each `self[rows[k]]` and `other[columns[k]]`, in double precision."""
        out = np.empty(len(rows))
        qcp.exact(self.xyz, rows.astype(np.intp), other.xyz, columns.astype(np.intp), out)
        return out

    def matrix(self, other: Self, out: Floats | None = None, within: float = 5e-4) -> Floats:
        """All RMSDs, (self, other), `within` so many Å.

        One matrix product gives a whole tile's covariances. Single precision serves unless many pairs are
        nearly identical for their size.
        """
        out = np.empty((len(self), len(other)), np.float32) if out is None else out
        for across in spans(len(other), _TILE_COLUMNS):
            columns = other[across]
            packed = columns.xyz.transpose(1, 0, 2).reshape(-1, self.atoms)
            for down in spans(len(self), _TILE_PAIRS // len(columns)):
                rows = self[down]
                i, j = where((tile := rows._estimate(packed, columns.squares, within)) < 0)
                if len(i) * EXACT_COST > 2 * tile.size and packed.dtype == np.float32:
                    packed = packed.astype(np.float64)
                    i, j = where((tile := rows._estimate(packed, columns.squares, within)) < 0)
                tile[i, j] = rows.exact(i, columns, j)
                out[down, across] = tile
        return out

    def _estimate(self, packed: Floats, squares: Floats, within: float) -> Floats:
        tile, precision = np.empty((len(self), len(squares)), np.float32), packed.dtype
        covariances = (self.xyz.reshape(-1, self.atoms) @ packed.T).reshape(len(self), 9, -1)
        rows, columns = self.squares.astype(precision), squares.astype(precision)
        qcp.estimate(covariances, rows, columns, self.atoms, within, tile)
        return tile


def where(mask: Mask) -> tuple[Indices, Indices]:
    """`np.nonzero` of a matrix, many times faster."""
    return np.divmod(np.flatnonzero(mask), mask.shape[1])


@kernel(fastmath=FAST)
def _centre(coordinates: Floats, xyz: Coordinates, squares: Floats) -> None:
    atoms = coordinates.shape[1]
    for i in range(len(coordinates)):
        x = y = z = total = 0.0
        flat = coordinates[i].reshape(3 * atoms)
        for k in range(atoms):
            x, y, z = x + flat[3 * k], y + flat[3 * k + 1], z + flat[3 * k + 2]
        for axis, mean in enumerate((x / atoms, y / atoms, z / atoms)):
            for k in range(atoms):
                xyz[i, axis, k] = flat[3 * k + axis] - mean
                total += np.float64(xyz[i, axis, k]) ** 2
        squares[i] = total
