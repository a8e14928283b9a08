"""Requests to a server, repeated through its restarts and outages."""

import re
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import httpx

from foldsift.errors import FoldsiftError, InputError

T = TypeVar("T")
_PASSING = (502, 503, 504)
_SECONDS_TO_FIRST_ANSWER = 2


class ServerError(FoldsiftError):
    """The server refused a request, failed a job, or could not be reached."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Connection:
    def __init__(self, url: str, token: str, patience: float) -> None:
        if not re.fullmatch(r"https?://[^\s/]+\S*", url):
            raise InputError(f"{url!r} is not a server's URL, such as http://127.0.0.1:8000.")
        if not re.fullmatch(r"[!-~]+", token := token.strip()):
            raise InputError(
                "A token is needed. Set FOLDSIFT_TOKEN; `foldsift serve` writes one to foldsift-data/token."
            )
        try:
            local = url.startswith("http:") and httpx.URL(url).host in ("127.0.0.1", "localhost", "::1")
        except httpx.InvalidURL as error:
            raise InputError(f"{url!r} is not a server's URL. {error}") from None
        self.http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(300, connect=10),
            verify=not local,  # plain HTTP on this machine need not wait for the certificates to load
            trust_env=not local,  # a cluster's proxy cannot reach loopback, and has no need of the token
        )
        self._patience, self._answered = patience, False
        self._kinds: dict[str, dict[str, Any]] = {}

    def json(self, method: str, path: str, **options: Any) -> Any:
        return self.repeated(lambda: self.once(method, path, **options))

    def once(self, method: str, path: str, **options: Any) -> Any:
        response = self.checked(self.http.request(method, path, **options))
        try:
            return response.json() if response.content else None
        except ValueError:
            raise ServerError(f"{self.http.base_url} does not answer as a foldsift server does.") from None

    def items(self, path: str, **query: Any) -> Iterator[dict[str, Any]]:
        """A list's items, through all of its pages."""
        query = {name: value for name, value in query.items() if value is not None}
        while True:
            page = self.json("GET", path, params=query)
            yield from page["items"]
            if page["next"] is None:
                return
            query["after"] = page["next"]

    def kind(self, name: str) -> dict[str, Any]:
        """The server's own description of a job kind: it may have kinds that this installation lacks."""
        if not self._kinds:
            self._kinds = {kind["name"]: kind for kind in self.items("/v1/kinds")}
        if name not in self._kinds:
            raise InputError(f"The server has no job kind {name!r}. Its kinds: {', '.join(self._kinds)}.")
        return self._kinds[name]

    def repeated(self, request: Callable[[], T]) -> T:
        """A server that has never answered is more likely a wrong address, so that gets little patience."""
        failing_since, pause = None, 0.1
        while True:
            try:
                return request()
            except (httpx.TransportError, ServerError) as error:
                if isinstance(error, ServerError) and error.status not in _PASSING:
                    raise
                failing_since = failing_since or time.monotonic()
                patience = self._patience if self._answered else _SECONDS_TO_FIRST_ANSWER
                if time.monotonic() - failing_since >= patience:
                    raise ServerError(f"Cannot reach {self.http.base_url}: {error}") from None
                time.sleep(pause := min(2 * pause, 2))

    def checked(self, response: httpx.Response) -> httpx.Response:
        self._answered = True
        if response.is_success:
            return response
        response.read()
        is_problem = response.headers.get("content-type") == "application/problem+json"
        detail = (
            response.json()["detail"] if is_problem else f"{response.url} answered {response.status_code}."
        )
        raise InputError(detail) if response.status_code == 422 else ServerError(detail, response.status_code)
