"""An ensemble in another format."""

import io
import os
import re
import tarfile
import tempfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from isal.igzip import IGzipFile

from foldsift.ensemble import Ensemble
from foldsift.errors import InputError
from foldsift.formats.parameters import FORMATS
from foldsift.formats.structures.layout import Layout
from foldsift.formats.structures.trajectory import writer
from foldsift.formats.writing.cif import write_cif
from foldsift.formats.writing.models import Template, models, write_pdb
from foldsift.formats.writing.originals import formats_of, originals
from foldsift.output import SCRATCH_PREFIX
from foldsift.threads import spans

_ALIASES = {"mmcif": "cif", "tgz": "tar.gz", "ent": "pdb"}
_UNSAFE_IN_FILE_NAME = re.compile(r"[^\w.+-]|^[.-]")


def export(ensemble: Ensemble, path: str | os.PathLike[str], format: str | None = None) -> list[Path]:
    """Write the members in one of `FORMATS`, by default the one that `path` ends in. Gives the files.

    A trajectory comes with its topology, as `NAME.top.pdb`.
    """
    path = Path(path)
    ending = next((known for known in (*FORMATS, *_ALIASES) if path.name.lower().endswith(f".{known}")), "")
    kind = (format or ending).lower()
    if (kind := _ALIASES.get(kind, kind)) not in FORMATS:
        raise InputError(
            f"{format or path.name}: not a format to export to. Use one of {', '.join(FORMATS)}."
        )
    if not len(ensemble.atoms) or not len(ensemble):
        raise InputError("The ensemble has no coordinates to export.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=path.parent) as scratch:
        _WRITERS[kind](ensemble, draft := Path(scratch, f"draft.{kind}"))
        draft.replace(path)
    if kind not in ("dcd", "xtc"):
        return [path]
    topology = path.with_suffix(".top.pdb")
    topology.write_bytes(Template(Layout.of(ensemble.atoms)).filled(ensemble[0].coordinates()[0]) + b"END\n")
    return [path, topology]


def unique_names(names: Sequence[str]) -> list[str]:
    """The first of each name stays, and the others get `_2`, `_3` and so on, skipping names in use."""
    taken, copies, unique = set(names), Counter[str](), []
    for name in names:
        copies[name] += 1
        while copies[name] > 1 and f"{name}_{copies[name]}" in taken:
            copies[name] += 1
        unique.append(f"{name}_{copies[name]}" if copies[name] > 1 else name)
        taken.add(unique[-1])
    return unique


def _member_files(ensemble: Ensemble) -> Iterator[tuple[str, bytes]]:
    """A member that was a file of its own comes back as that file."""
    short = (name.encode(errors="replace")[:200].decode(errors="ignore") for name in ensemble.names.tolist())
    names = unique_names([_UNSAFE_IN_FILE_NAME.sub("_", name) or "member" for name in short])
    if formats_of(ensemble) == {"cif"}:
        yield from (
            (f"{name}.cif", own.text) for name, own in zip(names, originals(ensemble), strict=True) if own
        )
        return
    for name, model in zip(names, models(ensemble), strict=True):
        if (own := model.original) and own.format in ("pdb", "cif") and not own.head:
            yield f"{name}.{own.format}", own.text
        else:
            yield f"{name}.pdb", model.before + model.atoms + model.bonds + b"END\n"


def _write_zip(ensemble: Ensemble, path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in _member_files(ensemble):
            info = zipfile.ZipInfo(name)
            info.external_attr = 0o100644 << 16
            archive.writestr(info, text, zipfile.ZIP_DEFLATED, 1)


def _write_tar(ensemble: Ensemble, path: Path) -> None:
    with (
        path.open("wb") as file,
        IGzipFile("", "wb", 1, file, 0) as packed,
        tarfile.open(mode="w|", fileobj=packed) as archive,
    ):
        for name, text in _member_files(ensemble):
            info = tarfile.TarInfo(name)
            info.size = len(text)
            archive.addfile(info, io.BytesIO(text))


def _write_trajectory(ensemble: Ensemble, path: Path) -> None:
    with writer(path) as file:
        for span in spans(len(ensemble), max(1, 2**22 // len(ensemble.atoms))):
            points, steps = ensemble[span].coordinates(), np.arange(span.start, span.stop)
            file.write(
                *((points / 10, steps.astype(np.float32), steps) if path.suffix == ".xtc" else (points,))
            )


def _write_npz(ensemble: Ensemble, path: Path) -> None:
    arrays: dict[str, Any] = {
        "ca": ensemble.ca,
        "names": ensemble.names,
        "sequence": Layout.of(ensemble.atoms).sequence,
    }
    if ensemble.scores is not None:
        direction = "higher" if ensemble.higher_is_better else "lower"
        arrays |= {
            "scores": ensemble.shown_scores,
            "score_name": ensemble.score_name or "score",
            "direction": direction,
        }
    if ensemble.weights is not None:
        arrays["weights"] = ensemble.weights
    np.savez(path, **arrays)


_WRITERS: dict[str, Callable[[Ensemble, Path], None]] = {
    "pdb": write_pdb,
    "cif": write_cif,
    "zip": _write_zip,
    "tar.gz": _write_tar,
    "dcd": _write_trajectory,
    "xtc": _write_trajectory,
    "npz": _write_npz,
}
