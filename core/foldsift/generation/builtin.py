"""The built-in engine, which walks 16 chains at a time."""

import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from foldsift.arrays import Coordinates, Floats, Indices
from foldsift.generation.chain import SITES, build, decorate
from foldsift.generation.energy import TALLIES, Field, Scope, evaluate
from foldsift.generation.engine import ATOMS, NUDGE, Score, Walk, fragments_within
from foldsift.generation.lanes import LANES, zeros
from foldsift.kernels import kernel
from foldsift.threads import spans

MIXES = {"clash": (80, 0, 0), "soft": (10, 1, 0), "search": (80, 1, 0), "final": (80, 1, 0.5)}
"""Each score's weights on the parts that `evaluate` gives."""
_PAIRS_AT_A_TIME = 16_000_000
_SCORED_WHOLE = 130
"""In a longer chain, it pays to leave out the pairs that a walk's window cannot move."""


class BuiltinEngine:
    def __init__(
        self,
        field: Field,
        fragments: Mapping[int, Floats],
        rng: np.random.Generator,
        pulse: Callable[[], None] = lambda: None,
    ) -> None:
        self.field, self.rng, self.pulse, self.length = field, rng, pulse, len(field.side_chains)
        self.fragments = {1: np.zeros((self.length, 1, 1, 3), np.float32), **fragments}
        self.torsions, self.parts = zeros(self.length, 3), zeros(3)
        self.sites, self.tallies = zeros(self.length + 1, SITES, 3), zeros(self.length, TALLIES)
        self._state = self.torsions, self.sites, self.tallies, self.parts
        self._whole = Scope(0, self.length, zeros(self.length, TALLIES))

    def part(self, span: slice) -> "BuiltinEngine":
        fragments = fragments_within(self.fragments, span)
        return BuiltinEngine(self.field.part(span), fragments, self.rng, self.pulse)

    def walk(self, torsions: Floats, walk: Walk) -> Floats:
        walked = np.empty(torsions.shape, np.float32)
        first, stop, _ = walk.window.indices(self.length)
        fragments = fragments_within(self.fragments, slice(first, stop))[walk.size]
        rules = first, fragments, np.array(MIXES[walk.score], np.float32), float(walk.temperature)
        for group, count in self._groups(torsions):
            scope = self._scope(first, stop)
            patience = np.where(np.arange(LANES) < count, walk.patience, 0)
            for piece in spans(walk.moves, _PAIRS_AT_A_TIME // max(self.length**2, 2000)):
                moves = piece.stop - piece.start
                _walk(self.field, scope, *self._state, *rules, moves, patience, walk.patience, self.rng)
                self.pulse()
                if not patience.any():
                    break
            walked[group] = self.torsions.transpose(2, 0, 1)[:count]
        return walked

    def score(self, torsions: Floats, score: Score) -> Floats:
        scores = np.empty(len(torsions))
        for group, count in self._groups(torsions):
            _rescore(self.field, self._whole, *self._state)
            scores[group] = (MIXES[score] @ self.parts)[:count]
        return scores

    def backbone(self, torsions: Floats) -> Coordinates:
        atoms = np.empty((len(torsions), self.length, len(ATOMS), 3), np.float32)
        for group, count in self._groups(torsions):
            build(self.torsions, self.sites)
            decorate(self.sites, self.field.side_chains)
            atoms[group] = np.moveaxis(self.sites[:-1, : len(ATOMS), :, :count], -1, 0)
        return atoms

    def _scope(self, first: int, stop: int) -> Scope:
        """For moves of these residues, in the chains that are now in the lanes."""
        if self.length <= _SCORED_WHOLE or stop - first == self.length:
            return self._whole
        scope = Scope(first, stop, zeros(self.length, TALLIES))
        _rescore(self.field, self._whole, *self._state)
        everything = self.tallies.copy()
        _rescore(self.field, scope, *self._state)
        np.subtract(everything, self.tallies, out=scope.others)
        return scope

    def _groups(self, torsions: Floats) -> Iterator[tuple[slice, int]]:
        """Put the chains into the lanes, a group at a time."""
        for group in spans(len(torsions), LANES):
            count = group.stop - group.start
            self.torsions[..., :count] = torsions[group].transpose(1, 2, 0)
            yield group, count


@kernel
def _rescore(
    field: Field, scope: Scope, torsions: Floats, sites: Floats, tallies: Floats, parts: Floats
) -> None:
    build(torsions, sites)
    decorate(sites, field.side_chains)
    evaluate(field, scope, torsions, sites, tallies, parts, None, None)


@kernel
def _walk(
    field: Field,
    scope: Scope,
    torsions: Floats,
    sites: Floats,
    tallies: Floats,
    parts: Floats,
    first: int,
    fragments: Floats,
    mix: Floats,
    temperature: float,
    moves: int,
    patience: Indices,
    full_patience: int,
    rng: np.random.Generator,
) -> None:
    """Each lane draws its own moves, and all are then rebuilt and rescored together.

    `fragments` is (positions, depth, size, 3). A lane whose `patience` has run out stays as it is.
    """
    positions, depth, size, _ = fragments.shape
    starts, before = np.zeros(LANES, np.int64), np.empty((LANES, size, 3), np.float32)
    scores = np.empty(LANES, np.float32)
    _rescore(field, scope, torsions, sites, tallies, parts)
    for lane in range(LANES):
        scores[lane] = _mixed(parts, mix, lane)
    for _ in range(moves):
        for lane in range(LANES):
            start = starts[lane] = first + int(rng.random() * positions)
            choice = int(rng.random() * depth)
            for k in range(size):
                for angle in range(3):
                    old = before[lane, k, angle] = torsions[start + k, angle, lane]
                    if size > 1:
                        torsions[start + k, angle, lane] = fragments[start - first, choice, k, angle]
                    elif angle < 2:
                        nudged = old + NUDGE * (2 * rng.random() - 1)
                        torsions[start + k, angle, lane] = (nudged + math.pi) % math.tau - math.pi
        if temperature < math.inf:  # or else every move is kept, whatever its score
            _rescore(field, scope, torsions, sites, tallies, parts)
        walking = 0
        for lane in range(LANES):
            score = _mixed(parts, mix, lane)
            if patience[lane] and score - scores[lane] < -temperature * math.log(rng.random()):
                scores[lane], patience[lane] = score, full_patience
            else:
                patience[lane] = max(patience[lane] - 1, 0)
                for k in range(size):
                    for angle in range(3):
                        torsions[starts[lane] + k, angle, lane] = before[lane, k, angle]
            walking += patience[lane]
        if not walking:
            break


@kernel
def _mixed(parts: Floats, mix: Floats, lane: int) -> float:
    return mix[0] * parts[0, lane] + mix[1] * parts[1, lane] + mix[2] * parts[2, lane]
