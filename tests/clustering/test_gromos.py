import logging

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldsift import InputError
from foldsift.clustering import gromos as module
from foldsift.clustering.gromos import gromos
from foldsift.geometry.shapes import Shapes
from tests.geometry.structures import basins, kabsch


def textbook(near, weights):
    labels, centres = np.full(len(near), -1), []
    while (free := labels < 0).any():
        centres.append(np.where(free, near @ (weights * free), -1).argmax())
        labels[free & near[centres[-1]]] = len(centres) - 1
    return labels.tolist(), centres


@given(st.integers(0, 2**32 - 1), st.integers(1, 90), st.floats(0.2, 6), st.booleans(), st.booleans())
def test_follows_the_textbook_rule(seed, n, cutoff, weighted, swapped):
    rng = np.random.default_rng(seed)
    structures = basins(rng, n)[rng.integers(n, size=n)]
    weights = rng.integers(1, 9, n) / 4 if weighted else np.ones(n)
    swaps = [np.roll(np.arange(20), 10)] * swapped
    distances = np.min([kabsch(structures, structures[:, order]) for order in (slice(None), *swaps)], axis=0)
    with pytest.MonkeyPatch.context() as patch:  # A small ensemble then crosses panels and tiles.
        for name, value in {
            "shapes._WORTH_SKETCHING": 45,
            "shapes._PANEL": 32,
            "panels._TILE_PAIRS": 400,
        }.items():
            patch.setattr(f"foldsift.geometry.{name}", value)
        labels, centres = gromos(Shapes(structures, swaps), cutoff, weights if weighted else None)
    assert (labels.tolist(), centres.tolist()) == textbook(distances < cutoff, weights)


def test_a_member_at_the_cutoff_is_no_neighbour():
    rods = Shapes(np.array([[[-half, 0, 0], [half, 0, 0]] for half in (2.0, 6.0)]))
    assert gromos(rods, 4)[0].tolist() == [0, 1]
    assert gromos(rods, 4.00001)[0].tolist() == [0, 0]


def test_the_rest_of_a_sample_joins_the_first_centre_in_reach_or_the_nearest():
    structures = basins(np.random.default_rng(0), 400)
    labels, centres = gromos(Shapes(structures), 1.2, sample=60)
    distances = kabsch(structures, structures[centres])
    reached = (distances < 1.2).any(axis=1)
    assert len(centres) <= 60 < reached.sum() < 400
    assert np.array_equal(
        labels, np.where(reached, (distances < 1.2).argmax(axis=1), distances.argmin(axis=1))
    )


def test_says_what_a_long_run_will_cost(monkeypatch, caplog):
    monkeypatch.setattr(module, "_LONG", 50)
    with caplog.at_level(logging.INFO, "foldsift"):
        gromos(Shapes(basins(np.random.default_rng(0), 60)), 1)
    assert "all pairs of 60 members, which will take about" in caplog.text


def test_refuses_a_cutoff_of_zero():
    with pytest.raises(InputError, match="above 0"):
        gromos(Shapes(np.zeros((2, 3, 3))), 0)
