"""A stand-in for S3 on loopback, which refuses or dawdles as real stores do."""

import asyncio
import hashlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from obstore.exceptions import BaseError, GenericError

from foldsift_service.bucket import Bucket
from foldsift_service.errors import StorageFull, is_storage_full
from foldsift_service.objects import Stored
from foldsift_service.settings import Settings

CONTENT = b"decoys"


class Store(BaseHTTPRequestHandler):
    def do_GET(self):
        if "list-type" in self.path:
            return self.answer(self.server.listing, b"<ListBucketResult></ListBucketResult>")
        self.server.downloads += 1
        time.sleep(0.2)
        return self.answer(200, CONTENT)

    def do_PUT(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        status, code = self.server.refusal(self.path)
        self.answer(status, f"<Error><Code>{code}</Code></Error>".encode())

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", "1")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def store():
    with ThreadingHTTPServer(("127.0.0.1", 0), Store) as server:
        server.listing, server.downloads = 200, 0
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


@pytest.fixture
def bucket(store, tmp_path):
    place = {"s3_endpoint": f"http://127.0.0.1:{store.server_port}", "s3_bucket": "bucket"}
    (tmp_path / "file").write_bytes(CONTENT)
    return Bucket(Settings(data=tmp_path, s3_access_key="a", s3_secret_key="b", **place))


def test_a_store_that_lists_but_takes_nothing_is_full(store, bucket, tmp_path):
    async def chunks():
        yield CONTENT

    store.refusal = lambda path: (500, "InternalError")
    with pytest.raises(StorageFull, match="storage is full"):
        bucket.put("v1/a", tmp_path / "file")
    with pytest.raises(StorageFull):
        asyncio.run(bucket.receive("v1/a", chunks(), len(CONTENT)))


@pytest.mark.parametrize("refusal", [(507, "XMinioStorageFull"), (403, "QuotaExceeded")])
def test_a_store_that_says_it_is_full_is_believed(store, bucket, tmp_path, refusal):
    store.refusal = lambda path: refusal
    with pytest.raises(BaseError) as caught:
        bucket.put("v1/a", tmp_path / "file")
    assert is_storage_full(caught.value)


@pytest.mark.parametrize(("listing", "refused"), [(500, "/"), (200, "/v1/")], ids=["down", "a slip"])
def test_any_other_failure_is_an_outage(store, bucket, tmp_path, listing, refused):
    store.listing, store.refusal = listing, lambda path: (500 if refused in path else 200, "InternalError")
    with pytest.raises(GenericError) as caught:
        bucket.put("v1/a", tmp_path / "file")
    assert not is_storage_full(caught.value)


def test_shards_that_start_together_download_their_input_once(store, bucket, tmp_path):
    stored = Stored("v1/a", 10**9, hashlib.sha256(CONTENT).hexdigest())
    paths = [tmp_path / f"shard{number}" for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda path: bucket.fetch(stored, path), paths))
    assert (store.downloads, {path.read_bytes() for path in paths}) == (1, {CONTENT})
