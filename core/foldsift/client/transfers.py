"""Streams files to a server and back, in constant memory."""

import hashlib
import os
import tarfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

from foldsift import progress
from foldsift.client.connection import Connection, ServerError
from foldsift.errors import InputError
from foldsift.sources import Source
from foldsift.threads import each, limited_to

T = TypeVar("T")
R = TypeVar("R")
_CHUNK = 2**18
"""Larger buffers come fresh from the kernel each time, which costs more than hashing them."""
_MANY, _AT_ONCE = 50, 4


def for_each(request: Callable[[T], R], items: Sequence[T], activity: str) -> list[R]:
    """A few requests go in turn, and show their own progress. Many go side by side, and are counted."""
    if len(items) < _MANY:
        return list(map(request, items))
    with limited_to(_AT_ONCE):
        return each(request, items, activity)


def upload(connection: Connection, source: Source, shared: bool = False) -> str:
    """A folder goes as a tar archive, which is made on the way."""
    if (path := source.fetch()).is_dir():
        name, (size, chunks) = f"{source.name}.tar", _packed(source)
    else:
        name, size, chunks = source.name, path.stat().st_size, partial(_read, path)

    def send() -> str:
        return connection.once(
            "POST",
            "/v1/uploads",
            params={"filename": os.fsencode(name).decode(errors="replace"), "shared": shared},
            headers={"Content-Length": str(size)},
            content=_reported(_whole(chunks(), size, source.name), f"Uploading {source.name}", size),
        )["id"]

    return connection.repeated(send)


def download(connection: Connection, url: str, path: Path, **query: Any) -> None:
    def receive() -> None:
        with _body(connection, url, query) as chunks, path.open("wb") as file:
            file.writelines(chunks)

    connection.repeated(receive)


def download_results(connection: Connection, url: str, files: list[dict[str, Any]], folder: Path) -> None:
    """A job's listed files, from its archive. After an outage it goes on from the last whole one."""
    missing, query = {file["name"]: file for file in files}, {"after": ""}

    def receive() -> None:
        with _body(connection, url, query, sum(file["size"] for file in missing.values())) as chunks:
            stream: Any = SimpleNamespace(read=lambda _: next(chunks, b""))
            with tarfile.open(fileobj=stream, mode="r|") as archive:
                for entry in archive:
                    _save(archive.extractfile(entry), missing[entry.name], folder)
                    query["after"] = missing.pop(entry.name)["name"]

    try:
        connection.repeated(receive)
    except tarfile.ReadError as error:
        raise ServerError(f"The results arrived damaged: {error}.") from None
    if missing:
        raise ServerError(f"The results arrived without {min(missing)}.")


def _save(content: Any, file: dict[str, Any], folder: Path) -> None:
    if (name := Path(file["name"])).is_absolute() or ".." in name.parts:
        raise ServerError(f"The server named a file outside the output: {file['name']!r}.")
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256()
    with (folder / name).open("wb") as copy:
        while chunk := content.read(_CHUNK):
            digest.update(chunk)
            copy.write(chunk)
    if digest.hexdigest() != file["sha256"]:
        raise ServerError(f"{name} arrived damaged: it does not match its checksum.")


@contextmanager
def _body(
    connection: Connection, url: str, query: dict[str, Any], size: int = 0
) -> Iterator[Iterator[bytes]]:
    with connection.http.stream("GET", url, params=query, timeout=3600) as response:
        size = int(connection.checked(response).headers.get("content-length", size))
        yield _reported(response.iter_bytes(), "Downloading", size)


def _packed(folder: Source) -> tuple[int, Callable[[], Iterator[bytes]]]:
    """The size and chunks of an archive of the files that a local run would look at."""
    from foldsift.formats.containers.files import entries

    root, members = folder.fetch(), []
    for entry in entries(folder):
        member, path = tarfile.TarInfo(f"{root.name}/{entry.path}"), root / entry.path
        member.size = entry.size if path.exists() else 0  # a broken link is reported, as an empty file
        members.append((member.tobuf(), path, member.size, bytes(-member.size % tarfile.BLOCKSIZE)))
    end = bytes(2 * tarfile.BLOCKSIZE)

    def pieces() -> Iterator[bytes]:
        for header, path, size, padding in members:
            yield header
            yield from _whole(_read(path) if size else (), size, path.name)
            yield padding
        yield end

    total = sum(len(header) + size + len(padding) for header, _, size, padding in members) + len(end)
    return total, lambda: _in_large_chunks(pieces())


def _read(path: Path) -> Iterator[bytes]:
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(_CHUNK):
            yield chunk


def _in_large_chunks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    chunk = bytearray()
    for piece in pieces:
        chunk += piece
        if len(chunk) >= _CHUNK:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)


def _reported(chunks: Iterable[bytes], activity: str, total: int) -> Iterator[bytes]:
    done = 0
    for chunk in chunks:
        progress.report(activity, min(done := done + len(chunk), total), total)
        yield chunk


def _whole(chunks: Iterable[bytes], size: int, name: str) -> Iterator[bytes]:
    for chunk in chunks:
        if (size := size - len(chunk)) < 0:
            break
        yield chunk
    if size:
        raise InputError(f"{name} changed while it was being sent. Is a run still writing to it?")
