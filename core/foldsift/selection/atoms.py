"""Which atoms are compared, and which chains may swap."""

import re
from collections import defaultdict

import numpy as np
import psutil

from foldsift.arrays import Floats, Indices, Mask
from foldsift.ensemble import Atoms, Block, Ensemble
from foldsift.errors import InputError
from foldsift.geometry.chains import all_orders, swappable
from foldsift.geometry.shapes import Shapes
from foldsift.threads import each

_BYTES_BESIDE = 650  # For each member: its sketch, outline, rank, representative and distance.
_NAMES = {"ca": ("CA",), "backbone": ("N", "CA", "C", "O"), "heavy": None}
_RANGE = re.compile(r"(?:(\w+):)?(-?\d+)(?:-(-?\d+))?")


def compared(
    ensemble: Ensemble,
    atoms: str = "ca",
    chains: str | None = None,
    residues: str | None = None,
    swap: bool = True,
) -> Shapes:
    """The members' chosen atoms. `chains` is like "A,B", and `residues` like "10-50,A:60-70"."""
    chosen = np.flatnonzero(_named(ensemble.atoms, atoms) & _within(ensemble.atoms, chains, residues))
    if not len(chosen):
        raise InputError(f"The chosen residues have no {atoms} atoms. Choose other atoms or residues.")
    needed = len(ensemble) * (12 * len(chosen) + _BYTES_BESIDE)
    if needed > (installed := psutil.virtual_memory().total):
        raise InputError(
            f"Comparing {len(chosen):,} atoms of {len(ensemble):,} members needs {needed / 1e9:.1f} GB of "
            f"memory, and there is {installed / 1e9:.1f} GB. "
            "Use fewer members (--stride) or atoms (--atoms ca, --residues)."
        )
    return swappable(ensemble.coordinates(chosen), _copies(ensemble.atoms[chosen], swap))


def native_rmsd(
    ensemble: Ensemble,
    native_ca: Floats,
    native_residues: Indices,
    chains: str | None = None,
    residues: str | None = None,
    swap: bool = True,
) -> Floats:
    """Each member's CA lRMSD to the native, over the residues that are both matched and chosen."""
    ca, matched = ensemble.atoms.ca, ensemble.atoms.ca[native_residues]
    within = _within(ensemble.atoms, chains, residues)
    if not within[matched].any():
        raise InputError("The native has none of the chosen residues. Choose others, or give no native.")
    native, chosen, whole = native_ca[None, within[matched]], matched[within[matched]], ca[within[ca]]
    # Chains swap before they are cut to the native, whose copies may have different gaps.
    orders = all_orders(_copies(ensemble.atoms[whole], swap))
    variants = [whole[order[np.searchsorted(whole, chosen)]] for order in orders] or [chosen]
    copies, lrmsd = _copies(ensemble.atoms[chosen], not orders), np.full(len(ensemble), np.inf)

    def measure(piece: Block) -> None:
        for atoms in variants:
            shapes = swappable(np.concatenate([native, piece.take(atoms)], dtype=np.float32), copies)
            np.minimum.at(lrmsd, piece.members, shapes.paired(np.arange(1, len(shapes)), 0))

    each(measure, list(ensemble.pieces()), "Comparing with the native")
    return lrmsd


def _named(atoms: Atoms, kind: str) -> Mask:
    if kind not in _NAMES:
        raise InputError(f"atoms is {kind!r}. Choose one of {', '.join(_NAMES)}.")
    return np.isin(atoms.name, _NAMES[kind] or atoms.name)


def _within(atoms: Atoms, chains: str | None, residues: str | None) -> Mask:
    """The atoms that are in one of the chains and in one of the ranges."""
    in_chains, in_ranges = np.full(len(atoms), True), np.full(len(atoms), True)
    if names := _words(chains):
        in_chains = np.any([_in_chain(atoms, name) for name in names], axis=0)
    if ranges := _words(residues):
        in_ranges = np.any([_in_range(atoms, text) for text in ranges], axis=0)
    if not (in_chains & in_ranges).any():
        raise InputError(f"None of the residues {residues} is in the chains {chains}.")
    return in_chains & in_ranges


def _words(text: str | None) -> list[str]:
    return re.findall(r"[^,\s]+", re.sub(r"\s*:\s*", ":", re.sub(r"\s*[-–]\s+|–", "-", text or "")))


def _in_chain(atoms: Atoms, name: str) -> Mask:
    if name not in atoms.chain:
        raise InputError(
            f"There is no chain {name!r}. The chains are {', '.join(dict.fromkeys(atoms.chain))}."
        )
    return atoms.chain == name


def _in_range(atoms: Atoms, text: str) -> Mask:
    if not (match := _RANGE.fullmatch(text)):
        raise InputError(f"{text!r} is not a range of residues. Write ranges like 10-50,A:60-70,85.")
    chain, first, last = match.groups()
    numbers = atoms.residue_number
    in_chain = _in_chain(atoms, chain) if chain else np.full(len(atoms), True)
    inside = in_chain & (int(first) <= numbers) & (numbers <= int(last or first))
    if not inside.any():
        raise InputError(
            f"No residue is in the range {text}. "
            f"The numbers run from {numbers[in_chain].min()} to {numbers[in_chain].max()}."
        )
    return inside


def _copies(atoms: Atoms, swap: bool) -> list[Indices]:
    """For each kind of chain, (chains, their atoms). Those of a kind agree in residues and atoms."""
    kinds = defaultdict(list)
    for name in dict.fromkeys(atoms.chain):
        chain = np.flatnonzero(atoms.chain == name)
        kinds[(*atoms.residue_name[chain], *atoms.name[chain]) if swap else name].append(chain)
    return [np.array(chains) for chains in kinds.values()]
