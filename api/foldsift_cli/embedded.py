"""The embedded mode: one folder, one first user, and a worker that lives and dies with the server."""

import fcntl
import logging
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from foldsift.errors import FoldsiftError

if TYPE_CHECKING:
    from foldsift_service.service import Service
    from foldsift_service.settings import Settings

TOKEN_FILE = "token"
FIRST_USER = "admin"


@contextmanager
def sole_server(data: Path) -> Iterator[None]:
    with (data / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FoldsiftError(
                f"Another server is using {data}. Stop it, or choose another --data."
            ) from None
        yield


def write_first_token(service: "Service") -> Path:
    """A token that was revoked stays revoked. Deleting the file gets a new one."""
    from foldsift_service import users
    from foldsift_service.tables import User

    path = service.settings.data / TOKEN_FILE
    with service.change() as change:
        first = change.db.get(User, FIRST_USER)
        if first and path.exists():
            return path
        token = users.new_token(change.db, first or users.add(change.db, FIRST_USER, admin=True))
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    draft.write_text(token + "\n")
    return draft.replace(path)


@contextmanager
def own_worker(settings: "Settings") -> Iterator[None]:
    """Keeps a worker running."""
    done, env = threading.Event(), os.environ | settings.environment()

    def supervise() -> None:
        while not done.is_set():
            with _attached(
                ["worker"], settings.shutdown_seconds + 5, env=env, stdout=subprocess.DEVNULL
            ) as worker:
                while worker.poll() is None and not done.wait(0.5):
                    pass
            if not done.wait(0.5):
                logging.getLogger(__name__).warning("The worker died. Starting another.")

    supervisor = threading.Thread(target=supervise, daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        done.set()
        supervisor.join()


@contextmanager
def temporary_server(data: Path) -> Iterator[tuple[str, str]]:
    """The URL and token of an embedded server on a free port, whatever other server the environment names."""
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    kept = ("FOLDSIFT_THREADS", "FOLDSIFT_CACHE")
    env = {
        name: value for name, value in os.environ.items() if name in kept or not name.startswith("FOLDSIFT_")
    }
    words = ["serve", "--data", str(data), "--port", "0"]
    with (
        (data / "server.log").open("a") as log,
        _attached(words, 30, env=env, stdout=subprocess.PIPE, stderr=log) as server,
    ):
        if not (url := re.search(r"http://[\w.:]+", server.stdout.readline() if server.stdout else "")):
            raise FoldsiftError(f"The server did not start:\n{Path(log.name).read_text()[-2000:]}")
        yield url[0], (data / TOKEN_FILE).read_text().strip()


@contextmanager
def _attached(words: list[str], seconds_to_stop: float, **options: Any) -> Iterator["subprocess.Popen[str]"]:
    """Runs a command that watches a pipe from this process, and so does not outlive even its kill -9."""
    command = [sys.executable, "-P", "-m", "foldsift_cli", *words, "--attached"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, text=True, start_new_session=True, **options
    ) as child:
        try:
            yield child
        finally:
            child.terminate()
            with suppress(subprocess.TimeoutExpired):
                child.wait(seconds_to_stop)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)


def _die_with_parent(context: click.Context, option: click.Parameter, attached: bool) -> None:
    def watch() -> None:
        os.read(0, 1)
        os.killpg(os.getpid(), signal.SIGKILL)

    if attached:
        threading.Thread(target=watch, daemon=True).start()


attached_option = click.option(
    "--attached", is_flag=True, hidden=True, expose_value=False, callback=_die_with_parent
)
