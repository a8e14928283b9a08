"""Predicts a sequence's local structure, and draws fragments from the library in proportion to it."""

from typing import NamedTuple

import numpy as np

from foldsift.arrays import Floats, Indices
from foldsift.generation.lanes import LANES, lean, load, spread, store, where_positive
from foldsift.generation.predictor import STATE_OF_SHAPE, predict
from foldsift.generation.tables import Library

DEPTH = 200
"""Fragments at each position."""
_CANDIDATES = {3: 500, 9: 2000}
"""Each fragment is drawn from this many windows of the library, taken at random."""
_POWERS = {3: (0.58, 0.3, 0.3, 0.4), 9: (0.32, 0.2, 0.33, 0.3)}
"""On the odds from predicted shape, predicted depth, the amino acid's own shapes, and similarity. Each is
under 1 because neighbouring residues repeat the same evidence."""
_TRUST_IN_GIVEN_STATES = 0.95


class Profile(NamedTuple):
    """A sequence, with the probabilities of each residue's shape and depth."""

    residues: Indices
    shapes: Floats
    depths: Floats

    @property
    def states(self) -> Floats:
        """(L, 3) probabilities of loop, helix and strand."""
        return self.shapes @ np.eye(3)[STATE_OF_SHAPE]


def profile_of(residues: Indices, library: Library, states: Floats | None = None) -> Profile:
    """`states`, such as PSIPRED's, mostly override the networks' own loop, helix and strand."""
    own = Profile(residues, *predict(library.networks, residues))
    if states is None:
        return own
    change = 1 - _TRUST_IN_GIVEN_STATES + _TRUST_IN_GIVEN_STATES * states / own.states
    return own._replace(shapes=own.shapes * change[:, STATE_OF_SHAPE])


def pick(profile: Profile, library: Library, size: int, rng: np.random.Generator) -> Floats:
    """(L - size + 1, DEPTH, size, 3) torsions."""
    positions = len(profile.residues) - size + 1
    groups = -(-positions // LANES)
    covered = np.arange(groups * LANES).reshape(groups, 1, LANES) + np.arange(size)[:, None]
    tables = [np.moveaxis(odds.take(covered, 1, mode="clip"), 0, 2) for odds in _odds(profile, library, size)]
    by_structure, by_letter = (np.ascontiguousarray(table, np.float32) for table in tables)
    count, last = _CANDIDATES[size], len(library.residues) - size
    draws = [(rng.integers(last, size=count), rng.random(count, np.float32)) for _ in range(DEPTH)]
    candidates, lots = map(np.array, zip(*draws, strict=True))
    starts = np.zeros((groups, DEPTH, LANES), np.float32)
    for structure, letter, drawn in zip(by_structure, by_letter, starts, strict=True):
        _draw(library.structures, library.residues, structure, letter, candidates, lots, drawn)
    firsts = starts.swapaxes(1, 2).reshape(-1, DEPTH)[:positions].astype(np.int64, order="C")
    return library.torsions(firsts[..., None] + np.arange(size))


def _odds(profile: Profile, library: Library, size: int) -> tuple[Floats, Floats]:
    """How well a library residue suits each position, by its structure and by its amino acid."""
    counts = library.counts / library.counts.sum()
    by_shape, by_letter = counts.sum(axis=(1, 2))[:, None], counts.sum(axis=1)
    odds = (
        profile.shapes.T / by_shape,
        profile.depths.T / counts.sum(axis=(0, 2))[:, None],
        (by_letter / by_letter.sum(axis=0) / by_shape)[:, profile.residues],
        2 ** (library.similarity[:, profile.residues] / 2),
    )
    shape, depth, own, similar = (each**power for each, power in zip(odds, _POWERS[size], strict=True))
    shape = np.pad(shape * own, ((0, 1), (0, 0)))
    return (shape[:, None] * depth).reshape(-1, len(profile.residues)), similar


@lean
def _draw(
    structures: Indices,
    residues: Indices,
    by_structure: Floats,
    by_letter: Floats,
    candidates: Indices,
    lots: Floats,
    drawn: Floats,
) -> None:
    """Draw one start from each row of candidates, in one pass, with a position in each lane.

    The odds are (size, kinds, LANES), and `drawn` is (DEPTH, LANES).
    """
    size, kinds, _ = by_structure.shape
    for row in range(len(candidates)):
        total = chosen = spread(0)
        for number in range(candidates.shape[1]):
            start, weight = candidates[row, number], spread(1)
            for k in range(size):
                structure = load(by_structure, k * kinds + structures[start + k])
                weight *= structure * load(by_letter, k * 20 + residues[start + k])
            total += weight
            chosen = where_positive(weight - lots[row, number] * total, spread(start), chosen)
        store(drawn, row, chosen)
