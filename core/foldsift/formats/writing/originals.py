"""The members' own records, found again in the input and checked against what was read."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from isal.isal_zlib import crc32

from foldsift import progress
from foldsift.ensemble import Ensemble
from foldsift.errors import InputError
from foldsift.formats.containers.files import File, walk
from foldsift.formats.intake.pieces import TEXT_FORMATS
from foldsift.formats.structures.atom_site import atom_tables
from foldsift.formats.structures.detection import detect
from foldsift.formats.structures.records import records
from foldsift.formats.structures.trajectory import opened_frames

_TEXT = (*TEXT_FORMATS, "cif")


class Original(NamedTuple):
    format: str
    head: bytes
    """The earlier lines of its file that it needs."""
    text: bytes


def formats_of(ensemble: Ensemble) -> set[str]:
    """The formats that the members were read from. An empty name stands for those that were not read."""
    return (
        {""} if ensemble.records is None else set(np.unique(ensemble.records["format"]).astype(str).tolist())
    )


def _changed(source: str) -> InputError:
    return InputError(f"{source} has changed or gone since it was read. Read the input again.")


def originals(ensemble: Ensemble) -> Iterator[Original | None]:
    """Each member's text, in order, or None if it has none. Texts wait on disk for their turn."""
    if ensemble.records is None:
        yield from [None] * len(ensemble)
        return
    kinds = ensemble.records["format"].astype(str).tolist()
    wanted: dict[str, dict[tuple[int, int], list[int]]] = defaultdict(lambda: defaultdict(list))
    for member, key in enumerate(
        zip(ensemble.positions.tolist(), ensemble.records["crc"].tolist(), strict=True)
    ):
        if kinds[member] in _TEXT:
            wanted[str(ensemble.sources[member])][key].append(member)
    places = np.zeros((len(ensemble), 3), np.int64)
    with tempfile.TemporaryFile() as spool:
        for file in walk(ensemble.inputs if wanted else (), lambda name: bool(wanted.get(name))):
            for key, head, text in _texts(file, {position for position, _ in wanted[file.name]}):
                if members := wanted[file.name].pop(key, None):
                    places[members] = spool.tell(), len(head), len(text)
                    spool.writelines((head, text))
        for source in (source for source, missing in wanted.items() if missing):
            raise _changed(source)
        for member, (kind, (offset, head_size, size)) in enumerate(zip(kinds, places.tolist(), strict=True)):
            if member % 1000 == 0:
                progress.report("Writing structures", member, len(ensemble))
            spool.seek(offset)
            yield Original(kind, spool.read(head_size), spool.read(size)) if size else None


def _texts(file: File, positions: set[int]) -> Iterator[tuple[tuple[int, int], bytes, bytes]]:
    """The position and checksum, the head and the text of the structures at these positions."""
    if (kind := detect(file)) in TEXT_FORMATS:
        last = max(positions)
        for record in records(file, TEXT_FORMATS[kind]):
            if record.position in positions:
                head = record.head if record.position or kind == "silent" else b""
                yield (record.position, crc32(record.text)), head, record.text
            if record.position == last:
                return
    elif kind == "cif":
        tables = atom_tables(text := file.read(), file.name)
        models, crc = [(table, model) for table in tables for model in table.models], crc32(text)
        for position in sorted(positions.intersection(range(len(models)))):
            table, model = models[position]
            alone = text if len(models) == 1 else table.header + table.loop + table.lines(model, 1)
            yield (position, crc), b"", alone


def original_frames(ensemble: Ensemble, kind: str) -> Iterator[Sequence[Any]]:
    """The members' frames in order, solvent and box included, as the writer for `kind` takes them."""
    assert ensemble.records is not None
    firsts = ensemble.records["ordinal"] - ensemble.positions  # tells files of one name apart
    files, start = zip(ensemble.sources.tolist(), firsts.tolist(), strict=True), 0
    for (name, _), group in groupby(files):
        span = slice(start, start := start + len(list(group)))
        wanted = list(
            zip(ensemble.positions[span].tolist(), ensemble.records["crc"][span].tolist(), strict=True)
        )
        for file in (file for file in walk(ensemble.inputs, name.__eq__) if detect(file) == kind):
            with opened_frames(file, kind) as frames:
                if max(wanted)[0] < frames.count and frames.original(*wanted[-1]):
                    for position, checksum in wanted:
                        if not (frame := frames.original(position, checksum)):
                            raise _changed(name)
                        yield frame
                    break
        else:
            raise _changed(name)
