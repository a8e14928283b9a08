"""Sets of protein sequences, packed as small integers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Self

import numpy as np
from numpy.typing import NDArray

from foldsift.arrays import Indices
from foldsift.families.groups import batches

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
X = len(AMINO_ACIDS)
"""The code of a residue that is not known, which also separates sequences."""

Residues = NDArray[np.uint8]

_SIMPLE_LENGTH, _SIMPLE_KINDS = 12, 3

# Selenocysteine and pyrrolysine count as the residues that they derive from; B, J, Z and * are not known.
_CODES = np.full(256, X, np.uint8)
_CODES[list(f"{AMINO_ACIDS}UO".encode())] = [*range(X), AMINO_ACIDS.index("C"), AMINO_ACIDS.index("K")]


@dataclass(frozen=True, eq=False)
class Sequences:
    ids: list[str]
    residues: Residues
    """All sequences in a row, with an X before the first and after each."""
    starts: Indices
    """Where each sequence begins, and where one more would."""

    @classmethod
    def from_records(cls, records: Iterable[tuple[str, str]]) -> Self:
        """From pairs of an id and upper-case letters."""
        pairs = list(records)
        letters = "X".join(["", *(sequence for _, sequence in pairs), ""]).encode()
        starts = np.cumsum([1, *(len(sequence) + 1 for _, sequence in pairs)])
        return cls([id_ for id_, _ in pairs], _CODES[np.frombuffer(letters, np.uint8)], starts)

    @classmethod
    def packed(cls, ids: list[str], parts: Sequence[Residues]) -> Self:
        separator = bytes([X])
        joined = bytearray(separator.join([b"", *(part.tobytes() for part in parts), b""]))
        return cls(ids, np.frombuffer(joined, np.uint8), np.cumsum([1, *(len(part) + 1 for part in parts)]))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int) -> Residues:
        return self.residues[self.starts[index] : self.starts[index + 1] - 1]

    @cached_property
    def lengths(self) -> Indices:
        return np.diff(self.starts) - 1

    def owners(self) -> Indices:
        """The sequence that each place in `residues` belongs to."""
        places = np.diff(self.starts[1:], prepend=0)
        return np.repeat(np.arange(len(self), dtype=np.int32), places)

    def take(self, which: slice | Indices) -> Self:
        indices = range(len(self))[which] if isinstance(which, slice) else which.tolist()
        return self.packed([self.ids[i] for i in indices], [self[i] for i in indices])

    def masked(self) -> Self:
        """With X for each stretch of very few kinds of residue, which unrelated proteins often share."""
        kinds = np.where(self.residues == X, 2**X - 1, np.int32(1) << self.residues)
        windows = max(len(kinds) - _SIMPLE_LENGTH + 1, 0)
        seen = reduce(np.bitwise_or, (kinds[shift : shift + windows] for shift in range(_SIMPLE_LENGTH)))
        simple, residues = np.flatnonzero(np.bitwise_count(seen) <= _SIMPLE_KINDS), self.residues.copy()
        for shift in range(_SIMPLE_LENGTH):
            residues[simple + shift] = X
        return replace(self, residues=residues)

    def batches(self, residues: int) -> list[slice]:
        """Consecutive slices of whole sequences, each with about this many residues."""
        return batches(self.lengths, residues)
