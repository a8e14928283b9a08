"""Objects in S3."""

import asyncio
import fcntl
import hashlib
import os
import time
from collections.abc import AsyncIterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from obstore.exceptions import GenericError
from obstore.store import S3Store

from foldsift_service.errors import StorageFull
from foldsift_service.objects import CHUNK, FORMAT, Objects, Stored, begun, link, sync_path
from foldsift_service.settings import Settings

_REFUSED = "500 Internal Server Error"
_PROBE = "probe"
_SLOWEST_DOWNLOAD = 10**7
"""Bytes a second."""


class Bucket(Objects):
    """A cache keeps the objects used last. Tasks hold hard links, so eviction takes nothing from them."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._room = settings, 0
        self._cache = settings.data.absolute() / "cache"
        self._cache.mkdir(mode=0o700, exist_ok=True)
        self._turns = settings.data.absolute() / "cache-locks"
        self._turns.mkdir(mode=0o700, exist_ok=True)
        config: Any = {
            "region": settings.s3_region,
            "unsigned_payload": True,  # each object has a checksum of its own, which readers verify
            "endpoint": settings.s3_endpoint,
            "access_key_id": settings.s3_access_key,
            "secret_access_key": settings.s3_secret_key,
        }
        self.store = S3Store(
            settings.s3_bucket,
            config={name: value for name, value in config.items() if value},  # type: ignore[arg-type]
            client_options={
                "allow_http": True,
                "connect_timeout": "3s",
                "read_timeout": "30s",
                "timeout": "1d",
            },
            retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=5)},
        )

    def put(self, key: str, path: Path) -> Stored:
        try:
            stored = super().put(key, path)
        except GenericError as error:
            self._tell_if_full(error)
            raise
        self._keep(stored, path.resolve())
        return stored

    async def receive(self, key: str, chunks: AsyncIterable[bytes], declared: int) -> Stored:
        try:
            return await super().receive(key, chunks, declared)
        except GenericError as error:
            await asyncio.to_thread(self._tell_if_full, error)
            raise

    def create(self) -> None:
        from botocore.exceptions import BotoCoreError, ClientError

        client, region = self._client(), self._settings.s3_region
        place = {} if region == "us-east-1" else {"CreateBucketConfiguration": {"LocationConstraint": region}}
        try:
            try:
                client.head_bucket(Bucket=self._settings.s3_bucket)
            except ClientError:
                client.create_bucket(Bucket=self._settings.s3_bucket, **place)
        except (BotoCoreError, ClientError) as error:
            raise GenericError(f"S3: {error}") from error

    def fetch(self, stored: Stored, path: Path) -> None:
        """Shards of one input start together. One downloads it, while the others wait for the cache."""
        with _turn(self._turns / stored.sha256[:2], stored.size / _SLOWEST_DOWNLOAD):
            try:
                link(self._cache / stored.sha256, path)
                os.utime(path)
            except FileNotFoundError:
                self._download(stored, path)

    def drop_partial(self, before: float) -> int:
        client, bucket, count = self._client(), self._settings.s3_bucket, 0
        for page in client.get_paginator("list_multipart_uploads").paginate(Bucket=bucket, Prefix=FORMAT):
            for upload in page.get("Uploads", []):
                if begun(upload["Key"]) < before:
                    client.abort_multipart_upload(
                        Bucket=bucket, Key=upload["Key"], UploadId=upload["UploadId"]
                    )
                    count += 1
        return count

    def _tell_if_full(self, error: GenericError) -> None:
        """A full SeaweedFS gives no reason. It lists its objects as ever, and refuses even one more byte."""
        if _REFUSED in str(error):
            self.ping()
            try:
                self.store.put(_PROBE, b"?")
            except GenericError as again:
                if _REFUSED in str(again):
                    raise StorageFull("its S3 store answers, but takes nothing new") from error

    def _download(self, stored: Stored, path: Path) -> None:
        digest = hashlib.sha256()
        with path.open("wb") as file:
            for chunk in self.store.get(stored.key).stream(CHUNK):
                digest.update(chunk)
                file.write(chunk)
        if digest.hexdigest() != stored.sha256:
            raise OSError(f"The object {stored.key} does not match its checksum.")
        self._keep(stored, path)

    def _keep(self, stored: Stored, path: Path) -> None:
        with suppress(OSError):  # another task got there first
            sync_path(path)
            os.link(path, self._cache / stored.sha256)
            self._room -= stored.size
            if self._room < 0:
                self._evict()

    def _evict(self) -> None:
        """Leaves a little room, so that not every new object costs a scan."""
        self._room = total = self._settings.cache_size // 100
        for entry in sorted(os.scandir(self._cache), key=lambda entry: -entry.stat().st_mtime):
            total += entry.stat().st_size
            if total > self._settings.cache_size:
                Path(entry).unlink(missing_ok=True)

    def _client(self) -> Any:
        """For the two calls that obstore lacks."""
        from botocore.session import get_session

        return get_session().create_client(
            "s3",
            self._settings.s3_region,
            endpoint_url=self._settings.s3_endpoint,
            aws_access_key_id=self._settings.s3_access_key,
            aws_secret_access_key=self._settings.s3_secret_key,
        )


@contextmanager
def _turn(lock: Path, seconds: float) -> Iterator[None]:
    """Waits only so long, as the holder may be frozen."""
    deadline = time.monotonic() + seconds
    with lock.open("w") as file:
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.05)
        yield
