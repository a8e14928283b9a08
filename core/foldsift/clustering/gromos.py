"""GROMOS clustering on true RMSD, in linear memory."""

import logging
import time
from functools import partial

import numpy as np

from foldsift import progress
from foldsift.arrays import Floats, Indices, Mask
from foldsift.clustering.neighbours import most_neighbours_first
from foldsift.errors import InputError
from foldsift.geometry.panels import Panel
from foldsift.geometry.shapes import Shapes
from foldsift.kernels import FAST, kernel
from foldsift.threads import each, spans

_LONG = 30_000
"""Members. For more, the cost is estimated and logged first."""


def gromos(
    shapes: Shapes, cutoff: float, weights: Floats | None = None, *, sample: int | None = None, seed: int = 1
) -> tuple[Indices, Indices]:
    """Each member's cluster, and each cluster's centre, heaviest cluster first.

    The member with most neighbours strictly under `cutoff` Å leaves with them, until none is left. With
    `sample`, only that many random members are clustered. Each of the rest joins the first centre within the
    cutoff, or else the nearest.
    """
    if not cutoff > 0:
        raise InputError(f"The cutoff must be above 0 Å, not {cutoff}.")
    rng, n = np.random.default_rng(seed), len(shapes)
    members = np.sort(rng.choice(n, sample, replace=False)) if sample and sample < n else np.arange(n)
    if len(members) > _LONG:
        _log_cost(shapes, cutoff, members)

    def tally(rows: Indices, columns: Indices, mass: Floats) -> Floats:
        return _tally(shapes, cutoff, members[rows], None if rows is columns else members[columns], mass)

    labels, centres = most_neighbours_first(
        len(members), tally, None if weights is None else weights[members]
    )
    return labels if len(members) == n else _join(shapes, cutoff, members[centres]), members[centres]


def _tally(shapes: Shapes, cutoff: float, rows: Indices, columns: Indices | None, mass: Floats) -> Floats:
    """The mass of each row's neighbours among the columns. Without columns: among the rows, by halves."""

    def count(span: slice, panel: Panel, at: slice) -> tuple[Floats, Floats]:
        near = panel.within(cutoff, rows[at])
        # Rows above the panel also count toward its members. Those beside it meet each other both ways.
        above = mass[at.start : min(at.stop, span.start) if columns is None else 0]
        sums = np.zeros(len(near)), np.zeros(near.shape[1])
        _add(near, above, mass[span], *sums)
        return sums

    totals = np.zeros(len(rows))
    for span, panel in shapes.panels(rows if columns is None else columns):
        tiles = panel.tiles(span.stop if columns is None else len(rows))
        for group in (tiles[some] for some in spans(len(tiles), 128)):
            progress.report("Counting neighbours", span.start, len(mass))
            for at, (of_rows, of_columns) in zip(
                group, each(partial(count, span, panel), group), strict=True
            ):
                totals[at] += of_rows
                if columns is None:
                    totals[span] += of_columns
    return totals


@kernel(fastmath=FAST)
def _add(near: Mask, row_mass: Floats, column_mass: Floats, of_rows: Floats, of_columns: Floats) -> None:
    """Sum the neighbours' masses along each row, and down each column as far as `row_mass` goes."""
    for i in range(near.shape[0]):
        total = 0.0
        for j in range(near.shape[1]):
            total += near[i, j] * column_mass[j]
        of_rows[i] = total
    for i in range(len(row_mass)):
        for j in range(near.shape[1]):
            of_columns[j] += near[i, j] * row_mass[i]


def _join(shapes: Shapes, cutoff: float, centres: Indices) -> Indices:
    """For every member, the first centre within the cutoff, or else the nearest."""

    def first(span: slice, panel: Panel, rows: Indices) -> None:
        near = panel.within(cutoff, rows)
        labels[rows] = np.where(near.any(axis=1), span.start + near.argmax(axis=1), -1)

    labels = np.full(len(shapes), -1)
    for span, panel in shapes.panels(centres):
        left = np.flatnonzero(labels < 0)
        each(partial(first, span, panel), [left[at] for at in panel.tiles(len(left))], "Joining clusters")
    labels[centres] = np.arange(len(centres))
    left = np.flatnonzero(labels < 0)
    labels[left] = labels[shapes.nearest(centres, left)[0]]
    return labels


def _log_cost(shapes: Shapes, cutoff: float, members: Indices) -> None:
    trial = members[:: 1 + len(members) // 4096]
    for size in (1, len(trial)):  # The first run compiles and sketches, and only the second is timed.
        start = time.perf_counter()
        _tally(shapes, cutoff, trial[:size], trial, np.ones(len(trial)))
    minutes = (time.perf_counter() - start) * (len(members) / len(trial)) ** 2 / 60
    logging.getLogger(__name__).info(
        f"GROMOS compares all pairs of {len(members):,} members, which will take about "
        f"{max(minutes, 0.1):.1f} min. Clustering a sample, or the cover method, is quicker."
    )
