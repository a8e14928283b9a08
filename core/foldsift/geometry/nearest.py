"""The parts of an exact search for the nearest kept member: cells of sketches, and a best-first scan."""

from collections.abc import Iterator

import numpy as np

from foldsift.arrays import Coordinates, Floats, Indices
from foldsift.geometry.qcp import beyond, pair
from foldsift.kernels import FAST, kernel

_ROW_COST = 32  # A matrix spends on each row as much as on this many pairs.
_AXES = 16
"""Cells are boxes on this many leading components of the sketches."""


def cells(sketches: Floats, kept: Indices, members: Indices, size: int) -> Iterator[tuple[Indices, Indices]]:
    """The leaves of a k-d tree with at most `size` kept members each, and the members that fall in them."""
    if len(kept) <= size:
        yield kept, members
        return
    points, half = sketches[kept, :_AXES], len(kept) // 2
    axis = points.var(axis=0).argmax()
    order = np.argpartition(points[:, axis], half)
    below = sketches[members, axis] < points[order[half], axis]
    yield from cells(sketches, kept[order[:half]], members[below], size)
    yield from cells(sketches, kept[order[half:]], members[~below], size)


def in_reach(sketches: Floats, members: Indices, distance: Floats, cell: Floats) -> Indices:
    """The members that are nearer than their `distance` to the box around a cell's sketches."""
    points = cell[:, :-2][:, :_AXES]
    return members[
        _gaps(sketches, members, points.min(axis=0), points.max(axis=0)) < distance[members] + 1e-3
    ]


@kernel(fastmath=FAST)
def _gaps(sketches: Floats, members: Indices, low: Floats, high: Floats) -> Floats:
    gaps = np.empty(len(members), np.float32)
    for i, member in enumerate(members):
        squares = np.float32(0)
        for k in range(len(low)):
            squares += max(low[k] - sketches[member, k], sketches[member, k] - high[k], np.float32(0)) ** 2
        gaps[i] = np.sqrt(squares)
    return gaps


@kernel
def improve(
    floors: Floats,
    rows: Indices,
    xyz: tuple[Coordinates, Coordinates],
    outlines: tuple[Coordinates, Coordinates] | None,
    labels: Indices,
    nearest: Indices,
    distance: Floats,
    cost: int,
) -> int:
    """Update `nearest` and `distance` at `rows` where a column is nearer, and give the number of rows done.

    `floors`, (rows, columns), bounds the squared distances from below. The lowest goes first, as its distance
    rules out most of the rest. `xyz` and `outlines` hold those of all members, then those of the columns.
    This stops once better floors would be cheaper, if an exact distance is worth `cost` of those.
    """
    width, spent = floors.shape[1], 0.0
    open_ = np.empty(width + 1, np.intp)
    for i, member in enumerate(rows):
        if spent * cost > (i + 8) * (width + _ROW_COST):
            return i
        floor, limit, best, count = floors[i], np.float32(distance[member] ** 2), 0, 0
        for j in range(width):
            count += floor[j] < limit
        if not count:
            continue
        count = 0
        for j in range(width):
            open_[count] = j
            count += floor[j] < limit
        for k in range(count):
            best = k if floor[open_[k]] < floor[open_[best]] else best
        open_[0], open_[best] = open_[best], open_[0]
        for j in open_[:count]:
            if floor[j] >= limit:
                continue
            if outlines is not None:
                spent += outlines[0].shape[2] / xyz[0].shape[2] / 3
                if beyond(outlines[0], member, outlines[1], j, distance[member]):
                    continue
            found, spent = pair(xyz[0], member, xyz[1], j), spent + 1
            if found < distance[member]:
                nearest[member], distance[member], limit = labels[j], found, np.float32(found**2)
    return len(rows)
