"""The `foldsift` command. Each subcommand is imported only when it is run."""

import atexit
import gc
import os
import signal
import sys
from pkgutil import resolve_name
from typing import Any

import click

from foldsift import FoldsiftError, __version__

_VERB = "foldsift_cli.verbs:verb"

_SECTIONS = {
    "Structures": {
        "reduce": "Keep a few members that stand for a whole ensemble.",
        "generate": "Make decoys from a sequence.",
        "compare": "Reduce by several methods, and tabulate what each lost.",
        "info": "Say what some files hold.",
        "export": "Convert structures to another format.",
    },
    "One step at a time": {
        "import": "Read structures into a stored ensemble.",
        "featurize": "Compute USR shape features.",
        "cluster": "Cluster the members.",
        "select": "Choose members from stored clusters.",
    },
    "Sequences": {"families": "Cluster and classify protein families."},
    "Server": {
        "serve": "Run the server and its web page.",
        "demo": "Go from a sequence to a reduced ensemble on a throwaway server.",
        "jobs": "List, watch, cancel and download jobs on a server.",
        "worker": "Run a worker for a shared server.",
        "users": "Manage users and their tokens.",
        "migrate": "Bring the database up to date.",
        "gc": "Remove stored objects that nothing uses.",
        "secrets": "Write the passwords for a new shared server.",
        "backup": "Copy the database and the stored objects to a folder.",
        "restore": "Bring a backup into an empty server.",
    },
}
"""The overview is written here, so that `--help` imports no command."""

_MODULES = {
    "info": "inspecting",
    "export": "inspecting",
    "demo": "demo",
    "jobs": "remote",
    **dict.fromkeys(["serve", "worker", "users", "migrate", "gc", "secrets", "backup", "restore"], "operate"),
}
"""Where the commands that are not job kinds live."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in _SECTIONS.values() for name in section]

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name in _MODULES:
            return resolve_name(f"foldsift_cli.{_MODULES[name]}:{name}")
        return resolve_name(_VERB)(name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(9), text) for name, text in commands.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (FoldsiftError, OSError) as error:
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException("Out of memory. Use --stride, or a larger machine.") from None


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, prog_name="foldsift")
def foldsift() -> None:
    """Generate, cluster and reduce ensembles of protein structures."""


def main() -> None:
    # Kernels run on foldsift's own threads; idle BLAS threads would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A scheduler's signal or a lost terminal then removes partial output, as Ctrl-C does. nohup still holds.
    for ending in signal.Signals:
        if ending.name in ("SIGTERM", "SIGHUP") and signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, lambda number, frame: sys.exit(128 + number))
    # Searching the libraries' objects for cycles, at import and at exit, would be a quarter of a small job.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    foldsift()
