"""Trajectories and their topologies. All but XTC and TRR are read by mdtraj."""

import ctypes
import os
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from isal.isal_zlib import crc32

from foldsift.arrays import Indices
from foldsift.errors import InputError
from foldsift.formats.containers.files import File, stem
from foldsift.formats.containers.streams import Damaged
from foldsift.formats.structures.gromacs import GromacsFrames
from foldsift.formats.structures.layout import Layout, Site, protein
from foldsift.formats.structures.member import CUT_SHORT, Member, Method, Run
from foldsift.formats.structures.periodic import edges
from foldsift.threads import spans

GROMACS = ("xtc", "trr")
STREAMED = (*GROMACS, "dcd", "nc")
"""Read a few frames at a time, and written back in the same format."""
LOADED = ("mdcrd", "crd", "lammpstrj", "xyz", "rst7", "restrt", "inpcrd", "ncrst")
"""Read in one go, with a topology."""
DESCRIBED = ("gro", "h5")
"""Read in one go. They name their own atoms."""
_CHUNK_ATOMS = 2**20
_alone = threading.RLock()
"""Warning filters and standard output belong to the whole process. mdtraj holds the GIL in any case."""


class Topology(NamedTuple):
    name: str
    atoms: int
    """How many it lists, solvent included."""
    layout: Layout

    @classmethod
    def of(cls, name: str, sites: list[Site]) -> Self:
        return cls(name, len(sites), protein(sites))

    def protein(self) -> Layout:
        if not len(self.layout.columns):
            raise Damaged(f"{self.name}: no amino acid with a CA atom.")
        return self.layout


@contextmanager
def library(name: str) -> Iterator[Any]:
    """mdtraj, with its faults put down to this file."""
    with _alone, warnings.catch_warnings(action="ignore"):
        import mdtraj

        try:
            yield mdtraj
        except InputError:
            raise
        except Exception as error:  # its readers raise anything from AssertionError to UnboundLocalError
            cause = " ".join(str(error).split())[:200]
            raise Damaged(f"{name}: cannot be read ({cause}). {CUT_SHORT}") from None


@contextmanager
def hushed() -> Iterator[None]:
    """mdtraj's C code announces each DCD file on standard output, where a command may be printing JSON."""
    flush = ctypes.CDLL(None).fflush
    with Path(os.devnull).open("wb") as void:
        flush(None)
        saved = os.dup(1)
        os.dup2(void.fileno(), 1)
        try:
            yield
        finally:
            flush(None)
            os.dup2(saved, 1)
            os.close(saved)


class LibraryFrames:
    """DCD and NetCDF, with the same methods as `GromacsFrames`."""

    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path, name
        with library(name) as mdtraj, hushed():
            self.handle = mdtraj.open(str(path))
            self.count, self.atoms = len(self.handle), self.handle.read(1)[0].shape[1]

    def run(self, positions: Sequence[int], columns: Indices) -> Run:
        if positions[-1] - positions[0] < len(positions):
            arrays = self._read(positions[0], len(positions))
        else:
            parts = zip(*(self._read(position, 1) for position in positions), strict=True)
            arrays = [None if part[0] is None else np.concatenate(part) for part in parts]
        checksums = [crc32(frame.tobytes()) for frame in arrays[0]]
        lengths, angles = arrays[-2:]
        boxes = None if lengths is None or angles is None else edges(lengths, angles)
        return Run(arrays[0], boxes, checksums, scale=1)

    def original(self, position: int, checksum: int) -> Sequence[Any] | None:
        """The frame as mdtraj's writer takes it, if it has this checksum."""
        arrays = self._read(position, 1)
        return arrays if crc32(arrays[0].tobytes()) == checksum else None

    def _read(self, first: int, count: int) -> Sequence[Any]:
        with library(self.name), hushed():
            self.handle.seek(first)
            arrays = self.handle.read(count)
        if len(arrays[0]) < count:
            raise Damaged(f"{self.name}: frame {first + len(arrays[0])} is incomplete. {CUT_SHORT}")
        return arrays


