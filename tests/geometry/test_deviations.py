import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldsift.geometry.centred import Centred
from foldsift.geometry.deviations import Deviations
from foldsift.geometry.shapes import Shapes
from tests.geometry.structures import kabsch, moved, walks


def vibrating(rng, n, atoms, noise):
    return moved(rng, walks(rng, 1, atoms) + rng.normal(0, noise, (n, atoms, 3)))


def floors(deviations, n):
    return deviations.floors(np.arange(n), deviations.vectors(np.arange(n)))


@given(
    st.integers(0, 2**32 - 1),
    st.sampled_from([1, 2, 3, 4, 9, 300]),
    st.sampled_from([1, (1, 1, 0), (1, 0, 0)]),
)
def test_the_bound_holds_however_far_structures_are_from_the_reference(seed, atoms, squash):
    rng = np.random.default_rng(seed)
    noise = 10 ** rng.uniform(-3, 1, (40, 1, 1)) * rng.normal(size=(40, atoms, 3))
    structures = moved(rng, (walks(rng, 1, atoms) + noise) * squash)
    centred = Centred.of(structures)
    assert (
        floors(Deviations(centred, centred.xyz[0]), 40) <= kabsch(structures, structures) ** 2 + 1e-6
    ).all()


def test_the_bound_is_tight_for_a_vibrating_shape():
    structures = vibrating(np.random.default_rng(0), 30, 200, 0.5)
    deviations = Deviations.if_rigid(Centred.of(structures), np.arange(30))
    assert floors(deviations, 30) == pytest.approx(kabsch(structures, structures) ** 2, rel=0.02, abs=1e-3)


def test_unlike_shapes_are_not_rigid():
    assert Deviations.if_rigid(Centred.of(walks(np.random.default_rng(0), 30, 50)), np.arange(30)) is None


def test_frames_find_their_nearest_among_outliers():
    rng = np.random.default_rng(1)
    structures = np.concatenate([walks(rng, 20, 60), vibrating(rng, 4200, 60, 0.4)])
    kept, some = np.arange(10, 1300), np.r_[:10, 4200:4220]
    distance = Shapes(structures).nearest(kept)[1]
    assert distance[some] == pytest.approx(kabsch(structures[some], structures[kept]).min(axis=1), abs=1e-4)
