"""`foldsift.read`. An import job takes the same three steps: plan the pieces, read each, assemble."""

import os
from collections.abc import Iterable
from functools import partial
from typing import Any

from foldsift.ensemble import Ensemble
from foldsift.errors import InputError
from foldsift.formats.intake.assembly import assemble
from foldsift.formats.intake.pieces import TEXT_FORMATS, plan, read_piece
from foldsift.formats.parameters import ReadParameters
from foldsift.formats.request import Request
from foldsift.formats.store import Scratch
from foldsift.formats.structures.member import as_array
from foldsift.processes import each_in_processes
from foldsift.sources import local_sources
from foldsift.threads import each

Location = str | os.PathLike[str]

_MOST_PIECES_ON_THREADS = 8
"""Threads share the interpreter, but processes take a second to start."""


def read(
    *paths: Location | Iterable[Location],
    top: Location | None = None,
    scores: Location | None = None,
    weights: Location | None = None,
    **options: Any,
) -> Ensemble:
    """The ensemble in these files, folders and archives, or in a folder that foldsift wrote.

    `top` names the atoms of trajectories. `scores` and `weights` are tables, joined by name or by order.
    `options` are `score_column`, `direction`, `stride` and `strict`, as in `ReadParameters`.
    """
    given = [one for path in paths for one in ([path] if isinstance(path, str | os.PathLike) else path)]
    if not given:
        raise InputError("No input. Give at least one file or folder of structures.")
    extras = (None if path is None else local_sources([path])[0] for path in (top, scores, weights))
    return read_request(Request(local_sources(given), ReadParameters.checked(**options), *extras))


def read_request(request: Request) -> Ensemble:
    """Coordinates stay in temporary files, which last as long as the ensemble."""
    scratch, pieces = Scratch(), plan(request)
    read_one = partial(read_piece, request, out=scratch.path)
    if len(pieces) > _MOST_PIECES_ON_THREADS:
        each_in_processes(read_one, pieces, "Reading", _load_kernels)
    else:
        each(read_one, pieces, "Reading")
    return assemble(request, scratch)


def _load_kernels() -> None:
    for kind in TEXT_FORMATS.values():
        kind.starts(as_array(b"\n"))
