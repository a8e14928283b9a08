"""Members as the models of one mmCIF file: their own rows where they have some, else converted by gemmi."""

import math
from collections.abc import Iterable
from pathlib import Path

import gemmi

from foldsift.ensemble import Ensemble
from foldsift.errors import InputError
from foldsift.formats.structures.atom_site import MEMBER_COLUMNS, MEMBERS, atom_tables
from foldsift.formats.writing.models import Model, labels, models, structure_of
from foldsift.formats.writing.originals import formats_of, originals

_CONVERTED = (b"ATOM", b"HETATM", b"TER", b"CRYST1", b"EXPDTA")
_GROUPS = gemmi.MmcifOutputGroups(True, group_pdb=True, auth_all=True)


def write_cif(ensemble: Ensemble, path: Path) -> None:
    """Most programs read only one data block, so members whose columns differ are converted too."""
    own = (original.text for original in originals(ensemble) if original)
    if formats_of(ensemble) != {"cif"} or _write_blocks(ensemble, own, path) > 1:
        _write_blocks(ensemble, map(_converted, models(ensemble)), path)


def _write_blocks(ensemble: Ensemble, texts: Iterable[bytes], path: Path) -> int:
    """The first member's header, then everyone's atoms. Other columns start a new block. Gives the count."""
    blocks, loop = 0, None
    with path.open("wb") as file:
        for serial, text in enumerate(texts, 1):
            (table,) = atom_tables(text, str(ensemble.sources[serial - 1]))
            if table.loop != loop:
                table.block.name = f"models_from_{serial}"
                file.writelines((table.header, b"" if blocks else _member_table(ensemble), table.loop))
                blocks, loop = blocks + 1, table.loop
            file.write(table.lines(table.models[0], serial))
    return blocks


def _member_table(ensemble: Ensemble) -> bytes:
    block = gemmi.cif.Block("members")
    loop = block.init_loop(MEMBERS, MEMBER_COLUMNS)
    for serial, (name, title, score) in enumerate(labels(ensemble), 1):
        scored = [None, None] if math.isnan(score) else [title, score]
        loop.add_row(gemmi.cif.quote_list([serial, name, *scored]))
    return block.as_string().removeprefix("data_members").encode()


def _converted(model: Model) -> bytes:
    own = model.original
    structure = (
        structure_of(own.text) if own and own.format == "cif" else _from_pdb(model.before + model.atoms)
    )
    structure.name = "model"
    structure.setup_entities()
    structure.assign_label_seq_id(False)
    return structure.make_mmcif_block(_GROUPS).as_string().encode()


def _from_pdb(text: bytes) -> gemmi.Structure:
    lines = (line[:78].ljust(78) for line in text.splitlines() if line.startswith(_CONVERTED))
    try:
        structure = gemmi.read_pdb_string(b"\n".join(lines).decode("latin-1").encode("ascii", "replace"))
    except (ValueError, RuntimeError) as error:
        raise InputError(f"A member cannot be converted to mmCIF ({error}). Export it as PDB.") from None
    for chain in structure[0]:
        chain.name = chain.name or "A"
    return structure
