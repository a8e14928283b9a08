"""PDB text, in the many dialects that keep the coordinates in their columns.

Members of an ensemble list the same atoms, so a kernel reads only the numbers, and names are read once.
"""

import re
from collections.abc import Iterator

import numpy as np
from isal.isal_zlib import crc32

from foldsift.arrays import Coordinates, Floats, Indices
from foldsift.formats.containers.streams import Damaged
from foldsift.formats.structures.layout import Site, protein
from foldsift.formats.structures.member import (
    CUT_SHORT,
    Context,
    Member,
    Method,
    as_array,
    model_name,
    number,
)
from foldsift.formats.structures.periodic import box_edges
from foldsift.formats.structures.records import Record, TextFormat
from foldsift.formats.structures.scanning import (
    SPACE,
    Text,
    as_table,
    decimal,
    in_place,
    line_end,
    mixed,
    opening,
    word,
)
from foldsift.kernels import kernel

_FOUR, _THREE = 2**32 - 1, 2**24 - 1
_ATOM, _HETATM, _TER, _MODEL, _END = map(word, (b"ATOM", b"HETATM", b"TER", b"MODEL ", b"END"))
_CONECT, _MASTER, _TABLE, _ENDROOT = map(word, (b"CONECT", b"MASTER", b"#BEGIN", b"ENDROO"))
_TABLE_END = word(b"#END_P")
_MOST_UNNAMED_COPIES = 2
"""Docking joins two copies of a file into a dimer. More are probably models, joined without END."""
_ENDS_EARLY = f"the model ends in the middle. {CUT_SHORT}"
_HEAD = re.compile(rb"^(?:CRYST1|EXPDTA|PFRMAT).*\n", re.MULTILINE)
_FIRST_ATOM = re.compile(rb"^(?:ATOM|HETATM)", re.MULTILINE)
_ENERGY = re.compile(rb"(?:^|\s)energy *= *(\S+)", re.IGNORECASE)
_OWN_REMARK = re.compile(rb"^REMARK 999 (NAME|SCORE) (.*?)\r?$", re.MULTILINE)
_POSE = re.compile(rb"^label (.*)\n(?:weights .*\n)?pose (.*)", re.MULTILINE)
_EXTRA_SCORE = re.compile(rb"^([\w.-]+) +(-?[\d.]+(?:e[-+]?\d+)?)\s*$", re.MULTILINE)


@kernel
def _is_atom(name: int) -> bool:
    return name & _FOUR == _ATOM or name == _HETATM


@kernel
def _starts(text: Text) -> Indices:
    """A model ends at END, ENDMDL, Rosetta's energies or the next MODEL, and keeps its bonds and energies."""
    starts = [(0, 0)]
    at = line = 0
    atoms = closed = in_table = numbered = False
    after_close = (0, 0)
    while at < len(text):
        end = line_end(text, at)
        name = opening(text, at, end)
        if _is_atom(name) or name == _MODEL:
            if closed:
                starts.append(after_close)
            elif name == _MODEL and (atoms or numbered):
                starts.append((at, line))
            numbered = name == _MODEL
            atoms, closed, in_table = not numbered, False, False
        elif (atoms or numbered) and name & _THREE == _END and name != _ENDROOT:
            closed, after_close = True, (end + 1, line + 1)
        elif in_table or (atoms and name == _TABLE) or (closed and name in (_CONECT, _MASTER)):
            in_table = (in_table or name == _TABLE) and name != _TABLE_END
            closed, after_close = True, (end + 1, line + 1)
        at, line = end + 1, line + 1
    return as_table(starts)


