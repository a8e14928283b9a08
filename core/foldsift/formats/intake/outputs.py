"""foldsift's own output folders, and the other files that are a whole ensemble each, as input."""

import csv
import io
import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from foldsift.ensemble import RECORD, Ensemble
from foldsift.errors import InputError
from foldsift.formats import MANIFEST
from foldsift.formats.containers.files import natural, stem, walk
from foldsift.formats.intake.array_files import feature_table, npz_arrays
from foldsift.formats.intake.batches import MAX_NAME, Findings
from foldsift.formats.intake.census import output_folders
from foldsift.formats.intake.copies import Contents, packed_copies
from foldsift.formats.request import Request
from foldsift.formats.scoring.scores import directed
from foldsift.formats.store import Folder, Scratch, open_ensemble
from foldsift.formats.structures.member import number
from foldsift.formats.tables import unguarded
from foldsift.sources import Source


def whole_ensembles(
    request: Request, findings: Findings, taken: set[int]
) -> tuple[list[Ensemble], list[str]]:
    """The stored ensembles, npz files and feature tables of the input, and the names of those not used.

    They are not used in the `taken` inputs, which have members already.
    """
    parts, unused = [], []
    outputs = tuple(output_folders(findings))
    names = {name for name, kind in findings.whole.items() if kind != "summary"}
    several = sum(kind == "stored" for kind in findings.whole.values()) > 1
    for index, source in enumerate(request.structures if names else ()):
        found, files = [], []
        for file in walk([source], names.__contains__):
            kind = findings.whole[file.name]
            by_product = file.name.startswith(outputs) and kind != "stored" and stem(file.name) != "reduced"
            if index in taken or by_product:
                unused.append(file.name)
                continue
            files.append(Contents(file.name, file.layers, (index, hash(file.start))))
            if kind == "stored":
                found.append(_stored(source, file.name.removesuffix(MANIFEST), several))
            else:
                found.append((npz_arrays if kind == "npz" else feature_table)(file, source))
        packed = packed_copies(files)
        used = sorted(set(range(len(files))) - packed, key=lambda place: (natural(files[place].name), place))
        parts += [_thinned(found[place], request.params.stride) for place in used]
        unused += {file.name for file in files} - {files[place].name for place in used}
    return parts, unused


def _stored(source: Source, folder: str, among_others: bool) -> Ensemble:
    """Generated members have the same names and sources in every run, so their folder tells them apart."""
    ensemble = open_ensemble(_stored_files(source, folder))
    if among_others and not ensemble.inputs:
        return replace(ensemble, sources=np.strings.add(folder, ensemble.sources))
    return ensemble


def _thinned(ensemble: Ensemble, stride: int) -> Ensemble:
    if stride == 1:
        return ensemble
    records = ensemble.records if ensemble.records is not None else np.zeros(len(ensemble), RECORD)
    if ensemble.records is None:
        records["ordinal"] = np.arange(len(ensemble))
    reading = {"structures": len(ensemble)} | ensemble.reading | {"stride": stride}
    return replace(ensemble, records=records, reading=reading)[::stride]


def _stored_files(source: Source, folder: str) -> Mapping[str, Path]:
    """A stored ensemble in place, or copied out of its archive."""
    if (root := source.fetch()).is_dir() and (
        root / (inner := folder.removeprefix(f"{source.name}/")) / MANIFEST
    ).exists():
        return Folder(root / inner)
    scratch = Scratch()
    for file in walk([source], lambda name: name.startswith(f"{folder}ensemble/")):
        # Archives with links or ".." in a path are refused, so this stays inside the scratch folder.
        file.place(scratch.path / file.name.removeprefix(folder))
    return scratch


def as_reduced(ensemble: Ensemble, request: Request, findings: Findings) -> Ensemble:
    """The members that come from the `reduced.*` of an output get its names, scores and weights."""
    wanted = {
        folder + name for folder in output_folders(findings) for name in ("members.csv", "summary.json")
    }
    texts = {
        file.name: file.read() for file in walk(request.structures if wanted else (), wanted.__contains__)
    }
    places = {}
    for folder in output_folders(findings):
        members = np.flatnonzero(np.strings.startswith(ensemble.sources, f"{folder}reduced."))
        if len(members) and f"{folder}members.csv" in texts and f"{folder}summary.json" in texts:
            places[folder] = members
    if not places:
        return ensemble
    names, (scores, weights) = ensemble.names.astype(object), np.full((2, len(ensemble)), np.nan)
    for folder, members in places.items():
        try:
            score = json.loads(texts[f"{folder}summary.json"]).get("score")
            table = csv.DictReader(io.StringIO(texts[f"{folder}members.csv"].decode("utf-8-sig"), newline=""))
            kept = [row for row in table if row["kept"] == "1"]
            for member, position in zip(members, ensemble.positions[members], strict=True):
                row = kept[position]
                names[member] = unguarded(row["name"])[:MAX_NAME]
                scores[member], weights[member] = number(row["score"]), number(row["weight"])
            score = score and (str(score["name"]), "higher" if score["higher_is_better"] else "lower")
        except (ValueError, LookupError, TypeError, AttributeError, csv.Error):
            raise InputError(
                f"{folder}members.csv does not match the kept structures. Give reduced.* alone."
            ) from None
    ensemble = replace(ensemble, names=names.astype(str), weights=weights if (weights >= 0).all() else None)
    if sum(map(len, places.values())) < len(ensemble) or request.own_column or not score:
        return ensemble
    return directed(ensemble, scores, *score)
