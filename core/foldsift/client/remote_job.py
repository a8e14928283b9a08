"""A job on a server."""

import os
import time
from pathlib import Path
from typing import Any, Self

from foldsift import progress
from foldsift.client import transfers
from foldsift.client.connection import Connection, ServerError
from foldsift.errors import Cancelled, InputError
from foldsift.output import publishing

_UNFINISHED = ("waiting", "queued", "running")


class RemoteJob:
    """It can be the input of another job at once, without waiting for it."""

    def __init__(self, connection: Connection, view: dict[str, Any]) -> None:
        self._connection = connection
        self.view = view
        """The server's last word on it."""
        self.id: str = view["id"]
        self._path = f"/v1/jobs/{self.id}"

    def __repr__(self) -> str:
        return f"<RemoteJob {self.id}: {self.view['kind']}, {self.view['state']}>"

    @property
    def state(self) -> str:
        return self._ask("GET").view["state"]

    @property
    def summary(self) -> dict[str, Any]:
        """Its `summary.json`. Waits for it."""
        return self.wait().view["summary"]

    def wait(self, timeout: float | None = None) -> Self:
        """Returns when it has succeeded. If it fails, raises what a local run would have raised."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while (
            self._ask("GET", params={"wait": max(0, min(1, deadline - time.monotonic()))}).view["state"]
            in _UNFINISHED
        ):
            if time.monotonic() >= deadline:
                raise TimeoutError(f"{self.id} is still {self.view['state']}.")
            at = self.view["progress"] or {"activity": self.view["state"], "done": 0, "total": 1}
            progress.report(at["activity"], at["done"], at["total"])
        if self.view["state"] == "cancelled":
            raise Cancelled(f"{self.id} was cancelled.")
        if error := self.view["error"]:
            raise InputError(error) if self.view["bad_input"] else ServerError(f"{self.id} failed. {error}")
        return self

    def files(self) -> list[dict[str, Any]]:
        """The `name`, `size` and `sha256` of each result. Waits for them."""
        return list(self._connection.items(f"{self.wait()._path}/files"))

    def download(self, out: str | os.PathLike[str], force: bool = False) -> Path:
        """Waits, then writes the files that a local run would have written."""
        with publishing(out, force, self._connection.kind(self.view["kind"])["main_file"]) as made:
            self.download_into(made)
        return Path(out)

    def download_into(self, folder: Path) -> None:
        transfers.download_results(self._connection, f"{self._path}/archive", self.files(), folder)

    def cancel(self) -> Self:
        return self._ask("POST", "/cancel")

    def retry(self) -> Self:
        return self._ask("POST", "/retry")

    def share(self, shared: bool = True) -> Self:
        """Lets every user of the server see it and use it."""
        return self._ask("PATCH", json={"shared": shared})

    def delete(self) -> None:
        self._connection.json("DELETE", self._path)

    def _ask(self, method: str, action: str = "", **options: Any) -> Self:
        self.view = self._connection.json(method, self._path + action, **options)
        return self
