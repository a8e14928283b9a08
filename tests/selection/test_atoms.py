from dataclasses import replace
from itertools import permutations

import numpy as np
import psutil
import pytest

from foldsift import InputError
from foldsift.ensemble import Atoms, Ensemble
from foldsift.selection.atoms import compared, native_rmsd
from tests.geometry.structures import kabsch, moved, walks

NAMES = ("N", "CA", "C", "O", "CB")


def complex_of(coordinates, residue_names, atom_names=NAMES):
    """Chains A, B, ... of six residues numbered from -1, each chain of one residue type."""
    atoms = Atoms.of_chain(np.repeat(residue_names, 6), atom_names)
    chain, number = np.divmod(atoms.residue_number - 1, 6)
    atoms = replace(atoms, chain=np.array(list("ABCDEFGHI"))[chain], residue_number=number - 1)
    return replace(Ensemble.from_arrays(coordinates), atoms=atoms)


def matrix(shapes):
    return shapes.between(range(len(shapes)), range(len(shapes)))


@pytest.mark.parametrize(
    ("choice", "residues", "atoms"),
    [
        ({}, range(12), [1]),
        ({"atoms": "backbone", "chains": "B"}, range(6, 12), range(4)),
        ({"atoms": "heavy", "chains": "A, B"}, range(12), range(5)),
        ({"residues": "-1-1"}, [0, 1, 2, 6, 7, 8], [1]),
        ({"residues": "A:0 - 2, B:4"}, [1, 2, 3, 11], [1]),
        ({"chains": "A", "residues": "1-99"}, [2, 3, 4, 5], [1]),
    ],
)
def test_compares_the_chosen_atoms(choice, residues, atoms):
    coordinates = walks(np.random.default_rng(0), 4, 60)
    chosen = coordinates[:, [5 * residue + atom for residue in residues for atom in atoms]]
    shapes = compared(complex_of(coordinates, ["ALA", "SER"]), **choice)
    assert matrix(shapes) == pytest.approx(kabsch(chosen, chosen), abs=1e-3)


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"atoms": "side"}, "ca, backbone, heavy"),
        ({"chains": "C"}, "no chain 'C'. The chains are A, B"),
        ({"residues": "ten"}, "'ten' is not a range"),
        ({"residues": "1-2,40-50"}, "range 40-50. The numbers run from -1 to 4"),
        ({"chains": "A", "residues": "B:1-3"}, "None of the residues"),
    ],
)
def test_names_what_is_wrong_with_a_choice(choice, message):
    with pytest.raises(InputError, match=message):
        compared(complex_of(np.zeros((1, 60, 3)), ["ALA", "SER"]), **choice)


def test_refuses_what_cannot_fit_in_memory(monkeypatch):
    small = psutil.virtual_memory()._replace(total=10_000)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: small)
    with pytest.raises(InputError, match=r"12 atoms of 90 members needs .* GB.*--stride"):
        compared(complex_of(np.zeros((90, 60, 3)), ["ALA", "SER"]))


def test_only_identical_chains_swap():
    chains = walks(np.random.default_rng(0), 6, 24).reshape(6, 4, 6, 3)
    ensemble = complex_of(chains.reshape(6, 24, 3), ["ALA", "SER", "ALA", "ALA"], ["CA"])
    orders = [
        kabsch(ensemble.ca, chains[:, [a, 1, b, c]].reshape(6, 24, 3)) for a, b, c in permutations([0, 2, 3])
    ]
    assert matrix(compared(ensemble)) == pytest.approx(np.min(orders, axis=0), abs=1e-3)
    assert matrix(compared(ensemble, swap=False)) == pytest.approx(orders[0], abs=1e-3)


@pytest.mark.parametrize("copies", [2, 5, 9])
def test_the_labels_of_identical_chains_do_not_matter(copies):
    rng = np.random.default_rng(0)
    native = walks(rng, 1, 6 * copies)
    members = native + rng.normal(0, 0.2, (5, 6 * copies, 3))
    shuffled = np.array([rng.permutation(m.reshape(copies, 6, 3)).reshape(-1, 3) for m in members])
    ensemble = complex_of(moved(rng, shuffled), ["ALA"] * copies, ["CA"])
    assert matrix(compared(ensemble)) == pytest.approx(kabsch(members, members), abs=1e-3)
    lrmsd = native_rmsd(ensemble, native[0], np.arange(6 * copies))
    assert lrmsd == pytest.approx(kabsch(members, native)[:, 0], abs=1e-3)


def test_chains_swap_although_the_native_lacks_different_residues_in_each():
    dimer, present = walks(np.random.default_rng(0), 1, 12)[0], np.array([0, 1, 2, 3, 4, 8, 9, 10, 11])
    ensemble = complex_of(np.array([dimer, np.roll(dimer, 6, axis=0)]), ["ALA", "ALA"], ["CA"])
    assert native_rmsd(ensemble, dimer[present], present) == pytest.approx([0, 0], abs=1e-3)
    assert native_rmsd(ensemble, dimer[present], present, swap=False)[1] > 1


def test_the_native_is_compared_over_residues_both_matched_and_chosen():
    coordinates = walks(np.random.default_rng(0), 4, 60)
    ensemble, native = complex_of(coordinates, ["ALA", "SER"]), coordinates[0, :8]
    lrmsd = native_rmsd(ensemble, native, np.arange(2, 10), chains="B")
    assert lrmsd == pytest.approx(kabsch(ensemble.ca[:, 6:10], native[None, 4:])[:, 0], abs=1e-3)
    with pytest.raises(InputError, match="none of the chosen residues"):
        native_rmsd(ensemble, native[:3], np.arange(3), chains="B")
