"""The models of an mmCIF file. As in PDB files, the names of a list of atoms are read only once."""

import re
from collections.abc import Iterator
from functools import partial

import gemmi
from isal.isal_zlib import crc32

from foldsift.arrays import Floats, Indices
from foldsift.formats.containers.files import File
from foldsift.formats.structures.atom_site import (
    LABELS,
    MEMBER_COLUMNS,
    MEMBERS,
    AtomTable,
    atom_tables,
    invalid,
)
from foldsift.formats.structures.layout import Layout, Site, protein
from foldsift.formats.structures.member import Context, Member, Method, model_name
from foldsift.formats.structures.periodic import box_edges

_CELL = ["length_a", "length_b", "length_c", "angle_alpha", "angle_beta", "angle_gamma"]
_RESIDUE_NUMBER = re.compile(r"(-?\d{1,9})(.?)")


def members(file: File, context: Context) -> Iterator[Member]:
    tables = atom_tables(text := file.read(), file.name)
    crc, position, alone = crc32(text), 0, len(tables) == len(tables[0].models) == 1
    own = {row[0]: row for row in _values(tables[0].block, MEMBERS, MEMBER_COLUMNS)}
    for table in tables:
        method, box = _method_and_box(table.block)
        for model in table.models:
            member = Member(model_name(file.name, position, alone), position, crc=crc, method=method, box=box)
            key = hash(table.rows.keys[model, 0].tobytes())
            layout = context.once(key, partial(_layout, table, model, file.name))
            if len(layout.columns):
                numbers = table.rows.numbers.take(model[layout.columns], axis=0)
                member.layout, member.points, member.b_factors = layout, numbers[:, :3], numbers[:, 3]
            else:
                member.fault = f"{file.name}: no amino acid with a CA atom."
            if row := own and own.get(table.number_of(model)):
                member.name, member.score = row[1] or member.name, context.own_score(row[2], row[3])
            yield member
            position += 1


def sites(file: File) -> list[Site]:
    """Every atom of the first model, solvent included, in the order of the file."""
    table = atom_tables(file.read(), file.name)[0]
    return list(_sites(table, table.models[0], file.name))


def _values(block: gemmi.cif.Block, category: str, columns: list[str]) -> Iterator[tuple[str, ...]]:
    """The rows of these columns, unquoted. What is missing is empty."""
    found = [list(map(gemmi.cif.as_string, block.find_values(category + column))) for column in columns]
    return zip(*(values or [""] * max(map(len, found)) for values in found), strict=False)


def _method_and_box(block: gemmi.cif.Block) -> tuple[Method, Floats | None]:
    experiment = " ".join(block.find_values("_exptl.method")).upper()
    if experiment.strip("?.") and "THEORETICAL" not in experiment and "MODEL" not in experiment:
        return Method.MEASURED, None
    if any(category.startswith("_ma_qa_metric") for category in block.get_mmcif_category_names()):
        return Method.PREDICTED, None
    group = gemmi.cif.as_string(block.find_value("_symmetry.space_group_name_H-M") or "")
    cell = " ".join(block.find_value(f"_cell.{name}") or "" for name in _CELL)
    return Method.UNKNOWN, box_edges(cell.encode()) if group in ("P 1", "P1", "") else None


def _layout(table: AtomTable, model: Indices, name: str) -> Layout:
    return protein(_sites(table, model, name))


def _sites(table: AtomTable, model: Indices, name: str) -> Iterator[Site]:
    """The author's labels come first, as in a PDB file."""
    try:
        text = b"data_" + table.loop + table.lines(model, 1)
        block = gemmi.cif.read_string(text.decode("latin-1").encode("ascii", "replace")).sole_block()
    except (ValueError, RuntimeError):
        block = gemmi.cif.Block("")
    if len(rows := list(_values(block, "_atom_site.", LABELS))) != len(model):
        raise invalid(name, "its atoms' names cannot be read")
    for group, chain, subchain, place, index, code, residue, component, atom, label, alternative in rows:
        number = _RESIDUE_NUMBER.match(place or index)
        yield Site(
            chain or subchain,
            int(number[1]) if number else 0,
            (code or (number[2] if number else ""))[:1].strip(),
            (residue or component).strip(),
            (atom or label).strip(),
            bool(alternative),
            group == "HETATM" if group else not index,
            hash(subchain),
        )
