"""A column of numbers from Rosetta's score files, or from a table as its user saved it."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from foldsift.arrays import Floats
from foldsift.errors import InputError
from foldsift.formats.containers.files import File
from foldsift.formats.containers.streams import read_text
from foldsift.formats.structures.member import Context, find_column, number
from foldsift.formats.structures.records import records
from foldsift.formats.structures.silent import SILENT, score_line
from foldsift.formats.tables import SEPARATORS, Row, parse_rows
from foldsift.sources import Source

SCORE_COLUMNS = (
    *("total_score", "total score", "score", "scores", "energy", "potential energy", "potential", "total"),
    *("total energy", "ranking_score", "confidence_score", "plddt", "mean_plddt", "confidence"),
)
WEIGHT_COLUMNS = ("weight", "weights", "population", "probability", "w")
_COUNTERS = re.compile(
    r"(?i)|unnamed: 0|index|idx|id|frames?|steps?|time.*|model|member|rank|n|no\.?|name|decoy|tag"
)
_MISSING = {"", "na", "n/a", "nan", "-nan", "none", "null", "-", "--", "inf", "-inf", "infinity"}
_MISSING |= {"#n/a", "#div/0!", "#value!", "#num!", "#ref!"}
_NUMERAL = re.compile(r"[-+−]?(?=[.,]?\d)[\d.,'\u00a0\u202f]+([eE][-+]?\d+)?%?")
_DECIMAL_COMMA = re.compile(r"([-+−]?\d+),\d+([eE][-+]?\d+)?%?")
_UNITS = re.compile(r"(?i)|[(\[].*[)\]]|k(cal|j)/mole?|reu|kt|å|nm|[pn]s|%")
_UNIT = re.compile(r" *[(\[].*")


@dataclass(frozen=True)
class Column:
    name: str
    values: Floats
    lines: Sequence[int]
    labels: dict[str, list[str]]
    """The other columns that might name the members, by header."""


def read_column(source: Source, wish: str | None, defaults: Sequence[str]) -> Column:
    text = read_text(source.fetch(), source.name)
    if not (text.lstrip().startswith("{") or re.search(r"^SCORE:\s", text[: 2**16], re.MULTILINE)):
        return _table_column(text, source.name, wish, defaults)
    context = Context(wish)
    rows = list(rosetta_scores(File(source.name, text.encode()), context))
    if not rows:
        raise InputError(f"{source.name}: no scores. Give a Rosetta score file, or a CSV table.")
    if not context.score_name:
        raise _no_column(source.name, wish, list(context.columns))
    names, values, lines = zip(*rows, strict=True)
    return Column(context.score_name, np.array(values), lines, {"description": list(names)})


def rosetta_scores(file: File, context: Context) -> Iterator[tuple[str, float, int]]:
    """The name, score and line of each decoy."""
    if b"SCORE:" in file.start:
        yield from ((*score_line(record, context), record.line) for record in records(file, SILENT))
        return
    for line, text in enumerate(file.read().splitlines(), 1):
        try:
            row = json.loads(text)
            name = str(row.pop("decoy"))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            continue  # its member is reported as having no score
        place = context.choose(tuple(row))
        yield name, number(None if place is None else list(row.values())[place]), line


def _no_column(name: str, wish: str | None, columns: Sequence[str]) -> InputError:
    problem = f"no column {wish!r}" if wish else "it is not clear which column to use"
    return InputError(f"{name}: {problem}. Choose one with --score-column: {', '.join(columns[:80])[:2000]}.")


def _table_column(text: str, name: str, wish: str | None, defaults: Sequence[str]) -> Column:
    header, rows = _header_and_rows(text, name)
    cells = [[row[i] for row in rows] for i in range(len(header))]
    numeric = [i for i, column in enumerate(cells) if _is_numeric(column)]
    place = find_column(header, [wish]) if wish else None
    if place is None:
        place = find_column([_UNIT.sub("", title) for title in header], [wish] if wish else defaults)
    if place is None and not wish:
        measured = [i for i in numeric if not _is_counter(header[i], cells[i])]
        place = measured[0] if len(measured) == 1 else numeric[0] if len(numeric) == 1 else None
    titles = [title or str(i + 1) for i, title in enumerate(header)]
    if place is None:
        raise _no_column(name, wish, [titles[i] for i in numeric] or ["it has no column of numbers"])
    labels = {
        titles[i].lower(): cells[i]
        for i in range(len(header))
        if i != place and (i not in numeric or _is_counter(header[i], cells[i]))
    }
    values = _numbers(cells[place], rows, name)
    return Column(
        header[place] or defaults[0].removeprefix("total_"), values, [row.line for row in rows], labels
    )


def _header_and_rows(text: str, name: str) -> tuple[list[str], list[Row]]:
    """The header is the last row without numbers above the first with some, unless that gives units."""
    declared = _declared_titles(text[: 2**16])
    text = re.sub(r"(?m)^[#@].*", "", text) if declared else text
    rows = parse_rows(text, name, SEPARATORS.replace(",", "") if _only_decimal_commas(text) else SEPARATORS)
    first = next((i for i, row in enumerate(rows) if not _is_comment(row) and _has_number(row)), None)
    if first is None:
        raise InputError(f"{name}: no row has a number. Separate the columns with commas or tabs.")
    width = Counter(map(_filled, rows[first:])).most_common(1)[0][0]
    while first > 1 and rows[first - 1][width - 1].lower() in _MISSING and _filled(rows[first - 2]) >= width:
        first -= 1  # a first member whose score is missing
    above = next((row for row in reversed(rows[:first]) if not all(map(_UNITS.fullmatch, row))), Row())
    body = [row for row in rows[first:] if row != above and not _is_comment(row)]
    header = _titles(above, text.splitlines()[above.line - 1], body, width) if above else declared
    width = _filled(header) if _splits_decimals(header, body) and "," in text else max(width, _filled(header))
    if ragged := next((row for row in body if _filled(row) > width), None):
        raise InputError(
            f"{name}, line {ragged.line}: {_filled(ragged)} cells under {width} columns. "
            "Quote the cell that has a separator in it."
        )
    return (header + [""] * width)[:width], body


def _splits_decimals(header: Sequence[str], body: Sequence[Row]) -> bool:
    """Whether the last title is over whole numbers with only digits beside them, as in `m1,-3,25`."""
    titled = _filled(header)
    return titled > 1 and all(re.fullmatch(r"[-+−]?\d*,\d*", ",".join(row[titled - 1 :])) for row in body)


def _declared_titles(text: str) -> list[str]:
    """PLUMED's fields, or the legends of a GROMACS xvg file."""
    if fields := re.match(r"#! FIELDS (.*)", text):
        return fields[1].split()
    if re.search(r"(?m)^@\s*(title|TYPE|xaxis|s0)\s", text):
        return ["time", *re.findall(r'(?m)^@\s*s\d+ legend "(.*)"', text)]
    return []


