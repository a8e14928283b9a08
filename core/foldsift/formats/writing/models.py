"""Members as PDB models: their own lines where they have some, else their coordinates in a template."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import gemmi
import numpy as np

from foldsift.arrays import Coordinates, Indices
from foldsift.ensemble import Ensemble
from foldsift.errors import InputError
from foldsift.formats.scoring.scores import higher_is_better
from foldsift.formats.structures.layout import Layout
from foldsift.formats.structures.member import Context
from foldsift.formats.structures.records import Record
from foldsift.formats.structures.scanning import MINUS, POINT, SPACE, ZERO, Text
from foldsift.formats.structures.silent import SILENT
from foldsift.formats.writing.originals import Original, originals
from foldsift.kernels import kernel
from foldsift.threads import spans

_FRAMING = re.compile(
    rb"\n(?:MODEL|END(?:MDL)?(?![A-Z_])|MASTER|CONECT|NUMMDL|REMARK 999 (?:NAME|SCORE) )[^\n]*"
)
_FIRST_ATOM = re.compile(rb"\n(?=ATOM|HETATM)")
_BONDS = re.compile(rb"\n(CONECT[^\r\n]*)")
_ATOMS_ONLY = gemmi.PdbWriteOptions(minimal=True, cryst1_record=False, end_record=False)


class Model(NamedTuple):
    """Lines that each end in a newline."""

    before: bytes
    """The member's name and score, and its own header."""
    atoms: bytes
    """With all that follows them, such as Rosetta's energies."""
    bonds: bytes
    original: Original | None


class Template:
    """The lines of some atoms, made once. Writing a member then fills in only the numbers."""

    def __init__(self, layout: Layout) -> None:
        self.text = _pdb_text(_structure(layout))
        self.places = np.array(
            [found.start() + 30 for found in re.finditer(rb"^ATOM", self.text, re.MULTILINE)]
        )

    def filled(self, points: Coordinates) -> bytes:
        text = bytearray(self.text)
        if not _fill(np.frombuffer(text, np.uint8), self.places, np.ascontiguousarray(points)):
            raise InputError("A coordinate is NaN, or too large for the PDB format.")
        return bytes(text)


@kernel
def _fill(text: Text, places: Indices, points: Coordinates) -> bool:
    """Writes each number into its eight columns, with fewer decimals where three do not fit."""
    for atom in range(len(places)):
        for axis in range(3):
            value = np.float64(points[atom, axis])
            if not abs(value) < 99_999.9:
                return False
            size = value if value > 0 else -10 * value
            decimals = 3 if size < 9_999.99 else 2 if size < 99_999.9 else 1
            digits = np.int64(abs(value) * 10**decimals + 0.5)
            sign = MINUS if value < 0 and digits else SPACE
            for i in range(8):
                at = places[atom] + 8 * axis + 7 - i
                if i == decimals:
                    text[at] = POINT
                elif digits or i == decimals + 1 or i < decimals:
                    text[at], digits = ZERO + digits % 10, digits // 10
                else:
                    text[at], sign = sign, SPACE
    return True


def _structure(layout: Layout) -> gemmi.Structure:
    structure, model = gemmi.Structure(), gemmi.Model(1)
    last = None
    for chain_name, number, code, kind, name in layout.atoms.tolist():
        if not last or chain_name != last[0]:
            chain = model.add_chain(gemmi.Chain(chain_name.decode()))
        if last != (last := (chain_name, number, code)):
            residue = chain.add_residue(gemmi.Residue())
            residue.name, residue.seqid = kind.decode()[:3], gemmi.SeqId(number, code.decode() or " ")
            residue.het_flag, residue.entity_type = "A", gemmi.EntityType.Polymer
        atom = gemmi.Atom()
        atom.name, atom.element, atom.b_iso = name.decode(), gemmi.Element(name.decode()[0]), 0
        residue.add_atom(atom)
    structure.add_model(model)
    return structure


