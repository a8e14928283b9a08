import math

import numpy as np
import pytest

from foldsift.generation.builtin import MIXES, BuiltinEngine
from foldsift.generation.engine import Walk
from foldsift.generation.search import grown
from tests.generation import oracle
from tests.generation.samples import PROTEIN_G, engine_for


@pytest.fixture(scope="module")
def engine():
    return engine_for(PROTEIN_G)


@pytest.fixture(scope="module")
def chains(engine):
    return grown(engine, 18, 1000, np.random.default_rng(0))


@pytest.mark.parametrize("score", MIXES)
def test_scores_match_plain_numpy(engine, chains, score):
    """Random weights give every term a say, and an unrelaxed chain brings clashes."""
    rng = np.random.default_rng(0)
    field = engine.field._replace(
        pair_weights=rng.standard_normal(engine.field.pair_weights.shape, np.float32),
        residue_weights=rng.standard_normal(engine.field.residue_weights.shape, np.float32),
        contacts=np.array([[0, 50], [4, 9], [20, 40]]),
        restraints=np.float32([[0, 64, 3], [900, 1000, 2], [0, 9999, 1]]),
    )
    chains = np.vstack([chains[:8], engine.walk(chains[:9], Walk("clash", 3, 5, math.inf))])
    chains = 0.999 * chains  # off the edges of the torsion tables' cells, where rounding decides
    expected = [MIXES[score] @ oracle.parts(field, chain) for chain in chains]
    assert BuiltinEngine(field, {}, rng).score(chains, score) == pytest.approx(expected, abs=0.02)


def test_a_move_inserts_one_of_its_positions_fragments(engine, chains):
    fragments = engine.fragments[9]
    for before, after in zip(chains, engine.walk(chains, Walk("clash", 9, 1, math.inf)), strict=True):
        windows = after[np.arange(len(fragments))[:, None, None] + np.arange(9)]
        places = np.argwhere((fragments == windows).all(axis=(2, 3)))
        assert any((oracle.inserted(before, fragments, *place) == after).all() for place in places)


def test_moves_are_kept_as_often_as_metropolis_says(engine, chains):
    fragments = engine.fragments[3][:, :1].copy()
    single = BuiltinEngine(engine.field, {3: fragments}, np.random.default_rng(0))
    moved = oracle.inserted(chains[0], fragments, 20, 0)
    better, worse = sorted([chains[0], moved], key=lambda c: MIXES["search"] @ oracle.parts(engine.field, c))
    rise = MIXES["search"] @ (oracle.parts(engine.field, worse) - oracle.parts(engine.field, better))
    fragments[20, 0] = worse[20:23]
    walked = single.walk(np.tile(better, (1600, 1, 1)), Walk("search", 3, 1, rise, window=slice(20, 23)))
    assert (walked == worse).all(axis=(1, 2)).mean() == pytest.approx(math.exp(-1), abs=0.04)


@pytest.mark.parametrize("window", [slice(20), slice(15, 35), slice(-20, None)])
def test_leaving_out_the_pairs_that_cannot_move_changes_no_decision(engine, chains, window, monkeypatch):
    walked = []
    for longest in engine.length, 0:
        monkeypatch.setattr("foldsift.generation.builtin._SCORED_WHOLE", longest)
        seeded = BuiltinEngine(engine.field, engine.fragments, np.random.default_rng(0))
        walked.append(seeded.walk(chains, Walk("search", 3, 150, 4, window=window)))
    assert (walked[0] != chains).any(axis=(1, 2)).mean() > 0.8
    assert (walked[0] == walked[1]).all(axis=(1, 2)).mean() > 0.9


def test_a_part_keeps_the_weights_and_contacts_of_its_own_pairs(engine):
    i, j = np.triu_indices(engine.length, 3)
    field = engine.field._replace(contacts=np.array([[5, 20], [12, 29], [12, 30]]), restraints=np.eye(3))
    part = field.part(slice(10, 30))
    assert (part.pair_weights == field.pair_weights[(i >= 10) & (j < 30)]).all()
    assert (part.contacts.tolist(), part.restraints.tolist()) == ([[2, 19]], [[0, 1, 0]])
