"""The server's own costs: memory in a large upload, polling, cancelling, and REST against the command line.

Usage: python -m benchmarks.service [MEMBERS]
"""

import asyncio
import re
import sys
import time
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import psutil
from fastapi import FastAPI

import foldsift
from benchmarks.ensembles import decoys
from benchmarks.harness import ROOT, header, in_process, row, timed
from tests.stack.backends import Backends, listening
from tests.stack.processes import Process, alive, free_ports, until
from tests.stack.servers import DRILLS, FOLDSIFT, Embedded, Full

CLIENTS, POLL_SECONDS = 50, 1.5

empty = FastAPI()


@empty.get("/")
async def nothing():
    return {}


def upload(site, name):
    user = site.rest()
    seconds, id = timed(lambda: user.upload(repeat(np.random.default_rng(0).bytes(2**20), 2048)))
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{site.api.popen.pid}/status").read_text())[1]) * 1024
    row(
        f"API's peak memory in a 2 GiB upload ({seconds:.0f} s), {name}",
        f"{peak / 1e6:.0f} MB",
        "",
        "",
        "under 200 MB",
    )
    user.ok("DELETE", f"/v1/uploads/{id}")


async def p99(port, path, tokens):
    """Bare sockets, so that the clients' own cost does not hide the server's."""
    times, end = [], time.perf_counter() + POLL_SECONDS

    async def poll(token):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while (start := time.perf_counter()) < end:
            writer.write(f"GET {path} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {token}\r\n\r\n".encode())
            head = await reader.readuntil(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 200"), head
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            times.append(time.perf_counter() - start)
        writer.close()

    await asyncio.gather(*map(poll, tokens))
    return 1000 * np.quantile(times, 0.99)


def polling(site, name):
    """The median of three turns each, while the polled job keeps a core busy."""
    user, tokens = site.rest(), [site.user().token for _ in range(CLIENTS)]
    id = user.submit(fault="spin")
    user.ok("PATCH", f"/v1/jobs/{id}", json={"shared": True})
    (port,) = free_ports(1)
    command = [sys.executable, "-m", "uvicorn", "benchmarks.service:empty", "--port", port, "--no-access-log"]
    peer = Process(command, site.folder / "peer.txt", lambda: listening(port), cwd=ROOT).start()
    try:
        peer.wait_ready()
        routes = [(port, "/"), (httpx.URL(site.url).port, f"/v1/jobs/{id}")]
        theirs, ours = np.median(
            [[asyncio.run(p99(*route, tokens)) for route in routes] for _ in range(3)], axis=0
        )
    finally:
        peer.kill()
    user.ok("DELETE", f"/v1/jobs/{id}")
    work = f"p99 of {CLIENTS} users polling, against an empty FastAPI route, {name}"
    row(work, f"{ours:.1f} ms", f"{theirs:.1f} ms", f"{ours / theirs:.1f}×", "within 5×")


def cancelling(site, name):
    """The worst case: a task that never looks up from its work."""
    user, mark = site.rest(), site.folder / "gate.pid"
    id = user.submit(fault="spin", gate=str(mark.with_suffix("")))
    process = psutil.Process(int(until(lambda: mark.exists() and mark.read_text())))
    seconds, _ = timed(lambda: (user.ok("POST", f"/v1/jobs/{id}/cancel"), until(lambda: not alive(process))))
    row(f"Cancel, until the task's process is gone, {name}", f"{seconds:.2f} s", "", "", "within 2 s")


def local_run(path):
    return in_process(
        *FOLDSIFT, "reduce", path, "--keep", "500", "-o", path.with_suffix(""), "--force", "-q"
    )[0]


def rest_run(site, name, small, large, local):
    with foldsift.Client(site.url, site.token) as client:
        client.reduce(small, keep=500).wait()
        id = client.upload(large)
        ours, out = timed(lambda: client.reduce(id, keep=500).download(site.folder / "out"))
    assert (out / "members.csv").read_bytes() == (large.with_suffix("") / "members.csv").read_bytes()
    work = f"Reduce {large.stem} members and download, against the command line, {name}"
    row(work, f"{ours:.1f} s", f"{local:.1f} s", f"{ours / local:.2f}×", "within 1.25×")


def small_run(site, name, small):
    """The best of five, with warm kernels on both sides."""
    out = site.folder / "small"
    with foldsift.Client(site.url, site.token) as client:
        ours, library = (
            min(timed(call)[0] for _ in range(5))
            for call in (
                lambda: client.reduce(small, keep=50).download(out, force=True),
                lambda: foldsift.reduce(foldsift.read(small), keep=50).write(out, force=True),
            )
        )
    work = f"Upload {small.stem} members, reduce and download, against the library, {name}"
    row(work, f"{ours:.2f} s", f"{library:.2f} s", f"{ours / library:.2f}×", "")


def main(members=250_000):
    header("work", "ours", "peer", "ratio", "target")
    with TemporaryDirectory() as scratch:
        small, large = paths = [Path(scratch, f"{n:,}.npz") for n in (2000, int(members))]
        for path, n in zip(paths, (2000, int(members)), strict=True):
            made = decoys(n)
            np.savez(path, ca=made.ca, scores=made.scores)
        local_run(small)
        local = local_run(large)

        def measure(site, name):
            upload(site, name)
            rest_run(site, name, small, large, local)
            small_run(site, name, small)
            polling(site, name)
            cancelling(site, name)

        with Embedded(Path(scratch, "embedded"), **DRILLS) as site:
            measure(site, "embedded")
        with (
            Backends() as backends,
            Full(Path(scratch, "full"), backends, 1, **DRILLS, concurrency=2) as site,
        ):
            measure(site, "full stack")


if __name__ == "__main__":
    main(*sys.argv[1:])
