"""mmCIF's table of atoms. A kernel scans its rows, which are most of a file, and gemmi parses the rest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import gemmi
import numpy as np

from foldsift.arrays import Floats, Indices
from foldsift.formats.containers.streams import Damaged
from foldsift.formats.structures.member import CUT_SHORT, as_array
from foldsift.formats.structures.scanning import (
    MINUS,
    NINE,
    POINT,
    SPACE,
    ZERO,
    Text,
    in_place,
    inlined,
    line_end,
    mixed,
)

MEMBERS = "_foldsift_member."
MEMBER_COLUMNS = ["model_num", "name", "score_name", "score"]
"""The category in which foldsift gives each model's name and score."""
LABELS = [
    *("group_pdb", "auth_asym_id", "label_asym_id", "auth_seq_id", "label_seq_id", "pdbx_pdb_ins_code"),
    *("auth_comp_id", "label_comp_id", "auth_atom_id", "label_atom_id", "label_alt_id"),
]
"""The columns that say which atom a row is."""

_MODEL_TAG = "pdbx_PDB_model_num"
_MODEL, _LABEL, _OTHER = 4, 5, 6
_ROLES = {"cartn_x": 0, "cartn_y": 1, "cartn_z": 2, "b_iso_or_equiv": 3, _MODEL_TAG.lower(): _MODEL}
_ROLES |= dict.fromkeys(LABELS, _LABEL)
_LOOP = re.compile(rb"loop_((?:\s+_atom_site\.\S+)+)")
_OF_EACH_MODEL = ("_atom_site", "_ma_qa_metric", MEMBERS)
_HASH, _UNDERSCORE, _QUOTE, _APOSTROPHE, _PLUS, _E = b"#_\"'+e"


class Rows(NamedTuple):
    numbers: Floats
    """(n, 4): x, y, z and the B-factor; NaN where there is none."""
    keys: Indices
    """(n, 2): hashes of the atom's `LABELS`, and of its model's number."""
    places: Indices
    """(n, 4): where in the text the row starts, its model's number starts and stops, and the row stops."""


@dataclass
class AtomTable:
    text: bytes
    tags: list[str]
    rows: Rows
    block: gemmi.cif.Block
    """The other categories of its data block."""

    @cached_property
    def models(self) -> list[Indices]:
        """The rows of each, in order of first mention. Ligands may follow the chains of all models."""
        model = self.rows.keys[:, 1]
        starts = (model[1:] != model[:-1]).nonzero()[0] + 1
        found: dict[int, list[Indices]] = {}
        for start, stop in pairwise([0, *starts.tolist(), len(model)]):
            found.setdefault(model[start], []).append(np.arange(start, stop))
        return [np.concatenate(runs) for runs in found.values()]

    def number_of(self, model: Indices) -> str:
        return self.text[slice(*self.rows.places[model[0], 1:3])].decode("latin-1")

    @cached_property
    def header(self) -> bytes:
        """The categories that hold for all models. The others are erased from `block`."""
        for item in self.block:
            tags: Any = item.loop.tags if item.loop else item.pair
            if tags and tags[0].startswith(_OF_EACH_MODEL):
                item.erase()
        return self.block.as_string().encode()

    @property
    def loop(self) -> bytes:
        """What stands above the `lines`."""
        tags = self.tags if _MODEL_TAG.lower() in map(str.lower, self.tags) else [*self.tags, _MODEL_TAG]
        return ("\nloop_\n" + "".join(f"_atom_site.{tag}\n" for tag in tags)).encode()

    def lines(self, model: Indices, number: int) -> bytes:
        """A model's rows as they were written, but for its number."""
        text, places = self.text, self.rows.places[model]
        cell = b"%d" % number if places[0, 1] < places[0, 2] else b" %d" % number
        rows = zip(*places.T.tolist(), strict=True)
        return b"".join([b"%b%b%b\n" % (text[a:b], cell, text[c:d]) for a, b, c, d in rows])


def atom_tables(text: bytes, name: str) -> list[AtomTable]:
    """One for each data block that has atoms."""
    text = text if b"\n" in text else text.replace(b"\r", b"\n")
    found, outline, at = list[tuple[list[str], Rows]](), b"", 0
    for start, tags, rows in _loops(text, name):
        # A mark takes the table's place, and blank lines keep the line numbers in gemmi's messages true.
        outline += text[at:start] + b"_atom_site.table %d" % len(found) + b"\n" * (len(tags) + len(rows.keys))
        found.append((tags, rows))
        at = rows.places[-1, 3]
    try:
        document = gemmi.cif.read_string((outline + text[at:]).decode("utf-8-sig", "replace"))
        marks = [(block, block.find_value("_atom_site.table")) for block in document]
        tables = [AtomTable(text, *found[int(mark)], block) for block, mark in marks if mark]
    except (ValueError, RuntimeError, IndexError) as error:
        raise invalid(name, error) from None
    if not tables:
        raise Damaged(f"{name}: the mmCIF file lists no atoms. {CUT_SHORT}")
    return tables


