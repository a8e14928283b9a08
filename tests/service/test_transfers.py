"""Downloads from a server that breaks off or sends the wrong bytes."""

import hashlib
import io
import tarfile
import time

import httpx
import pytest

from foldsift.client.connection import Connection, ServerError
from foldsift.client.transfers import download_results

CONTENTS = {"a.txt": b"first", "b/é.bin": bytes(range(256)) * 400, "c.txt": b""}
FILES = [
    {"name": name, "size": len(content), "sha256": hashlib.sha256(content).hexdigest()}
    for name, content in CONTENTS.items()
]


def archive(contents):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as made:
        for name, content in contents.items():
            (entry := tarfile.TarInfo(name)).size = len(content)
            made.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def connection(answer, patience=0):
    made = Connection("http://127.0.0.1", "token", patience)
    made.http = httpx.Client(base_url="http://127.0.0.1", transport=httpx.MockTransport(answer))
    return made


def test_a_download_that_outlasts_the_patience_still_resumes_after_its_last_whole_file(tmp_path):
    asked = []

    def body(after):
        whole = archive({name: content for name, content in CONTENTS.items() if name > after})
        yield whole[:50_000]
        if len(asked) == 1:
            time.sleep(0.2)
            raise httpx.ReadError("The server restarted.")
        yield whole[50_000:]

    def answer(request):
        asked.append(request.url.params["after"])
        return httpx.Response(200, content=body(asked[-1]))

    download_results(connection(answer, patience=0.1), "/", FILES, tmp_path)
    assert asked == ["", "a.txt"]
    assert {name: (tmp_path / name).read_bytes() for name in CONTENTS} == CONTENTS


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        (archive(CONTENTS | {"a.txt": b"frist"}), "a.txt arrived damaged"),
        (archive({"a.txt": b"first"}), "without b/é.bin"),
        (archive(CONTENTS)[:50_000], "arrived damaged"),
    ],
    ids=["changed", "left out", "cut short"],
)
def test_damaged_results_are_refused(tmp_path, sent, words):
    with pytest.raises(ServerError, match=words):
        download_results(connection(lambda _: httpx.Response(200, content=sent)), "/", FILES, tmp_path)
