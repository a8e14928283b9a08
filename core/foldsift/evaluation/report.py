"""A reduction's `report.html` and `plots/`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from foldsift.arrays import Indices
from foldsift.evaluation.backbones import Backbones
from foldsift.evaluation.baselines import Baseline, baselines
from foldsift.evaluation.clusters import cluster_plots
from foldsift.evaluation.coverage import coverage_plot, distances_plot, map_plot
from foldsift.evaluation.figure import BLUE, Figure, write_figures
from foldsift.evaluation.page import write_page
from foldsift.evaluation.quality import lrmsd_plots, score_plots, usr_correlation
from foldsift.evaluation.statistics import Facts, statistics
from foldsift.evaluation.verdict import verdict
from foldsift.selection.subset import Subset

_LISTED = 12


def write_report(subset: Subset, summary: Facts, folder: Path) -> Facts:
    """Write the report into `folder`, and return what it found out, for `summary.json`."""
    facts, found = statistics(subset), baselines(subset)
    measured = {baseline.method: baseline.facts for baseline in found}
    rivals = [baseline for baseline in found if baseline.method != subset.method]
    sentences = verdict(subset, facts, rivals)
    leaders = np.argsort(-subset.weights, kind="stable")[:_LISTED]
    backbones = Backbones.of(subset, subset.kept[leaders]) if subset.shapes else None
    correlation, usr_plots = usr_correlation(subset)
    sections = {
        "coverage": _coverage_plots(subset, rivals),
        "ensemble": [map_plot(subset), *cluster_plots(subset)],
        "representatives": backbones.figures() if backbones else [],
        "quality": [*score_plots(subset), *lrmsd_plots(subset), *usr_plots],
    }
    write_figures([figure for figures in sections.values() for figure in figures], folder / "plots")
    write_page(
        "report.html",
        folder,
        subset=subset,
        ensemble=subset.ensemble,
        notes=subset.notes,
        provenance=summary.get("provenance"),
        verdict=sentences,
        facts=facts,
        rivals=rivals,
        figures=sections,
        leaders=_described(subset, leaders),
        traces=backbones and {"ca": backbones.ca.tolist(), "joined": backbones.joined.tolist()},
    )
    return {"verdict": " ".join(sentences), "baselines": measured, "usr_correlation": correlation}


def _coverage_plots(subset: Subset, rivals: Sequence[Baseline]) -> list[Figure]:
    if not subset.shapes:
        return []
    distances = [(rival.label, rival.colour, rival.distances) for rival in rivals]
    distances.append((subset.method, BLUE, subset.distance))
    return [coverage_plot(subset, subset.shapes, rivals), distances_plot(distances, len(subset.ensemble))]


def _described(subset: Subset, places: Indices) -> list[Facts]:
    """Rows for the kept members at these places in `subset.kept`."""
    ensemble, scores = subset.ensemble, subset.ensemble.shown_scores
    rows = []
    for member, share in zip(subset.kept[places], subset.weights[places], strict=True):
        distances = subset.distance[subset.representative == member]
        rows.append(
            {
                "index": member,
                "name": ensemble.names[member],
                "source": ensemble.sources[member],
                "share": share,
                "members": len(distances),
                "radius": distances.max(initial=0),
                "score": None if scores is None else scores[member],
                "lrmsd": None if subset.lrmsd is None else subset.lrmsd[member],
            }
        )
    return rows
