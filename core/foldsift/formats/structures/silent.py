"""Rosetta silent files, text and binary."""

import re
import string
from functools import lru_cache

import numpy as np
from isal.isal_zlib import crc32

from foldsift.arrays import Coordinates, Indices
from foldsift.formats.containers.streams import Damaged
from foldsift.formats.structures.layout import Layout
from foldsift.formats.structures.member import (
    CUT_SHORT,
    NO_COORDINATES,
    Context,
    Member,
    Method,
    as_array,
    number,
)
from foldsift.formats.structures.pose import ATOMS_PER_RESIDUE, pose_layout, residue_count
from foldsift.formats.structures.records import Record, TextFormat
from foldsift.formats.structures.scanning import (
    NINE,
    SPACE,
    ZERO,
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

_SCORE, _SEQUENCE, _ANNOTATED = map(word, (b"SCORE:", b"SEQUEN", b"ANNOTA"))
_RES_NUM, _ENDINGS = word(b"RES_NU"), word(b"CHAIN_")
_HEADER = re.compile(rb"SCORE:[^\n]*\sdescription[ \t\r]*(?:\n|$)")
_DESCRIPTION = re.compile(rb"\n(ANNOTATED_SEQUENCE:|RES_NUM|CHAIN_ENDINGS)(.*)")
_DIGITS = np.full(256, -1, np.int32)
_DIGITS[list((string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/").encode())] = range(64)
_PAIRS = (_DIGITS | _DIGITS[:, None] << 6).astype(np.int16).ravel()


@kernel
def _starts(text: Text) -> Indices:
    starts = [(0, 0)]
    at, line = line_end(text, 0) + 1, 1
    while at < len(text):
        end = line_end(text, at)
        if text[at] == _SCORE & 255 and opening(text, at, end) in (_SCORE, _SEQUENCE):
            starts.append((at, line))
        at, line = end + 1, line + 1
    return as_table(starts)


@in_place
def _residues(text: Text, lines: Indices) -> tuple[int, int]:
    """Fills a row of `lines` for each residue: where its coordinates start, and its atoms (0 for text).

    Gives their number, and a hash of all that decides which atoms they are.
    """
    end = line_end(text, 0)
    tag = 0
    while tag < end and (tag == 0 or text[end - tag - 1] > SPACE):
        tag += 1
    at, count, digest = end + 1, 0, 0
    while at < len(text):
        end = line_end(text, at)
        first, atoms = _residue(text, at, end, tag) if end - at > 18 else (-1, 0)
        if first >= 0:
            lines[count, 0], lines[count, 1] = first, atoms
            count, digest = count + 1, 31 * digest + atoms + 1
        elif opening(text, at, end) in (_ANNOTATED, _RES_NUM, _ENDINGS):
            if end - tag > at and text[end - tag - 1] == SPACE:
                end -= tag
            for i in range(at, end, 6):
                digest = mixed(digest, opening(text, i, end))
            end = line_end(text, at)
        at = end + 1
    return count, digest


@in_place
def _residue(text: Text, at: int, end: int, tag_length: int) -> tuple[int, int]:
    """The start of a line's coordinates, or -1 if it is no residue; and its atoms."""
    if text[at] > NINE:
        stop = at + 1 + max(1, (end - at - tag_length - 2) // 16) * 16
        if stop >= end or text[stop] > SPACE or text[stop - 16] <= SPACE:  # not the tag that was expected
            stop = at + 17
            while stop < end and text[stop] > SPACE:
                stop += 16
        plain = np.int64(_DIGITS[text[np.uintp(at)]])
        for i in range(8):
            plain |= _two_digits(text, at + 1 + 2 * i)
        return at + 1 if plain >= 0 and stop + 1 < end else -1, (stop - at) // 16
    while at < end and text[at] <= SPACE:
        at += 1
    index = at
    while at < end and ZERO <= text[at] <= NINE:
        at += 1
    if at == index or at + 3 >= end or text[at] > SPACE or text[at + 1] <= NINE:
        return -1, 0
    at += 2
    for _angle in range(3):
        value, at = decimal(text, at, end)
        if value != value:
            return -1, 0
    return at, 0


@in_place
def _two_digits(text: Text, at: int) -> int:
    """Twelve bits, or -1 if either letter is not of the alphabet."""
    return np.int64(_PAIRS[np.uintp(text[np.uintp(at)]) | np.uintp(text[np.uintp(at + 1)]) << np.uintp(8)])  # type: ignore[return-value]


@in_place
def _points(text: Text, lines: Indices, columns: Indices, points: Coordinates) -> int:
    """Fills in only the wanted atoms. Gives the start of one that is unreadable, or -1.

    Sixteen letters of six bits, lowest bits first, are three float32 numbers.
    """
    bits = points.view(np.uint32)
    for i in range(len(columns)):
        residue, atom = np.uintp(columns[i] // ATOMS_PER_RESIDUE), columns[i] % ATOMS_PER_RESIDUE
        at = lines[residue, 0] + 16 * atom
        if lines[residue, 1]:
            low = high = 0
            for j in range(4):
                low |= _two_digits(text, at + 2 * j) << 12 * j
                high |= _two_digits(text, at + 8 + 2 * j) << 12 * j
            if low | high < 0:
                return at
            bits[i, 0], bits[i, 1], bits[i, 2] = low, low >> 32 | high << 16, high >> 16
        else:
            end = line_end(text, at)
            for axis in range(3):
                points[i, axis], at = decimal(text, at, end)
            if at == end or np.isnan(points[i, 0] + points[i, 1] + points[i, 2]):
                return lines[residue, 0]
    return -1


def _heading(head: bytes, text: bytes) -> tuple[bytes, bool]:
    """The head is the latest SEQUENCE line, then the latest header with the remarks under it."""
    if text.startswith(b"SEQUENCE:"):
        return text + b"".join(head.partition(b"SCORE:")[1:]), False
    if not text.startswith(b"SCORE:"):
        return head, False
    if text[: text.find(b"\n") + 1 or None].rstrip().endswith((b" description", b"\tdescription")):
        return head.partition(b"SCORE:")[0] + text, False
    return head, True


@lru_cache(64)
def _columns(head: bytes) -> tuple[str, ...]:
    header = _HEADER.search(head)
    return tuple(header[0].decode(errors="replace").split()[1:-1]) if header else ()


def score_line(record: Record, context: Context) -> tuple[str, float]:
    """A decoy's name and score."""
    line = record.text[6 : record.text.find(b"\n") + 1 or None]
    values, columns = line.split() or [b""], _columns(record.head)
    tag = values.pop()
    place = context.choose(columns or ("score", *map(str, range(2, len(values) + 1))))
    if columns and len(values) > len(columns):
        longer = line.split(None, len(columns))[-1].rstrip()
        if record.text.count(b" " + longer) > 1:  # its residues are labelled with all those words
            context.notes.setdefault(
                "space", f"{record.where()}: a tag has a space, so it is written without."
            )
            tag, values = longer, values[: len(columns)]
    if columns and len(values) != len(columns):
        context.notes.setdefault(
            "columns",
            f"{record.where()}: {len(values)} values under a header of {len(columns)} columns. "
            "A value whose column is in doubt counts as missing.",
        )
        place = place if place == 0 and len(values) > len(columns) else None
    return tag.decode(errors="replace"), number(values[place] if place is not None and values else None)


def _parse(record: Record, context: Context) -> Member:
    text, (name, score) = as_array(record.text), score_line(record, context)
    lines = np.empty((len(text) // 18, 2), np.int64)
    count, digest = _residues(text, lines)
    try:
        layout = context.once((record.head, digest), lambda: _layout(record, lines[:count, 1].tolist()))
    except Damaged as fault:
        return Member(name, record.position, fault=f"{record.where()}: decoy {name} {fault}")
    points = np.empty((len(layout.columns), 3), np.float32)
    if (bad := _points(text, lines, layout.columns, points)) >= 0:
        cause = CUT_SHORT if record.text.find(b"\n", bad) < 0 else "They are NaN, or the file is damaged."
        return Member(
            name, record.position, fault=f"{record.where(bad)}: decoy {name} is unreadable. {cause}"
        )
    return Member(name, record.position, layout, points, crc32(record.text), score, method=Method.PREDICTED)


def _layout(record: Record, counts: list[int]) -> Layout:
    """A decoy's own sequence must fit its residues. The file's SEQUENCE line is used only if it does."""
    own = dict(_DESCRIPTION.findall(record.text))
    annotated = own.get(b"ANNOTATED_SEQUENCE:", b"")
    line = annotated or (record.head.partition(b"\n")[0][9:] if record.head.startswith(b"SEQUENCE:") else b"")
    sequence = b"".join(line.split()[:1])
    expected = residue_count(sequence)
    if not counts:
        cut = record.last and not record.text.endswith(b"\n")
        raise Damaged(f"ends before its first residue. {CUT_SHORT}" if cut else NO_COORDINATES)
    if len(counts) < expected and b"SYMMETRY_INFO" in record.text:
        raise Damaged("is symmetric and lists one subunit. Extract it with Rosetta's extract_pdbs.")
    if len(counts) < expected and (annotated or (record.last and not record.text.endswith(b"\n"))):
        raise Damaged(f"ends after {len(counts)} of {expected} residues. {CUT_SHORT}")
    if len(counts) > expected and annotated:
        raise Damaged(
            f"has {len(counts)} residue lines for {expected} residues. Did two runs share the file?"
        )
    numbering, endings = (own.get(key, b"").split()[:-1] for key in (b"RES_NUM", b"CHAIN_ENDINGS"))
    layout = pose_layout(
        sequence if len(counts) == expected else b"?" * len(counts), numbering, endings, counts
    )
    if not len(layout.columns):
        raise Damaged("has no amino acids.")
    return layout


SILENT = TextFormat(_starts, _heading, _parse)
