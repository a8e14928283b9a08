"""Submitting, watching and changing jobs."""

import asyncio
import time
from typing import Annotated, Any

from fastapi import APIRouter, Body, Header, Query, Request, Response
from sqlalchemy import select
from sqlalchemy.orm import selectinload

from foldsift_api.context import Caller, Presented, Served, Server
from foldsift_api.paging import After, Limit, newest_first
from foldsift_api.views import JobChange, JobRequest, JobView, Label, Page
from foldsift_service import access, jobs
from foldsift_service.tables import UNFINISHED, Job, State

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])

_EXAMPLES: dict[str, Any] = {
    "reduce": {
        "summary": "Keep 500 members of an upload",
        "value": {
            "kind": "reduce",
            "inputs": {"structures": ["upl_0123456789abcdef"]},
            "params": {"keep": 500},
        },
    },
    "generate": {
        "summary": "Make 1,000 decoys from an uploaded FASTA file",
        "value": {"kind": "generate", "inputs": {"sequence": "upl_0123456789abcdef"}, "params": {"n": 1000}},
    },
    "pipeline": {
        "summary": "Reduce what another job gives, as soon as it has finished",
        "value": {
            "kind": "reduce",
            "inputs": {"structures": ["job_0123456789abcdef"]},
            "params": {"keep": "5%"},
        },
    },
}


@router.post("", status_code=202)
def submit(
    body: Annotated[JobRequest, Body(openapi_examples=_EXAMPLES)],
    response: Response,
    server: Served,
    user: Caller,
    idempotency_key: Annotated[
        str | None,
        Header(max_length=255, description="Repeating a request with the same key gives the same job."),
    ] = None,
) -> JobView:
    with server.change() as change:
        job = jobs.submit(
            change,
            user,
            body.kind,
            body.params,
            body.sources,
            name=body.name,
            shared=body.shared,
            idempotency_key=idempotency_key,
        )
        response.headers["Location"] = f"{router.prefix}/{job.id}"
        return JobView.of(job)


@router.get("")
def list_jobs(
    server: Served,
    user: Caller,
    state: State | None = None,
    kind: Label | None = None,
    owner: Label | None = None,
    after: After = None,
    limit: Limit = 100,
) -> Page[JobView]:
    """Your jobs and those shared with the lab, newest first."""
    wanted = {name: value for name, value in {"state": state, "kind": kind, "owner": owner}.items() if value}
    query = select(Job).where(access.visible(Job, user)).filter_by(**wanted).options(selectinload(Job.inputs))
    with server.database.session() as db:
        return newest_first(db, Job, query, after, limit, JobView.of)


@router.get("/{id}", response_model=JobView)
async def get_job(
    id: str,
    request: Request,
    credential: Presented,
    wait: Annotated[
        float, Query(ge=0, le=86_400, description="Hold for so many seconds, or until it ends.")
    ] = 0,
) -> Response:
    server: Server = request.app.state.server
    deadline = time.monotonic() + wait
    user, row, view = await server.look_up(credential, id)
    job = access.seen_by(user, row, id)
    if wait and job.state in UNFINISHED:
        while time.monotonic() < deadline and not server.stopping and not await request.is_disconnected():
            # A young job may be a quick one. All waiters wake on the same ticks, and so share a query.
            tick = 0.025 if time.time() - job.created < 3 else 0.25
            await asyncio.sleep(tick - time.monotonic() % tick)
            if not await server.is_unfinished(id):
                break
        return await get_job(id, request, credential)
    return Response(view, media_type="application/json")


@router.patch("/{id}")
def change_job(id: str, body: JobChange, server: Served, user: Caller) -> JobView:
    """Rename it, or share it and its ensemble with the lab."""
    with server.change() as change:
        job = access.find_to_change(change.db, Job, id, user)
        for name, value in body.model_dump(exclude_none=True).items():
            setattr(job, name, value)
        return JobView.of(job)


@router.post("/{id}/cancel")
def cancel(id: str, server: Served, user: Caller) -> JobView:
    with server.change() as change:
        jobs.cancel(change, job := access.find_to_change(change.db, Job, id, user))
        return JobView.of(job)


@router.post("/{id}/retry")
def retry(id: str, server: Served, user: Caller) -> JobView:
    """Go on with a failed or cancelled job. Its finished shards are kept."""
    with server.change() as change:
        jobs.retry(change, job := access.find_to_change(change.db, Job, id, user))
        return JobView.of(job)


@router.delete("/{id}", status_code=204)
def delete_job(id: str, server: Served, user: Caller) -> None:
    """Stop it if it is running, and delete whatever no other job uses."""
    with server.change() as change:
        jobs.delete(change, access.find_to_change(change.db, Job, id, user))
