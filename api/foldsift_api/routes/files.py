"""A job's results, and links that let a browser fetch them without a header."""

import mimetypes
import re
import tarfile
import time
from collections.abc import AsyncIterator
from pathlib import PurePosixPath
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from sqlalchemy import ColumnElement
from starlette.concurrency import run_in_threadpool

from foldsift.errors import InputError
from foldsift_api.context import TICKET, Caller, Served
from foldsift_api.views import FileView, Link, LinkRequest, Page
from foldsift_service import access, files, users
from foldsift_service.errors import Conflict, NotFound
from foldsift_service.objects import begun
from foldsift_service.service import Service
from foldsift_service.tables import OWN, File, Job, State, User

router = APIRouter(prefix="/v1", tags=["files"])
_SHOWN_INLINE = (".html", ".json", ".png", ".svg")
_DOWNLOAD = re.compile(r"/v1/jobs/(?P<job>\w+)/(files/.+|archive)|/v1/ensembles/(?P<ensemble>\w+)/download")


@router.get("/jobs/{id}/files")
def list_files(id: str, server: Served, user: Caller) -> Page[FileView]:
    """The files that the command line writes for the same job."""
    found = _published(server, id, user).items()
    return Page(items=[FileView(name=name, size=file.size, sha256=file.sha256) for name, file in found])


@router.get("/jobs/{id}/archive", response_class=StreamingResponse)
def get_archive(
    id: str,
    server: Served,
    user: Caller,
    after: Annotated[str, Query(description="To resume: the name of the last file that arrived whole.")] = "",
) -> Response:
    """All of its files as one tar archive, in the order of their names."""
    found = {name: stored for name, stored in _published(server, id, user).items() if name > after}

    async def content() -> AsyncIterator[bytes | memoryview]:
        for name, stored in found.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mtime = stored.size, begun(stored.key)
            yield entry.tobuf()
            async for chunk in await server.objects.stream(stored.key):
                yield memoryview(chunk)
            yield bytes(-stored.size % tarfile.BLOCKSIZE)
        yield bytes(2 * tarfile.BLOCKSIZE)

    headers = {"Content-Disposition": f"attachment; filename={id}.tar"}
    return StreamingResponse(content(), headers=headers, media_type="application/x-tar")


@router.get("/jobs/{id}/files/{name:path}", response_class=StreamingResponse)
async def get_file(id: str, name: str, request: Request, server: Served, user: Caller) -> Response:
    """`Range: bytes=START-` resumes a download."""
    found = await run_in_threadpool(_published, server, id, user, File.name == name)
    if (stored := found.get(name)) is None:
        raise NotFound(f"{id} has no file {name!r}. /v1/jobs/{id}/files lists its files.")
    path = PurePosixPath(name)
    shown = path.suffix in _SHOWN_INLINE
    headers = {
        "Content-Disposition": f"{'inline' if shown else 'attachment'}; filename*=UTF-8''{quote(path.name)}",
        "ETag": f'"{stored.sha256}"',
        "Accept-Ranges": "bytes",
    }
    asked = re.fullmatch(r"bytes=([0-9]{1,18})-", request.headers.get("range", ""))
    if start := int(asked[1]) if asked and int(asked[1]) < stored.size else 0:
        headers["Content-Range"] = f"bytes {start}-{stored.size - 1}/{stored.size}"
    headers["Content-Length"] = str(stored.size - start)
    chunks = await server.objects.stream(stored.key, start)

    async def content() -> AsyncIterator[memoryview]:
        async for chunk in chunks:
            yield memoryview(chunk)

    known = mimetypes.guess_type(path.name)[0] if shown or path.suffix in (".csv", ".tsv") else None
    return StreamingResponse(content(), 206 if start else 200, headers, known or "application/octet-stream")


@router.post("/links", status_code=201)
def make_link(body: LinkRequest, server: Served, user: Caller) -> Link:
    """A URL that opens one download for ten minutes, to anyone who has it."""
    if not (target := _DOWNLOAD.fullmatch(body.path)):
        raise InputError(
            "path: give /v1/jobs/ID/files/NAME, /v1/jobs/ID/archive or /v1/ensembles/ID/download."
        )
    with server.change() as change:
        if target["job"]:
            access.find(change.db, Job, target["job"], user)
        else:
            access.find_ensemble(change.db, target["ensemble"], user)
        url = f"{quote(body.path)}?{TICKET}={users.new_token(change.db, user, body.path)}"
    return Link.model_validate({"url": url, "expires": time.time() + users.LINK_SECONDS})


def _published(service: Service, id: str, user: User, *conditions: ColumnElement[bool]) -> files.Files:
    with service.database.session() as db:
        job = access.find(db, Job, id, user)
        if job.state != State.SUCCEEDED:
            raise Conflict(f"{id} is {job.state}. Only a job that has succeeded has files.")
        kind, held = service.kind(job.kind), files.of(db, id, OWN, *conditions)
    return {name: stored for name, stored in held.items() if kind.publishes(name)}
