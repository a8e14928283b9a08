"""What reading one piece of the input leaves on disk: coordinates, and a table with a row for each member."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldsift.arrays import Coordinates, Floats, Mask
from foldsift.formats.containers.files import File
from foldsift.formats.scoring.confidence import plddt_evidence
from foldsift.formats.store import GrowingBlock
from foldsift.formats.structures import periodic
from foldsift.formats.structures.layout import ATOM, Layout
from foldsift.formats.structures.member import Member, Method

Table = dict[str, NDArray[Any]]

MAX_NAME = 255
MAX_COORDINATE = 1e5
_BATCH_ATOMS = 2**19
_BATCH_MEMBERS = 2**14
_ABSURD = f"has a coordinate that is NaN, infinite or beyond {MAX_COORDINATE:,.0f} Å."
_COLLAPSED = "has all its atoms at one point."
_WRAPPED = (
    "is split across a periodic box that the file does not give. "
    "Keep the box in the file, or make the molecule whole (gmx trjconv -pbc whole)."
)


@dataclass
class Findings:
    """All that is not a column of the table, as JSON."""

    faults: list[str] = field(default_factory=list)
    """A damaged member's `block` is -1, and its `row` is its place in this list."""
    blocks: list[tuple[str, int, int, int, int]] = field(default_factory=list)
    """Arguments of `Mapped`: file, offset, size and atoms; then where its layout starts among the atoms."""
    unread: dict[str, str] = field(default_factory=dict)
    """Files without structures, and why."""
    whole: dict[str, str] = field(default_factory=dict)
    """Files that are read later, in one go, and their formats."""
    confidences: dict[str, Any] = field(default_factory=dict)
    """What each predictor's or Rosetta's score file says, by its name."""
    topologies: dict[str, str] = field(default_factory=dict)
    """By trajectory."""
    columns: list[str] = field(default_factory=list)
    score_name: str | None = None
    notes: dict[str, str] = field(default_factory=dict)


class Collector:
    """Takes members one by one, and checks and writes them in batches."""

    def __init__(self, out: Path, piece: int) -> None:
        self.out, self.piece, self.findings = out, piece, Findings()
        self._waiting: list[tuple[int, str, int, str, Member]] = []
        self._waiting_atoms = self._layout_atoms = 0
        self._tables: list[Table] = []
        self._layouts: dict[bytes, int] = {}
        self._points = GrowingBlock(out, piece)

    def add(self, number: int, file: File, kind: str, member: Member) -> None:
        """A member of format `kind`, from a file of the input with this number."""
        self._waiting.append((number, file.name, file.layers, kind, member))
        self._waiting_atoms += 0 if member.points is None else len(member.points)
        if self._waiting_atoms >= _BATCH_ATOMS or len(self._waiting) >= _BATCH_MEMBERS:
            self._flush()

    def close(self) -> None:
        self._flush()
        table = joined(self._tables) | {"atoms": np.frombuffer(b"".join(self._layouts), ATOM)}
        (self.out / "tmp").mkdir(exist_ok=True)
        np.savez(self.out / f"tmp/piece-{self.piece}.npz", allow_pickle=False, **table)
        (self.out / f"tmp/piece-{self.piece}.json").write_text(json.dumps(vars(self.findings)), "utf-8")

    def _flush(self) -> None:
        if not self._waiting:
            return
        numbers, sources, layers, kinds, members = zip(*self._waiting, strict=True)
        table: Table = {
            "input": np.array(numbers, np.int32),
            "source": np.array(sources),
            "layers": np.array(layers, np.int8),
            "format": np.array(kinds, "S6"),
            "name": np.array([member.name[:MAX_NAME] for member in members]),
            "block": np.full(len(members), -1),
            "row": np.zeros(len(members), np.int64),
            "plddt": np.full(len(members), np.nan),
            "evidence": np.zeros(len(members), np.int8),
            "mended": np.zeros(len(members), bool),
        }
        for column in ("position", "span", "crc", "score"):
            table[column] = np.array([getattr(member, column) for member in members])
        groups = defaultdict(list)
        for index, member in enumerate(members):
            if member.layout:
                groups[member.layout].append(index)
        for layout, places in groups.items():
            group = [members[place] for place in places]
            points, table["mended"][places] = _checked(group, [sources[place] for place in places], layout)
            offset = self._points.append(points)
            table["block"][places], table["row"][places] = len(self.findings.blocks), np.arange(len(places))
            table["plddt"][places], table["evidence"][places] = plddt_evidence(group, points, layout)
            self.findings.blocks.append(
                (self._points.name, offset, len(group), len(layout.atoms), self._start(layout))
            )
        for index, member in enumerate(members):
            if member.fault:
                table["block"][index], table["row"][index] = -1, len(self.findings.faults)
                self.findings.faults.append(member.fault[:2000])
        self._tables.append(table)
        self._waiting, self._waiting_atoms = [], 0

    def _start(self, layout: Layout) -> int:
        start = self._layouts.setdefault(layout.atoms.tobytes(), self._layout_atoms)
        self._layout_atoms += len(layout.atoms) * (start == self._layout_atoms)
        return start


def _checked(members: list[Member], sources: list[str], layout: Layout) -> tuple[Coordinates, Mask]:
    """The members' coordinates, and which had to be made whole. Those that are unusable get a fault."""
    points = np.concatenate([member.points for member in members], dtype=np.float32)  # type: ignore[misc]
    points = points.reshape(len(members), -1, 3)
    flat = points.reshape(len(points), -1)
    absurd = ~((flat.max(axis=1) < MAX_COORDINATE) & (flat.min(axis=1) > -MAX_COORDINATE))
    points[absurd] = 0
    collapsed = (points[:, 0] == points[:, -1]).all(axis=1) & (len(layout.atoms) > 1)
    collapsed[collapsed] = ~np.ptp(points[collapsed], axis=1).any(axis=1)
    mended, cut = np.zeros((2, len(members)), bool)
    boxed = np.array([i for i, member in enumerate(members) if member.box is not None], np.int64)
    if len(boxed):
        boxes: Floats = np.array([members[i].box for i in boxed])
        boxed, boxes = boxed[real := periodic.is_box(boxes)], boxes[real].astype(np.float32)
        mended[boxed] = periodic.make_whole(points, boxed, boxes, layout)
    method = np.array([member.method for member in members])
    if (suspect := np.isin(method, (Method.UNKNOWN, Method.SIMULATED))).any():
        cut = suspect & periodic.wrapped(points, layout, method == Method.SIMULATED)
    for i in np.flatnonzero(absurd | collapsed | cut):
        cause = _ABSURD if absurd[i] else _COLLAPSED if collapsed[i] else _WRAPPED
        members[i].fault = f"{sources[i]}: {members[i].name} {cause}"
    return points, mended


def joined(tables: list[Table]) -> Table:
    """The tables end to end. They are emptied on the way, so that no column is held twice."""
    tables = [table for table in tables if table]
    return {
        name: np.concatenate([table.pop(name) for table in tables])
        for name in list(tables[0] if tables else ())
    }


def collected(files: Mapping[str, Path], piece: int) -> tuple[Table, NDArray[np.void], Findings]:
    """A piece's table, the atoms of its layouts, and its findings."""
    with np.load(files[f"tmp/piece-{piece}.npz"]) as arrays:
        table = dict(arrays)
    return table, table.pop("atoms"), Findings(**json.loads(files[f"tmp/piece-{piece}.json"].read_bytes()))
