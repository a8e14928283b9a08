"""Delimited text: read as people save it, and written so that a spreadsheet runs nothing."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foldsift.errors import InputError
from foldsift.formats.containers.streams import read_text
from foldsift.threads import spans

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_SUSPECT = re.compile(r"\0[\s=+\-@]")
"""Finds a cell that might be a formula, in a whole column at once."""
SEPARATORS = "\t;,| "


class Row(list[str]):
    """A row's cells, and its line in the file."""

    __slots__ = ("line",)
    line: int


def read_rows(path: Path, name: str) -> list[Row]:
    """The rows of a table that tabs, semicolons, commas, bars or spaces separate, header included.

    Cells are stripped. Empty rows, empty columns and a title are left out, and short rows are padded.
    """
    return parse_rows(read_text(path, name), name)


def parse_rows(text: str, name: str, separators: str = SEPARATORS) -> list[Row]:
    lines = text.splitlines(keepends=True)
    sample = [line for line in lines[:2000] if line.strip() and line[0] not in "#@"][:200]
    try:
        rows = list(_rows(lines, _separator(sample, separators)))
    except csv.Error as error:
        raise InputError(f"{name}: not a readable table ({error}). Save it as CSV.") from None
    if not rows:
        raise InputError(f"{name}: the file is empty.")
    if Counter(sum(map(bool, row)) > 1 for row in rows).most_common(1)[0][0]:
        rows = rows[next(i for i, row in enumerate(rows) if sum(map(bool, row)) > 1) :]
    width = max(map(len, rows))
    if width * len(rows) > 10 * len(text) + 10**6:
        raise InputError(f"{name}, line {max(rows, key=len).line}: {width} cells, far more than other rows.")
    for row in rows:
        row += [""] * (width - len(row))
    used = [column for column in range(width) if any(row[column] for row in rows)]
    if len(used) < width:
        for row in rows:
            row[:] = [row[column] for column in used]
    return rows


def _separator(lines: list[str], separators: str) -> str:
    """The first that splits most lines."""
    for separator in separators:
        split = sum(len(row) > 1 for row in _rows(lines, separator))
        if split and split >= len(list(_rows(lines, separator))) / 2:
            return separator
    return "\t"


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        row = Row([unguarded(cell.strip()) for cell in cells])
        row.line = reader.line_num
        if any(row):
            yield row


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell


def write_table(path: Path, columns: Mapping[str, ArrayLike], separator: str = ",") -> None:
    """NaN and None become empty cells, and text that looks like a formula gets a leading apostrophe."""
    arrays = [np.asarray(values) for values in columns.values()]
    with path.open("w", newline="", encoding="utf-8", errors="replace") as file:
        writer = csv.writer(file, delimiter=separator, lineterminator="\n")
        writer.writerow(map(guarded, columns))
        for span in spans(len(arrays[0]), 2**16):
            writer.writerows(zip(*(_cells(array[span]) for array in arrays), strict=True))


def _cells(values: NDArray[Any]) -> list[Any]:
    if values.dtype.kind in "biu":
        return values.astype(np.int64).tolist()
    if values.dtype.kind != "f":
        cells = values.tolist()
        if (
            values.dtype.kind == "U"
            and "\r" not in (text := "\0".join(["", *cells]))
            and not _SUSPECT.search(text)
        ):
            return cells
        return [guarded(cell) if isinstance(cell, str) else cell for cell in cells]
    cells = list(map("{:.7g}".format if values.dtype == np.float32 else repr, values.tolist()))
    for missing in np.flatnonzero(np.isnan(values)):
        cells[missing] = ""
    return cells


def guarded(text: str) -> str:
    return ("'" + text if _FORMULA.match(text) else text).replace("\r", " ")