def invalid(name: str, error: Exception | str) -> Damaged:
    cause = re.sub(r"^\w+:(\d+)\S*", r"line \1:", str(error))[:200]
    return Damaged(f"{name}: not valid mmCIF ({cause}). {CUT_SHORT}")


def _loops(text: bytes, name: str) -> Iterator[tuple[int, list[str], Rows]]:
    at = 0
    while loop := _LOOP.search(text, at):
        tags, roles = _columns(loop[1])
        most = (len(text) - loop.end()) // (2 * len(tags)) + 1
        rows = Rows(np.empty((most, 4), np.float32), np.empty((most, 2), int), np.empty((most, 4), int))
        count, cells, at = _scan(as_array(text), loop.end(), roles, *rows)
        if cells:
            line = text.count(b"\n", 0, at) + 1
            raise invalid(name, f"line {line}: the last atom has {cells} of {len(tags)} values")
        if count:
            yield loop.start(), tags, Rows._make(column[:count] for column in rows)


@lru_cache(16)
def _columns(heading: bytes) -> tuple[list[str], Indices]:
    tags = [tag.removeprefix("_atom_site.") for tag in heading.decode("latin-1").split()]
    return tags, np.array([_ROLES.get(tag.lower(), _OTHER) for tag in tags])


@in_place
def _scan(
    text: Text, at: int, roles: Indices, numbers: Floats, keys: Indices, places: Indices
) -> tuple[int, int, int]:
    """Fills in `Rows`. Gives their number, the cells of an unfinished one, and where the last cell stops."""
    for row in range(len(keys)):
        numbers[row, 0] = numbers[row, 1] = numbers[row, 2] = numbers[row, 3] = np.nan
        keys[row, 0] = keys[row, 1] = places[row, 1] = 0
        for column in range(len(roles)):
            start, stop, digest = _cell(text, at)
            if start == stop or text[start] == _UNDERSCORE:
                return row, column, at
            if column == 0:
                if stop > start + 4 and text[start + 4] == _UNDERSCORE:  # loop_, data_ or save_
                    return row, column, at
                places[row, 0] = start
            at, role = stop, roles[column]
            if role == _LABEL:
                keys[row, 0] = mixed(keys[row, 0], digest)
            elif role == _MODEL:
                keys[row, 1], places[row, 1], places[row, 2] = digest, start, stop
            elif role < _MODEL:
                numbers[row, role] = _number(text, start, stop)
        places[row, 3] = at
        if not places[row, 1]:
            places[row, 1] = places[row, 2] = at
    return len(keys), 0, at


@inlined
def _cell(text: Text, at: int) -> tuple[int, int, int]:
    """Where the next value starts and stops, and its hash. A quote closes only before white space."""
    while at < len(text) and (text[np.uintp(at)] <= SPACE or text[np.uintp(at)] == _HASH):
        at = line_end(text, at) if text[np.uintp(at)] == _HASH else at + 1
    start, digest = at, 0
    quote = text[np.uintp(at)] if at < len(text) else 0
    quoted = quote in (_QUOTE, _APOSTROPHE)
    while at < len(text):
        letter = text[np.uintp(at)]
        if letter <= SPACE and not (quoted and (at == start + 1 or text[np.uintp(at - 1)] != quote)):
            break
        digest, at = 257 * digest + letter, at + 1
    return start, at, digest


@inlined
def _number(text: Text, start: int, stop: int) -> float:
    value, at = _plain_number(text, start, stop)
    if at + 1 < stop and text[at] | SPACE == _E:
        exponent, at = _plain_number(text, at + 1, stop)
        value *= 10.0**exponent
    return value if at == stop else np.nan


@inlined
def _plain_number(text: Text, at: int, stop: int) -> tuple[float, int]:
    """Unlike a PDB file's, it need not have a point, and may have any number of digits."""
    scale = -1.0 if text[np.uintp(at)] == MINUS else 1.0
    at += scale < 0 or text[np.uintp(at)] == _PLUS
    value, first, step = 0.0, at, 1.0
    while at < stop:
        letter = np.int64(text[np.uintp(at)])
        if ZERO <= letter <= NINE:
            value, scale = 10 * value + (letter - ZERO), step * scale
        elif letter == POINT and step == 1:
            step = 10.0
        else:
            break
        at += 1
    return value / scale if at > first + (step > 1) else np.nan, at
