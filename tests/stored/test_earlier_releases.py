"""Each archive here holds what one release wrote, from the files in `examples/`. They are never rewritten."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from Bio.PDB import PDBParser
from click.testing import CliRunner

import foldsift
from foldsift_cli.main import foldsift as command

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.zip")), ids=lambda path: path.stem, autouse=True)
def _unpacked(request, tmp_path, monkeypatch):
    shutil.unpack_archive(request.param, tmp_path)
    monkeypatch.chdir(tmp_path)


def column(path, name, delimiter=","):
    return [row[name] for row in csv.DictReader(Path(path).read_text().splitlines(), delimiter=delimiter)]


def run(*words):
    result = CliRunner().invoke(command, list(map(str, words)))
    assert result.exit_code == 0, result.output


def test_a_generated_ensemble_opens_whole():
    ensemble = foldsift.read("generated")
    assert ensemble.names.tolist() == column("generated/members.csv", "name")
    assert ensemble.scores == pytest.approx(np.array(column("generated/members.csv", "score"), float))
    assert np.linalg.norm(np.diff(ensemble.ca, axis=1), axis=2) == pytest.approx(3.8, abs=0.05)
    assert ensemble.origin


def test_an_imported_ensemble_keeps_its_weights_and_its_originals():
    ensemble = foldsift.read("clustered")
    assert ensemble.weights.tolist() == list(range(1, 13))
    foldsift.export(ensemble[[7]], "one.pdb")
    written = [atom.coord for atom in PDBParser(QUIET=True).get_structure("", "one.pdb").get_atoms()]
    assert np.array(written) == pytest.approx(foldsift.read("generated")[7].coordinates()[0], abs=1e-3)


def test_select_uses_the_stored_clusters(monkeypatch):
    monkeypatch.delattr("foldsift.clustering.methods.cluster")
    run("select", "clustered", "--keep", 4, "-o", "kept")
    assert column("kept/members.csv", "cluster") == column("clustered/clusters.csv", "cluster")


def test_a_family_model_gives_the_same_calls():
    run("families", "classify", EXAMPLES / "queries.fasta", "--model", "model.npz", "-o", "again.tsv")
    assert column("again.tsv", "family", "\t") == column("calls.tsv", "family", "\t")
