"""The input cut into pieces that are read side by side, by threads, processes or a server's workers."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from foldsift import progress
from foldsift.formats import MANIFEST
from foldsift.formats.containers.archives import SUFFIX, Entry
from foldsift.formats.containers.files import STORED, File, entries, folder_of, opened, stem, suffix
from foldsift.formats.containers.streams import Damaged
from foldsift.formats.intake.batches import Collector, Findings
from foldsift.formats.request import Request
from foldsift.formats.scoring import confidence
from foldsift.formats.scoring.score_files import rosetta_scores
from foldsift.formats.structures import mmcif, trajectory
from foldsift.formats.structures.detection import detect, meant_as_structure, why_unread
from foldsift.formats.structures.member import Context, Member
from foldsift.formats.structures.pdb import PDB
from foldsift.formats.structures.records import Cursor, records
from foldsift.formats.structures.silent import SILENT
from foldsift.formats.structures.topology import topology_of
from foldsift.sources import Source
from foldsift.summary import SUMMARY

PIECE_BYTES = 2**26
TEXT_FORMATS = {"pdb": PDB, "silent": SILENT}
ONLY_SCORES = "scores without coordinates. Give it with --scores, beside the structures."
_BYTES_TO_OPEN = 2**13
"""What it costs to open a file, as bytes to read."""
_HIDDEN = re.compile(r"/(\.|__MACOSX/|templates_\d+/)|template_hit_\d+[^/]*$|(/#[^/]*#|~|\.bak)$")
_ERROR_MATRIX = re.compile(r"confidences\.json$(?<!summary_confidences\.json)|_full_data_\d+\.json$")
"""AlphaFold 3's are several times the size of its models."""

Piece = dict[str, Any]
"""JSON: its `plan` and `number`, its `parts` as [input, entries], and its `span` if it is part of a file."""


def plan(request: Request) -> list[Piece]:
    """Cuts depend only on the input, so results do not depend on the machine."""
    pieces: list[Piece] = []
    load = PIECE_BYTES
    for number, source in enumerate(request.structures):
        for entry in entries(source):
            if entry.size > 1.5 * PIECE_BYTES and not STORED.search(entry.name):
                pieces += [{"parts": [[number, [entry]]], "span": span} for span in _spans(source, entry)]
                load = PIECE_BYTES
                continue
            if load >= PIECE_BYTES:
                pieces.append({"parts": [], "span": None})
                load = 0
            if not (parts := pieces[-1]["parts"]) or parts[-1][0] != number:
                parts.append([number, []])
            parts[-1][1].append(entry)
            load += _effort(entry)
    name = uuid4().hex
    return [piece | {"plan": name, "number": number} for number, piece in enumerate(pieces)]


def _effort(entry: Entry) -> int:
    packed = entry.packing or entry.name.endswith(("gz", "bz2", "xz", "zst", "zip"))
    return _BYTES_TO_OPEN + entry.size * (4 if packed else 1)


