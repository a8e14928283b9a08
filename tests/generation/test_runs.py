import json
from importlib.util import find_spec

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import foldsift
from foldsift import InputError, generate, progress
from foldsift.errors import Cancelled
from foldsift.generation.parameters import GenerateParameters
from foldsift.kinds.catalog import KINDS
from foldsift.kinds.local import run
from foldsift.sources import local_sources
from foldsift.threads import limited_to
from tests.generation.oracle import dihedral
from tests.generation.samples import HAIRPIN, PROTEIN_G, fragment_file, ss2_file, written


@pytest.fixture(scope="module")
def decoys():
    return generate(PROTEIN_G, n=301)


def helical_share(ensemble):
    ca = np.moveaxis(ensemble.ca, 1, 0)
    return np.mean(abs(np.degrees(dihedral(ca[:-3], ca[1:-2], ca[2:-1], ca[3:])) - 50) < 20)


def test_there_are_exactly_n_different_decoys_with_a_full_backbone(decoys):
    assert decoys.ca.shape == (301, 56, 3)
    assert len(np.unique(decoys.ca, axis=0)) == len(set(decoys.names)) == 301
    assert np.isfinite(decoys.scores).all()
    assert list(decoys.atoms.name[:5]) == ["N", "CA", "C", "O", "CB"]
    assert list(decoys.atoms.name[decoys.atoms.residue_number == 9]) == ["N", "CA", "C", "O"]


def test_decoys_are_compact_and_do_not_clash(decoys):
    assert np.median(np.sqrt(decoys.ca.var(axis=1).sum(axis=1))) == pytest.approx(10.3, abs=1.2)
    assert min(pdist(ca).min() for ca in decoys.ca) > 3


def test_even_a_hasty_search_emits_no_clash():
    assert min(pdist(ca).min() for ca in generate(PROTEIN_G * 2, n=100, moves=20).ca) > 3


def test_the_result_follows_the_seed_and_not_the_threads():
    made = []
    for threads, seed in (1, 1), (3, 1), (1, 2):
        with limited_to(threads):
            made.append(generate(HAIRPIN, n=10, runs=3, seed=seed))
    assert (made[0].ca == made[1].ca).all()
    assert not np.isin(made[0].scores, made[2].scores).any()
    assert made[0].sources.tolist() == ["run_0"] * 4 + ["run_1"] * 3 + ["run_2"] * 3


@pytest.mark.parametrize(
    ("n", "search", "runs"),
    [(63, "grow", 1), (100, "grow", 2), (2048, "grow", 8), (10_000, "grow", 10), (10_000, "hea", 1)],
)
def test_a_small_job_is_cut_into_enough_runs_to_share(n, search, runs):
    sizes = GenerateParameters(n=n, search=search).run_sizes
    assert (len(sizes), sum(sizes)) == (runs, n)


def test_only_a_long_job_says_what_it_will_cost_before_it_starts(caplog):
    def stop(activity, done, total):
        raise Cancelled

    caplog.set_level("INFO", "foldsift.generation")
    for n in 10, 100_000:
        with pytest.raises(Cancelled), limited_to(1), progress.watched_by(stop):
            generate(PROTEIN_G * 2, n=n)
    assert [record.message for record in caplog.records if record.name == "foldsift.generation.runs"] == [
        "Folding 112 residues with n = 100,000 will take roughly 5 min on 1 core."
    ]


def test_a_name_without_an_ending_is_read_as_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path / "targetfasta", HAIRPIN)
    assert generate("targetfasta", n=1).origin["sequence"] == HAIRPIN
    with pytest.raises(InputError, match="no such file"):
        generate("target_fasta", n=1)


def test_hea_improves_from_one_generation_to_the_next():
    decoys = generate(PROTEIN_G[:30], n=950, search="hea")
    assert len(np.unique(decoys.ca, axis=0)) == 950
    assert decoys.scores[-100:].mean() < decoys.scores[:100].mean() - 3


def test_the_job_gives_what_the_library_gives_and_feeds_reduce(tmp_path):
    inputs = {"sequence": local_sources([written(tmp_path / "pin.fasta", f">pin\n{HAIRPIN}\n")])}
    summary = run(KINDS["generate"], GenerateParameters(n=40, runs=2), inputs, tmp_path / "out")
    stored, direct = foldsift.read(tmp_path / "out"), generate(HAIRPIN, n=40, runs=2)
    assert (stored.coordinates() == direct.coordinates()).all()
    assert (stored.scores == direct.scores).all()
    assert summary == json.loads((tmp_path / "out/summary.json").read_text())
    assert (summary["members"], summary["target"]) == (40, "pin")
    assert summary["lowest"]["index"] == direct.scores.argmin()
    assert len(foldsift.reduce(stored, keep=5).kept) == 5


@pytest.mark.parametrize(("text", "count"), [(None, 0), (HAIRPIN, 1)])
def test_the_job_takes_exactly_one_sequence(text, count):
    with pytest.raises(InputError, match="sequence"):
        KINDS["generate"].check_inputs(GenerateParameters(sequence=text), {"sequence": count})


@pytest.mark.parametrize("size", [3, 9])
def test_one_fragment_file_supplies_every_move(tmp_path, size):
    file = written(tmp_path / "fragments", fragment_file(HAIRPIN, size))
    assert helical_share(generate(HAIRPIN, n=16, **{f"frag{size}": file})) > 0.9


def test_an_ss2_steers_the_picker(tmp_path):
    steered = generate(HAIRPIN, n=64, ss2=written(tmp_path / "a.ss2", ss2_file(HAIRPIN)))
    assert helical_share(steered) > helical_share(generate(HAIRPIN, n=64)) + 0.3


def test_too_few_fragments_end_the_search_with_a_message(tmp_path):
    file = written(tmp_path / "fragments", fragment_file(HAIRPIN[:10], 3, depth=1))
    with pytest.raises(InputError, match="different decoys"):
        generate(HAIRPIN[:10], n=500, frag3=file, search="hea")


@pytest.mark.parametrize("length", [10, 21, 500])
def test_short_and_long_chains_fold(length):
    decoys = generate((PROTEIN_G * 9)[:length], n=1, moves=100)
    assert decoys.ca.shape == (1, length, 3)
    assert pdist(decoys.ca[0]).min() > 3


@pytest.mark.parametrize("threads", [1, 2])
def test_a_run_can_be_cancelled_before_its_first_decoy(threads):
    heard = []

    def watcher(activity, done, total):
        heard.append(done)
        if len(heard) == 5:
            raise Cancelled

    with pytest.raises(Cancelled), progress.watched_by(watcher), limited_to(threads):
        generate(PROTEIN_G, n=100, moves=100_000)
    assert heard == [0] * 5


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"n": 0}, "n:"), ({"n": 5, "runs": 6}, "runs"), ({"search": "x"}, "search"), ({"n": 10**6}, "at most")],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        generate(PROTEIN_G * 9, **settings)


@pytest.mark.skipif(bool(find_spec("pyrosetta")), reason="PyRosetta is installed")
def test_without_pyrosetta_the_message_says_how_to_install_it():
    assert KINDS["generate"].queue(GenerateParameters(engine="pyrosetta")) == "pyrosetta"
    with pytest.raises(InputError, match="pip install pyrosetta-installer"):
        generate(HAIRPIN, n=1, engine="pyrosetta")
