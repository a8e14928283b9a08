"""The paper's rival: one probabilistic suffix tree for each family, of which the likeliest wins."""

from typing import NamedTuple

import numpy as np

from foldsift.arrays import Floats, Indices
from foldsift.families.calls import Verdicts
from foldsift.families.groups import grouped
from foldsift.families.parameters import TreeParameters
from foldsift.families.sequences import Residues, Sequences, X
from foldsift.families.trees import fit_trees
from foldsift.kernels import kernel
from foldsift.threads import each

_BATCH = 20_000_000
"""Query residues times families, in one piece of work."""


class _Chain(NamedTuple):
    """A tree that predicts the next residue. Node 0 is the root."""

    children: Indices
    """(nodes, acids and X): the child that adds this older residue, or 0."""
    log_probabilities: Floats


class Likelihoods:
    def __init__(self, sequences: Sequences, labels: Indices, params: TreeParameters) -> None:
        self.chains = each(
            lambda members: _chain(sequences.take(members), params), grouped(labels), "Growing trees"
        )

    def __call__(self, queries: Sequences) -> Verdicts:
        batches = queries.batches(max(_BATCH // len(self.chains), 1))
        return Verdicts.joined(each(lambda at: self._likeliest(queries.take(at)), batches, "Scoring"))

    def _likeliest(self, queries: Sequences) -> Verdicts:
        scores = np.empty((len(queries), len(self.chains)))
        for family, (children, log_probabilities) in enumerate(self.chains):
            each_residue = log_probabilities[_deepest(children, queries.residues), queries.residues]
            scores[:, family] = np.add.reduceat(each_residue.astype(float), queries.starts[:-1])
        best, families = scores.max(axis=1), scores.argmax(axis=1)
        posterior = 1 / np.exp(scores - best[:, None]).sum(axis=1)
        return Verdicts(families, posterior, families, best.round(3), np.empty((len(queries), 0), np.int64))


def _chain(members: Sequences, params: TreeParameters) -> _Chain:
    residues = members.residues
    levels: list[Indices] = [np.zeros(1, np.int64)]
    levels += [level.nodes for level in fit_trees(residues, np.zeros(len(residues), np.int32), params).levels]
    firsts = np.cumsum([0, *map(len, levels)])
    children, parents = np.zeros((firsts[-1], X + 1), np.int32), []
    for depth in range(1, len(levels)):
        oldest, rest = np.divmod(levels[depth], X ** (depth - 1))
        parents.append(firsts[depth - 1] + np.searchsorted(levels[depth - 1], rest))
        children[parents[-1], oldest] = np.arange(firsts[depth], firsts[depth + 1])

    counts = np.zeros(children.shape)
    np.add.at(counts, (_deepest(children, residues), residues), 1)
    for depth in range(len(levels) - 1, 0, -1):
        np.add.at(counts, parents[depth - 1], counts[firsts[depth] : firsts[depth + 1]])
    seen = counts[:, :X] / np.maximum(counts[:, :X].sum(axis=1, keepdims=True), 1)
    log_probabilities = np.zeros(children.shape, np.float32)
    log_probabilities[:, :X] = np.log((1 - X * params.gamma) * seen + params.gamma)
    return _Chain(children, log_probabilities)


@kernel
def _deepest(children: Indices, residues: Residues) -> Indices:
    """For each residue, the node of its longest context. The X before each sequence ends the descent."""
    nodes = np.zeros(len(residues), np.int32)
    for place in range(1, len(residues)):
        older = place - 1
        while children[nodes[place], residues[older]] > 0:
            nodes[place] = children[nodes[place], residues[older]]
            older -= 1
    return nodes
