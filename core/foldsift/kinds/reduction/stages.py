"""The steps of the featurize, cluster, select, reduce and compare kinds."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from foldsift.ensemble import Ensemble
from foldsift.formats.containers.files import walk
from foldsift.formats.facts import ensemble_facts, member_columns
from foldsift.formats.tables import write_table
from foldsift.geometry.usr import NAMES
from foldsift.kinds.importing.stages import IMPORT, job_ensemble, rescore, with_known_checksums
from foldsift.kinds.kind import LRMSD, PARENT, Job, Shard, Stage
from foldsift.kinds.reduction import ClusterJob, CompareJob, FeaturizeJob, ReduceJob, SelectJob
from foldsift.reduction.comparison import compare_methods
from foldsift.reduction.parameters import (
    PAPER_METHODS,
    AtomChoice,
    ClusterParameters,
    ReduceParameters,
    SelectionOptions,
)
from foldsift.reduction.pipeline import Scoring, naming, select
from foldsift.reduction.result import clustering_facts
from foldsift.reduction.work import FEATURES, Work, featurize
from foldsift.summary import SUMMARY, provenance, write_summary
from foldsift.threads import spans

_SHARD_ATOMS = 50_000_000
"""About a second of featurizing, which outweighs the cost of a task."""
_NO_CLUSTERS = "The input holds no clusters, so cover chose the members. To get clusters, run cluster first."


def _wants_features(job: Job[Any]) -> bool:
    """Whether features are missing and sure to be needed. Otherwise `Work` makes them on demand."""
    asked = getattr(job.params, "methods", None) or [getattr(job.params, "method", PAPER_METHODS[0])]
    return FEATURES not in job.files and any(method in PAPER_METHODS for method in asked)


def _split_members(job: Job[Any]) -> list[Shard]:
    ensemble = job_ensemble(job)
    parts = spans(len(ensemble), _SHARD_ATOMS // max(1, len(ensemble.atoms)))
    return [{"start": part.start, "stop": part.stop} for part in parts]


def _featurize_part(job: Job[Any], shard: Shard, out: Path) -> None:
    features = featurize(job_ensemble(job)[shard["start"] : shard["stop"]])
    _save(out / f"tmp/usr-{shard['start']:012}.npy", features)


def _join_features(job: Job[Any], out: Path) -> None:
    parts = [np.load(job.files[name]) for name in sorted(job.files) if name.startswith("tmp/usr-")]
    (out / FEATURES).parent.mkdir()
    np.savez(out / FEATURES, features=np.concatenate(parts))


def _write_features(job: Job[FeaturizeJob], out: Path) -> None:
    work = Work(rescore(job, out), job.files, out)
    columns = dict(zip(NAMES, work.features().T, strict=True))
    write_table(out / "features.csv", member_columns(work.ensemble) | columns)
    verdict = f"Computed {len(NAMES)} USR features for each of {len(work.ensemble):,} members."
    with_known_checksums(job, work.ensemble).summarise(
        ensemble_facts(work.ensemble) | {"verdict": verdict}, out
    )


def _cluster(job: Job[ClusterJob], out: Path) -> None:
    work = Work(rescore(job, out), job.files, out)
    params = ClusterParameters.part_of(job.params)
    with naming(work.ensemble):
        found = work.clustering(params)
    write_table(out / "clusters.csv", member_columns(work.ensemble) | {"cluster": found.labels})
    if curve := found.curve:
        write_table(out / "curve.csv", {"k": curve.ks, curve.criterion: curve.values})
    facts = {
        "method": params.method,
        "clustering": clustering_facts(found, params),
        "notes": [*work.ensemble.notes, *found.notes],
        "verdict": f"{params.method} found {found.k:,} clusters among {len(work.ensemble):,} members. "
        f"The largest holds {np.bincount(found.labels).max():,}.",
    }
    with_known_checksums(job, work.ensemble).summarise(ensemble_facts(work.ensemble) | facts, out)


def _reduce(job: Job[ReduceJob], out: Path) -> None:
    _write_selection(job, job.params, None, out)


def _select(job: Job[SelectJob], out: Path) -> None:
    """Select from the parent job's clusters, unless the parameters ask for others."""
    given = job.params.model_dump(
        include=set(ReduceParameters.model_fields), exclude_unset=True, exclude_none=True
    )
    parent = _parent_summary(job).get("clustering")
    earlier = parent["params"] if parent else {}
    # Only gromos clusters on the compared atoms. Elsewhere they, like the seed, serve the selection.
    free = {"seed", *(() if earlier.get("method") == "gromos" else AtomChoice.model_fields)}
    if parent and all(
        value == earlier[name] for name, value in given.items() if name in earlier.keys() - free
    ):
        params = ReduceParameters.checked(**earlier | {"seed": job.params.seed} | given)
        _write_selection(job, params, ClusterParameters(**earlier), out)
    else:
        method = {"method": earlier["method"]} if parent else {}
        notes = [] if parent or "method" in given else [_NO_CLUSTERS]
        _write_selection(job, ReduceParameters.checked(**method | given), None, out, notes)


