"""The stored ensemble: `ensemble/` in a job's files or in an output folder."""

import json
import os
import shutil
import tempfile
import weakref
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from foldsift.arrays import Coordinates
from foldsift.ensemble import Atoms, Block, Ensemble, Skipped
from foldsift.errors import InputError
from foldsift.formats import MANIFEST
from foldsift.sources import Source

VERSION = 1
_MEMBERS = "ensemble/members.npz"
_FACTS = ("score_name", "higher_is_better", "passed_over", "notes", "origin", "reading")
_ARRAYS = ("names", "sources", "positions", "scores", "weights", "features", "lrmsd", "records")
_INDICES = ("rows", "columns", "members")
_SCRATCH = "foldsift-scratch-"


class Folder(Mapping[str, Path]):
    """The files under a folder, by relative name."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __getitem__(self, name: str) -> Path:
        if ".." in name.split("/") or name.startswith("/") or not (self.path / name).exists():
            raise KeyError(name)
        return self.path / name

    def __iter__(self) -> Iterator[str]:
        return (file.relative_to(self.path).as_posix() for file in self.path.rglob("*") if not file.is_dir())

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Scratch(Folder):
    """A temporary folder that lasts while anything refers to it."""

    def __init__(self) -> None:
        super().__init__(Path(tempfile.mkdtemp(prefix=_SCRATCH)))
        weakref.finalize(self, _remove, self.path, os.getpid())


def _remove(path: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(path, ignore_errors=True)


@dataclass(frozen=True)
class Mapped:
    """Loads `size` members of `atoms` atoms, from `offset` atoms into a file of coordinates."""

    files: Mapping[str, Path]
    name: str
    offset: int
    size: int
    atoms: int
    in_place: bool = False
    """Whether the file is already where the ensemble will be saved."""

    def __call__(self) -> Coordinates:
        try:
            points = np.load(self.files[self.name], mmap_mode="r").reshape(-1, 3)
            return np.asarray(points[self.offset :][: self.size * self.atoms]).reshape(self.size, -1, 3)
        except (KeyError, ValueError, EOFError):
            raise InputError(f"{self.name} is missing or damaged. Import the structures again.") from None


def block_name(shard: int | str) -> str:
    return f"ensemble/blocks/{shard}.npy"


def save_block(coordinates: Coordinates, out: Path, shard_number: int | str) -> None:
    path = out / block_name(shard_number)
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, np.ascontiguousarray(coordinates, np.float32))


class GrowingBlock:
    """A shard's file of coordinates, written a batch at a time. Batches may differ in their atoms."""

    def __init__(self, out: Path, shard_number: int) -> None:
        self.name, self.atoms = block_name(shard_number), 0
        self.path = out / self.name

    def append(self, coordinates: Coordinates) -> int:
        """Gives the batch's offset, in atoms."""
        offset, self.atoms = self.atoms, self.atoms + coordinates.size // 3
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("r+b" if offset else "wb") as file:
            # NumPy pads the header so that it keeps its length as the first axis grows.
            header = {"descr": coordinates.dtype.str, "fortran_order": False, "shape": (self.atoms, 3)}
            np.lib.format.write_array_header_1_0(file, header)
            file.seek(0, os.SEEK_END)
            file.write(coordinates.data)
        return offset


def stored_block(
    files: Mapping[str, Path], shard_number: int, size: int, atoms: int, first_member: int
) -> Block:
    """The block that a shard of this job saved, which `save_ensemble` neither copies nor fetches."""
    load = Mapped(files, block_name(shard_number), 0, size, atoms, in_place=not isinstance(files, Scratch))
    return Block(load, np.arange(size), np.arange(atoms), np.arange(size) + first_member)


