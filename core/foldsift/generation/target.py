"""The protein to fold: its sequence, and what else the user knows about it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from foldsift.arrays import Floats
from foldsift.errors import InputError
from foldsift.formats.fasta import Record, is_nucleotide, parse_groups, read_fasta
from foldsift.formats.structures.residues import NAMES
from foldsift.formats.tables import Row, read_rows
from foldsift.generation.fragments import read_fragments
from foldsift.generation.parameters import LONGEST, SHORTEST
from foldsift.generation.residues import LETTERS
from foldsift.sources import Source

_CONTACTS_PER_RESIDUE = 3
_SS2_ROW = "'1 M C 0.9 0.1 0.0', as in PSIPRED's .ss2"
_RR_ROW = "'i j probability' or 'i j d_low d_high probability', with a probability from 0 to 1"


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    sequence: str
    fragments: dict[int, Floats]
    """The torsions from the user's files, by size."""
    states: Floats | None
    """(L, 3) probabilities of loop, helix and strand."""
    contacts: Floats
    """(contacts, 5): two residues from 0, the least and most Å between their CBs, and a probability."""


def read_target(text: str | None, files: Mapping[str, Source]) -> Target:
    """`files` are by slot. The sequence is among them, or else in `text`."""
    if source := files.get("sequence"):
        record = _only(read_fasta(source.fetch(), source.name), source.name)
    else:
        groups = parse_groups(text or "", "sequence", bare=True)
        record = _only([record for group in groups for record in group.records], "sequence")
    sequence = record.sequence
    given = {
        size: read_fragments(files[slot], size, sequence)
        for size in (3, 9)
        if (slot := f"frag{size}") in files
    }
    states = next((fragments.states for fragments in given.values()), None)
    return Target(
        record.id,
        sequence,
        {size: fragments.torsions for size, fragments in given.items()},
        read_ss2(files["ss2"], sequence) if "ss2" in files else states,
        read_contacts(files["contacts"], sequence) if "contacts" in files else np.empty((0, 5)),
    )


def _only(records: list[Record], name: str) -> Record:
    sequence = records[0].sequence
    if len(records) > 1:
        fault = f"{len(records)} records, but one chain is folded at a time. Give each its own job."
    elif is_nucleotide(sequence):
        fault = "this is DNA or RNA. Translate it to amino acids."
    elif re.fullmatch(f"({'|'.join(NAMES.values())})+", sequence):
        fault = "these are three-letter codes. Write one letter for each residue."
    elif unknown := re.search(f"[^{LETTERS}]", sequence):
        fault = (
            f"residue {unknown.end()} is {unknown[0]!r}, not one of the 20 standard amino acids. "
            "Replace it with the most similar of them."
        )
    elif not SHORTEST <= len(sequence) <= LONGEST:
        fault = f"the length is {len(sequence):,} residues, outside the limits of {SHORTEST} to {LONGEST:,}."
        fault += " Fold its domains one by one." * (len(sequence) > LONGEST)
    else:
        return records[0]
    raise InputError(f"{name}: {fault}")


def read_ss2(source: Source, sequence: str) -> Floats:
    """PSIPRED's vertical format: number, letter, state, and the confidence in loop, helix and strand."""
    letters, confidences = "", []
    for line, cells in _numbered(source, read_rows(source.fetch(), source.name), _SS2_ROW):
        values = _numbers(cells[3:])
        if len(cells) != 6 or len(cells[1]) != 1 or min(values) < 0 or not sum(values) > 0:
            raise InputError(f"{source.name}, line {line}: not a row like {_SS2_ROW}.")
        letters += cells[1].upper()
        confidences.append(np.divide(values, sum(values)))
    _same(letters, sequence, source.name)
    return np.array(confidences)


def read_contacts(source: Source, sequence: str) -> Floats:
    """CASP's RR format. The likeliest contacts are kept, leaving out neighbours in the chain."""
    rows = read_rows(source.fetch(), source.name)
    words = ("".join(row).upper() for row in rows if sum(map(bool, row)) == 1)
    letters = "".join(word for word in words if word.isalpha() and word != "END")
    if len(letters) >= SHORTEST:
        _same(letters, sequence, source.name)
    contacts = {}
    for line, cells in _numbered(source, rows, _RR_ROW):
        match _numbers(cells):
            case [i, j, low, high, chance]:
                pass
            case [i, j, chance, *bins] if len(bins) in (0, 10):
                low, high = 0, 8
            case _:
                i = j = low = high = chance = -1
        if not (0 <= chance <= 1 and 0 <= low < high):
            raise InputError(f"{source.name}, line {line}: not a row like {_RR_ROW}.")
        if not all(end in range(1, len(sequence) + 1) for end in (i, j)):
            raise InputError(
                f"{source.name}, line {line}: residues {i:g} and {j:g}, but the sequence runs from 1 to "
                f"{len(sequence)}. Number them from 1."
            )
        if abs(i - j) > 2 and chance:
            contacts[min(i, j) - 1, max(i, j) - 1] = low, high, chance
    likeliest = sorted((pair + rest for pair, rest in contacts.items()), key=lambda row: (-row[4], row))
    return np.reshape(likeliest[: _CONTACTS_PER_RESIDUE * len(sequence)], (-1, 5))


def _numbered(source: Source, rows: list[Row], example: str) -> list[tuple[int, list[str]]]:
    """The line and cells of each row that starts with a number. The others are headers and remarks."""
    split = ((row.line, " ".join(row).split()) for row in rows)
    numbered = [(line, cells) for line, cells in split if cells[0].lstrip("-")[:1].isdecimal()]
    if not numbered:
        raise InputError(f"{source.name} has no row like {example}. Is it the right file?")
    return numbered


def _numbers(cells: list[str]) -> list[float]:
    """NaN for a cell that is no finite number."""
    number = re.compile(r"[-+]?(\d{1,9}[.,]?\d*|\.\d+)([eE](-\d+|\+?0*\d))?")
    return [float(cell.replace(",", ".")) if number.fullmatch(cell) else np.nan for cell in cells]


def _same(letters: str, sequence: str, name: str) -> None:
    advice = "Was it made for another sequence?"
    if len(letters) != len(sequence):
        raise InputError(
            f"{name} is for {len(letters)} residues, but the sequence has {len(sequence)}. {advice}"
        )
    for number, (theirs, ours) in enumerate(zip(letters, sequence, strict=True), 1):
        if theirs not in (ours, "X"):
            raise InputError(f"{name}: residue {number} is {theirs}, but {ours} in the sequence. {advice}")
