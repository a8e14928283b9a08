"""What the readers of all formats give."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple, TypeVar

import numpy as np

from foldsift.arrays import Coordinates, Floats, Strings
from foldsift.formats.containers.files import stem
from foldsift.formats.structures.layout import Layout

T = TypeVar("T")

CUT_SHORT = "Was the file cut short?"
NO_COORDINATES = "has a score but no coordinates."
_TOTALS = ("total_score", "score", "total", "energy")


class Method(IntEnum):
    """What a file says about where it comes from, and so about its B-factor column."""

    UNKNOWN = 0
    MEASURED = 1
    """Also CASP's models, whose column has long held errors in Å."""
    PREDICTED = 2
    SIMULATED = 3


@dataclass(slots=True)
class Member:
    """One structure of a file. A damaged one has only a `fault`."""

    name: str
    position: int
    layout: Layout | None = None
    points: Coordinates | None = None
    """(atoms of the layout, 3)"""
    crc: int = 0
    score: float = math.nan
    b_factors: Floats | None = None
    method: Method = Method.UNKNOWN
    box: Floats | None = None
    """(3, 3): the edges of a periodic box, in rows."""
    span: int = 1
    """How many structures of the file it accounts for, with those that a stride leaves out."""
    fault: str | None = None


class Run(NamedTuple):
    """Some frames of a trajectory."""

    points: Coordinates
    """(frames, atoms, 3), at least as far as the last atom that was asked for."""
    boxes: Floats | None
    checksums: Sequence[int]
    scale: float
    """Å in the file's unit of length."""


@dataclass
class Context:
    """What is asked of the readers of one piece of the input, and what they learn on the way."""

    column: str | None = None
    score_name: str | None = None
    columns: dict[str, None] = field(default_factory=dict)
    """The scores on offer."""
    notes: dict[str, str] = field(default_factory=dict)
    """The first of each kind."""
    known: dict[Hashable, Any] = field(default_factory=dict)
    """Layouts and topologies, which the pieces of one input share."""
    _choices: dict[tuple[str, ...], int | None] = field(default_factory=dict)

    def once(self, key: Hashable, interpret: Callable[[], T]) -> T:
        if (found := self.known.get(key)) is None:
            if len(self.known) > 200:
                self.known.clear()
            found = self.known[key] = interpret()
        return found

    def choose(self, columns: tuple[str, ...]) -> int | None:
        """The place of the wanted score among these columns."""
        if columns not in self._choices:
            self.columns |= dict.fromkeys(columns)
            self._choices[columns] = place = find_column(columns, [self.column] if self.column else _TOTALS)
            if place is not None:
                self.score_name = self.score_name or columns[place]
        return self._choices[columns]

    def own_score(self, name: str, value: str, otherwise: float = math.nan) -> float:
        """The score that foldsift wrote with a model, unless another is wanted."""
        if not name or self.column not in (None, name):
            return otherwise
        self.score_name = name
        return number(value)


def model_name(source: str, position: int, alone: bool) -> str:
    name = stem(source)
    if name == "model" and "/" in source:  # AlphaFold 3 tells its samples apart by their folders
        name = source.rsplit("/", 2)[-2]
    return name if alone else f"{name}_{position}"


def find_column(columns: Sequence[str], wishes: Sequence[str]) -> int | None:
    """The place of the first wish that is a column's name, in any case, or its number from 1."""
    for wish in wishes:
        if wish in columns:
            return columns.index(wish)
        if wish.lower() in (lowered := [column.lower() for column in columns]):
            return lowered.index(wish.lower())
        if wish.isdecimal() and 0 < int(wish) <= len(columns):
            return int(wish) - 1
    return None


def number(text: object) -> float:
    """NaN unless it is a finite number."""
    try:
        value = float(text)  # type: ignore[arg-type]
    except (ValueError, TypeError, OverflowError):
        return math.nan
    return value if math.isfinite(value) else math.nan


def as_array(text: bytes | memoryview) -> np.ndarray:
    return np.frombuffer(text, np.uint8)


def each_of(strings: Strings) -> Iterator[str]:
    """Python strings, without making them all at once."""
    for start in range(0, len(strings), 2**14):
        yield from strings[start : start + 2**14].tolist()
