"""A backup has the form of an embedded server's folder, whichever stack it was taken from."""

import asyncio
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, delete, insert, select, update

from foldsift.errors import FoldsiftError
from foldsift_service import schema
from foldsift_service.objects import Objects, Stored
from foldsift_service.service import Service
from foldsift_service.settings import Settings
from foldsift_service.tables import Base, File, State, Task, Token, Upload, User, Worker

_MARK = "backup"


def back_up(service: Service, folder: Path) -> int:
    """Returns the number of objects copied. An earlier backup stays whole until this one is complete."""
    if (any(folder.glob("*")) and not (folder / _MARK).exists()) or (folder / "token").exists():
        raise FoldsiftError(f"{folder} is neither empty nor an earlier backup. Choose another folder.")
    with closing(_embedded(folder)) as copy:
        (folder / _MARK).touch()
        schema.migrate(copy.database)
        if (earlier := _tokens(copy)) and earlier.isdisjoint(_tokens(service)):
            raise FoldsiftError(f"{folder} is the backup of another server. Choose another folder.")
        copied, held = _copy(service, copy)
        copy.objects.delete({key for key, _, _ in copy.objects.listing()} - held)
    return copied


def restore(folder: Path, service: Service) -> int:
    if not Settings.model_construct(data=folder).sqlite_file.exists():
        raise FoldsiftError(f"{folder} is neither a backup nor an embedded server's folder.")
    with service.database.session() as db:
        if db.scalar(select(User).limit(1)):
            raise FoldsiftError("This server already has users. Restore only into a new, empty one.")
    with closing(_embedded(folder)) as copy:
        schema.migrate(copy.database)
        return _copy(copy, service)[0]


def _tokens(service: Service) -> set[str]:
    """They tell servers apart, so that a new one cannot wipe the backup of the one that it replaces."""
    with service.database.session() as db:
        return set(db.scalars(select(Token.id)))


def _embedded(folder: Path) -> Service:
    """Deaf to the environment, which describes the other server."""
    return Service(Settings.model_construct(data=folder))


def _copy(source: Service, target: Service) -> tuple[int, set[str]]:
    with source.database.snapshot() as snapshot:
        references = select(Upload.key, Upload.size, Upload.sha256).union(
            select(File.key, File.size, File.sha256)
        )
        held = [Stored(*row) for row in snapshot.execute(references)]
        present = {(key, size) for key, size, _ in target.objects.listing()}
        new = [stored for stored in held if (stored.key, stored.size) not in present]
        for stored in new:
            _copy_object(stored, source.objects, target.objects)
        with target.database.engine.begin() as connection:
            _copy_rows(snapshot, connection)
            connection.execute(update(Task).filter_by(state=State.RUNNING).values(state=State.QUEUED))
    return len(new), {stored.key for stored in held}


def _copy_object(stored: Stored, source: Objects, target: Objects) -> None:
    """Streams it, as a hard link would not be a second copy."""
    try:
        copied = asyncio.run(_stream(stored, source, target))
    except FileNotFoundError:
        raise FoldsiftError(
            f"{stored.key} is missing. If a job was deleted meanwhile, run this again."
        ) from None
    target.sync(stored.key)
    if copied != stored:
        target.delete([stored.key])
        raise FoldsiftError(f"{stored.key} is damaged: it does not match its checksum.")


async def _stream(stored: Stored, source: Objects, target: Objects) -> Stored:
    return await target.receive(stored.key, await source.stream(stored.key), stored.size)


def _copy_rows(source: Connection, target: Connection) -> None:
    tables = [table for table in Base.metadata.sorted_tables if table is not Worker.__table__]
    for table in reversed(tables):
        target.execute(delete(table))
    for table in tables:
        for rows in source.execute(select(table).execution_options(yield_per=10_000)).mappings().partitions():
            target.execute(insert(table), [dict(row) for row in rows])
