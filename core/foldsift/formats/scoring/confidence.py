"""Predictors' confidence: pLDDT in the B-factor column, and the files that lie beside the models."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from foldsift.arrays import Coordinates, Floats, Indices, Mask
from foldsift.formats.containers.files import File, folder_of
from foldsift.formats.structures.layout import Layout
from foldsift.formats.structures.member import Member, Method, find_column, number
from foldsift.formats.tables import parse_rows

PLDDT = "plddt"
Scores = dict[str, tuple[str, float]]
"""The name and value of a score, by a model's folder and stem."""

_POSSIBLE, _SHOWN = 1, 2
_BESIDE = (
    # A score file's name, its models' stems, and its default score: AlphaFold 3, Boltz, ColabFold.
    (re.compile(r"(.*)summary_confidences(_\d+|)\.json"), ["{}model{}"], "ranking_score"),
    (re.compile(r"confidence_(.*)\.json"), ["{}"], "confidence_score"),
    (re.compile(r"(.*)_scores_(rank_.*)\.json"), ["{}_unrelaxed_{}", "{}_relaxed_{}"], None),
)


def plddt_evidence(members: Sequence[Member], points: Coordinates, layout: Layout) -> tuple[Floats, Indices]:
    """Each member's mean B-factor over CA atoms, and whether it is `_POSSIBLE` or `_SHOWN` to be pLDDT.

    That is constant within each residue and varies between them, within 0-100 or 0-1. Error estimates in Å
    are like that too, but small. A CA trace has only one value a residue, so it must be high in the core.
    """
    if any(member.b_factors is None for member in members):
        return np.full(len(members), np.nan), np.zeros(len(members), np.int64)
    values, method = np.array([m.b_factors for m in members]), np.array([m.method for m in members])
    ca = values[:, layout.ca]
    low, high, mean = ca.min(axis=1), ca.max(axis=1), ca.mean(axis=1, dtype=np.float64).round(4)
    share = mean / np.where(high > 1, 100, 1)
    possible = (low >= 0) & (low < high) & (high <= 100) & (share > 0.15) & (method != Method.MEASURED)
    uniform = (values[possible] == ca[possible][:, layout.residue_of]).all(axis=1)
    possible[possible] = uniform | (method[possible] == Method.PREDICTED)
    shown = possible.copy()
    if values.shape == ca.shape:
        shown[possible] = (share[possible] > 0.4) & _high_in_the_core(ca[possible], points[possible])
        shown |= possible & (method == Method.PREDICTED)
    return np.where(high > 0, mean, np.nan), np.where(shown, _SHOWN, _POSSIBLE * possible)


def _high_in_the_core(values: Floats, ca: Coordinates) -> Mask:
    """Confidence falls away from the centre, whereas measured B-factors rise."""
    radii = np.linalg.norm(ca - ca.mean(axis=1, keepdims=True), axis=2)
    a, b = (x - x.mean(axis=1, keepdims=True) for x in (values, radii))
    return np.asarray((a * b).sum(axis=1) < -0.15 * np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1))


def plddt(means: Floats, evidence: Indices) -> Floats:
    """The members' pLDDT on one scale, or NaN. One that all members share is a leftover of their template."""
    possible = evidence >= _POSSIBLE
    if (evidence == _SHOWN).mean() <= 0.5 or (possible.sum() > 1 and np.ptp(means[possible]) == 0):
        return np.full(len(means), np.nan)
    values = np.where(possible, means, np.nan)
    return np.where(values <= 1, 100 * values, values) if (values > 1).any() else values


def beside(file: File, column: str | None) -> tuple[Scores, list[str]]:
    """What a predictor's score file says about its models, and the scores that it offers."""
    folder = folder_of(file.name)
    scores, offered = {}, dict[str, None]()
    try:
        for model, values, default in _models(file, file.name.removeprefix(folder), bool(column)):
            values = {key: value for key, value in values.items() if not math.isnan(number(value))}
            offered |= dict.fromkeys(values)
            if (place := find_column(list(values), [column or default or ""])) is not None:
                name, value = list(values.items())[place]
                scores[folder + model] = (name, number(value))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return {}, []  # not what its name suggests, so it is listed as passed over
    return scores, list(offered)


def _models(file: File, name: str, chosen: bool) -> Iterator[tuple[str, Mapping[str, Any], str | None]]:
    if name == "ranking_debug.json":
        ranking = json.loads(file.read())
        key = "plddts" if "plddts" in ranking else "iptm+ptm"
        score = PLDDT if key == "plddts" else key
        for rank, model in enumerate(ranking["order"]):
            for model_stem in (f"ranked_{rank}", f"unrelaxed_{model}", f"relaxed_{model}"):
                yield model_stem, {score: ranking[key][model]}, score
    elif name.endswith("ranking_scores.csv"):
        header, *rows = parse_rows(file.read().decode("utf-8-sig"), name)
        for row in (dict(zip(header, row, strict=True)) for row in rows):
            sample, job = (
                f"seed-{row.pop('seed')}_sample-{row.pop('sample')}",
                name.removesuffix("ranking_scores.csv"),
            )
            for model_stem in ("model", f"{job}{sample}_model"):
                yield f"{sample}/{model_stem}", row, "ranking_score"
    for pattern, stems, default in _BESIDE:
        if (found := pattern.fullmatch(name)) and (default or chosen):
            values = json.loads(file.read())
            yield from ((model_stem.format(*found.groups()), values, default) for model_stem in stems)
