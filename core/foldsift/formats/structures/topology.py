"""The file that names a trajectory's atoms: the one given, or the one that lies beside it."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from functools import partial

from foldsift.errors import InputError
from foldsift.formats.containers.files import File, folder_of, natural, stem, suffix, walk
from foldsift.formats.containers.streams import Damaged
from foldsift.formats.request import Request
from foldsift.formats.structures import mmcif, pdb
from foldsift.formats.structures.detection import detect
from foldsift.formats.structures.layout import Site
from foldsift.formats.structures.member import Context
from foldsift.formats.structures.records import records
from foldsift.formats.structures.trajectory import Topology, library_sites
from foldsift.sources import Source

_LIBRARY_FORMATS = ("gro", "psf", "prmtop", "parm7", "prm7", "mol2")
_MOST_TRIED = 10


def topology_of(trajectory: str, atoms: int | None, request: Request, context: Context) -> Topology:
    """The nearest that has this many atoms."""
    sources = [request.top] if request.top else request.structures

    def remoteness(name: str) -> tuple[object, ...]:
        elsewhere, other = folder_of(name) != folder_of(trajectory), stem(name) != stem(trajectory)
        return elsewhere, other, "top" not in stem(name).lower(), stem(name) == "native", natural(name)

    def read(name: str) -> Topology:
        with nullcontext() if request.top else suppress(Damaged):
            for file in walk(sources, name.__eq__):
                return Topology.of(name, _sites(file))
        return Topology.of(name, [])

    names = context.once("files", partial(_names, sources))
    candidates = [name for name in names if request.top or suffix(name) in ("pdb", "cif", *_LIBRARY_FORMATS)]
    tried = []
    for name in sorted(candidates, key=remoteness)[:_MOST_TRIED]:
        tried.append(found := context.once(("topology", name), partial(read, name)))
        if found.atoms and atoms in (None, found.atoms):
            return found
    if not tried:
        raise InputError(f"{trajectory}: a trajectory needs a topology. Give a PDB or GRO file with --top.")
    raise InputError(
        f"{trajectory} has {atoms} atoms, but {tried[0].name} has {tried[0].atoms}. "
        "Give a topology of the same atoms with --top."
    )


def _names(sources: Sequence[Source]) -> set[str]:
    """Of all files, none of which is opened."""
    names = set[str]()
    for _ in walk(sources, lambda name: bool(names.add(name))):  # type: ignore[func-returns-value]
        pass
    return names


def _sites(file: File) -> list[Site]:
    if (kind := suffix(file.name)) in _LIBRARY_FORMATS:
        return library_sites(file, kind)
    if (found := detect(file)) == "pdb":
        return pdb.sites(next(records(file, pdb.PDB)))
    if found == "cif":
        return mmcif.sites(file)
    raise Damaged(f"{file.name}: not a topology that can be read. Use PDB, mmCIF, GRO, PSF or PRMTOP.")
