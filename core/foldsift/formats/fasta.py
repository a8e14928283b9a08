"""Protein sequences from FASTA and Stockholm files, plain or compressed."""

import io
import re
import string
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from foldsift.errors import InputError
from foldsift.formats.containers.streams import read_text

_CLEAN = str.maketrans(string.ascii_lowercase, string.ascii_uppercase, "-.~ \t\n\xa0" + string.digits)
_STRAY = re.compile(r"[^A-Z*]")
_COMMENT = re.compile(r"\n[;#].*")
_HEADER = re.compile(r"\n[ \t]*>")
_STOCKHOLM = re.compile(r"\s*# STOCKHOLM")


class Record(NamedTuple):
    id: str
    """The header's first word."""
    sequence: str
    """Upper-case letters, without gaps or a final `*`. Which letters are usable is for the caller to say."""


class Group(NamedTuple):
    """An alignment of a Stockholm file, or all of a FASTA file."""

    file: str
    name: str
    records: list[Record]


def read_fasta(path: Path, name: str) -> list[Record]:
    """The records of a FASTA or Stockholm file, which messages call `name`.

    A bare sequence without a header is one record, named after the file.
    """
    return [
        record for group in parse_groups(read_text(path, name), name, bare=True) for record in group.records
    ]


def parse_groups(text: str, name: str, bare: bool = False) -> list[Group]:
    """Without `bare`, a header is required, since a table or a list would pass for one long sequence."""
    text = io.StringIO(text.replace("\ufeff", ""), newline=None).read()  # joined files have a mark each
    stem = re.sub(r"(\.[A-Za-z][A-Za-z0-9]*)?(\.(gz|bz2|xz|zst))?$", "", Path(name).name, count=1)
    groups = (
        _stockholm(text, name, stem) if _STOCKHOLM.match(text) else [(stem, _fasta(text, name, stem, bare))]
    )
    return [Group(name, group, checked_records(entries, name)) for group, entries in groups]


def is_nucleotide(sequence: str) -> bool:
    """Whether this is DNA or RNA beyond doubt: long enough, with all four bases and hardly anything else."""
    bases = [sequence.count(base) for base in "ACG"] + [sequence.count("T") + sequence.count("U")]
    return sum(bases) >= 20 and all(bases) and sum(bases) + sequence.count("N") >= 0.95 * len(sequence)


_Entry = tuple[str, str, str]
"""Where a record stands in its file, its id, and its sequence as written."""


def _fasta(text: str, name: str, stem: str, bare: bool) -> Iterator[_Entry]:
    before, *records = _HEADER.split(_COMMENT.sub("\n", "\n" + text))
    line, before = before.count("\n") + 1, before.strip()
    if before and not records:
        if not bare:
            raise InputError(
                f"{name} has no '>name' line. Save it as FASTA or Stockholm, in plain UTF-8 text."
            )
        title, _, rest = before.partition("\n")
        if rest.isupper() and not title.isupper():
            raise InputError(f"{name}: the first line looks like a title. Start it with '>'.")
        yield "line 1", stem, before
    elif re.fullmatch(r"[A-Za-z*\n-]{10,}", before):
        raise InputError(f"{name}, line 1: a sequence before the first header. Give it a '>name' line.")
    for record in records:
        header, _, body = record.partition("\n")
        if re.match(r"[PF]1;", header):  # PIR, whose second line is a description
            header, body = header[3:], body.partition("\n")[2]
        yield f"line {line}", "".join(header.split()[:1]), body
        line += record.count("\n") + 1


def _stockholm(text: str, name: str, stem: str) -> list[tuple[str, Iterable[_Entry]]]:
    from Bio import AlignIO

    groups: list[tuple[str, Iterable[_Entry]]] = []
    for number, block in enumerate(re.split(r"(?m)^[ \t]*(?=# STOCKHOLM)", text)[1:], 1):
        try:
            if not re.search(r"(?m)^//", block):
                raise ValueError("no closing '//'")
            alignment = AlignIO.read(io.StringIO(block), "stockholm")
        except ValueError as error:
            raise InputError(f"{name}, alignment {number}: {error}. Was the file cut short?") from None
        title = re.search(r"(?m)^#=GF\s+ID\s+(\S+)", block)
        entries = [(f"alignment {number}", row.id, str(row.seq)) for row in alignment]
        groups.append((title[1] if title else stem if number == 1 else f"{stem}_{number}", entries))
    return groups


def checked_records(entries: Iterable[_Entry], name: str) -> list[Record]:
    """Clean records from (place, id, sequence as written), or an error that names the place."""
    records = []
    places: dict[str, str] = {}
    for place, id_, written in entries:
        sequence = written.translate(_CLEAN).rstrip("*")
        if not id_:
            fault = "a header without a name. Write an id after the '>'."
        elif id_ in places:
            fault = f"the id {id_} is repeated from {places[id_]}. Rename or remove one of the two."
        elif not sequence:
            fault = f"{id_} is an empty record. Give it a sequence or remove it."
        elif stray := _STRAY.search(sequence):
            fault = f"{id_} holds {stray[0]!r}, which is no amino acid. Is this a FASTA file?"
        else:
            places[id_] = place
            records.append(Record(id_, sequence))
            continue
        raise InputError(f"{name}, {place}: {fault}")
    if not records:
        raise InputError(f"{name} holds no sequences. A FASTA record is a '>name' line and then its letters.")
    return records
