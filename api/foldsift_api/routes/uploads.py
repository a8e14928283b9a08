"""Files sent to be the inputs of jobs."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import select
from starlette.concurrency import run_in_threadpool

from foldsift.errors import InputError
from foldsift_api.context import Caller, Served
from foldsift_api.paging import After, Limit, newest_first
from foldsift_api.views import Label, Page, Sharing, UploadView
from foldsift_service import access, users
from foldsift_service.errors import TooLarge
from foldsift_service.objects import new_key
from foldsift_service.service import Service
from foldsift_service.tables import Upload, User, new_id

router = APIRouter(prefix="/v1/uploads", tags=["uploads"])
_RAW_BODY = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}


@router.post("", status_code=201, openapi_extra={"requestBody": _RAW_BODY})
async def upload(
    filename: Annotated[
        Label, Query(description="The name that messages and tables use.", examples=["run1.out"])
    ],
    request: Request,
    response: Response,
    server: Served,
    user: Caller,
    shared: bool = False,
) -> UploadView:
    """Send a file as the raw body. Send a folder as a tar or zip archive."""
    left = await run_in_threadpool(_storage_left, server, user)

    def admit(total: int, to_come: int) -> None:
        if total > server.settings.max_upload:
            limit = server.settings.max_upload.human_readable(decimal=True)
            raise TooLarge(f"{filename} is over this server's limit of {limit}. Split or compress it.")
        users.require_storage(left, total)
        server.objects.require_room(to_come)

    async def admitted() -> AsyncIterator[bytes]:
        total = 0
        async for chunk in request.stream():
            admit(total := total + len(chunk), len(chunk))
            yield chunk

    if request.headers.get("content-type", "").startswith("multipart/form-data"):
        raise InputError("Send the file as the raw body, not as a form. With curl: -X POST -T FILE.")
    declared = int(request.headers.get("content-length", 0))
    admit(declared, declared)
    id = new_id("upl")
    stored = await server.objects.receive(new_key(id), admitted(), declared)
    row = Upload(id=id, owner=user.name, shared=shared, filename=filename, **stored._asdict())
    await run_in_threadpool(_record, server, user, row)
    response.headers["Location"] = f"{router.prefix}/{id}"
    return UploadView.model_validate(row)


@router.get("")
def list_uploads(server: Served, user: Caller, after: After = None, limit: Limit = 100) -> Page[UploadView]:
    with server.database.session() as db:
        query = select(Upload).where(access.visible(Upload, user))
        return newest_first(db, Upload, query, after, limit, UploadView.model_validate)


@router.get("/{id}")
def get_upload(id: str, server: Served, user: Caller) -> UploadView:
    with server.database.session() as db:
        return UploadView.model_validate(access.find(db, Upload, id, user))


@router.patch("/{id}")
def share_upload(id: str, body: Sharing, server: Served, user: Caller) -> UploadView:
    with server.change() as change:
        row = access.find_to_change(change.db, Upload, id, user)
        row.shared = body.shared
        return UploadView.model_validate(row)


@router.delete("/{id}", status_code=204)
def delete_upload(id: str, server: Served, user: Caller) -> None:
    """Jobs that were given it keep it."""
    with server.change() as change:
        row = access.find_to_change(change.db, Upload, id, user)
        change.keys.add(row.key)
        change.db.delete(row)


def _storage_left(service: Service, user: User) -> float:
    with service.database.session() as db:
        return users.storage_left(db, user)


def _record(service: Service, user: User, row: Upload) -> None:
    """Other uploads may have used up the quota while this one was on its way."""
    service.objects.sync(row.key)
    with service.change() as change:
        change.keys.add(row.key)
        if row.size <= (left := users.storage_left(change.db, user)):
            change.db.add(row)
    users.require_storage(left, row.size)
