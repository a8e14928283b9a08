"""Clusters of sequences, by either method."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foldsift.arrays import Indices
from foldsift.errors import InputError
from foldsift.families.groups import flattened, grouped, least_of_each
from foldsift.families.kmeans import kmeans
from foldsift.families.linkage import link
from foldsift.families.parameters import ClusterParameters
from foldsift.families.profiles import group_profiles
from foldsift.families.recognition import Recogniser
from foldsift.families.search import Hits, Library
from foldsift.families.sequences import Sequences
from foldsift.families.trees import grow_trees
from foldsift.formats.tables import write_table


@dataclass(frozen=True)
class Clusters:
    ids: list[str]
    labels: Indices
    """From 0, the largest cluster first."""
    notes: list[str]

    @property
    def sizes(self) -> Indices:
        return np.bincount(self.labels)

    def write(self, path: str | os.PathLike[str]) -> None:
        columns = {"id": np.array(self.ids, object), "cluster": self.labels, "size": self.sizes[self.labels]}
        write_table(Path(path), columns, "\t")


def check_size(sequences: Sequences, params: ClusterParameters) -> None:
    if params.k and params.k > len(sequences):
        raise InputError(f"k is {params.k:,}, but there are only {len(sequences):,} sequences.")


def each_alone(sequences: Sequences) -> Library:
    """A library in which each sequence is a group of its own."""
    return Library.of_sequences(sequences, np.arange(len(sequences)))


def close_relatives(library: Library, part: slice) -> Hits:
    """For a part of the sequences of `each_alone`, their best hits among all the others."""
    return library.search(library.sequences.take(part), barred=library.groups[part])


def find_clusters(sequences: Sequences, params: ClusterParameters, close: Hits | None = None) -> Clusters:
    """`close` is all of `close_relatives`, if shards have found them already."""
    check_size(sequences, params)
    if params.method == "kmeans" and params.k:
        return Clusters(sequences.ids, _by_size(kmeans(grow_trees(sequences, params), params.k, params)), [])
    labels = _by_size(link(sequences, close or close_relatives(each_alone(sequences), slice(None))))
    found = labels.max() + 1
    if params.k in (None, found):
        return Clusters(sequences.ids, labels, [])
    if params.k < found:
        labels, means = _absorbed(sequences, labels, params.k), "the smallest went to their closest"
    else:
        labels, means = _divided(sequences, labels, params.k, params), "k-means split the largest"
    note = f"The sequences form {found:,} clusters by themselves. To give {params.k:,}, {means}."
    return Clusters(sequences.ids, _by_size(labels), [note])


def _by_size(labels: Indices) -> Indices:
    _, firsts, numbers, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    return np.argsort(np.lexsort((firsts, -sizes)))[numbers]


def _absorbed(sequences: Sequences, labels: Indices, k: int) -> Indices:
    """Each cluster after the first k joins the one of those that any of its members hits best."""
    kept, rest = np.flatnonzero(labels < k), np.flatnonzero(labels >= k)
    core = sequences.take(kept)
    profiles = flattened(group_profiles(core, grouped(labels[kept])))
    verdicts = Recogniser(core, labels[kept], *profiles, 1)(sequences.take(rest))
    best = least_of_each(labels[rest], verdicts.score)
    return np.concatenate([np.arange(k), np.maximum(verdicts.closest[best], 0)])[labels]


def _divided(sequences: Sequences, labels: Indices, k: int, params: ClusterParameters) -> Indices:
    """Each further cluster is cut from the one whose parts are then the largest."""
    sizes, parts = np.bincount(labels), np.ones(labels.max() + 1, np.int64)
    for _ in range(k - len(sizes)):
        parts[(sizes / parts).argmax()] += 1
    divided = np.zeros_like(labels)
    for members, count in zip(grouped(labels), parts, strict=True):
        if count > 1:
            divided[members] = kmeans(grow_trees(sequences.take(members), params), count, params)
    return labels * k + divided
