"""What routes are given: the server's parts, and the user who is asking."""

from collections.abc import Collection
from typing import Annotated, NamedTuple

from fastapi import Depends, Request
from fastapi.security import HTTPBearer
from sqlalchemy import select
from sqlalchemy.orm import selectinload

from foldsift_api.batching import Batched
from foldsift_api.views import JobView
from foldsift_service import users
from foldsift_service.errors import Unauthorized
from foldsift_service.service import Service
from foldsift_service.settings import Settings
from foldsift_service.tables import UNFINISHED, Job, User

TICKET = "ticket"


class Credential(NamedTuple):
    secret: str
    path: str | None = None
    """For a link's ticket, the path that it is being used on."""


class Seen(NamedTuple):
    user: User
    job: Job | None = None
    json: str = ""


Question = tuple[Credential, str | None]


class Server(Service):
    """The service, with the reads that many requests make at once."""

    stopping = False

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._seen, self._states = Batched(self._load), Batched(self._load_states)

    async def look_up(self, credential: Credential, job_id: str | None = None) -> Seen:
        """Who is asking, and for a poll, the job: in one trip to the database that others share."""
        if credential.secret and (seen := await self._seen.get((credential, job_id))):
            return seen
        raise Unauthorized("Send a valid token, as `Authorization: Bearer TOKEN`.")

    async def is_unfinished(self, job_id: str) -> bool:
        """Cheaper than a look at the job, whose inputs may be thousands."""
        return await self._states.get(job_id) in UNFINISHED

    def _load_states(self, ids: Collection[str]) -> dict[str, str]:
        with self.database.session() as db:
            return dict(db.execute(select(Job.id, Job.state).where(Job.id.in_(ids))).tuples().all())

    def _load(self, questions: Collection[Question]) -> dict[Question, Seen]:
        with self.database.session() as db:
            bearers = users.bearers(db, {credential.secret for credential, _ in questions})
            valid = [(credential, id) for credential, id in questions if credential in bearers]
            ids = {id for _, id in valid if id}
            query = select(Job).where(Job.id.in_(ids)).options(selectinload(Job.inputs))
            found = db.scalars(query) if ids else ()
            jobs = {job.id: (job, JobView.of(job).model_dump_json()) for job in found}
        return {
            (credential, id): Seen(bearers[credential], *jobs.get(id or "", ())) for credential, id in valid
        }


class _Bearer(HTTPBearer):
    async def __call__(self, request: Request) -> Credential:  # type: ignore[override]
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return Credential(token.strip())
        return Credential(request.query_params.get(TICKET, ""), request.scope["path"])


Presented = Annotated[Credential, Depends(_Bearer(scheme_name="token"))]


async def _server(request: Request) -> Server:
    return request.app.state.server


async def _caller(request: Request, credential: Presented) -> User:
    user = (await request.app.state.server.look_up(credential)).user
    request.state.user = user.name
    return user


Served = Annotated[Server, Depends(_server)]
Caller = Annotated[User, Depends(_caller)]
