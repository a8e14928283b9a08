"""An ensemble's members as points of a metric space, with exact searches that skip most pairs."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from foldsift import progress
from foldsift.arrays import Floats, Indices
from foldsift.geometry.centred import Centred
from foldsift.geometry.deviations import Deviations
from foldsift.geometry.nearest import cells
from foldsift.geometry.panels import Panel
from foldsift.geometry.sketch import Bounds, Sketcher
from foldsift.threads import each, serial_blas, spans

_PANEL, _CELL = 2048, 1024  # Members, counted once for each order of the atoms.
_WORTH_SKETCHING = 4_000  # Members. Fewer are compared in full sooner than sketches are fitted.


class Shapes:
    """Structures without position or orientation. Distances are RMSDs in Å after the best superposition.

    `coordinates` is (n, atoms, 3). `swaps` are the other orders of the atoms that give the same molecule, and
    the least RMSD counts. With `overwrite`, a float32 array is used up in place of a copy.
    """

    def __init__(self, coordinates: Floats, swaps: Sequence[Indices] = (), *, overwrite: bool = False):
        self.structures = Centred.of(coordinates, overwrite=overwrite)
        self.orders = np.array([np.arange(self.structures.atoms), *swaps])

    def __len__(self) -> int:
        return len(self.structures)

    def paired(self, rows: ArrayLike, columns: ArrayLike) -> Floats:
        """The exact distance of each member in `rows` to the one at its place in `columns`."""
        rows, columns = np.broadcast_arrays(np.atleast_1d(rows), columns)

        def measure(at: slice) -> Floats:
            others, places = self.structures[columns[at]], np.arange(at.stop - at.start)
            variants = (others.reordered(order) for order in self.orders)
            return np.min([self.structures.exact(rows[at], other, places) for other in variants], axis=0)

        return np.concatenate([np.empty(0), *each(measure, spans(len(rows), 1024))])

    def between(self, rows: ArrayLike, columns: ArrayLike) -> Floats:
        """The matrix of distances, each within 0.0005 Å."""
        first, second = (self.structures[np.asarray(members, np.intp)] for members in (rows, columns))
        with serial_blas():
            distances = first.matrix(second)
            for order in self.orders[1:]:
                np.minimum(distances, first.matrix(second.reordered(order)), out=distances)
        return distances

    def nearest(self, kept: ArrayLike, members: ArrayLike | None = None) -> tuple[Indices, Floats]:
        """For each of `members`, or of all: the nearest kept member, and the exact distance to it."""
        members = np.arange(len(self)) if members is None else np.asarray(members, np.intp)
        nearest, distance = np.arange(len(self)), np.full(len(self), np.inf)
        self.approach(np.asarray(kept), members, nearest, distance, "Finding representatives")
        return nearest[members], distance[members]

    def worst(self, kept: ArrayLike) -> float:
        """The largest distance of any member to its nearest kept one.

        A member is dropped as soon as it is found nearer to a kept one than another is to all of them.
        """
        nearest, distance = np.arange(len(self)), np.full(len(self), np.inf)
        kept = np.random.default_rng(0).permutation(np.asarray(kept))
        members, worst, done = np.arange(len(self)), 0.0, 0
        while len(members) and done < len(kept):
            stop = 8 * done + 32 + len(kept) // 1024
            batch, done = kept[done:stop], stop
            self.approach(batch, members, nearest, distance, "Finding the worst distance")
            count = min(len(members), 64 + len(members) // 2048)
            farthest = members[np.argpartition(distance[members], -count)[-count:]]
            self.approach(kept[done:], farthest, nearest, distance)
            worst = max(worst, distance[farthest].max())
            members = members[distance[members] > worst]
        return float(worst)

    def approach(
        self, kept: Indices, members: Indices, nearest: Indices, distance: Floats, activity: str | None = None
    ) -> None:
        """Update `nearest` and `distance`, both (n,), where `members` are nearer to one of `kept`."""
        if not len(kept):
            return
        nearest[kept], distance[kept] = kept, 0
        kept, members = self._distinct(kept), members[distance[members] > 0]

        size = max(1, _CELL // len(self.orders))
        if self._bounds:
            parts = list(cells(self._bounds.sketches, kept, members, size))
        else:
            parts = [(kept[at], members[:0]) for at in spans(len(kept), size)]
        home = np.full(len(self), -1, np.int32)
        # A member's own cell goes first: the distance found there puts most other cells out of reach.
        for number, (cell, inside) in enumerate(parts):
            home[inside] = number
            if len(inside):
                self._panel(cell).attract(inside, nearest, distance, self._deviations)
        for number, (cell, inside) in enumerate(parts):
            if activity:
                progress.report(activity, number, len(parts))
            if len(inside) < len(members):
                self._panel(cell).attract(
                    members[home[members] != number], nearest, distance, self._deviations
                )

    def closest(self, sample: Indices, count: int, activity: str) -> Floats:
        """(n, count): every member's distances to its nearest in a small sample, as in `Panel.closest`."""
        found = np.empty((len(self), 0))
        for _, panel in self.panels(sample):
            tiles = [np.arange(at.start, at.stop) for at in panel.tiles(len(self))]
            more = np.concatenate(each(partial(panel.closest, count=count), tiles, activity))
            found = np.sort(np.hstack([found, more]))[:, :count]
        return found

    def panels(self, members: Indices) -> Iterator[tuple[slice, Panel]]:
        """Consecutive spans of `members`, each with its panel."""
        for at in spans(len(members), max(1, _PANEL // len(self.orders))):
            yield at, self._panel(members[at])

    def _panel(self, members: Indices) -> Panel:
        return Panel(self.structures, self._bounds, members, self.orders)

    def _distinct(self, members: Indices) -> Indices:
        """Without copies, which no bound could tell apart. Sorted by size, copies lie side by side."""
        squares = self.structures.squares[members]
        order = np.argsort(squares, kind="stable")
        alike = np.flatnonzero(np.diff(squares[order]) <= 1e-6 * squares[order[1:]])
        first, second = order[alike], order[alike + 1]
        copies = self.structures.exact(members[first], self.structures, members[second]) < 1e-5
        return np.delete(members, second[copies])

    @cached_property
    def _bounds(self) -> Bounds | None:
        if len(self) < _WORTH_SKETCHING:
            return None
        with serial_blas():
            sketcher = Sketcher(self.structures[np.random.default_rng(0).choice(len(self), 512)])
        return sketcher(self.structures, "Sketching shapes")

    @cached_property
    def _deviations(self) -> Deviations | None:
        if not self._bounds:
            return None
        return Deviations.if_rigid(self.structures, np.random.default_rng(0).choice(len(self), 128))
