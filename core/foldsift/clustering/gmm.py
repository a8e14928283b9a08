"""A Gaussian mixture, with k at the lowest Bayesian information criterion (BIC)."""

from collections.abc import Iterator
from functools import partial
from operator import attrgetter

import numpy as np

from foldsift import progress
from foldsift.arrays import Floats, Indices
from foldsift.clustering.kmeans import assigned, coreset, started
from foldsift.clustering.mixture import Fit, Observations
from foldsift.clustering.result import Curve, Partition
from foldsift.clustering.tiles import tiled
from foldsift.threads import each

COVARIANCES = ("full", "tied", "diag", "spherical")
MOST_COMPONENTS = 50
_SAMPLE = 16384
_SPARE, _MOST_MERGED = 14, 128
"""The first fit has spare components, unless it has so many that comparing their pairs would be slow."""
_WHITENINGS = (0, 0.5, 1)
"""How far the features are whitened for each start, to find structure along the narrow axes."""
_ROUGH, _CLOSE = 1e-2, 1e-3
"""Tolerances in mean log-likelihood."""
_likelihood = attrgetter("likelihood")


def gmm(points: Floats, weights: Floats, k: int | None, seed: int, covariance: str) -> Partition:
    ks = np.array([k]) if k else np.arange(2, min(MOST_COMPONENTS, len(points)) + 1)
    everything = Observations(points, weights, covariance)
    fit, criteria = best_mixture(everything, points, ks, seed)
    size, features = fit.mixture.means.shape
    labels = everything.labels(fit.mixture)
    notes: tuple[str, ...] = ()
    if covariance == "full" and (flat := np.count_nonzero(np.bincount(labels) <= features)) > size / 2:
        notes = (
            f"The mixture is degenerate: {flat} of its {size} components rest on too few distinct members "
            "for a full covariance. Set k, or choose a simpler covariance.",
        )
    return Partition(labels, size, None if k else Curve("BIC", ks, criteria), notes)


def best_mixture(everything: Observations, points: Floats, ks: Indices, seed: int) -> tuple[Fit, Floats]:
    """The fit with the lowest BIC, and the BIC at each k.

    Too many components are fitted to a sample, and merged a pair at a time. Each fit starts next to the last,
    so a step or two on all the points will do. Fresh starts then challenge the winner.
    """
    drawn, weights = coreset(points, everything.weights, max(_SAMPLE, 20 * ks[-1]), seed)
    sample = Observations(drawn, weights, everything.covariance)
    variances, axes = np.linalg.eigh(drawn.T * weights @ drawn)
    spreads = np.sqrt(variances + 1e-9 * variances.max())
    most = max(ks[-1], min(ks[-1] + _SPARE, _MOST_MERGED, len(drawn)))
    fits: list[Fit] = []

    def last(steps: Iterator[Fit]) -> Fit:
        for fit in steps:  # noqa: B007
            progress.report("Fitting mixtures", len(fits), len(ks) + 1)
        return fit

    def fresh(k: int, whitening: float, tolerance: float = _CLOSE) -> Fit:
        tiles = tiled(drawn @ axes / spreads**whitening, weights)
        labels = assigned(tiles, started(tiles, k, (seed, 0)).centres)
        return last(sample.steps(sample.moments(labels, k), tolerance))

    def smaller(observations: Observations, fit: Fit) -> Fit:
        return last(observations.steps(observations.merged(fit.moments), _ROUGH, fit.likelihood))

    fit = fresh(most, 0.5, 3 * _CLOSE)
    for _ in range(most - ks[-1]):
        fit = smaller(sample, fit)
    fits.append(last(everything.steps(fit.moments, 3 * _CLOSE)))
    while len(fits) < len(ks):
        fits.insert(0, smaller(everything, fits[0]))

    n = everything.weights.sum()
    penalties = parameter_count(ks, everything.features, everything.covariance) * np.log(n)
    criteria = penalties - 2 * n * np.array([fit.likelihood for fit in fits])
    chosen = criteria.argmin()
    finalists = [fits[chosen]]
    rival = max(each(partial(fresh, ks[chosen]), _WHITENINGS), key=_likelihood)
    if rival.likelihood > last(sample.steps(fits[chosen].moments, _CLOSE)).likelihood:
        finalists.append(rival)
    best = max((last(everything.steps(fit.moments, _CLOSE)) for fit in finalists), key=_likelihood)
    criteria[chosen] = penalties[chosen] - 2 * n * best.likelihood
    return best, criteria


def parameter_count(ks: Indices, features: int, covariance: str) -> Indices:
    triangle = features * (features + 1) // 2
    own = {"full": triangle, "tied": 0, "diag": features, "spherical": 1}[covariance]
    return ks * (1 + features + own) - 1 + (triangle if covariance == "tied" else 0)
