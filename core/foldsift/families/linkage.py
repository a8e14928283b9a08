"""The default clustering: a cluster joins another when at least half of its members are related to it.

So neither one shared domain nor one chance hit chains two families, and no number of clusters is needed.
"""

from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from foldsift import progress
from foldsift.arrays import Indices
from foldsift.families.alignment import LANES, Scores
from foldsift.families.groups import flattened, grouped, least_of_each, spread
from foldsift.families.profiles import group_profiles
from foldsift.families.search import Hits, Library
from foldsift.families.sequences import Sequences

_RELATED = np.log(1e-3)
_LEAD = np.log(10)
"""A hit this good between two clusters is worth a vote."""
_PROBES = 8
"""The members that vote for a cluster, against the profiles of the others."""
_CORE = 1 / 3
"""The share of a cluster that must have a column, so that a few members' extra domain attracts nothing."""
_GROWTH = 1.2
"""A cluster gets new profiles when it has grown by this factor, which bounds the work of all rounds."""


def link(sequences: Sequences, close: Hits) -> Indices:
    """Each sequence's cluster, given its best hits among the other sequences."""
    labels = _link_remote(sequences, _link_close(close), close)
    # Copies of a sequence too short or too plain to have hits still belong together.
    firsts: dict[bytes, int] = {}
    return np.array([firsts.setdefault(sequences[i].tobytes(), label) for i, label in enumerate(labels)])


def _link_close(close: Hits) -> Indices:
    """Joins clusters for as long as the hits between single sequences allow."""
    labels: Indices = np.arange(len(close.groups))
    sources, targets, strengths = close.under(_RELATED)
    while True:
        progress.report("Joining close relatives", len(labels) - labels.max(), len(labels))
        apart = labels[sources] != labels[targets]
        sources, targets, strengths = sources[apart], targets[apart], strengths[apart]
        sizes, own, other = np.bincount(labels), labels[sources], labels[targets]
        # Many hits to one member count once: it may be the only one that has both domains.
        votes = _distinct(sources, labels, other).minimum(_distinct(targets, labels, own).T)
        joined = _joined(sizes, sizes, votes, csr_array((strengths, (own, other)), votes.shape))
        if joined.max() == labels.max():
            return labels
        labels = joined[labels]


def _link_remote(sequences: Sequences, labels: Indices, close: Hits) -> Indices:
    """Joins clusters by their profiles. Only new profiles search, and their hits are leads for a vote."""
    leads = _leads(close, labels, labels)
    profiles: list[list[Scores]] = [[]] * (labels.max() + 1)
    profiled_sizes = np.zeros(len(profiles), np.int64)
    while (fresh := (sizes := np.bincount(labels)) >= _GROWTH * profiled_sizes).any():
        built = iter(group_profiles(sequences, list(compress(grouped(labels), fresh)), _CORE))
        profiles = [next(built) if new else old for new, old in zip(fresh, profiles, strict=True)]
        profiled_sizes[fresh] = sizes[fresh]

        library = Library.of_profiles(*flattened(profiles))
        asking = np.flatnonzero(fresh[library.groups])
        hits = library.search(library.sequences.take(asking), barred=library.groups[asking])
        leads += _leads(hits, library.groups[asking], np.arange(len(sizes)))
        joined = _voted(sequences, labels, library, _shortlists(leads, sizes, fresh, library.groups))

        # A joined cluster has the leads of all its parts, and the profiles of the largest.
        largest, pairs = least_of_each(joined, -sizes), leads.tocoo()
        leads = csr_array((pairs.data, (joined[pairs.row], joined[pairs.col])), (len(largest),) * 2)
        profiles, profiled_sizes = [profiles[part] for part in largest], profiled_sizes[largest]
        labels = joined[labels]
    return labels


def _leads(hits: Hits, of_queries: Indices, of_groups: Indices) -> csr_array:
    """(clusters, clusters): the strength of the hits from each to each, given their clusters."""
    queries, groups, strengths = hits.under(_LEAD)
    return csr_array((strengths, (of_queries[queries], of_groups[groups])), (of_groups.max() + 1,) * 2)


def _shortlists(leads: csr_array, sizes: Indices, fresh: NDArray[np.bool_], owners: Indices) -> Indices:
    """(clusters, LANES): the profiles that each might join and has not voted on, best lead first, then -1."""
    pairs = ((leads + leads.T)[:, owners]).tocoo()
    own, other = pairs.row, owners[pairs.col]
    open_ = np.flatnonzero((own != other) & (sizes[other] >= sizes[own]) & (fresh[own] | fresh[other]))
    order = open_[np.lexsort((-pairs.data[open_], own[open_]))]
    ranks = np.arange(len(order)) - np.searchsorted(own[order], own[order])
    order, ranks = order[ranks < LANES], ranks[ranks < LANES]
    lists = np.full((len(sizes), LANES), -1)
    lists[own[order], ranks] = pairs.col[order]
    return lists


def _voted(sequences: Sequences, labels: Indices, library: Library, shortlists: Indices) -> Indices:
    """Each cluster's new number, after a few of its members are aligned with the profiles on its list."""
    probes = np.concatenate([spread(members, _PROBES) for members in grouped(labels)])
    voters, probes = np.bincount(labels[probes]), probes[shortlists[labels[probes], 0] >= 0]
    hits = library.compare(sequences.take(probes), shortlists[labels[probes]])
    rows, others, margins = hits.under(_RELATED)
    votes = _distinct(probes[rows], labels, others)
    strengths = csr_array((margins, (labels[probes[rows]], others)), votes.shape)
    return _joined(np.bincount(labels), voters, votes, strengths)


def _distinct(members: Indices, labels: Indices, others: Indices) -> csr_array:
    """(clusters, clusters): how many different members of each are paired with each other cluster."""
    count = labels.max() + 1
    member, other = csr_array((np.ones(len(members)), (members, others)), (len(labels), count)).nonzero()
    return csr_array((np.ones(len(member)), (labels[member], other)), (count, count))


def _joined(sizes: Indices, voters: Indices, votes: csr_array, strengths: csr_array) -> Indices:
    """Each cluster's new number, after it joins the strongest one, no smaller, that has half of its votes."""
    pairs = votes.tocoo()
    own, other = pairs.coords
    allowed = (sizes[other] >= sizes[own]) & (2 * pairs.data >= voters[own])
    if not allowed.any():
        return np.arange(len(sizes))
    own, other = own[allowed], other[allowed]
    best = least_of_each(own, -strengths[own, other])
    choices = coo_array((np.ones(len(best)), (own[best], other[best])), votes.shape)
    return connected_components(choices, directed=False)[1].astype(np.int64)
