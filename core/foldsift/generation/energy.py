"""The built-in energy: a weighted sum of smooth terms over residues and over pairs at least 3 apart.

The terms depend on the conformation alone, and their weights on the sequence alone. All are functions
of squared distances and dot products, so that no root or table look-up is left in the loop over pairs.
"""

import math
from typing import NamedTuple

import numpy as np

from foldsift.arrays import Floats, Indices
from foldsift.generation import chain
from foldsift.generation.chain import site
from foldsift.generation.lanes import (
    LANES,
    Lanes,
    any_positive,
    cross,
    dot,
    inlined,
    lean,
    load,
    minus,
    plus,
    spread,
    squared_distance,
    store,
    times,
)

NEAREST = 3
"""The least separation in sequence of a scored pair."""
PAIR_TERMS, RESIDUE_TERMS = 21, 20
_FIRST_CONTACT_TERM, _FIRST_SHEET_TERM = 11, 15
GRID = 32
"""Cells along phi and along psi in the tables of local torsions."""

NEIGHBOURS, DONATED, ACCEPTED, PAIRED, LOPSIDED, TORSION = range(6)
"""What is tallied for each residue. LOPSIDED is strand pairing to one side less that to the other."""
TALLIES = 6


class Field(NamedTuple):
    """What the energy knows about one sequence."""

    side_chains: Floats
    """(L, 3), as `chain.decorate` takes them."""
    pair_weights: Floats
    """(pairs, PAIR_TERMS), in the order of `numpy.triu_indices(L, NEAREST)`."""
    residue_weights: Floats
    """(L, RESIDUE_TERMS)"""
    torsion_costs: Floats
    """(L, GRID, GRID): minus the log of the predicted density of phi and psi."""
    contacts: Indices
    """(contacts, 2) restrained residues."""
    restraints: Floats
    """(contacts, 3) the least and the most squared distance, and what keeping within them is worth."""

    def part(self, span: slice) -> "Field":
        """For these residues alone."""
        length = len(self.side_chains)
        pairs = [
            self.pair_weights[_pair_row(i, i + NEAREST, length) : _pair_row(i, span.stop, length)]
            for i in range(span.start, span.stop - NEAREST)
        ]
        inside = ((span.start <= self.contacts) & (self.contacts < span.stop)).all(axis=1)
        return Field(
            self.side_chains[span],
            np.concatenate(pairs),
            self.residue_weights[span],
            self.torsion_costs[span],
            self.contacts[inside] - span.start,
            self.restraints[inside],
        )


class Scope(NamedTuple):
    """The pairs to score: those that a change of torsions from `first` up to `stop` can move."""

    first: int
    stop: int
    others: Floats
    """(L, TALLIES, LANES) what the other pairs add to the tallies. Their own energy is left out."""


@inlined
def _pair_row(i: int, j: int, length: int) -> int:
    return i * (length - NEAREST) - i * (i + 1) // 2 + j - NEAREST


@inlined
def _bump(squared: Lanes, reach: float) -> Lanes:
    """1 at distance 0, falling smoothly to 0 at `reach`."""
    left = max(1 - squared * (1 / reach**2), 0)
    return left * left


@inlined
def _ramp(value: Lanes) -> Lanes:
    return min(max(value, 0), 1)


@inlined
def _tallied(tallies: Floats, residue: int, which: int) -> Lanes:
    return load(tallies, residue * TALLIES + which)


@inlined
def _tally(tallies: Floats, residue: int, which: int, amount: Lanes) -> None:
    store(tallies, residue * TALLIES + which, _tallied(tallies, residue, which) + amount)


@inlined
def _weighted(
    terms: tuple[Lanes, ...], weights: Floats, row: int, first: int, record: Floats | None
) -> Lanes:
    total = terms[0] * weights[row, first]
    for number in range(1, len(terms)):
        total += terms[number] * weights[row, first + number]
    if record is not None:
        for number in range(len(terms)):
            store(record, row * weights.shape[1] + first + number, terms[number])
    return total


