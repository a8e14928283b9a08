"""Moving structures onto a target."""

import numpy as np

from foldsift.arrays import Coordinates, Floats, Indices


def superpose(mobile: Floats, target: Floats, atoms: Indices | None = None) -> Coordinates:
    """Each of `mobile`, (n, atoms, 3), rotated and translated to its least RMSD from `target`, (atoms, 3).

    With `atoms`, the target holds only those, and the others move along.
    """
    fitted = mobile if atoms is None else mobile[:, atoms]
    start, end = fitted.mean(axis=1, keepdims=True, dtype=np.float64), target.mean(axis=0, dtype=np.float64)
    centred = fitted - start
    return ((mobile - start) @ rotations(centred.mT @ (target - end)) + end).astype(np.float32)


def rotations(covariances: Floats) -> Floats:
    """For each XᵀY, (n, 3, 3), the rotation R that brings XR nearest to Y."""
    left, _, right = np.linalg.svd(covariances.astype(np.float64))
    left[np.linalg.det(left @ right) < 0, :, 2] *= -1  # A reflection becomes the nearest rotation.
    return left @ right
