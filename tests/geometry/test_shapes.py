import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldsift.geometry.centred import Centred
from foldsift.geometry.panels import Panel
from foldsift.geometry.qcp import beyond
from foldsift.geometry.shapes import Shapes
from foldsift.geometry.sketch import Sketcher, as_columns
from foldsift.threads import limited_to
from tests.geometry.structures import basins, kabsch, moved, walks

HALVES_SWAPPED = np.roll(np.arange(30), 15)
ENSEMBLES = {
    "basins": lambda rng, n: basins(rng, n, 30),
    "noise": lambda rng, n: moved(rng, walks(rng, 1, 30) + rng.normal(0, 0.1, (n, 30, 3))),
    "repeats": lambda rng, n: walks(rng, 70, 30)[rng.integers(70, size=n)],
}


@given(st.integers(0, 2**32 - 1), st.sampled_from([1, 2, 5, 60]), st.sampled_from([1, (1, 1, 0), (1, 0, 0)]))
def test_sketches_never_exceed_the_rmsd(seed, atoms, squash):
    rng = np.random.default_rng(seed)
    structures = moved(rng, basins(rng, 30, atoms, spread=10 ** rng.uniform(-3, 0)) * squash)
    centred = Centred.of(structures)
    sketches = Sketcher(centred[:12])(centred).sketches
    assert (sketches @ as_columns(sketches) <= (kabsch(structures, structures) + 1e-4) ** 2).all()


@pytest.mark.parametrize("swaps", [(), (HALVES_SWAPPED,)], ids=["plain", "swaps"])
@pytest.mark.parametrize(("n", "keep"), [(200, 1), (200, 30), (4200, 300), (4200, 2100)])
@pytest.mark.parametrize("kind", ENSEMBLES)
def test_searches_agree_with_brute_force(kind, n, keep, swaps):
    rng = np.random.default_rng(1)
    structures = ENSEMBLES[kind](rng, n)
    shapes, kept, some = Shapes(structures, swaps), rng.permutation(n)[:keep], rng.permutation(n)[:12]
    true = np.min([kabsch(structures[some], structures[kept][:, o]) for o in (slice(None), *swaps)], axis=0)
    nearest, distance = shapes.nearest(kept)
    assert np.array_equal(nearest[kept], kept)
    assert np.isin(nearest, kept).all()
    assert distance[some] == pytest.approx(true.min(axis=1), abs=1e-4)
    assert shapes.paired(np.arange(n), nearest) == pytest.approx(distance, abs=1e-5)
    assert shapes.nearest(kept, some)[1] == pytest.approx(distance[some], abs=1e-5)
    assert shapes.between(some, kept) == pytest.approx(true, abs=1e-3)
    assert shapes.worst(kept) == pytest.approx(distance.max(), abs=1e-5)


def test_copies_among_the_kept_are_compared_once(monkeypatch):
    shapes = Shapes(np.repeat(walks(np.random.default_rng(0), 4, 30), 500, axis=0))
    compared, attract = [], Panel.attract
    monkeypatch.setattr(
        Panel, "attract", lambda self, *rest: compared.extend(self.labels) or attract(self, *rest)
    )
    shapes.nearest(np.arange(1000))
    assert len(compared) == 2


def test_threads_do_not_change_the_nearest():
    structures, found = basins(np.random.default_rng(2), 5000), []
    for threads in (1, 3):
        with limited_to(threads):
            found.append(Shapes(structures).nearest(np.arange(500)))
    assert np.array_equal(*found)


def test_overwriting_makes_no_copy():
    structures = walks(np.random.default_rng(0), 9, 7).astype(np.float32)
    true = kabsch(structures, structures)
    shapes = Shapes(structures, overwrite=True)
    assert np.shares_memory(shapes.structures.xyz, structures)
    assert shapes.between(range(9), range(9)) == pytest.approx(true, abs=1e-3)


@given(
    st.integers(0, 2**32 - 1),
    st.sampled_from([1, 2, 5, 16, 17, 400]),
    st.sampled_from([1, (1, 1, 0), (1, 0, 0)]),
)
def test_outlines_never_put_a_pair_beyond_its_rmsd(seed, atoms, squash):
    rng = np.random.default_rng(seed)
    centred = Centred.of(moved(rng, basins(rng, 12, atoms, spread=10 ** rng.uniform(-3, 0)) * squash))
    outlines = Sketcher(centred[:6])(centred).outlines
    rows, columns = np.triu_indices(12)
    for i, j, true in zip(rows, columns, centred.exact(rows, centred, columns), strict=True):
        assert not beyond(outlines, i, outlines, j, true)


def test_a_pair_is_beyond_a_limit_just_under_its_rmsd():
    centred = Centred.of(walks(np.random.default_rng(0), 20, 60))
    distances = centred.exact(np.arange(19), centred, np.arange(1, 20))
    assert all(beyond(centred.xyz, i, centred.xyz, i + 1, 0.99 * true) for i, true in enumerate(distances))


def test_long_chains_find_their_nearest_through_outlines():
    rng = np.random.default_rng(3)
    structures, kept = basins(rng, 4200, 130), np.arange(1500)
    distance = Shapes(structures).nearest(kept)[1]
    assert distance[-8:] == pytest.approx(kabsch(structures[-8:], structures[kept]).min(axis=1), abs=1e-4)


@pytest.mark.parametrize("swaps", [(), (HALVES_SWAPPED,)], ids=["plain", "swaps"])
@pytest.mark.parametrize("n", [1300, 4200])
def test_the_closest_in_a_sample_are_never_too_near_and_rarely_too_far(n, swaps):
    structures, sample = basins(np.random.default_rng(4), n, 30), np.arange(1100)
    true = np.min([kabsch(structures[-30:], structures[sample][:, o]) for o in (slice(None), *swaps)], axis=0)
    excess = Shapes(structures, swaps).closest(sample, 5, "")[-30:] - np.sort(true)[:, :5]
    assert excess.min() > -1e-3
    assert np.mean(excess < 1e-3) > (0.9 if n > 4000 else 0.999)
