"""What a file holds, from its content where that tells, and from its name where it does not."""

import re

from foldsift.formats.containers.files import File, suffix
from foldsift.formats.structures.trajectory import DESCRIBED, LOADED

_MAGIC = {b"\0\0\7\xcb": "xtc", b"\0\0\7\xe7": "xtc", b"\0\0\7\xc9": "trr", b"CDF\1": "nc", b"CDF\2": "nc"}
_TEXT = re.compile(
    rb"^(?:\xef\xbb\xbf|)(?:(?P<pdb>(?:ATOM |HETATM)[^\n]{14,50}?(?:\d\.\d|nan))"
    rb"|(?P<silent>SCORE: )|(?P<cif> *_atom_site\.))",
    re.MULTILINE,
)
_DECOY = re.compile(rb"\n(?:ANNOTATED_SEQUENCE:|[A-Za-z0-9+/]{49}| *\d+ +[A-Z] +-?\d)")
_FEATURES = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:[-+]?[\d.]+(?:[eE][-+]?\d+)?(?:[ \t]+|(?=[\r\n]|$))){14}(?:[\r\n]|$)"
)
_STRUCTURE_SUFFIXES = ("pdb", "ent", "cif", "mmcif", "silent", "xtc", "trr", "dcd")


def detect(file: File) -> str | None:
    """A format of structures; `features`, `npz`, `scores` or `json`; or None."""
    start, ending = file.start, suffix(file.name)
    if start[:4] in _MAGIC and ending not in LOADED:
        return _MAGIC[start[:4]]
    if b"CORD" in (start[4:8], start[8:12]):
        return "dcd"
    if ending == "npz" and start.startswith(b"PK"):
        return "npz"
    if start[:100].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        return "json" if ending == "json" else "scores"
    if ending == "cif" and b"\n_atom_site." in start:
        return "cif"
    marked = any(word in start for word in (b"ATOM", b"SCORE:", b"HETATM", b"_atom_site"))
    if marked and (found := _TEXT.search(start if b"\n" in start else start.replace(b"\r", b"\n"))):
        if found.lastgroup == "silent" and not _DECOY.search(start.replace(b"\r", b"\n", 200)):
            return "scores"
        return found.lastgroup
    if start and (ending in LOADED or ending in DESCRIBED):
        return ending
    if ending in ("cif", "mmcif") and file.rest:
        return "cif"
    return "features" if _FEATURES.match(start, 0, 1000) else None


def why_unread(file: File) -> str:
    """For a file that `detect` does not know."""
    if file.fault:
        return file.fault
    if not file.start.strip():
        return f"{file.name}: the file is empty."
    if file.start.startswith((b"\xff\xfe", b"\xfe\xff")):
        return f"{file.name}: the text is UTF-16. Save it as UTF-8."
    if file.start.startswith(b"version https://git-lfs"):
        return f"{file.name}: a Git LFS pointer, not the file itself. Run git lfs pull."
    return f"{file.name}: no atoms in any known format (Rosetta silent, PDB, mmCIF or a trajectory)."


def meant_as_structure(file: File) -> bool:
    """Whether an unknown file is a damaged member, as opposed to something unrelated."""
    return bool(file.fault) or suffix(file.name) in _STRUCTURE_SUFFIXES
