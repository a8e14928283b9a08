import csv
from xml.etree import ElementTree

import pytest

from foldsift import InputError, families, progress
from foldsift.errors import Cancelled
from foldsift.kinds.catalog import KINDS
from foldsift.kinds.local import run
from foldsift.sources import local_sources
from foldsift.threads import limited_to
from tests.families.synthetic import fasta, held_out, made_families, table


def job(name, out, settings=None, **inputs):
    kind = KINDS[f"family-{name}"]
    sources = {slot: local_sources([path]) for slot, path in inputs.items()}
    return run(kind, kind.params.checked(**settings or {}), sources, out)


def rows(path, separator="\t"):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter=separator))


@pytest.fixture
def files(tmp_path):
    """Four families, the last of which is only among the queries."""
    made, labels = made_families(4, 9)
    labels = {id_: family.replace("f1", "<b>&") for id_, family in labels.items()}
    training, queries = held_out(made, 8)
    training = {id_: text for id_, text in training.items() if labels[id_] != "f3"}
    return {
        "queries": fasta(tmp_path / "q.fa", queries),
        "train": fasta(tmp_path / "t.fa", training),
        "labels": table(tmp_path / "labels.tsv", labels),
    }


@pytest.mark.parametrize("method", ["forest", "knn", "prototype", "pst"])
def test_shards_a_saved_model_and_the_library_give_one_table(tmp_path, files, method):
    with limited_to(3):
        job("classify", tmp_path / "shards.tsv", {"method": method, "shard_size": 3}, **files)
    job("train", tmp_path / "m.npz", {"method": method}, train=files["train"], labels=files["labels"])
    job("classify", tmp_path / "model.tsv", queries=files["queries"], model=tmp_path / "m.npz")
    families.classify(*files.values(), method=method).write(tmp_path / "library.tsv")
    assert len({(tmp_path / f"{name}.tsv").read_text() for name in ("shards", "model", "library")}) == 1
    assert [row["family"] for row in rows(tmp_path / "model.tsv")[:3]] == ["f0", "<b>&", "f2"]


def test_the_truth_scores_the_calls_and_never_changes_them(tmp_path, files):
    job("classify", tmp_path / "blind.tsv", **files)
    wrong = table(tmp_path / "truth.tsv", {"f0_0": "f0", "f0_1": "f2", "f1_0": "<b>&", "f3_0": "f3"})
    summary = job("classify", tmp_path / "out.tsv", truth=wrong, **files)
    assert (tmp_path / "out.tsv").read_text() == (tmp_path / "blind.tsv").read_text()
    assert (summary["accuracy"], summary["unknown"], summary["untrained_called_unknown"]) == (0.75, 2, 1)
    by_family = {
        row["family"]: (row["right"], row["commonest_mistake"])
        for row in rows(tmp_path / "out_files/accuracy.tsv")
    }
    assert by_family == {"<b>&": ("1", ""), "f0": ("1", ""), "f2": ("0", "f0"), "f3": ("1", "")}
    figures = tmp_path / "out_files/figures"
    assert {"<b>&", "unknown"} <= set(ElementTree.parse(figures / "confusion.svg").getroot().itertext())
    assert len(rows(figures / "neighbours.csv", ",")) == 21  # the training sequences


def test_a_model_refuses_settings_that_it_was_not_trained_with(tmp_path, files):
    job("train", tmp_path / "m.npz", train=files["train"], labels=files["labels"])
    with pytest.raises(InputError, match="trained with method forest"):
        job(
            "classify",
            tmp_path / "o.tsv",
            {"method": "pst"},
            queries=files["queries"],
            model=tmp_path / "m.npz",
        )


def test_a_folder_without_a_model_is_refused_without_its_path(tmp_path, files):
    (folder := tmp_path / "result").mkdir()
    with pytest.raises(InputError, match=r"^result is not a whole family model \([\w ]+\)"):
        job("classify", tmp_path / "o.tsv", queries=files["queries"], model=folder)


def test_the_truth_may_spell_a_family_in_another_case(files):
    calls = families.classify(*files.values())
    assert families.score(calls, {"f0_0": "F0", "f2_0": "F2", "f3_0": "Unknown"}).accuracy == 1


def test_classifying_needs_one_source_of_families(tmp_path, files):
    with pytest.raises(InputError, match="either"):
        job("classify", tmp_path / "o.tsv", queries=files["queries"])


@pytest.mark.parametrize("settings", [{}, {"method": "kmeans", "k": 3}])
def test_sharded_clusters_are_the_librarys(tmp_path, files, settings):
    with limited_to(3):
        summary = job(
            "cluster",
            tmp_path / "job.tsv",
            settings | {"shard_size": 4},
            sequences=files["train"],
            truth=files["labels"],
        )
    families.cluster(files["train"], **settings).write(tmp_path / "library.tsv")
    assert (tmp_path / "job.tsv").read_text() == (tmp_path / "library.tsv").read_text()
    assert (summary["clusters"], summary["adjusted_rand_index"]) == (3, 1)


def test_the_matrix_has_a_row_and_a_column_for_each_sequence(tmp_path, files):
    job("distances", tmp_path / "d.tsv", sequences=files["queries"])
    assert [row[row["id"]] for row in rows(tmp_path / "d.tsv")] == ["0.0"] * 8


def test_the_matrix_keeps_odd_ids_as_text(tmp_path):
    made = dict(zip(['"a', "=b", "c\td"], made_families(3, 1)[0].values(), strict=True))
    families.write_distances(made, tmp_path / "d.tsv")
    header, *body = csv.reader((tmp_path / "d.tsv").read_text().splitlines(), delimiter="\t")
    assert header[1:] == [row[0] for row in body] == ['"a', "'=b", "c\td"]
    expected = families.distances(families.context_trees(made))
    assert [list(map(float, row[1:])) for row in body] == expected.tolist()


@pytest.mark.parametrize(
    ("settings", "which"), [({"id": "f1_2"}, [1]), ({"family": "f2"}, range(2, 21, 3)), ({}, range(21))]
)
def test_the_drawn_tree_is_the_sequences_or_the_centroid(tmp_path, files, settings, which):
    job("tree", tmp_path / "out", settings, sequences=files["train"], labels=files["labels"])
    expected = families.context_trees(files["train"]).take(list(which)).centroids().contexts(0)
    assert [row["context"] for row in rows(tmp_path / "out/tree.csv", ",")] == expected
    svg = ElementTree.parse(tmp_path / "out/tree.svg")
    assert len(svg.findall(".//{*}path")) == len(expected)


def test_a_job_can_be_cancelled_while_it_searches(tmp_path, files):
    def watcher(activity, done, total):
        if activity == "Searching":
            raise Cancelled

    with progress.watched_by(watcher), pytest.raises(Cancelled):
        job("classify", tmp_path / "o.tsv", **files)
    assert not (tmp_path / "o.tsv").exists()
