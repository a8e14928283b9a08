"""The files in folders, archives and compressed streams, all seen in one way."""

import io
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from foldsift.errors import InputError
from foldsift.formats.containers import archives
from foldsift.formats.containers.archives import Entry
from foldsift.formats.containers.streams import Damaged, Meter, compression, inflated, read_whole, window
from foldsift.sources import Source

CHUNK = 2**22
STORED = re.compile(r"(^|/)ensemble/(members\.npz$|blocks/[^/]*\.npy$|inputs/\d+(/|$))")
"""The arrays and inputs of a stored ensemble, which are taken as they are."""
_MAX_NESTING = 2
_PACKED = r"(\.(gz|bz2|xz|zst))?$"
_SUFFIX = re.compile(r"\.([a-z0-9]+)" + _PACKED)
_KNOWN = re.compile(
    r"(\.(pdb\d*|ent|cif|mmcif|out|silent|xtc|trr|dcd|nc|gro|mdcrd|xyz|lammpstrj|npz|txt))?" + _PACKED,
    re.IGNORECASE,
)
_INSIDE_ARCHIVE = re.compile(archives.SUFFIX.pattern.replace("$", "/"), re.IGNORECASE)
_DIGITS = re.compile(r"\d+")

Filter = Callable[[str], bool]


@dataclass(slots=True)
class File:
    """Decompressed contents, good until the next file is opened."""

    name: str
    start: bytes
    """The first `CHUNK` bytes."""
    rest: IO[bytes] | None = None
    path: Path | None = None
    """Where a long file lies on disk just as it is."""
    fault: str | None = None
    layers: int = 0
    """The archives around it within its input, and 1 if it is compressed."""

    def read(self) -> bytes:
        if self.fault:
            raise Damaged(self.fault)
        return read_whole(self.rest, self.name, self.start) if self.rest else self.start

    def place(self, path: Path) -> Path:
        """Make the contents appear at `path`, as a link if they lie on disk already."""
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if self.path:
                path.symlink_to(self.path.resolve())
            else:
                with path.open("wb") as copy:
                    copy.write(self.start)
                    shutil.copyfileobj(self.rest or io.BytesIO(), copy, CHUNK)
        except (FileExistsError, NotADirectoryError, IsADirectoryError):
            raise InputError(
                f"{self.name}: is both a file and a folder in its archive. Pack it again."
            ) from None
        return path

    @contextmanager
    def on_disk(self, ending: str) -> Iterator[Path]:
        """For libraries that read only from disk, and tell a format by its suffix."""
        with TemporaryDirectory() as folder:
            yield self.place(Path(folder, f"file.{ending}"))


def suffix(name: str) -> str:
    """`pdb` for `a.PDB.gz`."""
    return found[1] if (found := _SUFFIX.search(name.lower(), max(0, len(name) - 16))) else ""


def stem(name: str) -> str:
    """A file's name without its folder, and without the suffixes of structures and compression."""
    base = name[name.rfind("/") + 1 :]
    return base[: _KNOWN.search(base, max(1, len(base) - 12)).start()]  # type: ignore[union-attr]


def unpacked_name(name: str) -> str:
    """Where a file would lie, without the suffixes of its archives and its compression."""
    return re.sub(_PACKED, "", _INSIDE_ARCHIVE.sub("/", name))


def folder_of(name: str) -> str:
    """With its closing slash, or empty."""
    return name[: name.rfind("/") + 1]


def natural(name: str) -> tuple[str, str]:
    """A sort key under which `model_2` comes before `model_10`, and an archive's files keep their order."""
    name = name[: inside.start()] if (inside := _INSIDE_ARCHIVE.search(name)) else name
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), name), name


def entries(source: Source) -> list[Entry]:
    """The parts of an input that can be opened on their own. A compressed tar is one part."""
    path = source.fetch()
    try:
        if path.is_dir():
            return list(_folder_entries(str(path), source.name))
        if not path.is_file():
            raise InputError(f"{source.name}: not a regular file. Save it to disk first.")
        with path.open("rb") as stream:
            if archives.is_tar(stream.peek()):
                return list(archives.tar_entries(stream, source.name))
            if archives.is_zip(stream.peek(), source.name):
                return archives.zip_entries(stream, source.name)
        return [Entry(source.name, path.stat().st_size)]
    except OSError as error:
        raise InputError(f"{source.name}: cannot be read ({error.strerror}).") from None