@kernel
def _atom_lines(text: Text) -> tuple[Indices, int, int]:
    """Each atom's line as (start, end, TERs before it); a hash of the atoms' names; a short line, or -1."""
    lines = np.empty((len(text) // 54 + 1, 3), np.int64)
    at = atoms = ters = digest = 0
    while at < len(text):
        end = line_end(text, at)
        name = opening(text, at, end)
        if _is_atom(name):
            if end - at < 54:
                return lines[:atoms], digest, at
            lines[atoms, 0], lines[atoms, 1], lines[atoms, 2] = at, end, ters
            atoms += 1
            segment = opening(text, at + 72, min(end, at + 76)) if text[at + 21] == SPACE else 0
            for part in (
                opening(text, at + 12, end),
                opening(text, at + 18, end),
                opening(text, at + 24, at + 27),
            ):
                digest = mixed(digest, part)
            digest += 31 * segment + 2 * ters + (name == _HETATM)
        elif name & _THREE == _TER:
            ters += 1
        at = end + 1
    return lines[:atoms], digest, -1


@in_place
def _numbers(text: Text, lines: Indices, columns: Indices, points: Coordinates, b_factors: Floats) -> int:
    """Fills in these atoms. Gives the start of a line that has no position, or -1."""
    for i in range(len(columns)):
        start, end = lines[columns[i], 0], lines[columns[i], 1]
        for axis in range(3):
            last = start + 37 + 8 * axis
            points[i, axis], stop = decimal(text, last - 7, last + 1)
            if np.isnan(points[i, axis]) or (stop <= last and max(text[stop], text[last]) > SPACE):
                return start
        b_factors[i] = decimal(text, start + 60, min(end, start + 66))[0]
    return -1


def _heading(head: bytes, text: bytes) -> tuple[bytes, bool]:
    """The box and the method that the first model's header gives hold for the models after it."""
    if not head:
        first = _FIRST_ATOM.search(text)
        head = b"".join(_HEAD.findall(text, 0, first.start() if first else 0))
        head += b"ENDMDL" if text.find(b"\nENDMDL", max(0, len(text) - 200)) >= 0 else b"\n"
    return head, True


def _parse(record: Record, context: Context) -> Member:
    text, array = record.text, as_array(record.text)
    name = model_name(record.source, record.position, alone=record.last and not record.position)
    lines, digest, short = _atom_lines(array)
    if (nul := text.rstrip(b"\0").find(b"\0")) >= 0:
        return Member(name, record.position, fault=f"{record.where(nul)}: NUL bytes. The file is damaged.")
    if short >= 0 or (record.last and len(lines) and _is_cut(record, lines)):
        at = short if short >= 0 else len(text) - 1
        cause = "the atom's line is too short for its columns." if text.find(b"\n", at, -1) >= 0 else None
        return Member(name, record.position, fault=f"{record.where(at)}: {cause or _ENDS_EARLY}")
    try:
        layout = context.once((digest, len(lines)), lambda: protein(_sites(record, lines)))
    except Damaged as fault:
        return Member(name, record.position, fault=str(fault))
    if not len(layout.columns):
        return Member(name, record.position, fault=f"{record.where()}: no amino acid with a CA atom.")
    points, b_factors = (
        np.empty((len(layout.columns), 3), np.float32),
        np.empty(len(layout.columns), np.float32),
    )
    if (bad := _numbers(array, lines, layout.columns, points, b_factors)) >= 0:
        found = text[bad + 30 : bad + 54].decode("latin-1")
        fault_text = f"{record.where(bad)}: a coordinate is NaN, or not a number in its columns: {found!r}."
        return Member(name, record.position, fault=fault_text)
    member = Member(name, record.position, layout, points, crc32(text), b_factors=b_factors)
    _annotate(member, record.head, text[: lines[0, 0]], text[lines[-1, 1] :], context)
    return member


def _is_cut(record: Record, lines: Indices) -> bool:
    start, end, _ = lines[-1].tolist()
    after = record.text[end:].strip()
    if after:
        return b"ATOM".startswith(after) or b"HETATM".startswith(after)
    if end == len(record.text) and len(lines) > 1:
        return end - start < len(record.text[lines[-2, 0] : lines[-2, 1]].rstrip())
    return record.position > 0 and record.head.endswith(b"ENDMDL")


def sites(record: Record) -> list[Site]:
    """Every atom of a model, solvent included."""
    return list(_sites(record, _atom_lines(as_array(record.text))[0]))


def _sites(record: Record, lines: Indices) -> Iterator[Site]:
    text = record.text.decode("latin-1")
    if len(lines) and (count := text.count(text[lines[0, 0] : lines[0, 0] + 27])) > _MOST_UNNAMED_COPIES:
        raise Damaged(
            f"{record.where(lines[0, 0])}: this atom is listed {count} times. "
            "Put END between models, or give each chain its own id."
        )
    for start, end, ters in lines.tolist():
        line = text[start:end]
        try:
            place, code = _residue_number(line[22:27])
        except ValueError:
            raise Damaged(f"{record.where(start)}: {line[22:27]!r} is not a residue number.") from None
        chain = line[21].strip()
        segment = (
            ters if chain else hash((ters, line[72:76].strip() if line[72:76].strip(" 0123456789") else ""))
        )
        yield Site(
            chain,
            place,
            code,
            line[17:21].strip(),
            line[12:16].strip(),
            line[16] != " ",
            line[0] == "H",
            segment,
        )


def _residue_number(field: str) -> tuple[int, str]:
    if field[0].isalpha():  # hybrid-36, for numbers past 9999
        return int(field[:4], 36) - int("A000", 36) + 10_000, field[4].strip()
    if field[0] == "*":
        return 0, ""
    return (int(field), "") if field[4].isdigit() else (int(field[:4]), field[4].strip())


def _annotate(member: Member, head: bytes, before: bytes, after: bytes, context: Context) -> None:
    """The name, score, method and box, from the lines around the atoms."""
    if b"=" in before[:200] or b"POSE_ENERGIES" in after:
        scores = _energies(before, after, extras=bool(context.column))
        if scores and (place := context.choose(tuple(scores))) is not None:
            member.score = number(list(scores.values())[place])
    if b"REMARK 999" in before:
        remarks = {key: value.decode(errors="replace") for key, value in _OWN_REMARK.findall(before)}
        member.name = remarks.get(b"NAME", member.name)
        column, _, value = remarks.get(b"SCORE", "").rpartition(" ")
        member.score = context.own_score(column, value, member.score)
    header = before + head
    if b"PFRMAT" in header or (b"EXPDTA" in header and b"THEORETICAL" not in header):
        member.method = Method.MEASURED
    elif (at := header.find(b"CRYST1")) >= 0:
        line = header[at : at + 70].partition(b"\n")[0]
        if line[55:66].strip() in (b"P 1", b"P1", b""):
            member.box = box_edges(line[6:54])


def _energies(before: bytes, after: bytes, extras: bool) -> dict[str, bytes]:
    """I-TASSER's first line, or Rosetta's energy table and the `extras` that filters write under it."""
    scores = [(b"energy", energy[1])] if (energy := _ENERGY.search(before, 0, 200)) else []
    if (pose := _POSE.search(after)) and len(labels := pose[1].split()) == len(values := pose[2].split()):
        scores += [*zip(labels, values, strict=True), (b"total_score", values[-1]), (b"score", values[-1])]
        scores += _EXTRA_SCORE.findall(after, max(0, after.rfind(b"#END_POSE"))) if extras else []
    return {column.decode(errors="replace"): value for column, value in scores}


PDB = TextFormat(_starts, _heading, _parse)
