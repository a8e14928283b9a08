"""What the obvious alternatives would have kept at the same size, and how well they would have done."""

from dataclasses import dataclass

import numpy as np

from foldsift.arrays import Floats, Indices
from foldsift.evaluation.figure import GREEN, ORANGE
from foldsift.evaluation.sampling import sample
from foldsift.evaluation.statistics import Facts, lrmsd_facts, score_facts
from foldsift.selection.baselines import random_subset, truncation
from foldsift.selection.subset import Subset

_SAMPLED = 3000
"""Members behind a baseline's mean distance."""
_LOOKS = {
    "random": ("random", "a random subset", ORANGE),
    "truncation": ("best scores", "the best scores", GREEN),
}


@dataclass(frozen=True, eq=False)
class Baseline:
    method: str
    label: str
    phrase: str
    """The label as it stands in a sentence."""
    colour: str
    distances: Floats
    """Å to the nearest kept member, for all members or a sample, whose largest is raised to the worst."""
    facts: Facts


def baselines(subset: Subset) -> list[Baseline]:
    """A random subset and, where there are scores, the best-scoring members."""
    ensemble, size = subset.ensemble, len(subset.kept)
    found = [_measured(subset, "random", random_subset(len(ensemble), size, subset.seed))]
    if ensemble.scores is not None and np.isfinite(ensemble.scores).any():
        found.append(_measured(subset, "truncation", truncation(ensemble.scores, size)))
    if subset.lrmsd is not None and (lrmsd := found[0].facts["lrmsd"]):
        lrmsd["expected_loss"] = expected_loss(subset.lrmsd, size)
    return found


def expected_loss(lrmsd: Floats, size: int) -> float:
    """The loss in best lRMSD, averaged over all subsets of this size. One random draw is mostly luck.

    Each gap between the sorted values is lost if all members below it are missed.
    """
    gaps = np.diff(np.sort(lrmsd[np.isfinite(lrmsd)]))
    left = len(lrmsd) - np.arange(len(gaps))
    return float((gaps * np.cumprod(np.maximum(1 - size / left, 0))).sum())


def _measured(subset: Subset, method: str, kept: Indices) -> Baseline:
    distances, distance = subset.distance, None
    if shapes := subset.shapes:
        if not np.array_equal(kept, subset.kept):
            members = sample(len(shapes), _SAMPLED, subset.seed) if len(shapes) > 2 * _SAMPLED else None
            distances = shapes.nearest(kept, members)[1]
        mean, sampled = float(distances.mean(dtype=np.float64)), len(distances) < len(shapes)
        if sampled:
            distances[distances.argmax()] = shapes.worst(kept)
        distance = {
            "worst": float(distances.max()),
            "mean": mean,
            "mean_sample": _SAMPLED if sampled else None,
        }
    facts = {
        "kept": len(kept),
        "distance": distance,
        "score": score_facts(subset.ensemble, kept),
        "lrmsd": lrmsd_facts(subset.lrmsd, kept),
    }
    return Baseline(method, *_LOOKS[method], distances, facts)