def _only_decimal_commas(text: str) -> bool:
    """Whether all commas are inside numbers, as in `-1,5`. Bare lines such as `3,17` may count rows."""
    words = text[: 2**16].split()[:2000]
    pairs = [_DECIMAL_COMMA.fullmatch(word) for word in words if "," in word]
    wholes = [pair[1] for pair in pairs if pair and pair[1].isdigit()]
    return all(pairs) and not (len(wholes) == len(words) and _is_counter("", wholes))


def _titles(row: Row, line: str, body: Sequence[Row], width: int) -> list[str]:
    """From the header's row, and its line as written."""
    titles = [cell.lstrip("#").strip(' "') for cell in row[row[0] == "#" :]]
    if _filled(titles) > width and not set(",;\t|") & set(line):
        return _spaced_titles(line, width)
    first = [row[0] for row in body]
    numbered = all(map(str.isdigit, first)) and not _COUNTERS.fullmatch(titles[0])
    row_names = line.startswith('"') or ("," not in line and (numbered or not _is_numeric(first)))
    return ["", *titles] if _filled(titles) == width - 1 and row_names else titles  # R gives those no title


def _filled(row: Sequence[str]) -> int:
    count = len(row)
    while count and not row[count - 1]:
        count -= 1
    return count


def _spaced_titles(line: str, width: int) -> list[str]:
    """Two spaces part titles that have spaces in them. Failing that, only those at the ends are sure."""
    titles = re.split(r"\s{2,}", line.strip("# "))
    if len(titles) == width:
        return titles
    left, right = (list(takewhile(lambda title: " " not in title, side)) for side in (titles, titles[::-1]))
    unsure = width - len(left) - len(right)
    return [*left, *[""] * unsure, *right[::-1]] if unsure > 0 else []


def _is_comment(row: Row) -> bool:
    return row[0].startswith("#") and row[0].lower() not in _MISSING


def _has_number(row: Sequence[str]) -> bool:
    return any(map(_NUMERAL.fullmatch, row))


def _is_numeric(cells: Sequence[str]) -> bool:
    given = [cell for cell in cells[:1000] if cell.lower() not in _MISSING]
    return 2 * sum(bool(_NUMERAL.fullmatch(cell)) for cell in given) > len(given)


def _is_counter(title: str, cells: Sequence[str]) -> bool:
    """Whether a column of numbers counts rows, steps or time. Without a title, it has even steps."""
    if title:
        return bool(_COUNTERS.fullmatch(title))
    steps = np.diff(sorted(map(number, cells)))
    return bool(len(steps) and steps[0] > 0 and np.allclose(steps, steps[0]))


def _numbers(cells: list[str], rows: Sequence[Row], name: str) -> Floats:
    """A comma is the decimal mark, unless the column has points after its commas."""
    commas = [i for i, cell in enumerate(cells) if "," in cell]
    decimal_comma = bool(commas) and not any(
        cell.rfind(".") > cell.rfind(",") and "," in cell for cell in cells
    )
    if decimal_comma and all(re.fullmatch(r"[-+−]?[1-9]\d{0,2}(,\d{3})+", cells[i]) for i in commas):
        decimal_comma = not any("." in cell for cell in cells)
        if decimal_comma and any(cell.lstrip("-").isdigit() for cell in cells):
            where = f"{name}, line {rows[commas[0]].line}"
            raise InputError(
                f"{where}: is the comma in {cells[commas[0]]} a decimal mark? Save it with points."
            )
    marks = str.maketrans(
        {"−": "-", "'": "", "\u00a0": "", "\u202f": "", " ": "", "%": ""}
        | {",": "." if decimal_comma else ""}
    )
    values = np.array(
        [
            number((cell.replace(".", "") if decimal_comma and "," in cell else cell).translate(marks))
            for cell in cells
        ]
    )
    for i in np.flatnonzero(np.isnan(values)).tolist():
        if cells[i].lower() not in _MISSING:
            raise InputError(f"{name}, line {rows[i].line}: {cells[i][:60]!r} is not a number.")
    return values