@inlined
def _packing_terms(
    sites: Floats, tallies: Floats, i: int, j: int, cas: Lanes, sides: Lanes
) -> tuple[Lanes, ...]:
    """Distances between side chains and between CAs, and the angle and hand at which helices cross."""
    apart = minus(site(sites, j, chain.CA), site(sites, i, chain.CA))
    first, second = site(sites, i, chain.HELIX), site(sites, j, chain.HELIX)
    neighbour, near, aligned = _bump(sides, 11.0), _bump(cas, 13.0), dot(first, second)
    _tally(tallies, i, NEIGHBOURS, neighbour)
    _tally(tallies, j, NEIGHBOURS, neighbour)
    crossing = near * aligned
    return (
        _bump(sides, 4.5), _bump(sides, 6.0), _bump(sides, 8.0), neighbour,
        _bump(cas, 5.0), _bump(cas, 6.5), _bump(cas, 9.0), near,
        crossing, crossing * aligned, crossing * dot(cross(first, second), apart) * 0.2,
    )  # fmt: skip


@inlined
def _hydrogen_bond(sites: Floats, tallies: Floats, donor: int, acceptor: int, close: Lanes) -> Lanes:
    astray = squared_distance(site(sites, donor, chain.PARTNER), site(sites, acceptor, chain.O))
    opposed = max(0 - dot(site(sites, donor, chain.AMIDE), site(sites, acceptor, chain.CARBONYL)), 0)
    bond = close * _bump(astray, 2.6) * opposed
    _tally(tallies, donor, DONATED, bond)
    _tally(tallies, acceptor, ACCEPTED, bond)
    return bond


@inlined
def _contact_terms(sites: Floats, tallies: Floats, i: int, j: int, close: Lanes) -> tuple[Lanes, ...]:
    """Overlaps with the backbone, and a hydrogen bond each way."""
    side_on_ca = _bump(squared_distance(site(sites, i, chain.SIDE), site(sites, j, chain.CA)), 4.8)
    ca_on_side = _bump(squared_distance(site(sites, i, chain.CA), site(sites, j, chain.SIDE)), 4.8)
    return (
        close * (side_on_ca + ca_on_side),
        close * _bump(squared_distance(site(sites, i, chain.O), site(sites, j, chain.O)), 3.8),
        _hydrogen_bond(sites, tallies, i, j, close),
        _hydrogen_bond(sites, tallies, j, i, close),
    )


@inlined
def _pairing(sites: Floats, i: int, j: int, cas: Lanes) -> Lanes:
    """About 1 for residues side by side in a sheet, and 0 unless both pleats point at each other."""
    apart = minus(site(sites, j, chain.CA), site(sites, i, chain.CA))
    abreast = dot(site(sites, i, chain.PLEAT), apart) * dot(site(sites, j, chain.PLEAT), apart)
    return _bump(cas, 7.5) * max(abreast - 7, 0) * 0.22


@inlined
def _sheet_terms(sites: Floats, tallies: Floats, i: int, j: int, paired: Lanes) -> tuple[Lanes, ...]:
    """Strand pairing, its direction and twist, and the hands of crossovers and of hairpins."""
    here = site(sites, i, chain.CA)
    apart = times(spread(1 / 4.8), minus(site(sites, j, chain.CA), here))
    _tally(tallies, i, PAIRED, paired)
    _tally(tallies, j, PAIRED, paired)
    _tally(tallies, i, LOPSIDED, paired * dot(site(sites, i, chain.PLEAT), apart))
    _tally(tallies, j, LOPSIDED, 0 - paired * dot(site(sites, j, chain.PLEAT), apart))
    first, second = site(sites, i, chain.STRAND), site(sites, j, chain.STRAND)
    face, other_face = site(sites, i, chain.FACE), site(sites, j, chain.FACE)
    across, other_across = cross(first, apart), cross(second, apart)
    between = minus(site(sites, j, chain.RUNNING_SUM), site(sites, i, chain.RUNNING_SUM))
    crossover = minus(times(spread(1 / (j - i)), between), here)
    parallel = paired * dot(first, second)
    return (
        paired,
        parallel,
        paired * dot(face, other_face),
        parallel * dot(first, other_across),
        paired * min(max(dot(plus(across, other_across), crossover) * 0.2, -1), 1),
        paired * (dot(across, face) - dot(other_across, other_face)),
    )


