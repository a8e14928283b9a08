import csv
import hashlib
import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import foldsift
from foldsift.kinds.catalog import KINDS
from foldsift_cli.main import foldsift as command
from tests.reduction.decoys import kabsch, write_inputs, write_pdb

SCORED = "decoys.pdb --scores scores.csv"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_inputs(tmp_path)
    return tmp_path


def run(line, code=0):
    result = CliRunner().invoke(command, line.split(), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


@pytest.mark.parametrize("method", ["cover", "kmeans"])
def test_the_command_writes_the_same_files_as_the_library(here, method):
    run(f"reduce {SCORED} --native native.pdb --method {method} --keep 10% -o cli")
    decoys = foldsift.read("decoys.pdb", scores="scores.csv")
    foldsift.reduce(decoys, method=method, keep="10%", native="native.pdb").write("library")
    for name in "members.csv", "reduced.pdb":
        assert (here / "cli" / name).read_bytes() == (here / "library" / name).read_bytes()
    assert summary(here / "cli")["lrmsd"] == summary(here / "library")["lrmsd"]


def test_the_outputs_agree_with_each_other_and_with_the_input(here):
    assert "Kept 12 of 120" in run(f"reduce {SCORED} --native native.pdb --seed 4 -o out")
    members, facts = rows(here / "out" / "members.csv"), summary(here / "out")
    ca, native = foldsift.read("decoys.pdb").ca.astype(float), foldsift.read("native.pdb").ca[0].astype(float)
    kept = [int(row["index"]) for row in members if row["kept"] == "1"]
    np.testing.assert_array_equal(foldsift.read("out").ca, ca[kept])
    for row, member in zip(members, ca, strict=True):
        assert float(row["distance"]) == pytest.approx(
            kabsch(member, ca[int(row["representative"])]), abs=1e-3
        )
    assert sum(float(row["weight"]) for row in members) == pytest.approx(1)
    assert (facts["members"], facts["kept"], facts["skipped"]) == (120, 12, 0)
    assert facts["lrmsd"]["after"]["min"] == pytest.approx(min(kabsch(ca[i], native) for i in kept), abs=1e-3)
    assert facts["provenance"]["seed"] == 4
    digest = hashlib.sha256((here / "decoys.pdb").read_bytes()).hexdigest()
    assert facts["provenance"]["inputs"]["structures"] == [{"name": "decoys.pdb", "sha256": digest}]


def test_the_steps_one_at_a_time_equal_the_whole_and_repeat_no_work(here, monkeypatch):
    run(f"reduce {SCORED} --method gmm -k 4 --keep 15 -o whole")
    run(f"featurize {SCORED} -o features")
    monkeypatch.setattr("foldsift.geometry.usr.usr", lambda *_: pytest.fail("featurized again"))
    run("cluster features --method gmm -k 4 -o clusters")
    monkeypatch.setattr(
        "foldsift.clustering.methods.cluster", lambda *_, **__: pytest.fail("clustered again")
    )
    (here / "decoys.pdb").unlink()
    run("select clusters --keep 15 -o steps")
    run("select clusters --keep 30 --seed 2 --method gmm -o again")
    for name in "members.csv", "reduced.pdb":
        assert (here / "steps" / name).read_bytes() == (here / "whole" / name).read_bytes()
    labels = [row["cluster"] for row in rows(here / "clusters" / "clusters.csv")]
    assert [row["cluster"] for row in rows(here / "again" / "members.csv")] == labels
    assert len(rows(here / "features" / "features.csv")[0]) == 4 + 12


def test_select_takes_another_method_than_the_stored_one(here):
    run(f"cluster {SCORED} -k 3 -o clusters")
    run("select clusters --method cover --radius 1 -o out")
    assert summary(here / "out")["distance"]["worst"] <= 1


def test_compare_prints_a_row_for_each_method(here):
    shown = run(f"compare {SCORED} --native native.pdb --methods cover,kmeans,random --keep 9 -o out")
    assert [row["method"] for row in summary(here / "out")["methods"]] == ["cover", "kmeans", "random"]
    assert "kmeans" in shown


def test_the_papers_tables_reduce_without_coordinates(here):
    np.savetxt("table.txt", np.random.default_rng(0).uniform(1, 9, (60, 14)), "%.4f")
    run("reduce table.txt --method kmeans --keep 7 -o out")
    assert summary(here / "out")["kept"] == 7
    assert summary(here / "out")["lrmsd"]["before"]["min"] == pytest.approx(
        np.loadtxt("table.txt")[:, 1].min()
    )
    assert "no coordinates" in run("reduce table.txt -o other", 1)


def test_info_and_export_read_what_reduce_reads(here):
    assert json.loads(run(f"info {SCORED} --json"))["members"] == 120
    assert "120 members of 24 residues" in run(f"info {SCORED}")
    run("export decoys.pdb -o all.cif")
    np.testing.assert_allclose(foldsift.read("all.cif").ca, foldsift.read("decoys.pdb").ca, atol=1e-3)
    assert "--force" in run("export decoys.pdb -o all.cif", 1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("missing.pdb", "missing.pdb: no such file"),
        ("empty.pdb", "empty.pdb"),
        ("unknown.bin", "unknown.bin"),
        ("decoys.pdb other.pdb", "other.pdb"),
        ("decoys.pdb --method kmeans", "decoys.pdb: kmeans needs scores"),
        (f"{SCORED} --method gmm -k 121", "121 clusters of 120"),
        ("decoys.pdb --native other.pdb", "other.pdb"),
        ("decoys.pdb --keep many", "keep: 'many' is neither"),
    ],
)
def test_bad_input_gets_a_message_and_no_output(here, words, message):
    (here / "empty.pdb").touch()
    (here / "unknown.bin").write_bytes(bytes(range(256)))
    write_pdb(here / "other.pdb", foldsift.read("decoys.pdb").ca[:, :15], "TRP")
    before = set(here.iterdir())
    assert message in run(f"reduce {words} -o out", 1)
    assert set(here.iterdir()) == before


