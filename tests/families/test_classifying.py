import json

import numpy as np
import pytest

from benchmarks.proteins import labelled, split
from foldsift import InputError, families
from foldsift.threads import limited_to
from tests.families.synthetic import held_out, made_families, mutated, protein

METHODS = ["forest", "knn", "prototype", "pst"]


@pytest.mark.parametrize(("count", "size"), [(2, 2), (2, 5), (40, 12), (1000, 2)])
def test_the_default_names_trained_families_and_rejects_others_at_any_size(count, size):
    made, labels = made_families(count, size, length=100, share=0.25)
    training, queries = held_out(made, count)
    model = families.train(training, labels)
    calls, strangers = model.classify(queries), model.classify(made_families(100, 1, seed=9)[0])
    assert families.score(calls, labels).accuracy >= 0.99
    assert np.median(calls.confidence) > 0.99
    assert strangers.families.count("unknown") >= 97
    assert np.median(strangers.confidence) > 0.9


def test_profiles_find_members_that_are_close_to_no_single_sequence():
    made, labels = made_families(10, 40, share=0.62)
    training, queries = held_out(made, 100)
    assert families.score(families.classify(queries, training, labels), labels).accuracy >= 0.97


def test_a_domain_is_found_inside_a_very_long_protein():
    rng, (made, labels) = np.random.default_rng(4), made_families(3, 8)
    training, queries = held_out(made, 3)
    giant = protein(rng, 30_000)
    calls = families.classify(
        {
            "inside": protein(rng, 6000) + queries["f1_0"] + protein(rng, 6000),
            "part": mutated(rng, giant[20_000:20_200], 0.2),
            "same": giant,
        },
        training | {"giant": giant},
        labels | {"giant": "titin"},
    )
    assert calls.families == ["f1", "titin", "titin"]


def test_a_shared_run_of_one_residue_makes_no_relative():
    made, labels = made_families(2, 6)
    training = {id_: text + "Q" * 50 * (labels[id_] == "f0") for id_, text in made.items()}
    query = protein(np.random.default_rng(5), 150) + "Q" * 50
    assert families.classify({"q": query}, training, labels).families == ["unknown"]


def test_a_sequence_equally_close_to_two_families_has_half_the_confidence():
    text = protein(np.random.default_rng(0), 100)
    calls = families.classify({"q": text}, {"a": text, "b": text}, {"a": "one", "b": "two"})
    assert calls.confidence[0] == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_sequences_with_nothing_to_go_on_are_survived(method):
    made, labels = made_families(2, 3)
    odd = {"x": "XXXX", "m": "M"}
    calls = families.classify(odd, made | odd, labels | {"x": "blank", "m": "tiny"}, method=method)
    assert ((calls.confidence >= 0) & (calls.confidence <= 1)).all()
    assert (calls.families == ["unknown"] * 2) == (method == "forest")


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_calls_alike_in_any_order_on_any_threads(tmp_path, method):
    made, labels = made_families(6, 10, share=0.5)
    training, queries = held_out(made, 18)
    with limited_to(1):
        model = families.train(training, labels, method=method, k=2 if method == "knn" else 1)
        first = model.classify(queries)
    model.save(tmp_path / "model")
    with limited_to(3):
        again = families.Model.load(tmp_path / "model").classify(dict(reversed(queries.items())))
    for ours, theirs in zip(first.verdicts, again.verdicts, strict=True):
        np.testing.assert_array_equal(ours, theirs[::-1])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"owners": np.arange(99)}, "do not fit"),
        ({"starts": np.array([1, 10**9])}, "do not fit"),
        ({"labels": np.array([{}], object)}, "not a whole family model"),
        ({"header": np.frombuffer(json.dumps({"format": 2}).encode(), np.uint8)}, "format 2"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(tmp_path, change, message):
    families.train(*made_families(2, 2)).save(path := tmp_path / "model.npz")
    with np.load(path) as arrays:
        changed = dict(arrays) | change
    np.savez(path, **changed)
    with pytest.raises(InputError, match=message):
        families.Model.load(path)


@pytest.mark.parametrize(("method", "least"), [("forest", 0.99), ("knn", 0.92)])
def test_the_papers_families_are_recognised(data, method, least):
    records, labels = labelled("paper11_proteins")
    training, queries = map(dict, split(records, 1))
    assert (
        families.score(families.classify(queries, training, labels, method=method), labels).accuracy >= least
    )
