"""A forest of context trees over a whole set of sequences, which finds the relatives of a query.

A position's context is the residues up to it, read backwards. Each tree skips other places on the way, and
reads like residues as one letter, so a context survives substitutions. A branch grows until its context is
rare. A leaf therefore lists few positions however large the set is, and a search takes linear time.
"""

from typing import NamedTuple

import numpy as np

from foldsift import progress
from foldsift.arrays import Indices
from foldsift.families.alignment import BLOSUM
from foldsift.families.sequences import AMINO_ACIDS, Residues, Sequences, X
from foldsift.kernels import kernel
from foldsift.threads import each

_ALIKE = ["A", "ST", "C", "DN", "EQ", "KR", "FWY", "G", "H", "ILMV", "P"]
_LETTERS = len(_ALIKE)
_LETTER = np.array(
    [next(i for i, alike in enumerate(_ALIKE) if acid in alike) for acid in AMINO_ACIDS] + [_LETTERS],
    np.uint8,
)
_LOOKS_BACK = np.array(
    [
        [0, 1, 2, 3, 5, 6, 8, 9, 10, 11, 12, 13],
        [0, 1, 3, 5, 6, 9, 11, 12, 13, 14, 16, 18],
        [0, 1, 4, 6, 9, 10, 12, 13, 14, 15, 18, 20],
        [0, 2, 3, 7, 8, 10, 12, 13, 14, 16, 17, 21],
    ]
)
"""For each tree, how far back it reads at each depth."""

_STRIP = 16
"""Diagonals that are counted as one, so that a short gap does not break a run of shared contexts."""
_VOTE = 64
"""What a shared context adds to its strip. Each residue of the query takes 1 away."""
_POINT = 8
"""What a point of BLOSUM62 along its diagonal adds to a run, in a forest that is `rescored`."""


class Forest(NamedTuple):
    positions: Indices
    """(trees, residues), in an order that puts the positions under each node side by side."""
    nodes: Indices
    """For the nodes of all trees: the start and end of their `positions`, and their first child or 0."""
    roots: Indices
    residues: Residues
    starts: Indices
    owners: Indices
    leaf: int
    """The most positions that a leaf gives."""
    rescored: bool
    """Whether a run's diagonal is scored too, as large leaves give many short runs by chance."""


def grow_forest(sequences: Sequences, trees: int, leaf: int, rescored: bool = False) -> Forest:
    letters = _LETTER[sequences.residues]
    positions = np.tile(np.arange(len(letters), dtype=np.int32), (trees, 1))
    levels: list[list[Indices]] = [[np.array([[0, len(letters), 0]], np.int32)] for _ in range(trees)]

    def deepen(tree: int) -> None:
        own = levels[tree]
        back = _LOOKS_BACK[tree, len(own) - 1]
        own.append(_children(letters, back, leaf, positions[tree], own[-1], sum(map(len, own))))

    for depth in range(_LOOKS_BACK.shape[1]):
        progress.report("Growing trees", depth, _LOOKS_BACK.shape[1])
        each(deepen, range(trees))
    roots = np.cumsum([0, *(sum(map(len, own)) for own in levels[:-1])])
    nodes = np.concatenate([level for own in levels for level in own])
    return Forest(
        positions, nodes, roots, sequences.residues, sequences.starts, sequences.owners(), leaf, rescored
    )


@kernel
def _children(
    letters: Residues, back: int, leaf: int, positions: Indices, parents: Indices, first: int
) -> Indices:
    """The next level of nodes, numbered from `first`. To split a node is a counting sort of its positions."""
    crowded = largest = count = 0
    for start, end, _ in parents:
        crowded, largest = crowded + (end - start > leaf), max(largest, end - start)
    children = np.zeros((crowded * _LETTERS, 3), np.int32)
    unsorted, keys, ends = (
        np.empty(largest, np.int32),
        np.empty(largest, np.uint8),
        np.empty(_LETTERS + 2, np.int32),
    )
    for parent in parents:
        own = positions[parent[0] : parent[1]]
        if len(own) <= leaf:
            continue
        ends[:] = 0
        for k, position in enumerate(own):
            unsorted[k], keys[k] = position, letters[max(position - back, 0)]
            ends[keys[k] + 1] += 1
        parent[2] = first + count
        for letter in range(_LETTERS):
            ends[letter + 1] += ends[letter]
            children[count, 0], children[count, 1] = parent[0] + ends[letter], parent[0] + ends[letter + 1]
            count += 1
        for k in range(len(own)):
            own[ends[keys[k]]] = unsorted[k]
            ends[keys[k]] += 1
    return children


