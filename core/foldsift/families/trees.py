"""The paper's context trees: one probabilistic suffix tree for each sequence, after Bejerano and Yona.

A node is a context, numbered in base 20 with its oldest residue as the highest digit. Its parent is the same
context without that residue.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from foldsift.arrays import Indices
from foldsift.errors import InputError
from foldsift.families.groups import batches, flattened
from foldsift.families.parameters import TreeParameters
from foldsift.families.sequences import AMINO_ACIDS, Residues, Sequences, X
from foldsift.threads import each

_ACIDS = np.array(list(AMINO_ACIDS))


class Level(NamedTuple):
    """The nodes of one depth."""

    nodes: Indices
    """Sorted."""
    has: csr_array
    """(trees, nodes)."""

    @classmethod
    def of(cls, trees: Indices, nodes: Indices, count: int) -> Self:
        distinct, columns = np.unique(nodes, return_inverse=True)
        places = trees.astype(np.int32), columns.astype(np.int32)
        return cls(distinct, csr_array((np.ones(len(nodes), bool), places), (count, len(distinct))))

    def over(self, nodes: Indices) -> csr_array:
        """`has`, with these sorted nodes as its columns."""
        if nodes is self.nodes:
            return self.has
        _, own, theirs = np.intersect1d(self.nodes, nodes, assume_unique=True, return_indices=True)
        places = own.astype(np.int32), theirs.astype(np.int32)
        return self.has @ csr_array((np.ones(len(own), bool), places), (len(self.nodes), len(nodes)))


@dataclass(frozen=True)
class Trees:
    levels: Sequence[Level]
    """From depth 1 down."""

    @classmethod
    def from_contexts(cls, trees: Sequence[Iterable[str]]) -> Self:
        """Trees with these contexts, oldest residue first, and with all their suffixes."""
        contexts, owners = flattened([list(tree) for tree in trees])
        if stray := sorted(set("".join(contexts)) - set(AMINO_ACIDS)):
            raise InputError(f"A context holds {stray[0]!r}. Use the letters {AMINO_ACIDS}.")
        packed = Sequences.from_records(("", context) for context in contexts)
        levels, nodes = [], np.zeros(len(contexts), np.int64)
        for depth in range(1, packed.lengths.max(initial=1) + 1):
            long = packed.lengths >= depth
            oldest = packed.residues[packed.starts[1:][long] - 1 - depth]
            nodes[long] += oldest.astype(np.int64) * X ** (depth - 1)
            levels.append(Level.of(owners[long], nodes[long], len(trees)))
        return cls(levels)

    def __len__(self) -> int:
        return self.levels[0].has.shape[0]

    def contexts(self, tree: int) -> list[str]:
        """One tree's nodes, inner ones included."""
        found = []
        for depth, (nodes, has) in enumerate(self.levels, 1):
            own = np.sort(nodes[has[[tree]].indices])
            found += (
                _ACIDS[own[:, None] // X ** np.arange(depth)[::-1] % X].view(f"U{depth}").ravel().tolist()
            )
        return found

    def take(self, which: slice | Indices) -> "Trees":
        return Trees([Level(nodes, has[which]) for nodes, has in self.levels])

    def centroids(self, labels: Indices | None = None) -> "Trees":
        """For each label, or for all trees, the nodes that at least half have: the tree nearest to them."""
        rows = np.zeros(len(self), np.int32) if labels is None else labels.astype(np.int32)
        members = csr_array((np.ones(len(self), np.float32), (rows, np.arange(len(self), dtype=np.int32))))
        levels, sizes = [], np.bincount(rows)
        for nodes, has in self.levels:
            counts = members @ has
            counts.data = 2 * counts.data >= sizes.repeat(np.diff(counts.indptr))
            counts.eliminate_zeros()
            levels.append(Level(nodes, counts))
        return Trees(levels)


def grow_trees(sequences: Sequences, params: TreeParameters) -> Trees:
    def grow(batch: slice) -> Trees:
        part = sequences.take(batch)
        return fit_trees(part.residues, part.owners(), params)

    # The least cost keeps a batch's trees few enough for `fit_trees` to number their nodes in 64 bits.
    parts = each(grow, batches(np.maximum(sequences.lengths, 10), 100_000), "Growing trees")
    levels = []
    for same_depth in zip(*(part.levels for part in parts), strict=True):
        nodes = np.unique(np.concatenate([level.nodes for level in same_depth]))
        levels.append(Level(nodes, vstack([level.over(nodes) for level in same_depth], format="csr")))
    return Trees(levels)


def fit_trees(residues: Residues, owners: Indices, params: TreeParameters) -> Trees:
    """A tree for each owner of some of the residues, which must start with X. No context spans an X."""
    count, places = int(owners.max()) + 1, np.flatnonzero(residues != X)
    lengths = np.bincount(owners[places], minlength=count)
    nodes, shallower = np.zeros(len(places), np.int64), np.zeros(len(places))
    found = []
    for depth in range(params.depth + 1):
        if depth:
            alive = residues[places - depth] != X
            places, shallower = places[alive], shallower[alive]
            nodes = nodes[alive] + residues[places - depth].astype(np.int64) * X ** (depth - 1)
        keys = owners[places].astype(np.int64) * X**depth + nodes
        _, context, seen = np.unique(keys, return_inverse=True, return_counts=True)
        pairs = context * X + residues[places]
        probability = np.bincount(pairs)[pairs] / seen[context]
        telling = (
            (seen[context] >= params.p_min * lengths[owners[places]])
            & (probability >= (1 + params.alpha) * params.gamma)
            & ((probability >= params.ratio * shallower) | (probability * params.ratio <= shallower))
        )
        found.append((owners[places[telling]], nodes[telling]))
        shallower = probability
    levels: list[Level] = []
    trees, nodes = np.empty((2, 0), np.int64)
    for depth in range(params.depth, 0, -1):
        trees, nodes = np.append(trees, found[depth][0]), np.append(nodes % X**depth, found[depth][1])
        levels.insert(0, Level.of(trees, nodes, count))
        trees, columns = levels[0].has.nonzero()
        nodes = levels[0].nodes[columns]
    return Trees(levels)
