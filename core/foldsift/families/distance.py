"""The BFFS distance: the sum of z to the depth, over the nodes that only one of two trees has."""

import csv
import io
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from foldsift import progress
from foldsift.arrays import Floats
from foldsift.errors import InputError
from foldsift.families.parameters import TreeParameters
from foldsift.families.sequences import Sequences
from foldsift.families.trees import Trees, grow_trees
from foldsift.formats.tables import guarded
from foldsift.threads import spans

_DENSE_DEPTH = 2
"""Down to here most trees share most nodes, so a dense product counts them faster than a sparse one."""
_BLOCK_CELLS = 1_000_000
_MOST_EXPORTED = 50_000


class Distances:
    """Distances to a fixed set of trees. Nodes are counted exactly, so batches never change a result."""

    def __init__(self, references: Trees, z: float) -> None:
        self.z, self.count = z, len(references)
        self.weights = self._weights(references)
        self.levels = [
            (nodes, has.T.astype(np.float32).toarray() if depth <= _DENSE_DEPTH else csr_array(has.T))
            for depth, (nodes, has) in enumerate(references.levels, 1)
        ]

    def __call__(self, trees: Trees) -> Floats:
        """(trees, references)."""
        result = self._weights(trees)[:, None] + self.weights
        for depth, (level, (nodes, theirs)) in enumerate(zip(trees.levels, self.levels, strict=False), 1):
            own = level.over(nodes).astype(np.float32)
            if depth <= _DENSE_DEPTH:
                result -= np.multiply(own.toarray() @ theirs, 2 * self.z**depth, dtype=float)
            else:
                shared = (own @ theirs).tocoo()
                result[shared.coords] -= np.multiply(shared.data, 2 * self.z**depth, dtype=float)
        return np.abs(result.round(11, out=result), out=result)

    def blocks(self, trees: int) -> list[slice]:
        """So many trees, in slices whose distances take little memory."""
        return spans(trees, max(_BLOCK_CELLS // self.count, 16))

    def _weights(self, trees: Trees) -> Floats:
        sizes = (np.diff(has.indptr) * self.z**depth for depth, (_, has) in enumerate(trees.levels, 1))
        return sum(sizes, np.zeros(len(trees)))


def write_matrix(sequences: Sequences, path: Path, params: TreeParameters) -> None:
    """All against all, as a tab-separated table that is never whole in memory."""
    if len(sequences) > _MOST_EXPORTED:
        raise InputError(
            f"A matrix of {len(sequences):,} sequences takes about {7e-9 * len(sequences) ** 2:,.0f} GB. "
            f"Give at most {_MOST_EXPORTED:,}; clustering and classifying need no matrix."
        )
    trees = grow_trees(sequences, params)
    distances, ids = Distances(trees, params.z), list(map(_cell, sequences.ids))
    with path.open("w", newline="", encoding="utf-8") as file:
        print("\t".join(["id", *ids]), file=file)
        for block in distances.blocks(len(trees)):
            # Few distances differ, and to spell one takes longer than to compute it.
            values, places = np.unique(distances(trees.take(block)), return_inverse=True)
            rows = np.array(list(map(repr, values.tolist())), object)[places].tolist()
            file.writelines("\t".join([id_, *row]) + "\n" for id_, row in zip(ids[block], rows, strict=True))
            progress.report("Writing distances", block.stop, len(trees))


def _cell(text: str) -> str:
    csv.writer(line := io.StringIO(), "excel-tab").writerow([guarded(text)])
    return line.getvalue().removesuffix("\r\n")