@kernel
def relatives(
    forest: Forest, residues: Residues, starts: Indices, barred: Indices, groups: Indices, most: int
) -> tuple[Indices, Indices]:
    """For each query, the `most` targets with the best run of shared contexts along a diagonal.

    Gives the targets (-1 where there are too few) and the position that faces the query's first residue.
    A query passes over the targets whose entry in `groups` is its entry in `barred`. A strip's tally is held
    against a clock that ticks with the query, so votes fade and nothing has to be cleared.
    """
    count, longest = len(starts) - 1, 0
    for q in range(count):
        longest = max(longest, starts[q + 1] - starts[q])
    targets, diagonals = np.full((count, most), -1, np.int32), np.zeros((count, most), np.int32)
    tallies = np.zeros((len(forest.owners) + longest) // _STRIP + 1, np.int32)
    best, diagonal, met = np.zeros((3, len(groups) + 1), np.int64)
    clock = 0
    for q in range(count):
        query = residues[starts[q] : starts[q + 1] - 1]
        shared, ends = _shared(forest, query)
        found = top = 0
        for i in range(len(query)):
            clock += 1
            for position in shared[ends[i] : ends[i + 1]]:
                strip = np.uint64(position + len(query) - i) // np.uint64(_STRIP)
                tallies[strip] = max(tallies[strip], clock) + _VOTE
                run = tallies[strip] - clock
                if run > _VOTE or len(query) < _VOTE:  # a short query may share no more than one context
                    target = forest.owners[position]
                    if run > best[target]:
                        met[found] = target
                        found += best[target] == 0
                        best[target], diagonal[target], top = run, position - i, max(top, run)
        clock += top + _VOTE
        fits = np.zeros(most, np.int64)
        for target in met[:found]:
            fit, best[target] = best[target], 0
            if forest.rescored:
                fit += _POINT * _ungapped(forest, query, target, diagonal[target])
            if fit > fits[-1] and groups[target] != barred[q]:
                k = most - 1
                while k and fit > fits[k - 1]:
                    fits[k], targets[q, k] = fits[k - 1], targets[q, k - 1]
                    k -= 1
                fits[k], targets[q, k] = fit, target
        for k in range(most):
            diagonals[q, k] = diagonal[targets[q, k]]
    return targets, diagonals


@kernel
def _ungapped(forest: Forest, query: Residues, target: int, diagonal: int) -> int:
    """The best local score along one diagonal."""
    first = max(forest.starts[target], diagonal)
    own, faced = query[first - diagonal :], forest.residues[first : forest.starts[target + 1] - 1]
    score = best = 0
    for i in range(min(len(own), len(faced))):
        score = max(score + BLOSUM[own[i], faced[i]], 0)
        best = max(best, score)
    return best


@kernel
def _shared(forest: Forest, query: Residues) -> tuple[Indices, Indices]:
    """The positions in the leaves that each residue's contexts reach, and where each residue's begin.

    All residues descend a level together, so that their waits for memory overlap.
    """
    trees = len(forest.roots)
    reached = np.zeros((trees, len(query)), np.int64)
    for t in range(trees):
        nodes = forest.nodes[forest.roots[t] :]
        for back in _LOOKS_BACK[t]:
            for i in range(back, len(query)):
                child = nodes[reached[t, i], 2] if reached[t, i] >= 0 else 0
                if child:
                    reached[t, i] = -1 if query[i - back] == X else child + _LETTER[query[i - back]]
    shared = np.empty(trees * len(query) * forest.leaf, np.int32)
    ends, count = np.zeros(len(query) + 1, np.int64), 0
    for i in range(len(query)):
        for t in range(trees):
            start, end, child = forest.nodes[forest.roots[t] + max(reached[t, i], 0)]
            if reached[t, i] >= 0 and query[i] != X and not child:
                for k in range(start, min(end, start + forest.leaf)):
                    shared[count] = forest.positions[t, k]
                    count += 1
        ends[i + 1] = count
    return shared, ends
