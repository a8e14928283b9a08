"""Every error leaves as an RFC 9457 problem document, with nothing internal in it."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from json import JSONDecodeError
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from foldsift.errors import FoldsiftError, InputError
from foldsift_api.views import Problem
from foldsift_service import errors
from foldsift_service.tables import storable

MEDIA_TYPE = "application/problem+json"
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    "default": {"description": "A problem", "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
}
_STATUS: dict[type[Exception], int] = {
    errors.Unauthorized: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    InputError: 422,
    errors.TooMany: 429,
    errors.StorageFull: 507,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=storable(detail))
    return Response(body.model_dump_json(), status, headers or _HEADERS.get(status), MEDIA_TYPE)


def install(app: FastAPI) -> None:
    expected = FoldsiftError, RequestValidationError, HTTPException, ClientDisconnect, *errors.OUTAGES
    for kind in *expected, Exception:
        app.add_exception_handler(kind, _respond)


async def _respond(request: Request, error: Exception) -> Response:
    if errors.is_storage_full(error):
        error = errors.StorageFull()
    if isinstance(error, FoldsiftError):
        return problem(
            next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 400), str(error)
        )
    if isinstance(error, RequestValidationError) and isinstance(error.body, bytes):
        return problem(415, "Send the body as JSON, with `Content-Type: application/json`.")
    if isinstance(error, RequestValidationError) and isinstance(error.__cause__, JSONDecodeError):
        return problem(422, f"The body is not valid JSON. {error.__cause__}.")
    if isinstance(error, RequestValidationError):
        faults = (
            f"{'.'.join(map(str, f['loc'][1:])) or f['loc'][0]}: {f['msg']}" for f in error.errors()[:10]
        )
        return problem(422, "; ".join(faults))
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, error.headers)
    if isinstance(error, ClientDisconnect):
        return problem(400, "The request was cut short.")
    if isinstance(error, errors.OUTAGES):
        logging.getLogger(__name__).warning("Refused in an outage: %s", errors.first_line(error))
        return problem(503, "The server cannot reach its database or its storage. Try again shortly.")
    return problem(500, "The server met an internal error. Its log has the cause.")