def test_every_kind_and_command_has_help():
    listed = command.list_commands(None)
    assert {kind.command.split()[0] for kind in KINDS.values()} <= set(listed)
    for words in {*listed, *(kind.command for kind in KINDS.values())}:
        assert "Usage:" in run(f"{words} --help")


def test_help_imports_no_science():
    code = "import sys, foldsift_cli.main, foldsift_cli.verbs; print({'numpy', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_library_records_how_its_input_was_read(here):
    foldsift.reduce(foldsift.read("decoys.pdb", scores="scores.csv", stride=2)).write("out")
    reading = summary(here / "out")["provenance"]["reading"]
    assert reading["stride"] == 2
    assert hashlib.sha256((here / "scores.csv").read_bytes()).hexdigest() in reading["scores"]


@pytest.mark.parametrize("step", ["import", "featurize", "cluster"])
def test_scores_and_weights_given_to_a_later_step_are_kept(here, step):
    run(f"import {SCORED} -o stored")
    (here / "new.csv").write_text("score,weight\n" + "".join(f"{-i},{int(i < 7)}\n" for i in range(120)))
    run(f"{step} stored --scores new.csv --weights new.csv -o rescored")
    run("select rescored --method truncation --keep 1 -o out")
    assert [row["index"] for row in rows(here / "out" / "members.csv") if row["kept"] == "1"] == ["119"]
    assert foldsift.read("rescored").weights.sum() == 7


def test_a_sequence_can_be_typed_in_place_of_its_file():
    sequence = "MTYKLILNGKTLKGETTTEAVDAA"
    run(f"generate {sequence.lower()}* -n 3 -o out")
    np.testing.assert_array_equal(foldsift.read("out").ca, foldsift.generate(sequence, n=3).ca)
    assert "no such file" in run("generate targetfasta -n 3 -o other", 1)


def test_an_output_that_cannot_be_made_is_named():
    assert "Cannot write scores.csv/out" in run("reduce decoys.pdb -o scores.csv/out", 1)


def test_select_clusters_again_only_for_an_option_that_changes_the_clusters(here):
    run(f"cluster {SCORED} --method gmm -k 7 --covariance diag -o clusters")
    run("select clusters --residues 1-12 --keep 9 -o part")
    assert summary(here / "part")["clustering"] == summary(here / "clusters")["clustering"]
    run("select clusters --covariance full --keep 9 -o full")
    assert summary(here / "full")["clustering"]["params"]["covariance"] == "full"


@pytest.mark.parametrize("form", ["tar", "gztar", "zip"])
def test_select_finds_the_clusters_of_a_packed_folder(here, form):
    run(f"cluster {SCORED} --method gmm -k 5 -o clusters")
    run("select clusters --keep 9 -o plain")
    run(f"select {Path(shutil.make_archive('renamed', form, base_dir='clusters')).name} --keep 9 -o packed")
    assert rows(here / "packed" / "members.csv") == rows(here / "plain" / "members.csv")


def test_select_says_when_it_has_no_clusters():
    assert "holds no clusters, so cover chose" in run(f"select {SCORED} --keep 9 -o out")
    assert "no clusters" not in run(f"select {SCORED} --method cover --keep 9 -o asked")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_draft(here, ending):
    words = ["-m", "foldsift_cli", "generate", "MTYKLILNGKTLKGETTTEAVDAA", "-n", "500000", "-o", "out"]
    # The tests themselves may run under nohup.
    with subprocess.Popen(["env", "--default-signal", sys.executable, *words]) as process:
        while process.poll() is None and not any(here.glob(".foldsift-*/out")):
            time.sleep(0.02)
        process.send_signal(ending)
    assert process.returncode == 128 + ending
    assert not any(here.glob(".foldsift-*"))