def structure_of(cif: bytes) -> gemmi.Structure:
    """For converting a member's mmCIF text."""
    try:
        structure = gemmi.read_structure_string(
            cif.decode("utf-8-sig", "replace"), format=gemmi.CoorFormat.Mmcif
        )
    except (ValueError, RuntimeError, IndexError) as error:
        raise InputError(f"An mmCIF member cannot be converted ({error}). Export it as mmCIF.") from None
    if not len(structure):
        raise InputError("An mmCIF member lacks columns that a conversion needs. Export it as mmCIF.")
    structure.add_entity_types()
    return structure


def _pdb_text(structure: gemmi.Structure) -> bytes:
    try:
        structure.shorten_chain_names()
        structure.shorten_ccd_codes()
        return structure.make_pdb_string(_ATOMS_ONLY).encode()
    except RuntimeError as error:
        raise InputError(f"The structure does not fit the PDB format ({error}). Use mmCIF.") from None


def models(ensemble: Ensemble) -> Iterator[Model]:
    shared, context, templates = Layout.of(ensemble.atoms), Context(), dict[Layout, Template]()
    for remarks, points, original in zip(
        _remarks(ensemble), _points(ensemble), originals(ensemble), strict=True
    ):
        if original and original.format == "pdb":
            yield _own_lines(remarks, original)
        elif original and original.format == "cif":
            text = _pdb_text(structure_of(original.text))
            yield Model(remarks, text, b"", original)
        else:
            layout = shared
            if original:  # a design has its own sequence, and atoms that the others lack
                decoy = SILENT.parse(Record("", original.text, 0, 1, 0, original.head, False), context)
                assert decoy.layout and decoy.points is not None
                layout, points = decoy.layout, decoy.points
            if layout not in templates:
                templates = (templates if len(templates) < 100 else {}) | {layout: Template(layout)}
            yield Model(remarks, templates[layout].filled(points), b"", original)


def _own_lines(remarks: bytes, original: Original) -> Model:
    head = original.head.removesuffix(b"ENDMDL").strip() if b"CRYST1" not in original.text[:1000] else b""
    text = (b"\n" + head if head else b"") + b"\n" + original.text.rstrip(b"\0\r\n")
    bonds = b"".join(line + b"\n" for line in _BONDS.findall(text))
    before, atoms = _FIRST_ATOM.split(_FRAMING.sub(b"", text), 1)
    return Model((before + b"\n")[1:] + remarks, atoms + b"\n", bonds, original)


def _points(ensemble: Ensemble) -> Iterator[Coordinates]:
    for span in spans(len(ensemble), max(1, 2**23 // len(ensemble.atoms))):
        yield from ensemble[span].coordinates()


def labels(ensemble: Ensemble) -> Iterator[tuple[str, str, float]]:
    """Each member's name, the score's name with its direction if that is not evident, and its score."""
    title = _one_line(ensemble.score_name or "score")
    if ensemble.higher_is_better != higher_is_better(title):
        title += f" ({'higher' if ensemble.higher_is_better else 'lower'} is better)"
    scores = np.full(len(ensemble), np.nan) if ensemble.shown_scores is None else ensemble.shown_scores
    for name, score in zip(ensemble.names.tolist(), scores.tolist(), strict=True):
        yield _one_line(name), title, score


def _one_line(text: str) -> str:
    return " ".join(text.encode(errors="replace").decode().split())


def _remarks(ensemble: Ensemble) -> Iterator[bytes]:
    for name, title, score in labels(ensemble):
        scored = "" if math.isnan(score) else f"REMARK 999 SCORE {title} {score}\n"
        yield f"REMARK 999 NAME {name}\n{scored}".encode()


def write_pdb(ensemble: Ensemble, path: Path) -> None:
    """One model for each member. CONECT lines hold for a whole file, so they stay only if all agree."""
    bonds = set[bytes]()
    with path.open("wb") as file:
        for serial, model in enumerate(models(ensemble), 1):
            file.writelines((model.before, b"MODEL %8d\n" % serial, model.atoms, b"ENDMDL\n"))
            bonds.add(model.bonds if len(bonds) < 3 else b"")
        bonds.discard(b"")
        file.write(b"".join(bonds if len(bonds) == 1 else ()) + b"END\n")
