"""A job's files are names for objects, so one job takes another's without a copy."""

from collections.abc import Mapping

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from foldsift_service.objects import Stored
from foldsift_service.service import Change
from foldsift_service.tables import OWN, File, Job

Files = dict[str, Stored]


def of(db: Session, job_id: str, place: int = OWN, *conditions: ColumnElement[bool]) -> Files:
    columns = File.name, File.key, File.size, File.sha256
    rows = db.execute(select(*columns).filter_by(job_id=job_id, place=place).where(*conditions))
    return {name: Stored(key, size, sha256) for name, key, size, sha256 in sorted(rows)}


def under(files: Files, prefixes: str | tuple[str, ...]) -> Files:
    return {name: stored for name, stored in files.items() if name.startswith(prefixes)}


def add(db: Session, job: Job, place: int, files: Mapping[str, Stored]) -> None:
    db.add_all(
        File(job_id=job.id, place=place, name=name, **stored._asdict()) for name, stored in files.items()
    )


def drop(change: Change, job: Job, *conditions: ColumnElement[bool]) -> None:
    dropped = delete(File).where(File.job_id == job.id, *conditions)
    change.keys.update(change.db.scalars(dropped.returning(File.key)))
