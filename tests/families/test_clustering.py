from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from benchmarks.proteins import labelled
from foldsift import InputError, families
from tests.families.synthetic import made_families, mutated, protein


def agreement(made, labels, **settings):
    return families.score(families.cluster(made, **settings), labels).facts["adjusted_rand_index"]


@pytest.mark.parametrize(
    ("count", "size", "share"), [(2, 2, 0.2), (2, 300, 0.3), (300, 3, 0.2), (8, 30, 0.5)]
)
def test_families_of_any_size_are_found_without_k(count, size, share):
    assert agreement(*made_families(count, size, share=share)) > 0.98


@pytest.mark.parametrize("count", [1, 60])
def test_unrelated_sequences_stay_alone(count):
    assert families.cluster(made_families(count, 1)[0]).sizes.tolist() == [1] * count


def test_copies_share_a_cluster_however_short_or_plain():
    made = dict(zip("abcde", ["Q" * 60, "MKW", "Q" * 60, "MKW", "GPP" * 30], strict=True))
    assert families.cluster(made).labels.tolist() == [0, 1, 0, 1, 2]


def test_the_label_unknown_is_no_family_to_be_found():
    made, labels = made_families(4, 3)
    assert agreement(made, {id_: "Unknown" if f in ("f0", "f1") else f for id_, f in labels.items()}) == 1


def test_subfamilies_of_near_copies_are_joined():
    rng, (founders, labels) = np.random.default_rng(0), made_families(2, 6)
    made = {f"{id_}_{copy}": mutated(rng, text, 0.02) for id_, text in founders.items() for copy in range(50)}
    assert agreement(made, {id_: labels[id_[:4]] for id_ in made}) == 1


@pytest.mark.parametrize("seed", range(4))
def test_a_few_fusion_proteins_do_not_chain_two_families(seed):
    made, labels = made_families(2, 27, seed=seed)
    made |= {f"fusion{m}": made.pop(f"f0_{m}") + made.pop(f"f1_{m}") for m in range(2)}
    clusters = families.cluster(made)
    assert len(clusters.sizes) >= 2
    assert families.score(clusters, labels).accuracy >= 0.9


@pytest.mark.parametrize("k", [1, 2, 3, 5, 20])
def test_a_given_k_is_met_and_keeps_the_families_apart_where_it_can(k):
    made, labels = made_families(3, 6)
    clusters = families.cluster(made | {"a": protein(np.random.default_rng(7), 90), "b": "X"}, k)
    assert len(clusters.sizes) == k
    assert clusters.sizes.tolist() == sorted(clusters.sizes, reverse=True)
    assert bool(clusters.notes) == (k != 5)
    if k >= 3:
        assert len(set(zip(clusters.labels, labels.values(), strict=False))) == len(set(clusters.labels[:18]))


@pytest.mark.parametrize(
    ("settings", "message"), [({"k": 5}, "only 4 sequences"), ({"method": "kmeans"}, "needs k")]
)
def test_an_impossible_k_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        families.cluster(made_families(2, 2)[0], **settings)


def test_clusters_are_matched_one_to_one_for_the_most_agreement():
    ids, truth = list("abcdefghi"), "xxxxxyyzx"
    clusters = families.Clusters(ids, np.array([0, 0, 0, 1, 1, 0, 0, 0, 2]), [])
    score = families.score(clusters, dict(zip(ids, truth, strict=True)))
    assert score.accuracy == 4 / 9
    assert score.confusion[("x", "x")] == score.confusion[("y", "y")] == 2
    assert Counter(score.by_family()["right"].tolist()) == {2: 2, 0: 1}


@pytest.mark.parametrize(("size", "kinds"), [(1, 1), (9, 1), (2, 2), (5, 900), (300, 7)])
def test_the_rand_index_is_scikit_learns(size, kinds):
    truth, labels = np.random.default_rng(size).integers(kinds, size=(2, size))
    ids = list(map(str, range(size)))
    for found in labels, np.where(labels % 2, truth, labels), np.arange(size):
        score = families.score(families.Clusters(ids, found, []), dict(zip(ids, truth, strict=True)))
        assert score.facts["adjusted_rand_index"] == pytest.approx(adjusted_rand_score(truth, found))


def test_the_papers_families_are_found(data):
    records, labels = labelled("paper11_domains")
    assert agreement(dict(records), labels) > 0.9
