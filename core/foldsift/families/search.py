"""Searches of sequences or profiles: context trees propose the targets, and alignment scores them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from foldsift.arrays import Floats, Indices
from foldsift.families.alignment import BLOSUM, LANES, Scores, local_scores, log_evalues
from foldsift.families.forest import Forest, grow_forest, relatives
from foldsift.families.profiles import consensus
from foldsift.families.sequences import Sequences, X
from foldsift.threads import each

_BATCH = 1_000_000
"""Query residues times targets for each, in one piece of work."""


class Hits(NamedTuple):
    """(queries, LANES) each, the best first. Unfilled places have the group -1 and an infinite E-value."""

    groups: Indices
    log_evalues: Floats

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        none = np.empty((0, LANES), np.int32), np.empty((0, LANES), np.float32)
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))

    def under(self, log_evalue: float) -> tuple[Indices, Indices, Floats]:
        """The query, the group and the margin of each hit that is better than this."""
        queries, places = np.nonzero(self.log_evalues < log_evalue)
        return queries, self.groups[queries, places], log_evalue - self.log_evalues[queries, places]


@dataclass(frozen=True)
class Library:
    """Targets to search, each of which belongs to a group."""

    sequences: Sequences
    groups: Indices
    forest: Forest
    table: Scores
    rows: Indices
    """The row of `table` that scores each position."""
    banded: bool
    """Whether to align only near the diagonal that the trees found, as targets of any length need."""

    @classmethod
    def of_sequences(cls, sequences: Sequences, groups: Indices) -> Self:
        """Quick to search, and finds close relatives."""
        forest = grow_forest(sequences, trees=2, leaf=16)
        return cls(sequences, groups, forest, BLOSUM, sequences.residues, banded=True)

    @classmethod
    def of_profiles(cls, profiles: Sequence[Scores], groups: Indices) -> Self:
        """Finds remote relatives. The trees hold each profile's consensus."""
        typical = Sequences.packed([""] * len(profiles), [consensus(profile) for profile in profiles])
        table = np.concatenate([BLOSUM[X:], *(part for rows in profiles for part in (rows, BLOSUM[X:]))])
        forest = grow_forest(typical, trees=4, leaf=64, rescored=True)
        return cls(typical, groups, forest, table, np.arange(len(table)), banded=False)

    def search(self, queries: Sequences, tries: int = LANES, barred: Indices | None = None) -> Hits:
        """The best of `tries` targets that the trees propose for each query, outside its `barred` group."""
        outside = np.full(len(queries), -1) if barred is None else barred

        def hits(batch: slice) -> Hits:
            part = queries.take(batch).masked()
            proposed = relatives(self.forest, part.residues, part.starts, outside[batch], self.groups, tries)
            return self._aligned(part, *proposed)

        # Each batch clears tallies in proportion to the library, so it must grow with the library.
        size = max(_BATCH // tries, len(self.rows) // 256)
        return Hits.joined(each(hits, queries.batches(size), "Searching"))

    def compare(self, queries: Sequences, targets: Indices) -> Hits:
        """Each query's hits among its own `LANES` profiles, where -1 is none."""

        def hits(batch: slice) -> Hits:
            return self._aligned(queries.take(batch).masked(), targets[batch], np.zeros_like(targets[batch]))

        return Hits.joined(each(hits, queries.batches(_BATCH // LANES), "Aligning"))

    def _aligned(self, queries: Sequences, targets: Indices, diagonals: Indices) -> Hits:
        lengths = np.where(targets < 0, 0, self.sequences.lengths[targets])
        # Targets of like length share a pass, which lasts as long as the longest.
        targets, diagonals, lengths = _sorted_by(lengths, targets, diagonals, lengths)
        firsts = self.sequences.starts[targets]
        stretches = np.stack([firsts, firsts + lengths, diagonals], axis=2)
        scores = local_scores(queries.residues, queries.starts, self.table, self.rows, stretches, self.banded)
        chances = log_evalues(scores, queries.lengths[:, None], lengths, len(self.groups))
        chances[targets < 0] = np.inf
        groups, chances = _sorted_by(chances, np.where(targets < 0, -1, self.groups[targets]), chances)
        return Hits(groups[:, :LANES].astype(np.int32), chances[:, :LANES].astype(np.float32))


def _sorted_by(keys: NDArray[Any], *tables: NDArray[Any]) -> list[NDArray[Any]]:
    order = np.argsort(keys, axis=1, kind="stable")
    return [np.take_along_axis(table, order, axis=1) for table in tables]
