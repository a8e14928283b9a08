"""Items in groups, by their labels or their costs."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from foldsift.arrays import Floats, Indices

T = TypeVar("T")


def batches(costs: Indices, size: int) -> list[slice]:
    """Consecutive slices of items whose costs add up to about `size`."""
    firsts = np.unique((np.cumsum(costs) - costs) // size, return_index=True)[1].tolist()
    return list(map(slice, firsts, [*firsts[1:], len(costs)]))


def grouped(labels: Indices) -> list[Indices]:
    """The indices that have each label, for the labels from 0 to the largest."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])


def flattened(groups: Sequence[Sequence[T]]) -> tuple[list[T], Indices]:
    """The items of all groups in a row, and the group of each."""
    return [item for own in groups for item in own], np.repeat(np.arange(len(groups)), list(map(len, groups)))


def spread(items: Indices, most: int) -> Indices:
    """At most so many items, evenly spaced."""
    return items if len(items) <= most else items[np.arange(most) * len(items) // most]


def least_of_each(labels: Indices, keys: Floats | Indices) -> Indices:
    """For each label that occurs, in their order, the index that has the least key. The first wins a tie."""
    order = np.argsort(keys, kind="stable")
    return order[np.unique(labels[order], return_index=True)[1]]
