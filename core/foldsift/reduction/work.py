"""The costly steps before a selection, each done once for an ensemble."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from foldsift.arrays import Floats, Indices
from foldsift.clustering.result import Clustering, Curve, degeneracy
from foldsift.ensemble import Block, Ensemble
from foldsift.errors import InputError
from foldsift.geometry.shapes import Shapes
from foldsift.reduction.parameters import GROMOS_RADIUS, AtomChoice, ClusterParameters
from foldsift.selection.atoms import compared
from foldsift.threads import each
from foldsift.version import __version__

Arrays = dict[str, Any]

_LAYOUT = "0.1.0"
"""The release that laid out these files. It outlasts later ones, so that `select` finds stored clusters."""


def work_file(step: str, *settings: Any) -> str:
    """The name under which a step's result is stored."""
    digest = hashlib.sha256(json.dumps([_LAYOUT, *settings]).encode()).hexdigest()
    return f"work/{step}-{digest[:16]}.npz"


FEATURES = work_file("usr")


def featurize(ensemble: Ensemble) -> Floats:
    """(n, 12) USR features of the heavy atoms that all members share."""
    from foldsift.geometry.usr import usr

    if ensemble.features is not None:
        return ensemble.features
    features = np.empty((len(ensemble), 12))

    def fill(piece: Block) -> None:
        features[piece.members] = usr(piece.take())

    each(fill, list(ensemble.pieces()), "Featurizing")
    return features


@dataclass(eq=False)
class Work:
    """Takes results from `stored` where it can, and leaves new ones in `out` for later jobs."""

    ensemble: Ensemble
    stored: Mapping[str, Path] = field(default_factory=dict)
    out: Path | None = None
    _results: dict[str, Arrays] = field(default_factory=dict)
    _shapes: dict[str, Shapes] = field(default_factory=dict)

    @property
    def has_coordinates(self) -> bool:
        return self.ensemble.features is None

    def features(self) -> Floats:
        return self.once(FEATURES, lambda: {"features": featurize(self.ensemble)})["features"]

    def shapes(self, params: AtomChoice) -> Shapes:
        if not self.has_coordinates:
            raise InputError(
                "a table of features has no coordinates. Use one of the paper's methods, such as kmeans."
            )
        choice = _atom_choice(params)
        if (key := json.dumps(choice)) not in self._shapes:
            self._shapes[key] = compared(self.ensemble, **choice)
        return self._shapes[key]

    def ranking(self, params: AtomChoice, seed: int) -> Arrays:
        from foldsift.selection.cover import rank

        scores, weights = self.ensemble.scores, self.ensemble.weights
        name = work_file(
            "ranking", __version__, _atom_choice(params), seed, _digest(scores), _digest(weights)
        )
        return self.once(name, lambda: rank(self.shapes(params), scores, weights, seed))

    def clustering_file(self, params: ClusterParameters) -> str:
        if params.method == "gromos":
            settings = [_atom_choice(params), params.radius, _digest(self.ensemble.weights)]
        else:
            settings = [params.k, params.covariance, params.cutoff]
        return work_file(params.method, params.seed, params.sample, settings)

    def clustering(self, params: ClusterParameters) -> Clustering:
        arrays = self._clusters(params)
        curve = Curve(str(arrays["criterion"]), arrays["ks"], arrays["values"]) if "ks" in arrays else None
        return Clustering(arrays["labels"], int(arrays["labels"].max()) + 1, curve, arrays["notes"].tolist())

    def centres(self, params: ClusterParameters) -> Indices | None:
        """The central member of each cluster, for the method that has them."""
        return self._clusters(params).get("centres")

    def _clusters(self, params: ClusterParameters) -> Arrays:
        method = self._gromos if params.method == "gromos" else self._by_features
        return self.once(self.clustering_file(params), lambda: method(params))

    def _by_features(self, params: ClusterParameters) -> Arrays:
        from foldsift.clustering.methods import cluster

        options = params.model_dump(include={"method", "k", "seed", "covariance", "cutoff", "sample"})
        found = cluster(self.features(), **options)
        curve = asdict(found.curve) if found.curve else {}
        return {"labels": found.labels, "notes": np.array(found.notes, str), **curve}

    def _gromos(self, params: ClusterParameters) -> Arrays:
        from foldsift.clustering.gromos import gromos

        radius, sample = params.radius or GROMOS_RADIUS, params.sample
        labels, centres = gromos(
            self.shapes(params), radius, self.ensemble.weights, sample=sample, seed=params.seed
        )
        notes = degeneracy(np.bincount(labels))
        if notes:
            notes.append(f"Try another radius than {radius:g} Å.")
        if sample and sample < len(labels):
            notes.append(f"Sampled GROMOS: the centres come from {sample:,} of the {len(labels):,} members.")
        return {"labels": labels, "notes": np.array(notes, str), "centres": centres}

    def once(self, name: str, make: Callable[[], Arrays]) -> Arrays:
        if name in self._results:
            return self._results[name]
        if name in self.stored:
            with np.load(self.stored[name]) as file:
                arrays = dict(file)
        else:
            arrays = make()
            if self.out:
                (self.out / name).parent.mkdir(exist_ok=True)
                np.savez(self.out / name, allow_pickle=False, **arrays)
        self._results[name] = arrays
        return arrays


def _atom_choice(params: AtomChoice) -> dict[str, Any]:
    return {name: getattr(params, name) for name in AtomChoice.model_fields}


def _digest(values: Floats | None) -> str | None:
    return None if values is None else hashlib.sha256(values.tobytes()).hexdigest()
