import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import foldsift
from foldsift.evaluation import baselines as module
from foldsift.evaluation.baselines import baselines, expected_loss
from foldsift.evaluation.statistics import statistics
from tests.evaluation.decoys import folds, kabsch, scored


def test_statistics_match_distances_measured_independently():
    ensemble, native = scored(120), folds(1, seed=5)
    result = foldsift.reduce(ensemble, keep=12, native=native[0])
    facts, lrmsd = statistics(result), kabsch(ensemble.ca, native)[:, 0]
    distances = kabsch(ensemble.ca, ensemble.ca[result.kept]).min(axis=1)

    assert facts["reduction_percent"] == pytest.approx(90)
    assert facts["distance"] == pytest.approx(
        {"worst": distances.max(), "mean": distances.mean(), "worst_member": distances.argmax()}, abs=1e-3
    )
    assert facts["score"]["after"]["range"] == pytest.approx(np.ptp(ensemble.scores[result.kept]))
    assert facts["lrmsd"]["before"]["mean"] == pytest.approx(lrmsd.mean(), abs=1e-3)
    assert facts["lrmsd"]["after"]["std"] == pytest.approx(lrmsd[result.kept].std(), abs=1e-3)
    assert facts["lrmsd"]["loss"] == pytest.approx(lrmsd[result.kept].min() - lrmsd.min(), abs=1e-3)


def test_scores_are_shown_as_the_user_knows_them_and_missing_ones_are_counted():
    ensemble = replace(scored(4), scores=-np.array([90, np.nan, 50, 70]), higher_is_better=True)
    facts = statistics(foldsift.reduce(ensemble, method="truncation", keep=2))

    score = json.loads(json.dumps(facts, allow_nan=False))["score"]
    assert (score["before"]["min"], score["before"]["mean"], score["before"]["max"]) == (50, 70, 90)
    assert (score["after"]["min"], score["unscored"], score["higher_is_better"]) == (70, 1, True)


@pytest.mark.parametrize("size", [1, 3, 8, 9])
def test_expected_loss_is_the_mean_over_every_subset(size):
    lrmsd = np.array([4.0, 2.5, 9, 2.5, 7, 1.25, 3, 8, 6])
    losses = [min(subset) - lrmsd.min() for subset in combinations(lrmsd, size)]
    assert expected_loss(lrmsd, size) == pytest.approx(np.mean(losses))


@pytest.mark.parametrize("sampled", [900, 400])
def test_baselines_are_what_those_methods_keep_and_their_worst_distance_is_exact(sampled, monkeypatch):
    monkeypatch.setattr(module, "_SAMPLED", sampled)
    ensemble = scored(900)
    found = baselines(foldsift.reduce(ensemble, keep=15, seed=3))

    assert [baseline.method for baseline in found] == ["random", "truncation"]
    for baseline in found:
        kept = foldsift.reduce(ensemble, method=baseline.method, keep=15, seed=3).kept
        distances, facts = kabsch(ensemble.ca, ensemble.ca[kept]).min(axis=1), baseline.facts["distance"]
        assert facts["worst"] == pytest.approx(distances.max(), abs=1e-3)
        assert baseline.distances.max() == facts["worst"]
        assert facts["mean"] == pytest.approx(distances.mean(), rel=0.05 if sampled < 900 else 1e-3)
        assert facts["mean_sample"] == (400 if sampled < 900 else None)
