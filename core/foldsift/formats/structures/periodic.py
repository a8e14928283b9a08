"""Molecules that a periodic box has cut apart."""

from functools import lru_cache
from itertools import pairwise, product

import numpy as np

from foldsift.arrays import Coordinates, Floats, Indices, Mask
from foldsift.formats.structures.layout import Layout
from foldsift.formats.structures.member import number
from foldsift.kernels import kernel

_SMALLEST_EDGE = 12.0
"""Å. A smaller box is a placeholder, such as the unit cube in the files of predictors."""
_LARGEST_EDGE = 1e6
_BREAK = 15.0
"""Å between neighbouring CA atoms that no bond explains."""
_NEIGHBOURS = np.array(list(product((0, -1, 1), repeat=3)), np.float32)


def edges(lengths: Floats, angles: Floats) -> Floats:
    """(n, 3, 3) edge vectors, from (n, 3) lengths and angles in degrees."""
    cos_a, cos_b, cos_c = np.cos(np.radians(angles)).T
    zero = np.zeros(len(angles))
    with np.errstate(all="ignore"):
        sin_c = np.sqrt(1 - cos_c**2)
        tilt = (cos_a - cos_b * cos_c) / sin_c
        unit = [[zero + 1, zero, zero], [cos_c, sin_c, zero], [cos_b, tilt, np.sqrt(1 - cos_b**2 - tilt**2)]]
        return (np.transpose(unit, (2, 0, 1)) * lengths[:, :, None]).astype(np.float32)


@lru_cache(16)
def box_edges(cell: bytes) -> Floats | None:
    """From the six numbers of a CRYST1 line."""
    values = np.array([[number(value) for value in cell.split()]])
    return edges(values[:, :3], values[:, 3:])[0] if values.size == 6 else None


def is_box(boxes: Floats) -> Mask:
    large = np.diagonal(boxes, axis1=1, axis2=2).min(axis=1) >= _SMALLEST_EDGE
    sound = large & (np.abs(boxes).max(axis=(1, 2)) < _LARGEST_EDGE)
    sound[sound] = np.linalg.det(boxes[sound]) > _SMALLEST_EDGE**3 / 2
    return sound


def make_whole(points: Coordinates, frames: Indices, boxes: Floats, layout: Layout) -> Mask:
    """Put each residue of these frames beside the one before it, and each chain beside those before it.

    Atoms move by whole edges only, so a frame that was whole keeps its exact coordinates. Gives the others.
    """
    inverse, ca, moved = np.linalg.inv(boxes), layout.ca, np.zeros(len(frames), bool)
    _follow(points, frames, boxes, inverse, ca[1:][layout.bonded], ca[:-1][layout.bonded], moved)
    for start, stop in pairwise([*np.flatnonzero(~layout.bonded) + 1, len(ca)]):
        earlier, chain = (points.take(atoms, axis=1)[frames] for atoms in (ca[:start], ca[start:stop]))
        apart = _centres(chain) - _centres(earlier)
        shifts = (np.rint(apart @ inverse) + _NEIGHBOURS) @ boxes
        shift = shifts[np.arange(len(frames)), np.linalg.norm(apart - shifts, axis=2).argmin(axis=1)]
        for i in np.flatnonzero(shift.any(axis=1)):
            if not _touch(earlier[i], chain[i]):
                points[frames[i], ca[start:stop]], moved[i] = chain[i] - shift[i], True
    _follow(points, frames, boxes, inverse, np.arange(points.shape[1]), ca[layout.residue_of], moved)
    return moved


@kernel
def _follow(
    points: Coordinates,
    frames: Indices,
    boxes: Floats,
    inverse: Floats,
    atoms: Indices,
    anchors: Indices,
    moved: Mask,
) -> None:
    """Moves each atom in turn to its image that is nearest to its anchor."""
    for i in range(len(frames)):
        frame, box, to_box = points[frames[i]], boxes[i], inverse[i]
        near = np.inf  # along each axis, an atom this near is in the right image
        for edge in range(3):
            near = min(near, 0.5 / (abs(to_box[0, edge]) + abs(to_box[1, edge]) + abs(to_box[2, edge])))
        for j in range(len(atoms)):
            atom, anchor = np.uintp(atoms[j]), np.uintp(anchors[j])
            x, y, z = (
                frame[atom, 0] - frame[anchor, 0],
                frame[atom, 1] - frame[anchor, 1],
                frame[atom, 2] - frame[anchor, 2],
            )
            if max(abs(x), abs(y), abs(z)) < near:
                continue
            for edge in range(3):
                steps = np.rint(x * to_box[0, edge] + y * to_box[1, edge] + z * to_box[2, edge])
                moved[i] |= steps != 0
                for axis in range(3):
                    frame[atom, axis] -= steps * box[edge, axis]


def _centres(ca: Coordinates) -> Coordinates:
    """(n, 1, 3). A product is several times faster than a mean over the middle axis."""
    return np.full((1, ca.shape[1]), 1 / ca.shape[1], np.float32) @ ca


def _touch(a: Coordinates, b: Coordinates) -> bool:
    a, b = a[::2], b[::2]
    return bool(((a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T).min() < 10.0**2)


def wrapped(points: Coordinates, layout: Layout, simulated: Mask) -> Mask:
    """Which members a box has cut, as opposed to those that were modelled with gaps.

    A box breaks a chain by the length of one edge, there and back. Among `simulated` members, any
    broken bond that another frame has whole shows it.
    """
    bonds = np.abs(np.diff(points.take(layout.ca, axis=1), axis=1))
    if bonds.max(initial=0) < _BREAK:
        return np.zeros(len(points), bool)
    longest = np.maximum(np.maximum(bonds[..., 0], bonds[..., 1]), bonds[..., 2])
    broken = (longest >= _BREAK) & layout.bonded
    along_edge = broken.copy()
    along_edge[broken] = np.sort(bonds[broken])[:, 1] < 4
    repeated = along_edge & (longest > np.where(along_edge, longest, 0).max(axis=1, keepdims=True) - 8)
    sometimes = (broken & (longest < 5).any(axis=0)).any(axis=1)
    return (repeated.sum(axis=1) >= 2) | (simulated & sometimes)