def save_ensemble(ensemble: Ensemble, out: Path) -> None:
    """Write `out/ensemble/`. The inputs are linked, so that their records can be given back later."""
    (out / "ensemble").mkdir(parents=True, exist_ok=True)
    blocks = list(_placed(ensemble, out))
    arrays = {name: values for name in _ARRAYS if (values := getattr(ensemble, name)) is not None}
    arrays |= {f"atom_{column.name}": getattr(ensemble.atoms, column.name) for column in fields(Atoms)}
    for name in _INDICES:
        arrays[name] = np.concatenate(
            [[], *(getattr(b, name) for _, b in blocks)], dtype="i4", casting="unsafe"
        )
    np.savez(out / _MEMBERS, allow_pickle=False, **arrays)
    for number, source in enumerate(ensemble.inputs):
        _keep(source, out / f"ensemble/inputs/{number}")
    manifest = {
        "version": VERSION,
        "members": len(ensemble),
        "residues": len(ensemble.atoms.ca),
        **{name: getattr(ensemble, name) for name in _FACTS},
        "skipped": [asdict(skipped) for skipped in ensemble.skipped],
        "inputs": [{"name": source.name, "sha256": source.checksum()} for source in ensemble.inputs],
        "blocks": [[at.name, at.offset, at.size, at.atoms, len(block.rows)] for at, block in blocks],
    }
    (out / MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")


def _placed(ensemble: Ensemble, out: Path) -> Iterator[tuple[Mapped, Block]]:
    if all(isinstance(block.load, Mapped) and block.load.in_place for block in ensemble.blocks):
        yield from ((block.load, block) for block in ensemble.blocks)  # type: ignore[misc]
        return
    for number, piece in enumerate(ensemble.pieces()):
        save_block(piece.take(), out, f"copy-{number}")
        at = Mapped({}, block_name(f"copy-{number}"), 0, len(piece.rows), len(ensemble.atoms))
        yield at, Block(at, np.arange(at.size), np.arange(at.atoms), piece.members)


def _keep(source: Source, link: Path) -> None:
    try:
        path = source.fetch().resolve()
    except InputError:
        return  # a pooled ensemble whose own inputs are gone still has its coordinates
    link.parent.mkdir(exist_ok=True)
    if any(part.startswith(_SCRATCH) for part in path.parts):
        (shutil.copytree if path.is_dir() else shutil.copyfile)(path, link)
    else:
        link.symlink_to(path)


def open_ensemble(files: Mapping[str, Path], in_place: bool = False) -> Ensemble:
    """The ensemble among these files. Coordinates and inputs are looked up only when they are used.

    With `in_place`, it will be saved among the same files, so its coordinates need no copy.
    """
    try:
        manifest = json.loads(files[MANIFEST].read_bytes())
        if manifest["version"] == VERSION:
            with files[_MEMBERS].open("rb") as file, np.load(file) as arrays:
                return _opened(files, manifest, dict(arrays), in_place)
    except (KeyError, ValueError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(
            "The stored ensemble is incomplete or damaged. Import the structures again."
        ) from None
    raise InputError(
        f"The ensemble is stored in format {manifest['version']}, not {VERSION}. Upgrade foldsift."
    )


def _opened(
    files: Mapping[str, Path], manifest: dict[str, Any], arrays: dict[str, Any], in_place: bool
) -> Ensemble:
    atoms = Atoms(*(arrays[f"atom_{column.name}"] for column in fields(Atoms)))
    columns = arrays["columns"].reshape(len(manifest["blocks"]), len(atoms))
    blocks, start = [], 0
    for (name, offset, size, width, used), own in zip(manifest["blocks"], columns, strict=True):
        span = slice(start, start := start + used)
        load = Mapped(files, name, offset, size, width, in_place)
        blocks.append(Block(load, arrays["rows"][span], own, arrays["members"][span]))
    inputs = [
        Source(given["name"], partial(_input, files, number, given["name"]), partial(str, given["sha256"]))
        for number, given in enumerate(manifest["inputs"])
    ]
    return Ensemble(
        atoms,
        blocks,
        skipped=[Skipped(**skipped) for skipped in manifest["skipped"]],
        inputs=inputs,
        **{name: manifest[name] for name in _FACTS},
        **{name: arrays[name] for name in _ARRAYS if name in arrays},
    )


def _input(files: Mapping[str, Path], number: int, name: str) -> Path:
    key = f"ensemble/inputs/{number}"
    # A folder is not a file of the job: it lies beside the manifest.
    path = files[key] if key in files else files[MANIFEST].parent / "inputs" / str(number)
    if not path.exists():
        raise InputError(f"{name} has moved or gone since it was imported. Import it again.")
    return path
