"""Profiles: what a group of relatives has in common at each position."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldsift.arrays import Floats, Indices
from foldsift.families.alignment import (
    BACKGROUND,
    BLOSUM,
    LANES,
    UNGAPPED_LAMBDA,
    Scores,
    aligned,
    log_evalues,
)
from foldsift.families.groups import spread
from foldsift.families.sequences import Residues, Sequences, X
from foldsift.threads import each, spans

_PIECE = 500
"""Longer sequences are cut up, so that the work is linear and each domain can get a profile."""
_SAMPLES = (LANES, 3 * LANES)
"""How many pieces are aligned in each round of refining a profile."""
_MOST_PROFILES = 8
_JOINS, _EXPLAINED = np.log(0.01), np.log(1e-12)
_PSEUDOCOUNTS = 10.0

SUBSTITUTES = BACKGROUND * np.exp(UNGAPPED_LAMBDA * BLOSUM[:X, :X])
SUBSTITUTES /= SUBSTITUTES.sum(axis=1, keepdims=True)


def group_profiles(sequences: Sequences, groups: Sequence[Indices], support: float = 0) -> list[list[Scores]]:
    """A few profiles for each group. Columns that less than the share `support` of it has are blanked."""
    return each(lambda members: _profiles(sequences, members, support), groups, "Building profiles")


def _profiles(sequences: Sequences, members: Indices, support: float) -> list[Scores]:
    """Each profile starts from a typical piece among those that the earlier ones fit badly."""
    members = spread(members, _SAMPLES[-1])
    pool = _cut_up(sequences, members)
    left = np.argsort(pool.lengths, kind="stable")
    found: list[Scores] = []
    while len(left) > support * len(members) and len(found) < _MOST_PROFILES:
        centre = left[len(left) * 2 // 3]
        left = left[left != centre]
        profile, rows, explained = _refined(pool, centre, left)
        sampled = min(1, (_SAMPLES[-1] + 1) / (len(left) + 1))
        profile[(rows != X).sum(axis=0) < support * len(members) * sampled] = BLOSUM[X]
        found.append(profile)
        left = left[~np.isin(left, explained, kind="table")]
    return found


def _cut_up(sequences: Sequences, members: Indices) -> Sequences:
    pieces = []
    for whole in map(sequences.__getitem__, members.tolist()):
        pieces += [whole] if len(whole) <= _PIECE else np.array_split(whole, math.ceil(len(whole) / _PIECE))
    return Sequences.packed([""] * len(pieces), pieces)


def _refined(pool: Sequences, centre: int, others: Indices) -> tuple[Scores, Residues, Indices]:
    """The profile around one piece, its aligned rows, and the other pieces that it fits well."""
    profile, rows, explained = BLOSUM[pool[centre]], pool[centre][None], others
    for size in _SAMPLES if len(others) else ():
        sample = spread(others, size)
        parts = [aligned(profile, pool.residues, pool.starts, sample[at]) for at in spans(len(sample), LANES)]
        scores, facing = map(np.concatenate, zip(*parts, strict=True))
        chances = log_evalues(scores, pool.lengths[sample], len(profile), 1)
        rows, explained = np.vstack([pool[centre], facing[chances < _JOINS]]), sample[chances < _EXPLAINED]
        if len(rows) == 1:
            break
        profile = _profile(rows)
    return profile, rows, explained


def consensus(profile: Scores) -> Residues:
    """The likeliest residue of each column, or X where none is favoured."""
    likeliest = (profile[:, :X] * UNGAPPED_LAMBDA + np.log(BACKGROUND)).argmax(axis=1)
    return np.where(profile.max(axis=1) > 0, likeliest, X).astype(np.uint8)


def _profile(rows: Residues) -> Scores:
    """Log-odds scores of aligned rows, blended with BLOSUM62 as far as the rows are few or alike."""
    counts = _counts(rows, np.ones(len(rows)))
    kinds = np.count_nonzero(counts[:, :X], axis=1)
    # Henikoff's weights: each column's vote is split among its residue kinds, then among their rows.
    votes = 1 / np.maximum(counts * kinds[:, None], 1)
    votes[:, X] = 0
    weights = votes[np.arange(len(votes)), rows].sum(axis=1) / np.maximum((rows != X).sum(axis=1), 1)
    seen = _counts(rows, weights)[:, :X] + 1e-9 * BACKGROUND
    seen /= seen.sum(axis=1, keepdims=True)
    evidence = np.clip(counts[:, :X].sum(axis=1, keepdims=True) - 1, 0, 2 * (kinds.mean() - 1))
    blended = (evidence * seen + _PSEUDOCOUNTS * seen @ SUBSTITUTES) / (evidence + _PSEUDOCOUNTS)
    profile = np.full((len(seen), X + 1), -1, np.int8)
    profile[:, :X] = np.rint(np.log(blended / BACKGROUND) / UNGAPPED_LAMBDA)
    return profile


def _counts(rows: Residues, weights: Floats) -> NDArray[Any]:
    """(columns, acids and X): the weight of the rows that have each."""
    columns = rows.shape[1]
    cells = rows + np.arange(columns) * (X + 1)
    return np.bincount(cells.ravel(), np.repeat(weights, columns), columns * (X + 1)).reshape(columns, -1)
