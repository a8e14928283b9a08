"""Some members, laid out to be compared with many others. Cheap bounds rule out most pairs."""

from functools import reduce

import numpy as np

from foldsift.arrays import Floats, Indices, Mask
from foldsift.geometry.centred import EXACT_COST, Centred, where
from foldsift.geometry.deviations import Deviations
from foldsift.geometry.nearest import improve, in_reach
from foldsift.geometry.sketch import Bounds, as_columns
from foldsift.threads import each, spans

_TILE_PAIRS = 2**18
_ROUGH = 0.004  # Å. Single precision reaches this even for large proteins, and close calls are redone.
_LIKELY = 16


class Panel:
    """The `members` of `everyone`, in each of the `orders` of the atoms. A *row* is any one of everyone."""

    def __init__(self, everyone: Centred, bounds: Bounds | None, members: Indices, orders: Indices):
        self.everyone, self.bounds, self.orders = everyone, bounds, len(orders)
        self.structures, self.labels = everyone[members], np.tile(members, len(orders))
        if len(orders) > 1:
            xyz = np.concatenate([self.structures.reordered(order).xyz for order in orders])
            self.structures = Centred(xyz, everyone.squares[self.labels])
        if bounds:
            self.own = bounds[members] if len(orders) == 1 else bounds.sketcher(self.structures)
            self.columns = as_columns(self.own.sketches)

    def tiles(self, rows: int) -> list[slice]:
        """Spans of rows whose distances to the panel fit in the processor's cache."""
        return spans(rows, min(_TILE_PAIRS // len(self.structures) + 1, 8192))

    def within(self, cutoff: float, rows: Indices) -> Mask:
        """(rows, members): which pairs are strictly nearer than the cutoff, exactly."""
        near = np.ones((len(rows), len(self.structures)), bool)
        if self.bounds:
            near = self.bounds.sketches[rows] @ self.columns < cutoff**2
        unsure = near
        if np.count_nonzero(near) * EXACT_COST > near.size:
            distances = self._roughly(rows)
            near, unsure = distances < cutoff, np.abs(distances - cutoff) < 2 * _ROUGH
        i, j = where(unsure)
        near[i, j] = self.everyone.exact(rows[i], self.structures, j) < cutoff
        return reduce(np.logical_or, np.hsplit(near, self.orders))

    def attract(
        self, rows: Indices, nearest: Indices, distance: Floats, deviations: Deviations | None
    ) -> None:
        """Update `nearest` and `distance`, both for everyone, where a row is nearer to one of the members.

        Each kind of bound gives way to a tighter and dearer one when it leaves too many pairs to measure.
        """
        xyz = self.everyone.xyz, self.structures.xyz
        outlines = (self.bounds.outlines, self.own.outlines) if self.bounds else None
        if deviations:
            vectors = Deviations(self.structures, deviations.reference).vectors(np.arange(len(self.labels)))

        def unsettled(left: Indices, floors: Floats, cost: int) -> Indices:
            return left[improve(floors, left, xyz, outlines, self.labels, nearest, distance, cost) :]

        def search(left: Indices) -> None:
            if self.bounds:
                cost = EXACT_COST * (4 if deviations else 1)
                left = unsettled(left, self.bounds.sketches[left] @ self.columns, cost)
            if deviations and len(left):
                left = unsettled(left, deviations.floors(left, vectors), EXACT_COST)
            if len(left):
                unsettled(left, np.maximum(self._roughly(left) - _ROUGH, 0) ** 2, 0)

        if self.bounds:
            rows = in_reach(self.bounds.sketches, rows, distance, self.own.sketches)
        each(search, [rows[at] for at in self.tiles(len(rows))])

    def closest(self, rows: Indices, count: int) -> Floats:
        """(rows, count): the distances to the nearest members, ascending.

        Where there are sketches, only the likeliest members are measured, so a few may be too long.
        """
        if not self.bounds:
            distances = self.everyone[rows].matrix(self.structures)
            return np.sort(distances.reshape(len(rows), self.orders, -1).min(axis=1))[:, :count]
        floors = self.bounds.sketches[rows] @ self.columns
        by_order = floors.reshape(len(rows), self.orders, -1)
        tried = min(_LIKELY, by_order.shape[2])
        likely = by_order.min(axis=1).argpartition(tried - 1)[:, :tried]
        likely += by_order.shape[2] * np.take_along_axis(by_order, likely[:, None], 2).argmin(axis=1)
        found = self.everyone.exact(rows.repeat(tried), self.structures, likely.ravel())
        return np.sort(found.reshape(-1, tried))[:, :count]

    def _roughly(self, rows: Indices) -> Floats:
        return self.everyone[rows].matrix(self.structures, within=_ROUGH)
