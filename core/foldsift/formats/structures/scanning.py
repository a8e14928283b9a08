"""Kernels that the text formats share. Text is an array of bytes."""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from foldsift.arrays import Indices
from foldsift.kernels import kernel

Text = NDArray[np.uint8]

in_place = kernel(_nrt=False)
"""For kernels that allocate nothing. Counting references to the text would take half their time."""
inlined = kernel(_nrt=False, forceinline=True)

SPACE, MINUS, POINT, ZERO, NINE = b" -.09"
_POWERS = 10.0 ** np.arange(20)
_memchr: Any = numba.types.ExternalFunction("memchr", numba.uintp(numba.uintp, numba.intc, numba.uintp))


def word(letters: bytes) -> int:
    """Up to six letters as the number that `opening` gives for them."""
    return int.from_bytes(letters, "little")


@in_place
def line_end(text: Text, start: int) -> int:
    """The place of the next newline, or the length. libc's search takes 32 bytes at a step."""
    base = np.int64(text.ctypes.data)
    found = np.int64(_memchr(np.uintp(base + start), np.intc(10), np.uintp(len(text) - start)))
    return found - base if found else len(text)  # type: ignore[return-value]


@in_place
def opening(text: Text, start: int, end: int) -> int:
    """A line's first six letters as one number, padded with spaces."""
    letters = 0
    if start + 6 <= end and text[np.uintp(start + 5)] >= SPACE:
        for i in range(6):
            letters |= np.int64(text[np.uintp(start + i)]) << 8 * i  # type: ignore[assignment]
        return letters
    for i in range(6):
        letters |= max(np.int64(text[np.uintp(start + i)]) if start + i < end else 0, SPACE) << 8 * i  # type: ignore[assignment]
    return letters


@in_place
def mixed(digest: int, part: int) -> int:
    """One step of a 64-bit hash."""
    return (digest ^ (digest >> 29) ^ part) * 0x2545F4914F6CDD1D


@inlined
def decimal(text: Text, start: int, end: int) -> tuple[float, int]:
    """The number with a decimal point that comes next, or NaN; and where it stops."""
    at = start
    while at < end and text[np.uintp(at)] <= SPACE:
        at += 1
    sign = 1.0
    if at < end and text[np.uintp(at)] == MINUS:
        sign, at = -1.0, at + 1
    digits, point, first = 0, -1, at
    while at < end:
        letter = np.int64(text[np.uintp(at)])
        if ZERO <= letter <= NINE:
            digits = 10 * digits + letter - ZERO  # type: ignore[assignment]
        elif letter == POINT and point < 0:
            point = at
        else:
            break
        at += 1
    if point < 0 or not 1 < at - first < 19:
        return np.nan, at
    return sign * digits / _POWERS[at - point - 1], at


@kernel
def as_table(pairs: list[tuple[int, int]]) -> Indices:
    table = np.empty((len(pairs), 2), np.int64)
    for i in range(len(pairs)):
        table[i, 0], table[i, 1] = pairs[i]
    return table
