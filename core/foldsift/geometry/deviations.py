"""A tight lower bound on the RMSD for ensembles that vibrate about one shape, as MD frames do.

Their neighbours differ by noise in every direction, which no short sketch can hold. But once two structures
are superposed on a common reference, turning one onto the other gains little. With e their plain distance,
a the first's distance from the reference, and j its least radius of gyration about an axis,

    RMSD² ≥ e² (1 - a² / (j (j - e))).

This follows from the Schur complement of the quaternion matrix: the torque between the two is at most a·e,
and the stiffness against turning at least j (j - e). Plain distances take a third of a covariance's products.
"""

from typing import Self

import numpy as np

from foldsift.arrays import Coordinates, Floats, Indices
from foldsift.geometry.centred import Centred
from foldsift.geometry.superposition import rotations
from foldsift.kernels import FAST, kernel
from foldsift.threads import each, spans

_RIGID = 0.2
"""Up to this ratio of a to j, the bound is within a few percent."""
_MARGIN = np.float32(1e-4)  # Covers single-precision rounding, relative and in Å².


class Deviations:
    """How some structures differ from a reference, (3, atoms), once they are superposed on it."""

    def __init__(self, structures: Centred, reference: Coordinates):
        self.xyz, self.reference = structures.xyz, reference
        moments = np.linalg.eigvalsh(reference.astype(np.float64) @ reference.T)
        self.gyration = np.sqrt(max(moments[:2].sum(), 0) / structures.atoms)
        turns = each(lambda at: rotations(reference @ self.xyz[at].mT), spans(len(structures), 1024))
        self.turns = np.concatenate(turns, dtype=np.float32)

    @classmethod
    def if_rigid(cls, structures: Centred, sample: Indices) -> Self | None:
        """From the mean shape, if the sample keeps close to it."""
        some = structures[sample]
        mean = (cls(some, some.xyz[0]).turns @ some.xyz).mean(axis=0)
        trial = cls(some, mean)
        typical = np.median(np.linalg.norm(trial.vectors(np.arange(len(some))), axis=1))
        return cls(structures, mean) if typical < _RIGID * trial.gyration else None

    def vectors(self, members: Indices) -> Floats:
        """(members, 3 × atoms), scaled so that their Euclidean distances are plain RMSDs."""
        out = np.empty((len(members), *self.reference.shape), np.float32)
        _deviate(self.xyz, self.turns, members, self.reference, out)
        return out.reshape(len(members), -1)

    def floors(self, members: Indices, others: Floats) -> Floats:
        """Lower bounds on the squared RMSDs to `others`, which are `vectors` from the same reference."""
        own = self.vectors(members)
        _bound(products := own @ others.T, np.vecdot(own, own), np.vecdot(others, others), self.gyration)
        return products


@kernel(fastmath=FAST)
def _deviate(xyz: Coordinates, turns: Floats, members: Indices, reference: Coordinates, out: Floats) -> None:
    scale = np.float32(xyz.shape[2] ** -0.5)
    for i, member in enumerate(members):
        x, y, z = xyz[member, 0], xyz[member, 1], xyz[member, 2]
        for axis in range(3):
            a, b, c = turns[member, axis, 0], turns[member, axis, 1], turns[member, axis, 2]
            for k in range(len(x)):
                out[i, axis, k] = scale * (a * x[k] + b * y[k] + c * z[k] - reference[axis, k])


@kernel(fastmath=FAST)
def _bound(products: Floats, rows: Floats, columns: Floats, gyration: float) -> None:
    """Turn dot products into bounds, in place. `rows` and `columns` are squared lengths."""
    zero, one = np.float32(0), np.float32(1)
    for i, row in enumerate(rows):
        least = np.float32(max(gyration - np.sqrt(row), 0))
        for j in range(len(columns)):
            squares = row + columns[j] - products[i, j] - products[i, j]
            doubt = _MARGIN * (one + row + columns[j])
            stiffness = least * (least - np.sqrt(squares + doubt))
            products[i, j] = (squares - doubt) * (one - row / stiffness) if stiffness > row else zero
