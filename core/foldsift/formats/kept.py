"""The kept members, in the format that they came in."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from foldsift.ensemble import Ensemble
from foldsift.errors import InputError
from foldsift.formats.containers.files import suffix, walk
from foldsift.formats.export import unique_names
from foldsift.formats.structures.detection import detect
from foldsift.formats.structures.pdb import PDB
from foldsift.formats.structures.records import records
from foldsift.formats.structures.trajectory import GROMACS, STREAMED, writer
from foldsift.formats.writing.cif import write_cif
from foldsift.formats.writing.models import write_pdb
from foldsift.formats.writing.originals import formats_of, original_frames, originals

_UNSAFE_IN_TAG = re.compile(r"\s|[^!-~]|^description$|^$")


def write_kept(ensemble: Ensemble, indices: ArrayLike, folder: Path) -> dict[str, Any]:
    """Write `reduced.*`, and give the `files` and the members that had to be `renamed`.

    Members of several formats, or of none, are written as PDB.
    """
    indices = np.asarray(indices)
    kept, renamed = ensemble[indices], []
    kind, *others = formats_of(kept)
    kind = "" if others else kind
    if kept.features is not None:
        files = [_write_features(kept, folder / "reduced.txt")]
    elif kind == "silent":
        tags = unique_names([_UNSAFE_IN_TAG.sub("_", name) for name in kept.names.tolist()])
        old = _write_silent(kept, tags, folder / "reduced.out")
        changes = zip(indices.tolist(), old, tags, strict=True)
        files = ["reduced.out"]
        renamed = [{"index": i, "name": was, "tag": tag} for i, was, tag in changes if was != tag]
    elif kind in STREAMED and (topology := _shared_topology(kept)):
        files = _write_frames(kept, kind, topology, folder)
    else:
        files = ["reduced.cif" if kind == "cif" else "reduced.pdb"]
        (write_cif if kind == "cif" else write_pdb)(kept, folder / files[0])
    return {"files": files, "renamed": renamed}


def _write_features(kept: Ensemble, path: Path) -> str:
    table = np.column_stack([kept.shown_scores, kept.lrmsd, kept.features])  # type: ignore[list-item]
    path.write_text("".join(" ".join(map(repr, row)) + "\n" for row in table.tolist()))
    return path.name


def _write_silent(kept: Ensemble, tags: Sequence[str], path: Path) -> list[str]:
    """Each record under its own header, changed only where its tag must be. Gives the tags that they had."""
    head, old = None, []
    with path.open("wb") as file:
        for name, tag, original in zip(kept.names.tolist(), tags, originals(kept), strict=True):
            assert original
            if original.head != head:
                file.write(head := original.head)
            text = original.text if original.text.endswith(b"\n") else original.text + b"\n"
            line = text[: text.index(b"\n")].rstrip()
            own = name.encode() if " " in name and line.endswith(name.encode()) else line.split()[-1]
            if own != tag.encode():
                text = re.sub(
                    rb"(?<=[ \t])%s(?=[ \t\r]*\n)" % re.escape(own), tag.replace("\\", "\\\\").encode(), text
                )
            file.write(text)
            old.append(own.decode(errors="replace"))
    return old


def _shared_topology(kept: Ensemble) -> tuple[str, bytes] | None:
    """Its suffix and contents, if the trajectories of all members have the same one."""
    names = {kept.reading["topologies"][source] for source in np.unique(kept.sources).tolist()}
    found = {}
    for file in walk(kept.inputs, names.__contains__):
        if (kind := detect(file)) == "pdb":
            found[file.name] = ("pdb", next(records(file, PDB)).text)
        else:
            found[file.name] = ("cif" if kind == "cif" else suffix(file.name), file.read())
    for name in names - found.keys():
        raise InputError(f"{name} has gone since it was read. Read the input again.")
    return found.popitem()[1] if len(set(found.values())) == 1 else None


def _write_frames(kept: Ensemble, kind: str, topology: tuple[str, bytes], folder: Path) -> list[str]:
    files = [f"reduced.{kind}", f"reduced.{topology[0]}"]
    with (folder / files[0]).open("wb") if kind in GROMACS else writer(folder / files[0]) as file:
        for arrays in original_frames(kept, kind):
            file.write(*arrays)
    (folder / files[1]).write_bytes(topology[1])
    return files
