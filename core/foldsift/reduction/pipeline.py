"""From an ensemble and parameters to the members that are kept."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from foldsift.arrays import Floats, Indices
from foldsift.ensemble import Ensemble
from foldsift.errors import InputError
from foldsift.formats.native import Native, read_native
from foldsift.reduction.parameters import PAPER_METHODS, AtomChoice, ClusterParameters, ReduceParameters
from foldsift.reduction.result import Reduction
from foldsift.reduction.work import Work
from foldsift.selection.atoms import native_rmsd
from foldsift.selection.baselines import random_subset, truncation
from foldsift.selection.bins import energy_bins
from foldsift.selection.cover import cover
from foldsift.sources import Source, local_sources

NEEDS_SCORES = (*PAPER_METHODS, "truncation")

NativeLike = str | os.PathLike[str] | Source | Ensemble | np.ndarray


def reduce(ensemble: Ensemble, *, native: NativeLike | None = None, **options: Any) -> Reduction:
    """Keep a few members that stand for all.

    `options` are the fields of `ReduceParameters`: `keep` (a count, or a share such as "5%") or `radius`
    (Å), `method`, `seed` and so on. `native` is a file, an ensemble of one, or CA coordinates (residues, 3);
    it only scores the result.
    """
    params = ReduceParameters.checked(**options)
    return select(Work(ensemble), params, Scoring.of(ensemble, native, params))


@dataclass(frozen=True)
class Scoring:
    """How far the members are from the native. Selection never sees it."""

    lrmsd: Floats | None
    native: Native | None = None
    source: Source | None = None

    @classmethod
    def of(cls, ensemble: Ensemble, given: NativeLike | None, params: AtomChoice) -> "Scoring":
        if given is None:
            return cls(ensemble.lrmsd)
        source = None
        if isinstance(given, Ensemble | np.ndarray):
            native = _native_in_memory(given.ca[0] if isinstance(given, Ensemble) else given, ensemble)
        else:
            source = given if isinstance(given, Source) else local_sources([given])[0]
            native = read_native(source, ensemble)
        lrmsd = native_rmsd(ensemble, native.ca, native.residues, params.chains, params.residues, params.swap)
        return cls(lrmsd, native, source)


def _native_in_memory(ca: np.ndarray, ensemble: Ensemble) -> Native:
    residues = len(ensemble.atoms.ca)
    if ca.shape != (residues, 3) or not np.isfinite(ca).all():
        raise InputError(
            f"The native must be {residues} finite CA positions like the members; its shape is {ca.shape}. "
            "Give its file instead, and it is matched by sequence."
        )
    return Native(ca.astype(np.float32), np.arange(residues))


@contextmanager
def naming(ensemble: Ensemble) -> Iterator[None]:
    """Start the message of an `InputError` with the input that it is about."""
    try:
        yield
    except InputError as error:
        if not (names := [source.name for source in ensemble.inputs]):
            raise
        more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
        raise InputError(f"{', '.join(names[:3])}{more}: {error}") from None


def has_scores(ensemble: Ensemble) -> bool:
    return ensemble.scores is not None and bool(np.isfinite(ensemble.scores).any())


def check_possible(ensemble: Ensemble, params: ReduceParameters) -> None:
    """Refuse before the costly steps what would fail after them."""
    params.count(len(ensemble))
    if params.method in NEEDS_SCORES and not has_scores(ensemble):
        raise InputError(
            f"{params.method} needs scores, and the members have none. "
            "Give them with --scores, or use cover, which works without."
        )


def select(
    work: Work, params: ReduceParameters, scoring: Scoring, clusters: ClusterParameters | None = None
) -> Reduction:
    """Reduce. `clusters` names an earlier clustering to select from, whose seed may differ."""
    ensemble, clusters = work.ensemble, clusters or params.clustering
    with naming(ensemble):
        check_possible(ensemble, params)
        shapes = work.shapes(params) if work.has_coordinates else None
        clustering = work.clustering(clusters) if clusters else None
        own_size = params.keep is None and (clusters or params.radius)
        count = None if own_size else params.count(len(ensemble))
        choose = partial(_choose, work, params, clusters)
        if params.method == "cover":
            chosen = cover(work.shapes(params), work.ranking(params, params.seed), count, params.radius)
            kept, representative, distance = chosen.kept, chosen.representative, chosen.distance
            width, coverage = None, chosen.curve
        else:
            (kept, width), coverage = choose(count), None
            representative, distance = _represent(work, params, kept, None if count else clusters)
    return Reduction(
        ensemble=ensemble,
        method=params.method,
        seed=params.seed,
        kept=kept,
        labels=clustering.labels if clustering else np.searchsorted(kept, representative),
        representative=representative,
        distance=distance,
        shapes=shapes,
        clustering=clustering,
        coverage=coverage,
        kept_at=lambda size: choose(size)[0],
        native=scoring.native,
        lrmsd=scoring.lrmsd,
        notes=(*ensemble.notes, *(clustering.notes if clustering else ())),
        params=params,
        cluster_params=clusters,
        bin_width=width,
        native_source=scoring.source,
    )


def _choose(
    work: Work, params: ReduceParameters, clusters: ClusterParameters | None, count: int | None
) -> tuple[Indices, float | None]:
    """The members that are kept, and the width of the method's score bins if it has any."""
    n, scores = len(work.ensemble), work.ensemble.scores
    if params.method == "cover":
        return cover(work.shapes(params), work.ranking(params, params.seed), count).kept, None
    if clusters and (centres := work.centres(clusters)) is not None:
        others = np.random.default_rng(params.seed).permutation(np.setdiff1d(np.arange(n), centres))
        return np.sort(np.concatenate([centres, others])[: count or len(centres)]), None
    if params.method == "random":
        return random_subset(n, count or n, params.seed), None
    assert scores is not None
    if clusters is None:
        return truncation(scores, count or n), None
    labels = work.clustering(clusters).labels
    return energy_bins(labels, scores, width=params.width, keep=count, pick=params.pick, seed=params.seed)


def _represent(
    work: Work, params: ReduceParameters, kept: Indices, whole: ClusterParameters | None
) -> tuple[Indices, Floats]:
    """Each member's nearest kept member; but if a `whole` clustering's centres are kept, its own centre."""
    if whole and (centres := work.centres(whole)) is not None:
        representative = centres[work.clustering(whole).labels]
        return representative, work.shapes(params).paired(np.arange(len(representative)), representative)
    if work.has_coordinates:
        return work.shapes(params).nearest(kept)
    from scipy.spatial import KDTree

    features = work.features()
    representative = kept[KDTree(features[kept]).query(features)[1]]
    representative[kept] = kept
    return representative, np.full(len(features), np.nan)
