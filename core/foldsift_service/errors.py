"""Why the service refuses a request, and which failures pass if one waits."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from obstore.exceptions import BaseError, GenericError
from sqlalchemy import exc

from foldsift.errors import FoldsiftError

T = TypeVar("T")


class Unauthorized(FoldsiftError):
    """The token is missing, unknown or revoked."""


class Forbidden(FoldsiftError):
    """The user may see this, but not change it."""


class NotFound(FoldsiftError):
    """It does not exist, or it is someone else's: the user cannot tell which."""


class Conflict(FoldsiftError):
    """The request does not fit the present state."""


class TooLarge(FoldsiftError):
    """Past a limit on size, or past the user's storage quota."""


class TooMany(FoldsiftError):
    """Past the user's quota of unfinished jobs."""


class StorageFull(FoldsiftError):
    def __init__(self, cause: str = "a disk is full, or past its quota") -> None:
        super().__init__(f"The server's storage is full: {cause}. Delete old jobs, then try again.")


OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError, GenericError)
"""What a database or an object store raises while it is down."""

_SIGNS_OF_FULLNESS = (
    "No space left on device",
    "Disk quota exceeded",
    "database or disk is full",
    "507 Insufficient Storage",
    "<Code>QuotaExceeded</Code>",
)


def is_storage_full(error: BaseException) -> bool:
    """SQLite, PostgreSQL and obstore pass the cause on only as text."""
    known = isinstance(error, (OSError, BaseError, *OUTAGES))
    return known and any(sign in str(error) for sign in _SIGNS_OF_FULLNESS)


def patiently(action: Callable[[], T], seconds: float) -> T:
    """Repeats an action through an outage of up to `seconds`."""
    deadline, pause = time.monotonic() + seconds, 0.1
    while True:
        try:
            return action()
        except OUTAGES as error:
            if time.monotonic() > deadline or is_storage_full(error):
                raise
            logging.getLogger(__name__).warning("Waiting out an outage: %s", first_line(error))
            time.sleep(pause := min(2 * pause, 2))


def first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0]