def _parent_summary(job: Job[SelectJob]) -> dict[str, Any]:
    """That of the job whose output is this one's input, even if the output was packed in an archive."""
    if PARENT in job.files:
        return json.loads(job.files[PARENT].read_bytes())
    if len(given := job.inputs["structures"]) > 1:
        return {}
    files = walk(given, lambda name: name.endswith(f"/{SUMMARY}"))
    found = [json.loads(file.read()) for file in files if b'"kind": "cluster"' in file.start]
    return found[0] if len(found) == 1 else {}


def _write_selection(
    job: Job[Any],
    params: ReduceParameters,
    clusters: ClusterParameters | None,
    out: Path,
    notes: Sequence[str] = (),
) -> None:
    ensemble = rescore(job, out)
    result = select(Work(ensemble, job.files, out), params, _scoring(job, ensemble, params, out), clusters)
    replace(result, notes=(*result.notes, *notes)).write_into(out, _provenance(job, ensemble))


def _compare(job: Job[CompareJob], out: Path) -> None:
    from foldsift.evaluation.comparison import write_comparison

    ensemble = rescore(job, out)
    results = compare_methods(
        Work(ensemble, job.files, out), job.params, _scoring(job, ensemble, job.params, out)
    )
    notes = [
        *ensemble.notes,
        *(
            f"{name}: {note}"
            for name, result in results.items()
            if result.clustering
            for note in result.clustering.notes
        ),
    ]
    summary = ensemble_facts(ensemble) | {"notes": notes, "provenance": _provenance(job, ensemble)}
    write_summary(out, summary | write_comparison(list(results.values()), summary, out))


def _scoring(job: Job[Any], ensemble: Ensemble, params: SelectionOptions, out: Path) -> Scoring:
    scoring = Scoring.of(ensemble, job.input("native"), params)
    if scoring.lrmsd is not None:
        _save(out / LRMSD, scoring.lrmsd)
    return scoring


def _provenance(job: Job[Any], ensemble: Ensemble) -> dict[str, Any]:
    return provenance(job.kind, job.params, with_known_checksums(job, ensemble).inputs)


def _save(path: Path, array: np.ndarray) -> None:
    path.parent.mkdir(exist_ok=True)
    np.save(path, array)


_FEATURES = Stage("featurize", _join_features, _split_members, _featurize_part, _wants_features)

FEATURIZE = (IMPORT, _FEATURES, Stage("write", _write_features))
CLUSTER = (IMPORT, _FEATURES, Stage("cluster", _cluster))
SELECT = (IMPORT, _FEATURES, Stage("select", _select))
REDUCE = (IMPORT, _FEATURES, Stage("select", _reduce))
COMPARE = (IMPORT, _FEATURES, Stage("compare", _compare))
