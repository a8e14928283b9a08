"""Fits the energy by maximum likelihood, against decoys that the engine folds with it.

The energy is linear in its parameters, so the likelihood rises until decoys and near-native chains agree
in the mean of every term. Each round folds some chains afresh, and takes a damped Newton step toward that.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve

from foldsift.arrays import Floats
from foldsift.generation.builtin import BuiltinEngine
from foldsift.generation.chain import SITES, build, decorate
from foldsift.generation.energy import NEAREST, PAIR_TERMS, RESIDUE_TERMS, TALLIES, Field, Scope, evaluate
from foldsift.generation.engine import Walk
from foldsift.generation.fitting.corpus import Chain
from foldsift.generation.lanes import LANES, zeros
from foldsift.generation.picker import Profile
from foldsift.generation.search import grown, settled
from foldsift.generation.tables import Library, Potential
from foldsift.generation.traits import field_of, pair_traits, residue_traits

_MOVES = 1400
_PRIOR = 0.2
"""The standard deviation of each parameter's prior."""
_OVERLAPS, _BONDS, _REMOTENESS = [0, 4, 11, 12], [13, 14, 15], 4
"""Places among the energy's terms."""
_DAMPING = 0.3
_LONGEST_STEP = 3.0
"""The most that one round may change the energy of a chain's decoys against each other, in kT."""


class Case(NamedTuple):
    """A chain, with a profile and fragments that were made without it."""

    chain: Chain
    profile: Profile
    fragments: dict[int, Floats]


def untrained(chains: Sequence[Chain], profile: Profile) -> Potential:
    """Side chains at their mean positions, and an energy of overlaps, bonds and compactness alone."""
    atoms, residues = np.vstack([chain.atoms for chain in chains]), np.hstack([c.residues for c in chains])
    first, second = atoms[:, 1] - atoms[:, 0], atoms[:, 2] - atoms[:, 1]
    axes = np.stack([first, second, np.cross(first, second)], axis=2)
    places = np.linalg.solve(axes, (atoms[:, 3] - atoms[:, 1])[..., None])[..., 0]
    known = [places[(residues == code) & np.isfinite(places).all(axis=1)] for code in range(20)]
    potential = Potential(
        np.array([each.sum(axis=0) / max(len(each), 1) for each in known], np.float32),
        np.zeros((pair_traits(profile).shape[1], PAIR_TERMS), np.float32),
        np.zeros((residue_traits(profile).shape[1], RESIDUE_TERMS), np.float32),
    )
    potential.pairs[0, _OVERLAPS], potential.pairs[0, _BONDS], potential.residues[0, _REMOTENESS] = 3, -0.5, 1
    return potential


def improve(
    potential: Potential,
    cases: Sequence[Case],
    library: Library,
    rates: Floats,
    batch: int,
    rng: np.random.Generator,
) -> Iterator[Potential]:
    """The potential after each round, whose step is the Newton step times its entry in `rates`."""
    values = np.append(potential.pairs, potential.residues).astype(np.float64)
    stiffness = 1 / (_PRIOR**2 * len(cases))
    curvature = np.zeros((len(values), len(values)))
    order = np.resize(rng.permutation(len(cases)), (len(rates), batch))
    for number, (rate, chosen) in enumerate(zip(rates, order, strict=True)):
        gaps = np.vstack([_gaps(cases[case], library, potential, rng) for case in chosen])
        curvature += (np.cov(gaps.T, dtype=np.float32) / 2 - curvature) / min(number + 1, 6)
        damping = np.diag(stiffness + _DAMPING * (1 + curvature.diagonal()))
        step = rate * solve(curvature + damping, gaps.mean(axis=0) - stiffness * values, assume_a="pos")
        values += step * min(1, _LONGEST_STEP / (gaps @ step).reshape(-1, LANES).std(axis=1).mean())
        pairs, residues = np.split(values.astype(np.float32), [potential.pairs.size])
        potential = replace(
            potential, pairs=pairs.reshape(-1, PAIR_TERMS), residues=residues.reshape(-1, RESIDUE_TERMS)
        )
        yield potential


def _gaps(case: Case, library: Library, potential: Potential, rng: np.random.Generator) -> Floats:
    """(LANES, parameters): the energy's slope by each parameter, in decoys less near-native chains."""
    field = field_of(case.profile, library, potential)
    decoys = grown(BuiltinEngine(field, case.fragments, rng), LANES, _MOVES, rng)
    near = _near_native(case, field, rng)
    return _slopes(case.profile, field, decoys) - _slopes(case.profile, field, near)


def _near_native(case: Case, field: Field, rng: np.random.Generator) -> Floats:
    """The chain, rebuilt with ideal bonds and shaken with its closest fragments, to about 2 Å.

    The experimental chain itself would teach the energy details that no fragment assembly can reach.
    """
    chain, torsions = case.chain, np.nan_to_num(case.chain.torsions, nan=3.1).astype(np.float32)
    closest = {}
    for size, fragments in case.fragments.items():
        own = torsions[np.arange(len(fragments))[:, None, None] + np.arange(size)]
        order = np.argsort(-np.cos(fragments - own)[..., :2].sum(axis=(2, 3)), axis=1)
        closest[size] = np.take_along_axis(fragments, order[:, :30, None, None], axis=1)
    pairs = np.column_stack(np.triu_indices(len(chain), NEAREST))
    distances = np.linalg.norm(chain.cb[pairs[:, 0]] - chain.cb[pairs[:, 1]], axis=1)
    chosen = np.argsort(rng.exponential(size=len(pairs)) * distances**2)[: 4 * len(chain)]
    bounds = np.column_stack([(distances - 1) ** 2, (distances + 1) ** 2, np.ones(len(pairs))])[chosen]

    def held(worth: float) -> BuiltinEngine:
        restraints = (bounds * [1, 1, worth]).astype(np.float32)
        return BuiltinEngine(field._replace(contacts=pairs[chosen], restraints=restraints), closest, rng)

    chains = held(6).walk(np.tile(torsions, (LANES, 1, 1)), Walk("search", 1, 100, 2))
    return settled(held(1.5), settled(held(6), chains, 300, 8), 200, 1.5)


def _slopes(profile: Profile, field: Field, decoys: Floats) -> Floats:
    length = decoys.shape[1]
    torsions, sites = zeros(length, 3), zeros(length + 1, SITES, 3)
    torsions[:] = np.moveaxis(decoys, 0, -1)
    records = zeros(*field.pair_weights.shape), zeros(*field.residue_weights.shape)
    build(torsions, sites)
    decorate(sites, field.side_chains)
    whole = Scope(0, length, zeros(length, TALLIES))
    evaluate(field, whole, torsions, sites, zeros(length, TALLIES), zeros(3), *records)
    traits = pair_traits(profile), residue_traits(profile)
    sums = (np.tensordot(each, record, (0, 0)) for each, record in zip(traits, records, strict=True))
    return np.vstack([each.reshape(-1, LANES) for each in sums]).T
