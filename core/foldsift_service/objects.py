"""Immutable objects: what a folder and an S3 bucket have in common."""

import hashlib
import os
import secrets
import shutil
import time
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from obstore.store import LocalStore, S3Store

FORMAT = "v1"
"""Every key starts with the version of the store's layout."""
CHUNK = 2**20
_PART = 8 * 2**20


class Stored(NamedTuple):
    key: str
    size: int
    sha256: str


def new_key(writer: str, attempt: int = 1) -> str:
    """A key for an upload or a task to write to. Nothing that a user has named is part of it."""
    return f"{FORMAT}/{writer}-{attempt}-{int(time.time())}-{secrets.token_hex(6)}"


def writer(key: str) -> str:
    return key.removeprefix(f"{FORMAT}/").partition("-")[0]


def begun(key: str) -> int:
    """SeaweedFS does not say when a multipart upload began, so its key does."""
    return int(key.split("-")[2])


class Objects:
    store: LocalStore | S3Store

    def put(self, key: str, path: Path) -> Stored:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        self._put(key, path)
        return Stored(key, path.stat().st_size, digest.hexdigest())

    async def receive(self, key: str, chunks: AsyncIterable[bytes], declared: int) -> Stored:
        """Streams chunks into the store, holding only a few. `declared` is their size, or 0 if unknown."""
        digest, size = hashlib.sha256(), 0

        async def counted() -> AsyncIterator[bytes]:
            nonlocal size
            async for chunk in chunks:
                digest.update(chunk)
                size += len(chunk)
                yield chunk

        # A stream takes S3 three requests, however short it is.
        content = b"".join([chunk async for chunk in counted()]) if 0 < declared <= CHUNK else counted()
        await self.store.put_async(key, content, chunk_size=_PART, max_concurrency=2)
        return Stored(key, size, digest.hexdigest())

    async def stream(self, key: str, start: int = 0) -> AsyncIterable[Any]:
        found = await self.store.get_async(key, options={"range": {"offset": start}} if start else {})
        return found.stream(CHUNK)

    def delete(self, keys: Iterable[str]) -> None:
        if keys := list(keys):
            self.store.delete(keys)

    def listing(self) -> Iterator[tuple[str, int, float]]:
        """Each object's key, size and time of writing."""
        for batch in self.store.list(FORMAT, chunk_size=1000):
            yield from ((item["path"], item["size"], item["last_modified"].timestamp()) for item in batch)

    def ping(self) -> None:
        self.store.list_with_delimiter("ping")

    def require_room(self, size: int) -> None:
        """Raises `StorageFull` where the store can tell that `size` more bytes would not fit."""

    def sync(self, key: str) -> None:
        """Returns once the object would survive a power cut."""

    def create(self) -> None:
        """Sets the store up, if it is new."""

    def fetch(self, stored: Stored, path: Path) -> None:
        """Makes the object appear at `path`, to be read only."""
        raise NotImplementedError

    def drop_partial(self, before: float) -> int:
        """Removes what killed writers left before that time, and counts it."""
        raise NotImplementedError

    def _put(self, key: str, path: Path) -> None:
        self.store.put(key, path, chunk_size=_PART, max_concurrency=4)


def sync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def link(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # some file systems have no hard links
        shutil.copyfile(source, target)