Frames = GromacsFrames | LibraryFrames


@contextmanager
def opened_frames(file: File, kind: str) -> Iterator[Frames]:
    """A trajectory in one of the `STREAMED` formats."""
    with file.on_disk(kind) as path:
        if kind in GROMACS:
            yield GromacsFrames(path, file.name)
            return
        frames = LibraryFrames(path, file.name)
        with frames.handle:
            promised = int.from_bytes(file.start[8:12], "little") if file.start[:8] == b"T\0\0\0CORD" else 0
            if frames.count < promised:
                raise Damaged(f"{file.name}: ends after {frames.count} of {promised} frames. {CUT_SHORT}")
            yield frames


def streamed_members(
    frames: Frames, layout: Layout, stride: int, first: int = 0, stop: int | None = None
) -> Iterator[Member]:
    positions = range(-(-first // stride) * stride, stop or frames.count, stride)
    for span in spans(len(positions), max(1, _CHUNK_ATOMS // frames.atoms)):
        with np.errstate(all="ignore"):  # a number that overflows is refused later
            run = frames.run(positions[span], layout.columns)
        for member in _members(frames.name, positions[span], layout, run):
            member.span = min(stride, frames.count - member.position)
            yield member


def _members(name: str, positions: range, layout: Layout, run: Run) -> Iterator[Member]:
    base, points = stem(name), run.points.take(layout.columns, axis=1)
    with np.errstate(all="ignore"):
        points *= run.scale
        boxes = [None] * len(points) if run.boxes is None else run.boxes * run.scale
    for position, own, box, crc in zip(positions, points, boxes, run.checksums, strict=True):
        yield Member(f"{base}_{position}", position, layout, own, crc, method=Method.SIMULATED, box=box)


def loaded_members(file: File, kind: str, topology: Topology | None) -> Iterator[Member]:
    """The frames of a format that mdtraj reads in one go. Those that name their atoms need no `topology`."""
    with File(file.name, data := file.read()).on_disk(kind) as path, library(file.name) as mdtraj:
        frames = mdtraj.load(str(path), **({"top": _anonymous(mdtraj, topology.atoms)} if topology else {}))
    layout = (topology or Topology.of(file.name, _sites(frames.topology))).protein()
    run = Run(frames.xyz, frames.unitcell_vectors, [crc32(data)] * len(frames), scale=10)
    for member in _members(file.name, range(len(frames)), layout, run):
        member.name = member.name if len(frames) > 1 else stem(file.name)
        yield member


def _anonymous(mdtraj: Any, atoms: int) -> Any:
    topology = mdtraj.Topology()
    residue = topology.add_residue("UNK", topology.add_chain())
    for _ in range(atoms):
        topology.add_atom("X", None, residue)
    return topology


def library_sites(file: File, kind: str) -> list[Site]:
    """Every atom of a topology in one of mdtraj's formats."""
    with file.on_disk(kind) as path, library(file.name) as mdtraj:
        return _sites(mdtraj.load_topology(str(path)))


def _sites(topology: Any) -> list[Site]:
    """Formats without chains show where one ends only by its second terminal oxygen."""
    sites, ends = [], 0
    for residue in topology.residues:
        chain, segment = (residue.chain.chain_id or "").strip(), ends + residue.chain.index
        atoms = [atom.name for atom in residue.atoms]
        sites += [Site(chain, residue.resSeq, "", residue.name, atom, segment=segment) for atom in atoms]
        ends += not {"OXT", "OT2", "OC2", "O2"}.isdisjoint(atoms) and "CA" in atoms
    return sites


@contextmanager
def writer(path: Path) -> Iterator[Any]:
    """mdtraj's writer for the path's format. The same frames give the same bytes."""
    with _alone, warnings.catch_warnings(action="ignore"):
        import mdtraj

        with mdtraj.open(str(path), "w") as handle:
            yield handle
    if path.suffix == ".dcd":
        with path.open("r+b") as file:
            file.seek(180)  # the second title line holds the time of writing
            file.write(b"REMARKS Written by foldsift".ljust(80))
