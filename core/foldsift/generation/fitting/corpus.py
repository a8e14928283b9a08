"""Experimental chains, and what the fit measures on them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import gemmi
import numpy as np
from scipy.spatial import KDTree

from foldsift.arrays import Floats, Indices, Mask
from foldsift.errors import InputError
from foldsift.formats.structures.residues import NAMES
from foldsift.generation.residues import LETTERS, encoded

_BACKBONE = ("N", "CA", "C", "O")
_FEWEST_RESIDUES = 30
_DEPTH_EDGES = (1.5, 4.5, 8, 12)


@dataclass(frozen=True, eq=False)
class Chain:
    name: str
    residues: Indices
    atoms: Floats
    """(L, 4, 3): N, CA, C and the centre of the side chain, which is NaN where it is unknown."""

    def __len__(self) -> int:
        return len(self.residues)

    @property
    def ca(self) -> Floats:
        return self.atoms[:, 1]

    @cached_property
    def bonded(self) -> Mask:
        """(L - 1,) whether a peptide bond follows each residue."""
        return np.linalg.norm(self.atoms[1:, 0] - self.atoms[:-1, 2], axis=1) < 1.8

    @cached_property
    def torsions(self) -> Floats:
        """(L, 3) phi, psi and omega in radians; NaN across a break or an end."""
        bonds = np.diff(self.atoms[:, :3].reshape(-1, 3), axis=0)
        bonds[2::3][~self.bonded] = np.nan
        normals = np.cross(bonds[:-1], bonds[1:])
        sines = np.linalg.norm(bonds[1:-1], axis=1) * np.vecdot(bonds[:-2], normals[1:])
        angles = np.arctan2(sines, np.vecdot(normals[:-1], normals[1:]))
        return np.pad(angles, (1, 2), constant_values=np.nan).reshape(-1, 3)

    @property
    def cb(self) -> Floats:
        """Where ideal geometry puts CB, even in glycine."""
        along = _unit(self.ca - self.atoms[:, 0])
        normal = _unit(np.cross(along, self.atoms[:, 2] - self.ca))
        return self.ca + 1.53 * _unit(0.35 * along - 0.5 * np.cross(normal, along) - 0.79 * normal)

    @cached_property
    def states(self) -> Indices:
        """0 for loop, 1 for helix and 2 for strand, from the patterns of backbone hydrogen bonds."""
        n, ca, c = self.atoms[:, :3].transpose(1, 0, 2)
        outward = _unit(_unit(c[:-1] - ca[:-1]) + _unit(c[:-1] - n[1:]))
        oxygens, hydrogens = c[:-1] + 1.23 * outward, n[1:] - outward
        near = KDTree(oxygens).query_ball_tree(KDTree(hydrogens), 2.7)
        bonds = {(o, h + 1) for o, found in enumerate(near) for h in found if abs(o - h - 1) > 2}
        states = np.zeros(len(self), np.int64)
        for o, h in bonds:
            if (h, o) in bonds:
                states[[o, h]] = 2
            if (h - 2, o + 2) in bonds and abs(h - o - 2) > 2:
                states[[o + 1, h - 1]] = 2
            if (h, o + 2) in bonds and abs(h - o - 1) > 2:
                states[[o + 1, h]] = 2
        for o, h in bonds:
            if h - o in (3, 4) and (o + 1, h + 1) in bonds:
                states[o + 1 : h + 1] = 1
        return states

    @cached_property
    def depths(self) -> Indices:
        """Grades of burial, by the number of CA atoms within 8 Å of a point beyond each side chain."""
        beyond = self.ca + 5 * _unit(self.cb - self.ca)
        return np.digitize(KDTree(self.ca).query_ball_point(beyond, 8, return_length=True) - 3, _DEPTH_EDGES)


def read_corpus(folder: Path) -> list[Chain]:
    """The protein chains in a folder of PDB or mmCIF files, or of packed chains, each sequence once."""
    chains: dict[bytes, Chain] = {}
    for path in sorted(folder.rglob("*")):
        ending = Path(path.name.lower().removesuffix(".gz")).suffix
        if ending in (".npz", ".pdb", ".ent", ".cif"):
            try:
                for chain in _packed(path) if ending == ".npz" else _deposited(path):
                    if len(chain) >= _FEWEST_RESIDUES:
                        chains.setdefault(chain.residues.tobytes(), chain)
            except (OSError, RuntimeError, ValueError, KeyError) as error:
                raise InputError(f"{path} cannot be read: {error}. Repair or remove it.") from None
    return list(chains.values())


def _packed(path: Path) -> Iterator[Chain]:
    with np.load(path) as packed:
        atoms = np.where(packed["mask"][..., None], packed["xyz"] / 100, np.nan)[:, [0, 1, 2, 5]]
        letters = packed["seq"].tobytes().decode()
        for name, (start, stop) in zip(packed["ids"], pairwise(packed["offsets"]), strict=True):
            known = [at for at in range(start, stop) if letters[at] in LETTERS]
            yield Chain(str(name), np.array(encoded("".join(letters[at] for at in known))), atoms[known])


def _deposited(path: Path) -> Iterator[Chain]:
    structure = gemmi.read_structure(str(path))
    structure.remove_alternative_conformations()
    structure.remove_hydrogens()
    codes = {NAMES[letter]: code for code, letter in enumerate(LETTERS)} | {"MSE": LETTERS.index("M")}
    for chain in structure[0] if len(structure) else ():
        residues, atoms = [], []
        for residue in chain:
            at = {atom.name: atom.pos.tolist() for atom in residue}
            if residue.name in codes and at.keys() >= set(_BACKBONE[:3]):
                side = [position for name, position in at.items() if name not in (*_BACKBONE, "OXT")]
                residues.append(codes[residue.name])
                atoms.append([at["N"], at["CA"], at["C"], np.mean(side or [[np.nan] * 3], axis=0)])
        yield Chain(f"{path.name.partition('.')[0]}_{chain.name}", np.array(residues), np.array(atoms))


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
