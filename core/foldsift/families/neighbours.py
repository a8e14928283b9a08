"""The paper's classifiers: a vote of the nearest trees, from the training set or its prototypes."""

import numpy as np

from foldsift.arrays import Indices
from foldsift.families.calls import Verdicts, tie_breaks, vote
from foldsift.families.distance import Distances
from foldsift.families.groups import flattened, grouped
from foldsift.families.kmeans import kmeans
from foldsift.families.parameters import MOST_NEIGHBOURS, TrainParameters
from foldsift.families.sequences import Sequences
from foldsift.families.trees import Trees, grow_trees
from foldsift.threads import each


class Neighbours:
    def __init__(self, references: Trees, labels: Indices, params: TrainParameters) -> None:
        self.distances, self.labels, self.params = Distances(references, params.z), labels, params

    def __call__(self, queries: Sequences) -> Verdicts:
        trees, draws = grow_trees(queries, self.params), tie_breaks(queries, self.params.seed)
        blocks = self.distances.blocks(len(trees))
        return Verdicts.joined(
            each(lambda at: self._vote(trees.take(at), draws[at]), blocks, "Comparing trees")
        )

    def _vote(self, trees: Trees, draws: Indices) -> Verdicts:
        distances, ranked = self.distances(trees), min(MOST_NEIGHBOURS, len(self.labels))
        reach = np.partition(distances, ranked - 1, axis=1)[:, ranked - 1]
        near = [np.flatnonzero(row <= limit) for row, limit in zip(distances, reach, strict=True)]
        order = [
            own[np.argsort(row[own], kind="stable")[:ranked]]
            for row, own in zip(distances, near, strict=True)
        ]
        neighbours = self.labels[np.array(order)]
        family, share = vote(neighbours[:, : self.params.k], draws)
        own = self.labels == family[:, None]
        ours, theirs = (distances.min(axis=1, where=mask, initial=1e9) for mask in (own, ~own))
        lead = 1 - np.divide(ours, ours + theirs, out=np.full(len(ours), 0.5), where=ours + theirs > 0)
        return Verdicts(
            family, share if self.params.k > 1 else lead, neighbours[:, 0], distances.min(axis=1), neighbours
        )


def prototypes(
    sequences: Sequences, labels: Indices, params: TrainParameters
) -> tuple[list[list[str]], Indices]:
    """The contexts of each centroid that k-means finds inside a family, and its family."""

    def centres(members: Indices) -> list[list[str]]:
        trees = grow_trees(sequences.take(members), params)
        centroids = trees.centroids(kmeans(trees, min(params.prototypes, len(trees)), params))
        return [centroids.contexts(c) for c in range(len(centroids))]

    return flattened(each(centres, grouped(labels), "Finding prototypes"))
