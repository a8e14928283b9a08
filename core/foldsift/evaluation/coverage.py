"""Plots of how closely the kept members stand for the rest."""

from collections.abc import Iterator, Sequence

import numpy as np

from foldsift.arrays import Floats
from foldsift.evaluation.axes import Axis
from foldsift.evaluation.baselines import Baseline
from foldsift.evaluation.chart import chart
from foldsift.evaluation.embedding import embed
from foldsift.evaluation.figure import BLUE, ORANGE, Figure
from foldsift.evaluation.marks import Line, Markers, Rings, cloud, thinned
from foldsift.evaluation.sampling import sample
from foldsift.geometry.shapes import Shapes
from foldsift.selection.subset import Subset
from foldsift.threads import spans

_CURVE_POINTS, _LARGEST_TRIED = 6, 10_000
_QUICK_TO_COVER = 3000
_GROWTH_PAIRS = 100_000_000
_MOST_MAPPED = 20_000


def coverage_plot(subset: Subset, shapes: Shapes, rivals: Sequence[Baseline]) -> Figure:
    caption = "The distance of the worst-placed member. Where the curve is flat, keeping more gains little."
    size = len(subset.kept)
    if subset.coverage and len(shapes) > _QUICK_TO_COVER:
        label = "as members are added"
        worst = dict(zip(*subset.coverage, strict=True)) | dict(_grown(subset, shapes))
        caption = (
            "The distance of the worst-placed member as this selection grew. It takes the farthest members "
            "last, and the curve goes on adding them past the kept size."
        )
    else:
        label = f"{subset.method} at other sizes"
        worst = dict(_rerun(subset, shapes))
    worst[size] = subset.distance.max()
    series = [
        Line(label, BLUE, *np.transpose(sorted(worst.items()))),
        *(Markers(r.label, r.colour, [size], [r.facts["distance"]["worst"]]) for r in rivals),
        Markers("kept", BLUE, [size], [worst[size]]),
    ]
    axes = Axis("Members kept", log=True), Axis("Worst distance, Å", from_zero=True)
    return chart("coverage", "Coverage against size", caption, *axes, series)


def _rerun(subset: Subset, shapes: Shapes) -> Iterator[tuple[int, float]]:
    """Other sizes, and the worst distance that the method leaves at each."""
    largest = min(4 * len(subset.kept), _LARGEST_TRIED, len(shapes))
    sizes = np.geomspace(max(1, largest // 400), largest, _CURVE_POINTS).round().astype(int)
    if subset.kept_at:
        for size in np.setdiff1d(sizes, len(subset.kept)).tolist():
            yield size, shapes.worst(subset.kept_at(size))


def _grown(subset: Subset, shapes: Shapes) -> Iterator[tuple[int, float]]:
    """Sizes up to twice the kept one, and the exact worst distance when the farthest members are added.

    Only the members that start farthest are followed, so the growth ends when another could be the worst.
    """
    size, nearest, distance = len(subset.kept), subset.representative.copy(), subset.distance.copy()
    followed, others = np.split(np.argsort(-distance), [max(2 * size, _GROWTH_PAIRS // size)])
    for batch in spans(size, size // 8 + 1):
        farthest = followed[np.argsort(-distance[followed])[: batch.stop - batch.start]]
        shapes.approach(farthest, followed, nearest, distance)
        if (worst := distance[followed].max()) <= distance[others].max(initial=0):
            return
        yield size + batch.stop, worst


def distances_plot(distances: Sequence[tuple[str, str, Floats]], members: int) -> Figure:
    """`distances` holds each method's label, its colour, and the distances of all members or of a sample."""
    shares = np.linspace(0, 100, 201)
    series = [
        Line(label, colour, np.percentile(values, shares), shares) for label, colour, values in distances
    ]
    caption = "The share of members within each distance of their representative. Further left is better."
    if (fewest := min(len(values) for *_, values in distances)) < members:
        caption += f" The baselines are from a sample of {fewest:,} members."
    x, y = Axis("Distance to the representative, Å", from_zero=True), Axis("Members, %", from_zero=True)
    return chart("distances", "Distance to the representative", caption, x, y, series)


def map_plot(subset: Subset) -> Figure:
    members = sample(len(subset.ensemble), _MOST_MAPPED, subset.seed)
    kept = subset.kept[sample(len(subset.kept), _MOST_MAPPED, subset.seed)]
    leader = subset.kept[[subset.weights.argmax()]]
    places, shown = embed(subset, np.concatenate([members, kept, leader]))
    everyone, ours, first = np.split(places, [len(members), -1])
    metric, unit = ("RMSD", ", Å") if subset.shapes else ("USR distance", "")
    caption = (
        f"Members that lie close here tend to be close in {metric}. Two axes of multidimensional scaling "
        f"show about {shown:.0%} of the variance."
    )
    if len(members) < len(subset.ensemble):
        caption += f" Drawn from a sample of {len(members):,} members."
    series = [
        cloud("all", *everyone.T),
        thinned("kept", BLUE, *ours.T),
        Rings("largest share", ORANGE, *first.T),
    ]
    return chart(
        "map", "Map of the ensemble", caption, Axis(f"First axis{unit}"), Axis(f"Second axis{unit}"), series
    )