@inlined
def _residue_terms(sites: Floats, tallies: Floats, i: int) -> tuple[Lanes, ...]:
    """Burial, compactness, satisfied hydrogen bonds, runs of helix and sheet, and the local torsions."""
    length = len(tallies)
    centre = times(spread(1 / length), site(sites, length - 1, chain.RUNNING_SUM))
    outward = times(spread(1 / (2.2 * length**0.38)), minus(site(sites, i, chain.SIDE), centre))
    remote = dot(outward, outward)
    crowd = _tallied(tallies, i, NEIGHBOURS)
    donated, accepted = _ramp(_tallied(tallies, i, DONATED)), _ramp(_tallied(tallies, i, ACCEPTED))
    pairing, lopsided = _tallied(tallies, i, PAIRED), _tallied(tallies, i, LOPSIDED)
    paired, before = _ramp(pairing), max(i - 1, 0)
    strand = dot(site(sites, i, chain.PLEAT), site(sites, i, chain.PLEAT))
    return (
        _ramp(crowd - 0.5), _ramp(crowd - 1.5), _ramp(crowd - 2.5), max(crowd - 3.5, 0),
        remote, remote / (1 + remote), dot(outward, site(sites, i, chain.FACE)) / (1 + remote),
        donated, accepted, donated * accepted, (2 - donated - accepted) * crowd * 0.3,
        paired, _ramp(pairing - max(lopsided, 0 - lopsided)), paired * (donated + accepted),
        paired * _ramp(_tallied(tallies, before, PAIRED)),
        paired * _ramp(_tallied(tallies, max(i - 2, 0), PAIRED)),
        strand, dot(site(sites, i, chain.PLEAT), site(sites, before, chain.PLEAT)),
        dot(site(sites, i, chain.HELIX), site(sites, before, chain.HELIX)),
        _tallied(tallies, i, TORSION),
    )  # fmt: skip


@lean
def evaluate(
    field: Field,
    scope: Scope,
    torsions: Floats,
    sites: Floats,
    tallies: Floats,
    parts: Floats,
    pair_record: Floats | None,
    residue_record: Floats | None,
) -> None:
    """Fill `parts`, (3, LANES), with clashes, the fitted energy with restraints, and torsion costs.

    `tallies` is (L, TALLIES, LANES) of scratch. The records, if given, take every term that is not 0.
    """
    pair_weights, costs = field.pair_weights, field.torsion_costs
    length = len(torsions)
    for i in range(length):
        for which in range(TALLIES):
            store(tallies, i * TALLIES + which, _tallied(scope.others, i, which))
        for lane in range(LANES):
            tallies[i, TORSION, lane] = costs[i, cell(torsions[i, 0, lane]), cell(torsions[i, 1, lane])]
    clashes = fitted = local = spread(0)
    for i in range(scope.stop):
        ca, side = site(sites, i, chain.CA), site(sites, i, chain.SIDE)
        for j in range(max(i + NEAREST, scope.first), length):
            cas = squared_distance(ca, site(sites, j, chain.CA))
            sides = squared_distance(side, site(sites, j, chain.SIDE))
            if any_positive(max(13.0**2 - cas, 11.0**2 - sides)):
                pair = _pair_row(i, j, length)
                terms = _packing_terms(sites, tallies, i, j, cas, sides)
                fitted += _weighted(terms, pair_weights, pair, 0, pair_record)
                close = _ramp((7.5**2 - cas) * 0.125)
                if any_positive(close):
                    clashes += _bump(cas, 4.0)
                    terms = _contact_terms(sites, tallies, i, j, close)
                    fitted += _weighted(terms, pair_weights, pair, _FIRST_CONTACT_TERM, pair_record)
                    paired = _pairing(sites, i, j, cas)
                    if any_positive(paired):
                        terms = _sheet_terms(sites, tallies, i, j, paired)
                        fitted += _weighted(terms, pair_weights, pair, _FIRST_SHEET_TERM, pair_record)
    for i in range(length):
        fitted += _weighted(_residue_terms(sites, tallies, i), field.residue_weights, i, 0, residue_record)
        local += _tallied(tallies, i, TORSION)
    for number in range(len(field.contacts)):
        i, j = field.contacts[number, 0], field.contacts[number, 1]
        squared = squared_distance(site(sites, i, chain.CB), site(sites, j, chain.CB))
        excess = max(max(field.restraints[number, 0] - squared, squared - field.restraints[number, 1]), 0)
        fitted -= field.restraints[number, 2] / (1 + 0.01 * excess)
    store(parts, 0, clashes)
    store(parts, 1, fitted)
    store(parts, 2, local)


@inlined
def cell(angle: float) -> int:
    return int((angle + np.float32(math.pi)) * np.float32(GRID / math.tau)) % GRID