def _spans(source: Source, entry: Entry) -> Sequence[tuple[Any, int | None] | None]:
    """Where each piece of a long file starts and stops. Compressed data can only be read from its start."""
    for file in opened(source, [entry]):
        if file.name != entry.name or not (file.rest and file.rest.seekable()):
            break
        if (kind := detect(file)) in TEXT_FORMATS:
            cursors = [Cursor()]
            for record in records(file, TEXT_FORMATS[kind]):
                if record.offset >= cursors[-1].offset + PIECE_BYTES:
                    cursors.append(record.cursor)
                    progress.report(f"Scanning {entry.name}", record.offset, entry.size)
            return list(zip(cursors, [*(cursor.offset for cursor in cursors[1:]), None], strict=True))
        if kind in trajectory.STREAMED and file.path:
            with trajectory.opened_frames(file, kind) as frames:
                count = frames.count
            step = max(1, count * PIECE_BYTES // entry.size)
            return [(first, min(first + step, count)) for first in range(0, count, step)]
    return [None]


def read_piece(request: Request, piece: Piece, out: Path) -> None:
    """Leaves in `out` what `assemble` needs."""
    collector = Collector(out, piece["number"])
    findings, context = collector.findings, Context(request.own_column, known=_known(piece["plan"]))
    reader = _Reader(request, piece["span"], context, findings)
    for number, parts in piece["parts"]:
        source = request.structures[number]
        for file in _relevant(source, [Entry(*part) for part in parts], findings.unread):
            kind, position = detect(file), 0
            try:
                for member in reader.members(file, kind):
                    collector.add(number, file, kind or "", member)
                    position = member.position + 1
            except Damaged as fault:
                if len(request.structures) == 1 and file.name == source.name:
                    raise
                collector.add(number, file, kind or "", Member(stem(file.name), position, fault=str(fault)))
    findings.score_name, findings.notes = context.score_name, context.notes
    findings.columns += context.columns
    collector.close()


def _relevant(source: Source, parts: list[Entry], unread: dict[str, str]) -> Iterator[File]:
    """The files that may hold members or scores. The others are added to `unread`."""
    bulky = {part.name for part in parts if part.name.endswith(".json") and _ERROR_MATRIX.search(part.name)}
    unread |= {name: f"{name}: a table of predicted errors." for name in sorted(bulky)}
    root = len(SUFFIX.sub("", source.name))
    for file in opened(source, [part for part in parts if part.name not in bulky], _is_users):
        if _HIDDEN.search(file.name, root):
            unread[file.name] = f"{file.name}: a hidden file, a backup or a template."
        else:
            yield file


@lru_cache(2)
def _known(plan: str) -> dict[Hashable, Any]:
    """What this process has worked out for earlier pieces of the same plan."""
    return {}


def _is_users(name: str) -> bool:
    """False for the arrays and inputs of a stored ensemble, which is opened as a whole."""
    return "ensemble/" not in name or not STORED.search(name)


@dataclass
class _Reader:
    request: Request
    span: Any
    context: Context
    findings: Findings

    def members(self, file: File, kind: str | None) -> Iterator[Member]:
        if kind in TEXT_FORMATS:
            cursor, stop = (Cursor(*self.span[0]), self.span[1]) if self.span else (None, None)
            for record in records(file, TEXT_FORMATS[kind], cursor, stop):
                yield TEXT_FORMATS[kind].parse(record, self.context)
        elif kind == "cif":
            yield from mmcif.members(file, self.context)
        elif kind in trajectory.STREAMED:
            with trajectory.opened_frames(file, kind) as frames:
                layout, stride = self._topology(file, frames.atoms).protein(), self.request.params.stride
                yield from trajectory.streamed_members(frames, layout, stride, *self.span or ())
        elif kind in trajectory.LOADED:
            yield from trajectory.loaded_members(file, kind, self._topology(file, None))
        elif kind in trajectory.DESCRIBED:
            yield from trajectory.loaded_members(file, kind, None)
        else:
            self._note(file, kind)

    def _topology(self, file: File, atoms: int | None) -> trajectory.Topology:
        found = topology_of(file.name, atoms, self.request, self.context)
        self.findings.topologies[file.name] = found.name
        return found

    def _note(self, file: File, kind: str | None) -> None:
        """A file without structures may still hold scores, or be part of foldsift's own output."""
        base = file.name.removeprefix(folder_of(file.name))
        if kind in ("features", "npz"):
            self.findings.whole[file.name] = kind
        elif f"/{file.name}".endswith(f"/{MANIFEST}"):
            self.findings.whole[file.name] = "stored"
        elif base == SUMMARY and b'"provenance"' in file.start:
            self.findings.whole[file.name] = "summary"
        elif not kind and meant_as_structure(file):
            raise Damaged(why_unread(file))
        elif scores := self._scores(file, kind):
            self.findings.confidences[file.name] = scores
        else:
            self.findings.unread[file.name] = (
                f"{file.name}: {ONLY_SCORES}" if kind == "scores" else why_unread(file)
            )

    def _scores(self, file: File, kind: str | None) -> confidence.Scores:
        if kind == "scores" and suffix(file.name) != "ipynb":
            context = Context(self.context.column)
            rows = list(rosetta_scores(file, context))
            self.findings.columns += context.columns
            name, folder = context.score_name, folder_of(file.name)
            return {folder + tag: (name, score) for tag, score, _ in rows} if name else {}
        scores, offered = confidence.beside(file, self.context.column)
        self.findings.columns += offered
        return scores
