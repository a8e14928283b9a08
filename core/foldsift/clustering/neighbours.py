"""The greedy rule of Daura et al. (1999), for any distance: the member with most neighbours goes first."""

from collections.abc import Callable, Iterator

import numpy as np

from foldsift import progress
from foldsift.arrays import Floats, Indices

Tally = Callable[[Indices, Indices, Floats], Floats]
"""(rows, columns, a weight for each column) -> for each row, the total weight of its neighbours in columns.

Indices ascend. Being neighbours is mutual, and a member is its own neighbour. Where `rows is columns`, half
of the pairs will do. Weights are whole numbers in float64, so their sums are exact in any order.
"""
_LEADERS = 48
"""Each needs a bit of a float64, which has 53."""


def most_neighbours_first(n: int, tally: Tally, weights: Floats | None = None) -> tuple[Indices, Indices]:
    """Each member's cluster and each cluster's centre, with clusters in the order that they were taken.

    The first index wins a tie. Only a count for each member is held, so memory is linear.
    """
    mass = np.ones(n) if weights is None else _whole(weights)
    centre_of, claim = np.arange(n), mass.copy()
    left = np.arange(n)
    counts = tally(left, left, mass)
    # A member with no neighbour but itself affects no other, and already stands as its own centre.
    while (joined := counts > mass[left]).any():
        progress.report("Forming clusters", n - len(left), n)
        left, counts = left[joined], counts[joined]
        free = np.ones(len(left), bool)
        for centre, cluster in _next_clusters(tally, left, counts, mass[left]):
            centre_of[left[cluster]], claim[left[centre]], free[cluster] = left[centre], counts[centre], False
        taken, left, counts = left[~free], left[free], counts[free]
        if len(left) > 2 * len(taken):
            counts = counts - tally(left, taken, mass[taken])
        elif len(left):
            counts = tally(left, left, mass[left])
    # Counts only fall, so the order of taking is the order of the counts at the time.
    centres = np.flatnonzero(centre_of == np.arange(n))
    centres = centres[np.argsort(-claim[centres], kind="stable")]
    label = np.empty(n, np.int64)
    label[centres] = np.arange(len(centres))
    return label[centre_of], centres


def _next_clusters(
    tally: Tally, left: Indices, counts: Floats, mass: Floats
) -> Iterator[tuple[int, Indices]]:
    """As many centres as the present counts decide, each with its members, as places in `left`.

    One tally finds the neighbours of all the leading members, because each weighs a bit of its own.
    """
    leaders = np.argsort(-counts, kind="stable")[:_LEADERS]
    bits = 1 << np.argsort(np.argsort(leaders))
    marks = tally(left, left[np.sort(leaders)], np.sort(bits).astype(float)).astype(np.int64)
    marks[leaders] |= bits
    marked, free, rival = np.flatnonzero(marks), np.ones(len(left), bool), 0.0
    for leader, bit in zip(leaders, bits, strict=True):
        if free[leader] and counts[leader] > rival:
            cluster = marked[marks[marked] & bit > 0]
            if free[cluster].all():
                free[cluster] = False
                yield leader, cluster
            else:  # It lost neighbours to an earlier cluster, and may still go before the later leaders.
                rival = max(rival, mass[cluster] @ free[cluster])


def _whole(weights: Floats) -> Floats:
    """Positive whole numbers in the same proportions. Scaling by a power of two keeps ties tied."""
    weights = np.asarray(weights, np.float64)
    return np.maximum(np.rint(np.ldexp(weights, 52 - np.frexp(weights.sum())[1])), 1)
