"""Every structure that the pieces found, in input order, and which of them are members."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from foldsift.arrays import Indices, Mask
from foldsift.errors import InputError
from foldsift.formats import MANIFEST
from foldsift.formats.containers.files import folder_of, natural, stem
from foldsift.formats.intake.batches import Findings, Table, collected, joined
from foldsift.formats.intake.copies import Contents, other_versions, packed_copies
from foldsift.formats.request import Request
from foldsift.formats.store import Mapped, Scratch
from foldsift.formats.structures.layout import Layout
from foldsift.formats.structures.member import each_of
from foldsift.formats.structures.trajectory import STREAMED

MAX_MEMBERS = 20_000_000
_NATIVE = re.compile(r"native(?!.*_\d+$)([_.-].*)?", re.IGNORECASE)
"""Not `native_0001`, which is a decoy that Rosetta made from it."""


@dataclass
class Census:
    table: Table
    """A row for each structure. Empty if there are none."""
    findings: Findings
    loads: list[Mapped]
    """By block."""
    layout_of: Indices
    """By block."""
    layouts: list[Layout]

    def keep(self, rows: Indices | Mask) -> None:
        for name, column in self.table.items():
            self.table[name] = column[rows]


def take_census(files: Mapping[str, Path]) -> Census:
    tables, findings, loads, layout_of = list[Table](), Findings(), list[Mapped](), []
    layouts: dict[bytes, int] = {}
    while f"tmp/piece-{len(tables)}.json" in files:
        table, atoms, found = collected(files, len(tables))
        if table:
            damaged = table["block"] < 0
            table["block"][~damaged] += len(loads)
            table["row"][damaged] += len(findings.faults)
        for name, offset, size, width, start in found.blocks:
            loads.append(Mapped(files, name, offset, size, width, in_place=not isinstance(files, Scratch)))
            layout_of.append(layouts.setdefault(atoms[start : start + width].tobytes(), len(layouts)))
        tables.append(table)
        findings = Findings(
            *(_sum(getattr(findings, f.name), getattr(found, f.name)) for f in fields(Findings))
        )
    if (count := sum(len(table.get("row", ())) for table in tables)) > MAX_MEMBERS:
        raise InputError(f"The input has {count:,} structures, and the limit is {MAX_MEMBERS:,}. Split it.")
    known = [Layout(np.frombuffer(packed, atoms.dtype), np.arange(0)) for packed in layouts]
    census = Census(joined(tables), findings, loads, np.array(layout_of, np.int64), known)
    if census.table:
        census.keep(_input_order(census.table))
    return census


def _sum(earlier: Any, later: Any) -> Any:
    if isinstance(earlier, dict):
        return later | earlier
    return earlier + later if isinstance(earlier, list) else earlier or later


def runs(table: Table) -> tuple[Indices, Indices]:
    """The first row of each file, and its number of rows."""
    source, number, position = table["source"], table["input"], table["position"]
    other = (source[1:] != source[:-1]) | (number[1:] != number[:-1]) | (position[1:] <= position[:-1])
    starts = np.flatnonzero(np.r_[True, other][: len(source)])
    return starts, np.diff(np.r_[starts, len(source)])


def _input_order(table: Table) -> Indices:
    starts, sizes = runs(table)
    keys = list(
        zip(table["input"][starts].tolist(), map(natural, each_of(table["source"][starts])), strict=True)
    )
    rank = np.argsort(sorted(range(len(keys)), key=keys.__getitem__))
    return np.argsort(np.repeat(rank, sizes), kind="stable")


def set_aside(census: Census, request: Request) -> list[str]:
    """Drop the structures that are not meant as members, and name their files.

    Those are topologies; other structures in a folder with trajectories; a folder's `native.pdb`; packed
    and predictors' copies; and what foldsift wrote, but for the kept members of an output that is the input.
    """
    packed = _drop_packed_copies(census)
    table, findings = census.table, census.findings
    starts, sizes = runs(table)
    names, numbers = table["source"][starts].tolist(), table["input"][starts].tolist()
    given = {source.name for source in request.structures}
    topologies = {*findings.topologies.values(), *([request.top.name] if request.top else [])}
    simulated = {number for name, number in zip(names, numbers, strict=True) if name in findings.topologies}
    outputs = tuple(output_folders(findings))
    counts = zip(names, np.add.reduceat(table["span"], starts).tolist(), strict=True)
    repeated = other_versions(
        {name: count for name, count in counts if name not in given and name not in topologies}
    )
    if repeated:
        findings.notes["copies"] = (
            f"Each model counts once. Passed over as other versions of them: {len(repeated):,} of the files, "
            f"such as {min(repeated, key=natural)}."
        )

    def rank(name: str, number: int) -> int:
        """Of each input, only the files of the best rank are members."""
        if name in topologies or name in repeated:
            return 9
        if name.startswith(outputs):
            return 1 if stem(name) == "reduced" and folder_of(name) in outputs else 9
        if name in given or name in findings.topologies:
            return 0
        return 9 if number in simulated else 2 if _NATIVE.fullmatch(stem(name)) else 0

    ranks = np.array([rank(name, number) for name, number in zip(names, numbers, strict=True)])
    best = np.full(len(request.structures), 2)
    np.minimum.at(best, numbers, ranks)
    if all(name in topologies for name in names) and not findings.topologies:
        return []  # --top names the only structure
    kept = ranks == best[numbers]
    if not kept.all():
        census.keep(np.repeat(kept, sizes))
    others = [name for name, keep in zip(names, kept, strict=True) if not (keep or name in topologies)]
    return [*others, *packed.difference(names)]


def _drop_packed_copies(census: Census) -> set[str]:
    table, (starts, sizes) = census.table, runs(census.table)
    sums = np.add.reduceat(table["crc"] * (2 * table["position"] + 1), starts)
    digests = zip(table["input"][starts].tolist(), sums.tolist(), strict=True)
    files = list(map(Contents, each_of(table["source"][starts]), table["layers"][starts].tolist(), digests))
    if not (places := packed_copies(files)):
        return set()
    census.keep(np.repeat(~np.isin(np.arange(len(files)), list(places)), sizes))
    census.findings.notes["packed"] = (
        f"Each file counts once. Passed over as packed copies of others: {len(places):,} of the files, "
        f"such as {files[min(places)].name}."
    )
    return {files[place].name for place in places}


def output_folders(findings: Findings) -> list[str]:
    """The folders that foldsift wrote, each with its closing slash."""
    stored = [name.removesuffix(MANIFEST) for name, kind in findings.whole.items() if kind == "stored"]
    return sorted(
        {*stored, *(folder_of(name) for name, kind in findings.whole.items() if kind == "summary")},
        key=natural,
    )


def apply_stride(census: Census, stride: int) -> int:
    """Number the structures, keep every `stride`th, and count them. Trajectories are already thinned."""
    table = census.table
    table["ordinal"] = np.cumsum(table["span"]) - table["span"]
    total = int(table["span"].sum())
    if stride > 1:
        census.keep(np.isin(table["format"], np.array(STREAMED, "S")) | (table["ordinal"] % stride == 0))
    return total