def _folder_entries(root: str, name: str, within: str = "", above: tuple[int, ...] = ()) -> Iterator[Entry]:
    with os.scandir(f"{root}/{within}") as listing:
        found = sorted(listing, key=lambda item: item.name)
    for item in found:
        path = within + item.name
        if item.is_file() or (item.is_symlink() and not item.is_dir()):
            label = f"{name}/{path}".encode(errors="replace").decode()
            yield Entry(label, item.stat(follow_symlinks=item.is_file()).st_size, path)
        elif item.is_dir() and not item.name.startswith(".") and item.stat().st_ino not in above:
            yield from _folder_entries(root, name, path + "/", (*above, item.stat().st_ino))


def opened(source: Source, parts: Iterable[Entry], wanted: Filter = bool) -> Iterator[File]:
    """The wanted files in these parts of an input, in the order in which they are stored."""
    root = source.fetch()
    with ExitStack() as stack:
        whole = None if root.is_dir() else stack.enter_context(root.open("rb"))
        for entry in parts:
            if not (wanted(entry.name) or entry.name == source.name or archives.SUFFIX.search(entry.name)):
                continue
            if whole:
                own = root if entry.name == source.name else None
                yield from _within(whole, entry, wanted, None, 0, own)
                continue
            try:
                stream = open(path := f"{root}/{entry.path}", "rb", 0)  # noqa: SIM115, PTH123  (Path is slow here)
            except OSError as error:
                yield File(entry.name, b"", fault=f"{entry.name}: cannot be read ({error.strerror}).")
                continue
            with stream:
                yield from _within(stream, entry, wanted, None, 0, Path(path) if entry.size > CHUNK else None)


def walk(sources: Sequence[Source], wanted: Filter) -> Iterator[File]:
    for source in sources:
        yield from opened(source, entries(source), wanted)


def _within(
    holder: IO[bytes], entry: Entry, wanted: Filter, meter: Meter | None, depth: int, path: Path | None = None
) -> Iterator[File]:
    """The file that an entry is, or the files that it holds."""
    name, sealed = entry.name, "ensemble/inputs/" in entry.name and STORED.search(entry.name)
    try:
        stream, layers = _stored_bytes(holder, entry, meter), depth
        if not sealed and (method := compression(_peek(stream))):
            meter, path, layers = meter or Meter(stream), None, depth + 1
            stream = inflated(stream, name, method, meter, ahead=entry.size >= CHUNK)
        with stream:
            start = _peek(stream)
            if not sealed and (archives.is_tar(start) or archives.is_zip(start, name)):
                yield from _unpacked(stream, name, wanted, meter, depth + 1)
            elif wanted(name):
                long = len(start := stream.read(CHUNK)) == CHUNK
                yield File(name, start, stream if long else None, path if long else None, layers=layers)
    except Damaged as fault:
        if archives.SUFFIX.search(name):
            raise
        yield File(name, b"", fault=str(fault))


def _stored_bytes(holder: IO[bytes], entry: Entry, meter: Meter | None) -> IO[bytes]:
    if entry.packing:
        return archives.unzipped(holder, entry, meter)
    if holder.seekable():
        holder.seek(entry.offset)
    return io.BytesIO(holder.read(entry.size)) if entry.size < CHUNK else window(holder, entry.size)


def _unpacked(
    stream: IO[bytes], name: str, wanted: Filter, meter: Meter | None, depth: int
) -> Iterator[File]:
    if depth > _MAX_NESTING:
        raise InputError(f"{name}: archives are nested too deeply. Unpack the outer one.")
    if archives.is_tar(_peek(stream)):
        parts: Iterable[Entry] = archives.tar_entries(stream, name)
    else:
        stream = stream if stream.seekable() else io.BytesIO(read_whole(stream, name))
        parts = archives.zip_entries(stream, name)
    for part in parts:
        if wanted(part.name) or archives.SUFFIX.search(part.name):
            yield from _within(stream, part, wanted, meter, depth)
    while not stream.seekable() and stream.read(CHUNK):  # the checksum comes last
        pass


def _peek(stream: IO[bytes]) -> bytes:
    return stream.getvalue() if isinstance(stream, io.BytesIO) else stream.peek(512)  # type: ignore[attr-defined]
