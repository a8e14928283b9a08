"""Gives a job the files of its inputs. From then on it does not depend on them."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from foldsift.formats import MANIFEST
from foldsift.kinds.kind import PARENT, STORED
from foldsift.summary import SUMMARY
from foldsift_service import access, files
from foldsift_service.errors import Conflict
from foldsift_service.files import Files
from foldsift_service.service import Change
from foldsift_service.tables import OWN, UNFINISHED, File, Job, JobInput, State, Upload, User

ENSEMBLE, WORK = STORED


def bind(change: Change, job: Job) -> bool:
    """Takes the files of every input but jobs that have yet to finish, and says if that was all."""
    db, unbound = change.db, [given for given in job.inputs if not given.bound]
    user = db.get_one(User, job.owner)
    wanted = select(Upload).where(Upload.id.in_([given.source_id for given in unbound]))
    uploads = {upload.id: upload for upload in db.scalars(wanted)}
    for given in unbound:
        if (id := given.source_id).startswith("upl_"):
            upload = access.seen_by(user, uploads.get(id), id)
            given.name, content = upload.filename, {"": upload.stored}
        elif id.startswith("ens_"):
            holder = access.find_ensemble(db, id, user)[1]
            content = files.under(held := files.of(db, holder.id), ENSEMBLE)
            _inherit(db, job, given, holder, held)
        elif (source := access.find(db, Job, id, user)).state in UNFINISHED:
            continue
        else:
            content = _results(change, job, given, source)
        files.add(db, job, given.position, content)
        given.bound = True
    return all(given.bound for given in unbound)


def _results(change: Change, job: Job, given: JobInput, source: Job) -> Files:
    """A job is its main file, if its kind has one, and otherwise the folder of its files."""
    if source.state != State.SUCCEEDED:
        raise Conflict(_why_unusable(source))
    kind, held = change.service.kind(source.kind), files.of(change.db, source.id)
    _inherit(change.db, job, given, source, held)
    if kind.main_file:
        given.name = kind.main_file
        return {"": held[kind.main_file]}
    return {name: stored for name, stored in held.items() if kind.publishes(name)}


def _why_unusable(source: Job) -> str:
    """Down a pipeline, every job gives the first cause."""
    if source.error and not all(given.bound for given in source.inputs):
        return source.error
    return f"The input {source.id} " + (f"failed: {source.error}" if source.error else "was cancelled.")


def _inherit(db: Session, job: Job, given: JobInput, source: Job, held: Files) -> None:
    """A job on one stored ensemble starts with it, and with the work that its owner has had done on it."""
    if MANIFEST not in held or [each for each in job.inputs if each.slot == "structures"] != [given]:
        return
    on_it = select(File.job_id).filter_by(key=held[MANIFEST].key, place=OWN)
    done = select(Job.id).where(Job.id.in_(on_it), Job.owner == job.owner, Job.state == State.SUCCEEDED)
    work = db.scalars(
        select(File).where(File.job_id.in_(done), File.place == OWN, File.name.startswith(WORK))
    )
    parent = {PARENT: held[SUMMARY]} if SUMMARY in held else {}
    files.add(db, job, OWN, {file.name: file.stored for file in work} | files.under(held, STORED) | parent)
    job.ensemble = source.ensemble
