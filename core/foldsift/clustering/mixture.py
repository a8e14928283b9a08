"""Gaussian mixtures, fitted by expectation-maximisation.

A Gaussian's log density is linear in the products of pairs of (1, x), and the weighted sums of those same
products give its next weight, mean and covariance. So each half of a step is one matrix product.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from foldsift.arrays import Floats, Indices
from foldsift.kernels import kernel
from foldsift.threads import each, spans

RIDGE = 1e-6
"""Added to every variance, so that a component on a few points keeps a finite density."""
_PRODUCTS_AT_ONCE = 2**16
_PIECES_IN_TASK = 8
_MOST_STEPS = 100


class Mixture(NamedTuple):
    shares: Floats
    """(k,)"""
    means: Floats
    """(k, features)"""
    covariances: Floats
    """(k, features, features), whatever the type."""


class Fit(NamedTuple):
    likelihood: float
    """The mean log-likelihood of the members."""
    mixture: Mixture
    moments: Floats
    """(k, products): each component's weighted sums, from which the next step starts."""


class Observations:
    """Weighted points, ready to be fitted with one type of covariance."""

    def __init__(self, points: Floats, weights: Floats, covariance: str) -> None:
        self.weights, self.covariance = weights, covariance
        self.features = points.shape[1]
        left, right = np.triu_indices(self.features + 1)
        needed = (left == 0) | (left == right) | (covariance in ("full", "tied"))
        self.left, self.right = left[needed], right[needed]
        self.columns = np.vstack([np.ones(len(points)), points.T], dtype=np.float64).copy()
        # Moments about the origin lose digits on huge features, and the ridge must outweigh that loss.
        self.ridge = np.diag(np.maximum(RIDGE, 1e-12 * np.abs(points).max(axis=0) ** 2))
        self.pieces = spans(len(points), max(64, _PRODUCTS_AT_ONCE // len(self.left)))

    def moments(self, labels: Indices, k: int) -> Floats:
        """Those of a hard clustering."""
        clusters = np.arange(k)[:, None]
        sums = (((labels[at] == clusters) * self.weights[at]) @ self._products(at).T for at in self.pieces)
        return sum(sums, np.zeros(1))

    def steps(self, moments: Floats, tolerance: float, previous: float = -np.inf) -> Iterator[Fit]:
        """Ever better fits, until the mean log-likelihood is within `tolerance` of the previous one."""
        for _ in range(_MOST_STEPS):
            mixture = self._maximised(moments)
            likelihood, moments = self._expected(mixture)
            yield Fit(likelihood, mixture, moments)
            if abs(likelihood - previous) < tolerance:
                return
            previous = likelihood

    def merged(self, moments: Floats) -> Floats:
        """With one component less: the pair that loses least likelihood as one Gaussian is added up.

        Each component is judged as if it also had some members with the pooled covariance. Otherwise those
        that have collapsed on a few points would look best, and outlast the rest.
        """
        mass, _, covariances = self._gaussians(moments)
        pooled = np.average(covariances, 0, mass)
        extra = mass.sum() if self.covariance == "tied" else self.features

        def cost(moments: Floats) -> Floats:
            mass, _, covariances = self._gaussians(moments)
            own = (mass / (mass + extra))[:, None, None]
            return (mass + extra) * np.linalg.slogdet(pooled + own * (covariances - pooled))[1]

        a, b = np.triu_indices(len(moments), 1)
        apart, together = cost(moments), moments[a] + moments[b]
        pair = (cost(together) - apart[a] - apart[b]).argmin()
        return np.vstack([np.delete(moments, [a[pair], b[pair]], axis=0), together[pair]])

    def labels(self, mixture: Mixture) -> Indices:
        """Each point's most probable component."""
        terms = self._terms(mixture)
        return np.concatenate(each(lambda at: (terms @ self._products(at)).argmax(axis=0), self.pieces))

    def _expected(self, mixture: Mixture) -> tuple[float, Floats]:
        terms = self._terms(mixture)

        def task(pieces: slice) -> tuple[float, Floats]:
            likelihood, moments = 0.0, np.zeros_like(terms)
            for at in self.pieces[pieces]:
                products = self._products(at)
                density = terms @ products
                peak = density.max(axis=0)
                density -= peak
                np.exp(np.maximum(density, -80, out=density), out=density)  # underflow is slow
                total = density.sum(axis=0)
                likelihood += self.weights[at] @ (np.log(total) + peak)
                density *= self.weights[at] / total
                moments += density @ products.T
            return likelihood, moments

        likelihoods, moments = zip(*each(task, spans(len(self.pieces), _PIECES_IN_TASK)), strict=True)
        return sum(likelihoods) / self.weights.sum(), np.sum(moments, axis=0)

    def _maximised(self, moments: Floats) -> Mixture:
        mass, means, covariances = self._gaussians(moments)
        if self.covariance == "tied":
            covariances[:] = np.average(covariances, 0, mass)
        return Mixture(mass / mass.sum(), means, covariances)

    def _gaussians(self, moments: Floats) -> tuple[Floats, Floats, Floats]:
        """Each component's weight, mean and own covariance."""
        table = np.zeros((len(moments), self.features + 1, self.features + 1))
        table[:, self.left, self.right] = table[:, self.right, self.left] = moments
        mass = table[:, 0, 0] + 1e-15
        means = table[:, 0, 1:] / mass[:, None]
        covariances = table[:, 1:, 1:] / mass[:, None, None] - means[:, :, None] * means[:, None, :]
        covariances += self.ridge
        if self.covariance == "spherical":
            covariances[:] = np.einsum("kii->k", covariances)[:, None, None] / self.features
        if self.covariance in ("diag", "spherical"):
            covariances *= np.eye(self.features)
        return mass, means, covariances

    def _terms(self, mixture: Mixture) -> Floats:
        """(k, products): the log of share times density, as coefficients of the products."""
        forms = np.zeros((len(mixture.shares), self.features + 1, self.features + 1))
        _quadratic_forms(*mixture, forms)
        return forms[:, self.left, self.right] * np.where(self.left == self.right, -0.5, -1)

    def _products(self, at: slice) -> Floats:
        return _multiplied(self.columns, at.start, at.stop, self.left, self.right)


@kernel
def _multiplied(columns: Floats, start: int, stop: int, left: Indices, right: Indices) -> Floats:
    products = np.empty((len(left), stop - start))
    for pair in range(len(left)):
        a, b = columns[left[pair], start:stop], columns[right[pair], start:stop]
        for i in range(stop - start):
            products[pair, i] = a[i] * b[i]
    return products


@kernel
def _quadratic_forms(shares: Floats, means: Floats, covariances: Floats, forms: Floats) -> None:
    """Adds to zeroed `forms` the Q for which -2 log(share × density) = (1, x) Q (1, x).

    Gaussian elimination turns the rows of (-mean, identity) into independent residuals, whose squares add
    up to Q. On matrices this small it is several times faster than calls to LAPACK.
    """
    features = means.shape[1]
    for c in range(len(shares)):
        covariance, residuals = covariances[c].copy(), np.zeros((features, features + 1))
        for i in range(features):
            residuals[i, 0], residuals[i, i + 1] = -means[c, i], 1.0
        forms[c, 0, 0] -= 2 * np.log(shares[c])
        for i in range(features):
            variance = covariance[i, i]
            forms[c, 0, 0] += np.log(2 * np.pi * variance)
            for a in range(i + 2):
                scaled = residuals[i, a] / variance
                for b in range(i + 2):
                    forms[c, a, b] += scaled * residuals[i, b]
            for row in range(i + 1, features):
                factor = covariance[row, i] / variance
                for a in range(i + 2):
                    residuals[row, a] -= factor * residuals[i, a]
                for a in range(i + 1, row + 1):
                    covariance[row, a] -= factor * covariance[a, i]
