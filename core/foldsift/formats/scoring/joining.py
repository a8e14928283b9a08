"""Which row of a table belongs to which member: by name, or by order where there are no names."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from foldsift.arrays import Floats, Indices
from foldsift.ensemble import Ensemble
from foldsift.errors import InputError
from foldsift.formats.containers.files import folder_of, stem
from foldsift.formats.scoring.score_files import Column

_PLACES = ("index", "idx", "frame", "frames", "model", "member", "id", "1")
_LAST_NUMBER = re.compile(r"\d{1,18}$")
_FILES = ("source", "file", "filename", "path")


def join(ensemble: Ensemble, column: Column, name: str) -> tuple[Floats, list[str]]:
    """A value or NaN for each member, and notes on the rows that are no member's."""
    named = ensemble.names.tolist() if column.labels else []
    names = _Names([*named, *(skipped.name for skipped in ensemble.skipped)])
    labels = {title: cells for title, cells in column.labels.items() if title not in _FILES[:1]}
    found = {
        title: sum(map(bool, map(names.find, cells[:: 1 + len(cells) // 5000])))
        for title, cells in labels.items()
    }
    if not any(found.values()):
        return column.values[_by_order(ensemble, column, name)], []
    cells = labels[max(found, key=found.__getitem__)]
    files = next((column.labels[title] for title in _FILES if title in column.labels), cells)
    keys = list(map(names.find, cells))
    stray = [row for row, key in enumerate(keys) if not key]
    row_of = {key: row for row, key in enumerate(keys) if key}
    values = np.append(column.values, np.nan)[[row_of.get(member, -1) for member in named]]
    twice = {key for side in (named, keys) for key, n in Counter(side).items() if n > 1 and key in row_of}
    rows = _places(keys, twice)
    for key, members in _places(named, twice).items():
        values[members], where = np.nan, f"{name}, line {column.lines[row_of[key]]}"
        members, own = _repeated(ensemble, members, rows[key], files, column, where)
        values[members] = column.values[own]
    if not stray or ensemble.reading.get("stride", 1) > 1:
        return values, []
    first = f"{cells[stray[0]][:200]!r} on line {column.lines[stray[0]]}"
    return values, [f"{name}: no member matches {len(stray):,} of its {len(cells):,} rows, such as {first}."]


def _places(keys: Sequence[str], wanted: set[str]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place, key in enumerate(keys):
        if key in wanted:
            places[key].append(place)
    return places


class _Names:
    """Finds a member's name in a cell that may add a folder, a suffix or Rosetta's _0001, in any case."""

    def __init__(self, names: Sequence[str]) -> None:
        self.known = {name.casefold(): name for name in names} | {name: name for name in names}

    def find(self, cell: str) -> str:
        if cell in self.known:
            return self.known[cell]
        bare = stem(cell := cell.replace("\\", "/"))
        guesses = (
            bare,
            bare.casefold(),
            bare.removesuffix("_0001"),
            stem(folder_of(cell)[:-1]) * (bare == "model"),
        )
        return next((self.known[guess] for guess in guesses if guess in self.known), "")


def _repeated(
    ensemble: Ensemble, members: list[int], rows: list[int], files: Sequence[str], column: Column, where: str
) -> tuple[list[int], list[int]]:
    """Pairs members and rows of one name: by their files if the table gives them, and then in order."""
    by_file = defaultdict(list)
    for row in rows:
        by_file[_path(files[row])].append(row)
    pairs = defaultdict(list)
    for member in members:
        parts = _path(str(ensemble.sources[member]))
        matches = [key for cut in range(len(parts)) if (key := parts[cut:]) in by_file]
        matches = matches or [key for key in by_file if key[-len(parts) :] == parts]
        pairs[matches[0] if matches else None].append(member)
    groups = (
        [(members, rows)]
        if list(pairs) == [None]
        else [(own, by_file[key]) for key, own in pairs.items() if key]
    )
    paired: tuple[list[int], list[int]] = [], []
    for places, own in groups:
        if len(places) == 1 and len(set(column.values[own].tolist())) == 1:
            own = own[:1]
        if len(places) != len(own):
            raise InputError(
                f"{where}: {len(own)} of its rows and {len(places)} of the members are named "
                f"{ensemble.names[places[0]]}. Give each member one row, with its file in a column `source`."
            )
        paired[0].extend(places)
        paired[1].extend(own)
    return paired


def _path(name: str) -> tuple[str, ...]:
    name = name.replace("\\", "/")
    return (*(part for part in name.split("/")[:-1] if part not in ("", ".")), stem(name))


def _by_order(ensemble: Ensemble, column: Column, name: str) -> Indices:
    """Each member's row. The table may cover the structures that were skipped or left out by a stride."""
    count, first = len(column.values), str(ensemble.names[0])
    nameless = first.endswith(f"_{ensemble.positions[0]}") and (
        len(ensemble) == 1 or ensemble.positions.any()
    )
    order = np.arange(count)
    for title, cells in column.labels.items():
        worded = not re.fullmatch(r"[-+\d.,eE]*", "".join(cells))
        if worded and not nameless and (title == "description" or len(set(cells)) > count / 2):
            raise InputError(
                f"{name}: none of its names, such as {cells[0][:200]!r}, is a member's, such as {first!r}."
            )
        if worded or title in _PLACES:
            numbers = (_LAST_NUMBER.search(cell.removesuffix(".pdb")) for cell in cells)
            if len(set(places := [int(found[0]) for found in numbers if found])) == count:
                order = np.argsort(places)
                break
    total = ensemble.reading.get("structures", len(ensemble))
    if count == total and ensemble.records is not None:
        return order[ensemble.records["ordinal"]]
    if count == len(ensemble):
        return order
    among = f" among {total:,} structures" if total != len(ensemble) else ""
    raise InputError(
        f"{name} has {count:,} rows for {len(ensemble):,} members{among}, and no names that match. "
        f"Give one row for each, or a column of names such as {first!r}."
    )
