"""XTC and TRR files, which are frames end to end. mdtraj's readers may crash on a damaged one."""

import struct
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from isal.isal_zlib import crc32

from foldsift.arrays import Coordinates, Indices
from foldsift.formats.containers.streams import Damaged
from foldsift.formats.structures import xtc
from foldsift.formats.structures.member import CUT_SHORT, Run, as_array

_TRR_MAGIC = 1993
_HEADER_BYTES = 96


class _Frame(NamedTuple):
    """What a frame's header says. Places are in bytes from its start."""

    atoms: int
    length: int
    box: int
    points: int
    """0 if there are none, as in a frame of only velocities or forces."""
    real: str = ">f4"
    compressed: bool = False


class GromacsFrames:
    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name, status = path, name, path.stat()
        self.atoms, self._places = _index(path.resolve(), name, status.st_size, status.st_mtime_ns)
        self.count = len(self._places)

    def run(self, positions: Sequence[int], columns: Indices) -> Run:
        """The frames, as far as the last of these atoms."""
        points = np.empty((len(positions), columns.max() + 1, 3), np.float32)
        boxes, checksums = np.zeros((len(positions), 9)), []
        for i, data in enumerate(self._read(positions)):
            if (frame := self._decode(positions[i], data, points[i])).box:
                boxes[i] = np.frombuffer(data, frame.real, 9, frame.box)
            checksums.append(crc32(data))
        return Run(points, boxes.reshape(-1, 3, 3), checksums, scale=10)

    def original(self, position: int, checksum: int) -> tuple[bytes] | None:
        """The frame's bytes, if it has this checksum. Some stored ensembles hold that of its coordinates."""
        (data,) = self._read([position])
        if crc32(data) != checksum:
            self._decode(position, data, points := np.empty((self.atoms, 3), np.float32))
            if crc32(points.data) != checksum:
                return None
        return (data,)

    def _read(self, positions: Sequence[int]) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            for start, length in self._places[positions].tolist():
                file.seek(start)
                yield file.read(length)

    def _decode(self, position: int, data: bytes, out: Coordinates) -> _Frame:
        """Fills `out` with the first atoms, in nm."""
        frame = _frame(data)
        if not frame or (
            frame.compressed and not xtc.unpack(as_array(data + xtc.PADDING), frame.points, out)
        ):
            raise Damaged(f"{self.name}: frame {position} is damaged. Copy the file again.")
        if not frame.compressed:
            out[:] = np.frombuffer(data, frame.real, out.size, frame.points).reshape(-1, 3)
        return frame


@lru_cache(2)
def _index(path: Path, name: str, size: int, modified: int) -> tuple[int, Indices]:
    """The number of atoms, and the start and length of each frame that has coordinates."""
    places, at, atoms = list[int](), 0, 0
    with path.open("rb", 0) as file:
        while at < size:
            file.seek(at)
            frame = _frame(file.read(_HEADER_BYTES).ljust(_HEADER_BYTES, b"\0"))
            if not frame or atoms not in (0, frame.atoms) or at + frame.length > size:
                raise Damaged(f"{name}: frame {len(places) // 2} is incomplete or damaged. {CUT_SHORT}")
            places += (at, frame.length) if frame.points else ()
            at, atoms = at + frame.length, frame.atoms
    if not places:
        raise Damaged(f"{name}: no frame has coordinates. Was nstxout 0?")
    return atoms, np.reshape(places, (-1, 2))


def _frame(header: bytes) -> _Frame | None:
    """None unless the header is sound."""
    magic, atoms = struct.unpack_from(">II", header)
    if magic == _TRR_MAGIC:
        return _trr_frame(header)
    if magic not in xtc.SIZE_FIELDS or not atoms:
        return None
    if atoms <= xtc.MOST_PLAIN_ATOMS:
        return _Frame(atoms, xtc.START + 12 * atoms, xtc.BOX, xtc.START)
    size = int.from_bytes(header[field := xtc.SIZE_FIELDS[magic]])
    frame = _Frame(atoms, field.stop + -(-size // 4) * 4, xtc.BOX, field.stop, compressed=True)
    return frame if atoms <= 8 * size else None


def _trr_frame(header: bytes) -> _Frame | None:
    """The header gives the size of each array, in single or double precision, or 0 if it is left out."""
    box, virial, pressure, *vectors, atoms = struct.unpack_from(">32x3I8x4I", header)
    real = max(vectors) // (3 * atoms) if atoms and any(vectors) else box // 9
    if not atoms or real not in (4, 8) or box not in (0, 9 * real) or set(vectors) - {0, 3 * atoms * real}:
        return None
    first = 76 + 2 * real
    points = first + box + virial + pressure
    return _Frame(atoms, points + sum(vectors), first if box else 0, points if vectors[0] else 0, f">f{real}")
