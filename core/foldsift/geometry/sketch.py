"""Two cheap stand-ins for a structure, whose distances never exceed the RMSD.

An *outline* is a centred structure X (atoms × 3) cut to the chain's main modes. It superposes like a
structure, and projection only shortens a deviation.

A *sketch* is a short vector, compared by Euclidean distance. The square root of XXᵀ does not change when X
rotates, and two such roots differ by at most √2 times the structures' least deviation (the Araki-Yamagami
inequality). So the outline's root is cut to its principal components, and the length of what each cut leaves
out joins the vector.
"""

from dataclasses import dataclass

import numpy as np

from foldsift.arrays import Coordinates, Floats, Indices
from foldsift.geometry.centred import Centred
from foldsift.threads import each, spans

_MODES, _COMPONENTS = 16, 60
_MARGIN = 1e-5  # Covers the rounding of a single-precision product.


@dataclass(frozen=True, eq=False)
class Bounds:
    sketcher: "Sketcher"
    sketches: Floats
    """(n, 64) float32: the vector, then 1 and its squared length, as `as_columns` needs them."""
    outlines: Coordinates
    """(n, 3, modes), scaled so that their RMSDs are the bounds."""

    def __getitem__(self, members: Indices) -> "Bounds":
        return Bounds(self.sketcher, self.sketches[members], self.outlines[members])


class Sketcher:
    """Fitted on a sample, which decides how tight the bounds are but never whether they hold."""

    def __init__(self, sample: Centred):
        self.modes = _principal(sample.xyz[:128].reshape(-1, sample.atoms), _MODES)
        self.triangle = np.flatnonzero(np.tri(self.modes.shape[1]))
        roots = self._roots(self._outlines(sample)[0])
        self.mean = roots.mean(axis=0)
        self.components = _principal(roots - self.mean, _COMPONENTS)

    def __call__(self, structures: Centred, activity: str | None = None) -> Bounds:
        n, atoms, modes = len(structures), structures.atoms, self.modes.shape[1]
        sketches = np.empty((n, self.components.shape[1] + 4), np.float32)
        outlines = np.empty((n, 3, modes), np.float32)

        def fill(at: slice) -> None:
            main, beyond_modes = self._outlines(structures[at])
            outlines[at] = main * np.sqrt(modes / atoms)
            inside, beyond_components = _project(self._roots(main) - self.mean, self.components)
            vectors = np.column_stack([inside, np.sqrt(beyond_components), np.sqrt(beyond_modes)])
            vectors /= np.sqrt(atoms)
            squares = (1 - _MARGIN) * np.vecdot(vectors, vectors)
            sketches[at] = np.column_stack([vectors, np.ones(len(vectors)), squares])

        each(fill, spans(n, 256), activity)
        return Bounds(self, sketches, outlines)

    def _outlines(self, structures: Centred) -> tuple[Floats, Floats]:
        """(n, 3, modes), and the squares left out."""
        n = len(structures)
        main, beyond = _project(structures.xyz.reshape(3 * n, -1).astype(np.float64), self.modes)
        return main.reshape(n, 3, -1), beyond.reshape(n, 3).sum(axis=1)

    def _roots(self, outlines: Floats) -> Floats:
        """The distinct entries of each root, scaled to keep its norm over √2."""
        n, _, modes = outlines.shape
        moments, axes = np.linalg.eigh(outlines @ outlines.mT)
        half = (axes * np.maximum(moments, 1e-9)[:, None, :] ** -0.25).mT @ outlines
        roots = (half.mT.copy() @ half).reshape(n, -1).take(self.triangle, axis=1)
        roots[:, self.triangle % (modes + 1) == 0] *= np.sqrt(0.5)
        return roots


def as_columns(sketches: Floats) -> Floats:
    """The matrix for which `others @ matrix` gives lower bounds on squared RMSDs, (others, sketches)."""
    return np.vstack([-2 * sketches[:, :-2].T, sketches[:, -1], sketches[:, -2]])


def _principal(rows: Floats, count: int) -> Floats:
    """Orthonormal columns that span most of `rows`."""
    return np.linalg.svd(rows.astype(np.float64), full_matrices=False)[2][:count].T


def _project(rows: Floats, basis: Floats) -> tuple[Floats, Floats]:
    """Coordinates in the basis, and the squared length that lies outside it."""
    inside = rows @ basis
    return inside, np.maximum(np.vecdot(rows, rows) - np.vecdot(inside, inside), 0)
