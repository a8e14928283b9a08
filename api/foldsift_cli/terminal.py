"""What a person sees while a command runs, and when it ends."""

import logging
import re
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from foldsift import progress

_COMPARED = ("method", "kept", "worst_distance", "mean_distance", "lrmsd_min", "lrmsd_mean", "lrmsd_std")
_LISTED = 5
_LOG_EVERY = 15.0


def say(text: str, err: bool = False) -> None:
    """Print a line. Control characters in users' names must not reach the terminal."""
    click.echo(
        re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", text), err=err
    )


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)


@contextmanager
def progress_bars(quiet: bool = False) -> Iterator[None]:
    """Bars on a terminal; elsewhere, as in a batch job's log, a line now and then."""
    logger, handler = logging.getLogger("foldsift"), _Notices()
    logger.setLevel(logging.WARNING if quiet else logging.INFO)
    logger.addHandler(handler)
    try:
        with (
            _bars() if sys.stderr.isatty() and not quiet else progress.watched_by(None if quiet else _lines())
        ):
            yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def _bars() -> Iterator[None]:
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description:24}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
    )
    with rich.Progress(
        *columns, rich.TimeElapsedColumn(), console=Console(stderr=True), transient=True
    ) as bars:
        task = bars.add_task("Starting", total=None)

        def show(activity: str, done: float, total: float) -> None:
            bars.update(task, description=activity[:1].upper() + activity[1:], completed=done, total=total)

        with progress.watched_by(show):
            yield


def _lines() -> progress.Watcher:
    last = time.monotonic()

    def show(activity: str, done: float, total: float) -> None:
        nonlocal last
        if time.monotonic() - last > _LOG_EVERY and done and total:
            last = time.monotonic()
            say(f"{activity}: {done / total:.0%}", err=True)

    return show


def show_summary(summary: Mapping[str, Any], out: Path | None = None) -> None:
    """The verdict, any table, and whatever was left out on the way."""
    if verdict := summary.get("verdict"):
        say(verdict)
    if rows := summary.get("methods"):
        show_table([{name: row.get(name) for name in _COMPARED} for row in rows])
    if skipped := summary.get("skipped_members"):
        _show_some(
            f"Skipped {len(skipped):,}", ["{name} in {source}: {reason}".format(**one) for one in skipped]
        )
    if passed := summary.get("passed_over"):
        _show_some("Passed over", passed)
    for note in summary.get("notes", ()):
        say(f"Note: {note}")
    if out:
        say(f"Wrote {out}" + (f"; open {out / 'report.html'}" if (out / "report.html").exists() else ""))


def show_table(rows: Sequence[Mapping[str, Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    names = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    columns = (
        Column(name.replace("_", "\n"), justify="left" if i == 0 else "right") for i, name in enumerate(names)
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*(_cell(row[name]) for name in names))
    Console(markup=False, width=200).print(table)


def _cell(value: Any) -> str:
    return "" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)


def _show_some(title: str, lines: Sequence[str]) -> None:
    say(f"{title}:")
    for line in lines[:_LISTED]:
        say(f"  {line}")
    if len(lines) > _LISTED:
        say(f"  and {len(lines) - _LISTED:,} more")
