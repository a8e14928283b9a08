from itertools import islice

import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from foldsift.clustering.gmm import COVARIANCES, best_mixture
from foldsift.clustering.methods import cluster
from foldsift.clustering.mixture import Observations
from tests.clustering.clouds import blobs, coils, same_partition


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("covariance", COVARIANCES)
def test_weighted_steps_match_scikit_learns_on_repeated_rows(covariance):
    points = coils(900)
    counts = np.random.default_rng(0).integers(1, 4, len(points))
    observations = Observations(points, counts.astype(float), covariance)
    thirds = observations.moments(np.argsort(np.argsort(points[:, 0])) // 300, 3)
    (_, start, _), *_, ours = islice(observations.steps(thirds, 0), 6)
    inverse = np.linalg.inv(start.covariances)
    diagonal = np.einsum("kii->ki", inverse)
    precisions = {"full": inverse, "tied": inverse[0], "diag": diagonal, "spherical": diagonal[:, 0]}
    rows = np.repeat(points, counts, axis=0)
    theirs = GaussianMixture(3, covariance_type=covariance, tol=0, max_iter=5, random_state=0)
    theirs.set_params(
        weights_init=start.shares, means_init=start.means, precisions_init=precisions[covariance]
    )
    theirs.fit(rows)
    assert ours.likelihood == pytest.approx(theirs.score(rows), abs=1e-7)
    np.testing.assert_allclose(ours.mixture.means, theirs.means_, atol=1e-6)
    assert np.array_equal(observations.labels(ours.mixture), theirs.predict(points))


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_the_lowest_bic_finds_round_blobs_and_is_the_standard_one(covariance):
    rng = np.random.default_rng(1)
    truth = rng.integers(4, size=1500)
    points = 30 * np.eye(4)[truth] + rng.normal(size=(1500, 4))
    found = cluster(points, "gmm", covariance=covariance)
    theirs = GaussianMixture(4, covariance_type=covariance, random_state=0).fit(points)
    assert same_partition(found.labels, truth)
    assert list(found.curve.ks) == list(range(2, 51))
    assert found.curve.values.min() == pytest.approx(theirs.bic(points))


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_merging_joins_the_halves_of_a_blob_and_spares_a_small_far_one(covariance):
    rng = np.random.default_rng(0)
    truth = np.repeat([0, 1, 2], [20, 500, 500])
    points = 30 * np.eye(3)[truth] + rng.normal(size=(len(truth), 3))
    observations = Observations(points, np.ones(len(points)), covariance)
    halved = observations.moments(truth + ((truth == 2) & (points[:, 0] > 0)), 4)
    np.testing.assert_allclose(observations.merged(halved), observations.moments(truth, 3))


@pytest.mark.parametrize(("n", "k"), [(2000, 4), (20_000, 6)])
def test_the_likelihood_is_as_good_as_scikit_learns(n, k):
    points = coils(n)
    points -= points.mean(axis=0)
    ours, _ = best_mixture(Observations(points, np.ones(n), "full"), points, np.array([k]), 1)
    assert ours.likelihood > GaussianMixture(k, random_state=0).fit(points).score(points) - 0.05


@pytest.mark.parametrize("scale", [1, 1e9])
def test_constant_and_dependent_features_do_not_break_the_fit(scale):
    points, truth = blobs(300, 3, 3)
    points = scale * np.column_stack([points, points[:, 0] + points[:, 1], np.ones(300)])
    assert same_partition(cluster(points, "gmm", 3).labels, truth)


def test_collapsed_components_are_reported():
    assert "too few distinct members" in cluster(coils(40), "gmm", 10).notes[-1]
