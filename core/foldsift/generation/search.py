"""The searches. Each yields populations of new decoys for as long as it is asked."""

import math
from collections.abc import Iterator

import numpy as np

from foldsift.arrays import Floats
from foldsift.generation.engine import Engine, Walk

POPULATION = 100
ELITE = 25
_FEWEST_GROWN, _MOST_GROWN = 32, 256
_WINDOW, _STEP = 20, 7
"""Residues that move at a growing end, and residues added to it at a time."""
_LONG_CHAIN = 150
"""Beyond this many residues, the moves at the ends grow in number with the length. Those along the whole
chain do not, because they cost the most and a long chain keeps hardly any."""


def extended(count: int, length: int) -> Floats:
    return np.tile(np.radians([-150, 150, 180], dtype=np.float32), (count, length, 1))


def hea(engine: Engine) -> Iterator[Floats]:
    """The hybrid evolutionary algorithm. It yields each generation's children."""
    length = engine.length
    parents = engine.walk(extended(POPULATION, length), Walk("clash", 9, 200, 2))
    parents = engine.walk(parents, Walk("soft", 9, 30 * length, 2, patience=length))
    scores = engine.score(parents, "final")
    while True:
        children = engine.walk(parents, Walk("clash", 3, 1, math.inf))
        children = engine.walk(children, Walk("search", 3, 100 * length, 0, patience=length))
        yield children
        elite = np.argsort(scores, kind="stable")[:ELITE]
        parents = np.concatenate([children, parents[elite]])
        scores = np.concatenate([engine.score(children, "final"), scores[elite]])
        survivors = np.argsort(scores, kind="stable")[:POPULATION]
        parents, scores = parents[survivors], scores[survivors]


def grow(
    engine: Engine, count: int, moves: int, rng: np.random.Generator, restrained: bool
) -> Iterator[Floats]:
    """Populations that are each grown from nothing, so that no one of them narrows the rest."""
    if count < _MOST_GROWN:
        count += count // 8  # a second population, to replace a few that clash, would double the time
    while True:
        size = min(max(count, _FEWEST_GROWN), _MOST_GROWN)
        chains = grown(engine, size, moves, rng, survival=0.25)
        yield _pulled_together(engine, chains, _scaled(moves, engine.length)) if restrained else chains
        count -= size


def grown(engine: Engine, count: int, moves: int, rng: np.random.Generator, survival: float = 1) -> Floats:
    """Chains grown outward from one random stretch. After each step, the best share are copied over the rest.

    Most moves fall near the end that last grew. There they swing few residues, so they are often kept.
    """
    chains = engine.walk(extended(count, engine.length), Walk("clash", 9, engine.length // 2, math.inf))
    steps, at_ends = list(_growth(engine.length, rng)), _scaled(moves, engine.length)
    for number, (span, end) in enumerate(steps, 1):
        part, stretch = engine.part(span), chains[:, span]
        for size, in_all, temperature, window in (
            (9, 0.4 * at_ends, 1.5, end),
            (3, 0.25 * at_ends, 1, end),
            (3, 0.1 * moves, 1, slice(None)),
        ):
            walk = Walk("search", size, math.ceil(in_all / len(steps)), temperature, window=window)
            stretch = part.walk(stretch, walk)
        chains[:, span] = _selected(part, stretch, survival) if number < len(steps) else stretch
    return settled(engine, chains, moves // 4, 1)


def settled(engine: Engine, chains: Floats, moves: int, temperature: float) -> Floats:
    """After 3-mer insertions and nudges along the whole chain."""
    for size in 3, 1, 3, 1:
        chains = engine.walk(chains, Walk("search", size, moves // 4, temperature))
    return chains


def _pulled_together(engine: Engine, chains: Floats, moves: int) -> Floats:
    """Rounds of selection and warm moves, for contacts between residues that grew far apart."""
    for _ in range(8):
        chains = _selected(engine, chains, 0.5)
        for size, temperature in (9, 4), (3, 3), (1, 2):
            chains = engine.walk(chains, Walk("search", size, math.ceil(moves / 24), temperature))
    return chains


def _scaled(moves: int, length: int) -> int:
    return round(moves * max(length / _LONG_CHAIN, 1))


def _selected(engine: Engine, chains: Floats, survival: float) -> Floats:
    """As many chains as before, all copies of the best share."""
    best = np.argsort(engine.score(chains, "final"), kind="stable")[: math.ceil(survival * len(chains))]
    return chains[np.resize(best, len(chains))]


def _growth(length: int, rng: np.random.Generator) -> Iterator[tuple[slice, slice]]:
    """Ever longer stretches of the chain, each with the window at its new end."""
    start = stop = 0
    while stop - start < length:
        if not stop:
            start = int(rng.integers(max(length - _WINDOW, 0) + 1))
            stop, window = min(start + _WINDOW, length), slice(None)
        elif rng.random() < start / (start + length - stop):
            start, window = max(start - _STEP, 0), slice(_WINDOW)
        else:
            stop, window = min(stop + _STEP, length), slice(-_WINDOW, None)
        yield slice(start, stop), window
