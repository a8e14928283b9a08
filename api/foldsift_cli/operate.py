"""The operator's commands. Each reads the same `FOLDSIFT_*` settings as the server."""

from contextlib import ExitStack, closing
from pathlib import Path
from secrets import token_hex

import click

from foldsift.errors import FoldsiftError
from foldsift_cli import embedded
from foldsift_cli.accounts import users
from foldsift_cli.opening import data_option, opened, outages_explained
from foldsift_cli.terminal import say
from foldsift_service import garbage, logs, schema
from foldsift_service.errors import patiently
from foldsift_service.settings import Settings

__all__ = ["backup", "gc", "migrate", "restore", "secrets", "serve", "users", "worker"]
_SECRETS = "POSTGRES_PASSWORD", "REDIS_PASSWORD", "S3_ACCESS_KEY", "S3_SECRET_KEY"


@click.command()
@data_option
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free one."
)
@click.option("--host", default="127.0.0.1", show_default=True, help="Put TLS in front of any other address.")
@embedded.attached_option
def serve(data: Path | None, port: int, host: str) -> None:
    """Run the API and the web page.

    With no settings, also run a worker and keep everything in one folder. The first user's token is then
    written to DIR/token.
    """
    from foldsift_api import listening
    from foldsift_api.context import Server

    settings = Settings.load(data=data)
    if settings.embedded and "shutdown_seconds" not in settings.model_fields_set:
        settings = settings.model_copy(update={"shutdown_seconds": 0})
    logs.configure(settings)
    with outages_explained(), closing(Server(settings)) as server, ExitStack() as stack:
        if settings.embedded:
            stack.enter_context(embedded.sole_server(settings.data))
        listener = stack.enter_context(listening.bind(host, port))
        lines = [f"foldsift is at http://{host}:{listener.getsockname()[1]}"]
        if settings.embedded:
            schema.migrate(server.database)
            server.objects.create()
            stack.enter_context(embedded.own_worker(settings))
            lines.append(f"Your token is in {embedded.write_first_token(server)}. Stop with Ctrl-C.")
        else:
            patiently(lambda: schema.require_current(server.database), settings.outage_seconds)
        say("\n".join(lines))
        listening.serve(server, listener)


@click.command()
@data_option
@click.option(
    "-c", "--concurrency", type=click.IntRange(1), help="Tasks at once.  [default: one for each core]"
)
@click.option(
    "--queues", help="Separated by commas.  [default: default, and pyrosetta where it is installed]"
)
@click.option("--check", is_flag=True, help="Only check that a worker is alive on this host, in this folder.")
@embedded.attached_option
def worker(data: Path | None, concurrency: int | None, queues: str | None, check: bool) -> None:
    """Run jobs for a server. On SIGTERM, tasks that cannot finish in time are given back."""
    from foldsift_workers.worker import check_alive, run

    with outages_explained():
        (check_alive if check else run)(Settings.load(data=data, concurrency=concurrency, queues=queues))


@click.command()
@data_option
def migrate(data: Path | None) -> None:
    """Create the database's tables or bring them up to date, and create the bucket if it is missing."""
    with opened(data, set_up=True):
        say("The database is up to date.")


@click.command()
@data_option
@click.option(
    "--hours",
    type=click.FloatRange(0),
    default=24,
    show_default=True,
    help="Spare what is newer, as uploads in progress are.",
)
def gc(data: Path | None, hours: float) -> None:
    """Remove what killed processes left in the store. Safe while the server runs."""
    with opened(data) as service:
        gone = garbage.collect(service.settings, service.database, service.objects, hours * 3600)
    say(
        f"Removed {gone.objects} objects ({gone.bytes:,} bytes), {gone.partial_writes} partial writes "
        f"and {gone.ensembles} unused ensembles."
    )


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@data_option
def backup(folder: Path, data: Path | None) -> None:
    """Copy a running server's database and objects to FOLDER. Later backups copy only the new objects."""
    from foldsift_service import backups

    with opened(data) as service:
        say(f"Backed up to {folder}, with {backups.back_up(service, folder)} new objects.")


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@data_option
def restore(folder: Path, data: Path | None) -> None:
    """Fill a new, empty server from a backup, or from an embedded server's folder."""
    from foldsift_service import backups

    with opened(data, set_up=True) as service:
        say(f"Restored {backups.restore(folder, service)} objects, and all users and jobs.")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), default=".env")
def secrets(file: Path) -> None:
    """Write new random passwords for docker-compose.yml to FILE (.env), which must not exist."""
    if file.exists():
        raise FoldsiftError(f"{file} exists. New passwords would lock you out of the stack that uses it.")
    file.touch(mode=0o600, exist_ok=False)
    file.write_text("".join(f"{name}={token_hex(24)}\n" for name in _SECRETS))
    say(f"Wrote {file}. Keep a copy with your backups.")
