"""How promising each member is, judged without a native."""

import numpy as np

from foldsift.arrays import Floats, Indices
from foldsift.geometry.shapes import Shapes

_SAMPLE, _NEIGHBOURS = 1024, 5
_COMPACTNESS = 0.5
"""Its weight, where the score and the density have 1 each."""


def promise(shapes: Shapes, scores: Floats | None, weights: Floats | None, seed: int) -> Floats:
    """Each member's quantile: near 0 for the most promising, and near 1 for the least.

    A good score, close neighbours and a compact shape are each a weak sign of a good model. Only their ranks
    count, so neither a score's units nor its outliers matter.
    """
    sample = _sample(np.ones(len(shapes)) if weights is None else weights, seed)
    gyration = np.sqrt(shapes.structures.squares / shapes.structures.atoms)
    # Rounding keeps copies of a structure tied, however they are turned.
    doubt = _normal(_isolation(shapes, sample).round(3)) + _COMPACTNESS * _normal(gyration.round(3))
    return _quantile(doubt if scores is None else doubt + _normal(scores))


def _sample(weights: Floats, seed: int) -> Indices:
    """Members in proportion to their weights. With equal weights, none comes twice."""
    shuffled, size = np.random.default_rng(seed).permutation(len(weights)), min(len(weights), _SAMPLE)
    mass = np.cumsum(weights[shuffled])
    return shuffled[np.searchsorted(mass, (np.arange(size) + 0.5) * mass[-1] / size)]


def _isolation(shapes: Shapes, sample: Indices) -> Floats:
    """Each member's mean distance to its nearest in the sample, apart from one draw of itself."""
    count, drawn = min(_NEIGHBOURS, len(sample) - 1), np.isin(np.arange(len(shapes)), sample)
    nearest = shapes.closest(sample, count + 1, "Ranking members")
    return np.where(drawn[:, None], nearest[:, 1:], nearest[:, :-1]).sum(axis=1) / max(count, 1)


def _normal(values: Floats) -> Floats:
    """Ranks on the scale of a normal distribution, by Tukey's approximation."""
    quantile = _quantile(values)
    return 4.91 * (quantile**0.14 - (1 - quantile) ** 0.14)


def _quantile(values: Floats) -> Floats:
    """The share of values that are lower, with ties counting half. NaN is the highest."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[inverse] / len(values)
