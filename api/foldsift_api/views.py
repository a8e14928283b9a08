"""The JSON that requests and responses carry."""

from datetime import datetime
from typing import Annotated, Any, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from foldsift.formats.parameters import FORMATS
from foldsift_service.tables import Job, State

T = TypeVar("T")
Label = Annotated[str, StringConstraints(min_length=1, max_length=1000, pattern=r"^[^\x00-\x1f\x7f]+$")]


class View(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Page(View, Generic[T]):
    items: list[T]
    next: str | None = Field(None, description="Pass this as `after` for the next page. Null on the last.")


class Problem(View):
    """An RFC 9457 problem document."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str


class UploadView(View):
    id: str
    filename: str
    size: int
    sha256: str
    owner: str
    shared: bool
    created: datetime


class Sharing(Body):
    shared: bool = Field(description="Whether every user of this server may see and use it.")


class JobRequest(Body):
    kind: Label = Field(description="One of `/v1/kinds`.")
    inputs: dict[Label, Label | list[Label] | None] = Field(
        {}, description="For each of the kind's slots: ids of uploads, ensembles, or jobs, finished or not."
    )
    params: dict[Label, Any] = Field({}, description="As the kind's schema in `/v1/kinds` describes.")
    name: Label | None = None
    shared: bool = False

    @property
    def sources(self) -> dict[str, list[str]]:
        return {slot: [ids] if isinstance(ids, str) else ids for slot, ids in self.inputs.items() if ids}


class JobChange(Body):
    name: Label | None = None
    shared: bool | None = None


class Progress(View):
    stage: int = Field(description="Counted from 1.")
    stages: int
    activity: str
    done: float
    total: float


class InputView(View):
    id: str
    name: str


class JobView(View):
    id: str
    kind: str
    name: str
    state: State
    owner: str
    shared: bool
    params: dict[str, Any] = Field(description="As given. The summary's provenance adds the defaults.")
    inputs: dict[str, list[InputView]]
    progress: Progress | None
    error: str | None
    bad_input: bool = Field(
        description="Whether it failed on a file or a parameter, so that a retry cannot help."
    )
    summary: dict[str, Any] | None = Field(description="Its `summary.json`, once it has succeeded.")
    ensemble: str | None = Field(description="The id of the ensemble that it made or worked on.")
    created: datetime
    started: datetime | None
    finished: datetime | None

    @classmethod
    def of(cls, job: Job) -> Self:
        inputs: dict[str, list[InputView]] = {}
        for given in job.inputs:
            inputs.setdefault(given.slot, []).append(InputView(id=given.source_id, name=given.name))
        return cls(**{name: getattr(job, name) for name in cls.model_fields} | {"inputs": inputs})


class FileView(View):
    name: str
    size: int
    sha256: str


class LinkRequest(Body):
    path: Label = Field(
        description="A job's file or archive, or an ensemble's download, not percent-encoded.",
        examples=["/v1/jobs/job_0123456789abcdef/files/report.html"],
    )


class Link(View):
    url: str
    expires: datetime


class EnsembleView(View):
    id: str
    name: str
    members: int
    residues: int
    score_name: str | None
    higher_is_better: bool
    has_rmsd: bool
    created: datetime
    formats: dict[str, str] = Field(FORMATS, description="What it can be downloaded as.")


class DecoyView(View):
    index: int
    name: str
    source: str
    score: float | None = Field(description="As the user knows it: see the ensemble's `higher_is_better`.")
    rmsd: float | None = Field(description="Å from the native, if the job was given one.")


class SlotView(View):
    name: str
    description: str
    required: bool
    many: bool


class KindView(View):
    name: str
    description: str
    params: dict[str, Any] = Field(description="A JSON schema.")
    slots: list[SlotView]
    gives_ensemble: bool
    main_file: str | None


class Account(View):
    name: str
    admin: bool
    stored_bytes: int
    storage_quota: int | None
    active_jobs: int
    job_quota: int | None


class Health(View):
    status: str = Field(description="`degraded` if jobs are accepted but cannot start; otherwise `ok`.")
    version: str
    broker: bool
    workers: int
