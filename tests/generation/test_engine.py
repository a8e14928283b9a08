"""What every engine must do. The PyRosetta cases run wherever it is installed."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from foldsift.generation.engine import NUDGE, Walk
from foldsift.generation.search import extended, grow
from foldsift.sources import local_sources
from tests.generation.oracle import angle, dihedral
from tests.generation.samples import PROTEIN_G, engine_for, written

SEQUENCE = PROTEIN_G[:30]


@pytest.fixture(params=["builtin", "pyrosetta"])
def name(request):
    if request.param == "pyrosetta":
        pytest.importorskip("pyrosetta")
    return request.param


@pytest.fixture
def engine(name):
    return engine_for(SEQUENCE, name)


def shuffled(engine, count=5):
    return engine.walk(extended(count, engine.length), Walk("clash", 9, 20, math.inf))


def turned(after, before):
    return abs(np.angle(np.exp(1j * (after - before))))


def test_the_backbone_has_the_torsions_ideal_bonds_and_l_chirality(engine):
    chains = shuffled(engine)
    n, ca, c, o, cb = np.moveaxis(engine.backbone(chains), 2, 0)
    phi = dihedral(c[:, :-1], n[:, 1:], ca[:, 1:], c[:, 1:])
    psi = dihedral(n[:, :-1], ca[:, :-1], c[:, :-1], n[:, 1:])
    omega = dihedral(ca[:, :-1], c[:, :-1], n[:, 1:], ca[:, 1:])
    for found, wanted in (phi, chains[:, 1:, 0]), (psi, chains[:, :-1, 1]), (omega, chains[:, :-1, 2]):
        assert turned(found, wanted).max() < 1e-3
    real = np.array(list(SEQUENCE)) != "G"
    bonds = (ca - n, 1.458), (c - ca, 1.525), (o - c, 1.231), (n[:, 1:] - c[:, :-1], 1.329)
    for vectors, ideal in *bonds, ((cb - ca)[:, real], 1.53):
        assert abs(np.linalg.norm(vectors, axis=-1) - ideal).max() < 0.025
    assert abs(angle(n, ca, c) - 111).max() < 2
    assert abs(angle(ca, c, o) - 120.8).max() < 2
    assert np.vecdot(np.cross(n - ca, c - ca), cb - ca)[:, real].min() > 2


@pytest.mark.parametrize("size", [9, 3, 1])
def test_a_move_changes_one_stretch_within_the_window(engine, size):
    chains = shuffled(engine, 20)
    change = turned(engine.walk(chains, Walk("clash", size, 1, math.inf, window=slice(10, 24))), chains)
    changed = [np.flatnonzero(chain.max(axis=1) > 1e-4) for chain in change]
    changed = [residues for residues in changed if len(residues)]
    assert len(changed) > 15
    assert all(at[0] >= 10 and at[-1] < 24 and np.ptp(at) < size for at in changed)
    assert size > 1 or change.max() < NUDGE + 1e-4


@pytest.mark.parametrize("score", ["soft", "search", "final"])
def test_a_greedy_walk_lowers_the_score_and_leaves_its_input_alone(engine, score):
    chains = shuffled(engine)
    before = chains.copy()
    gain = engine.score(chains, score) - engine.score(engine.walk(chains, Walk(score, 3, 80, 0)), score)
    assert gain.min() > 0
    assert (chains == before).all()


def test_patience_ends_a_walk(engine):
    chains = shuffled(engine)
    hasty, patient = (engine.walk(chains, Walk("search", 3, 10**6, 0, patience)) for patience in (1, 60))
    assert engine.score(patient, "search").mean() < engine.score(hasty, "search").mean()


def test_a_score_does_not_depend_on_the_other_chains(engine):
    chains = shuffled(engine, 19)
    assert engine.score(chains, "final")[::-1] == pytest.approx(engine.score(chains[::-1], "final"), abs=1e-2)


def test_a_part_is_the_same_stretch_of_chain(engine):
    chains, span = shuffled(engine), slice(6, 26)
    whole, part = engine.backbone(chains)[:, span, 1], engine.part(span).backbone(chains[:, span])[:, :, 1]
    spread = [np.linalg.norm(ca - ca[:, :1], axis=-1) for ca in (whole, part)]
    assert spread[0] == pytest.approx(spread[1], abs=0.02)


def test_the_seed_decides_the_walk_on_any_thread(name):
    def walked(seed):
        return shuffled(engine_for(SEQUENCE, name, seed))

    first, other = walked(1), walked(2)
    with ThreadPoolExecutor() as pool:
        again = pool.submit(walked, 1).result()
    assert (first == again).all()
    assert (first != other).any()


def test_contacts_draw_residues_together(name, tmp_path):
    [contacts] = local_sources([written(tmp_path / "c.rr", "10 29 1\n9 29 1\n10 30 1\n")])
    gaps = []
    for engine in engine_for(SEQUENCE, name), engine_for(SEQUENCE, name, contacts=contacts):
        atoms = engine.backbone(next(grow(engine, 32, 600, np.random.default_rng(0), restrained=True)))
        gaps.append(np.median(np.linalg.norm(atoms[:, 9, 1] - atoms[:, 28, 1], axis=-1)))
    assert gaps[1] < 10 < gaps[0]
