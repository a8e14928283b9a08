"""The compression of an XTC frame.

Libraries decode a whole frame, which is mostly solvent. This decoder stops at the protein's last atom.
"""

import numpy as np

from foldsift.arrays import Coordinates
from foldsift.formats.structures.scanning import Text, in_place, inlined

MOST_PLAIN_ATOMS = 9
"""Frames of so few atoms are not compressed."""
BOX, START = 16, 56
"""Places in a frame. At `START` come the precision, the least and greatest x, y, z, and a step's bits."""
SIZE_FIELDS = {1995: slice(88, 92), 2023: slice(88, 96)}
"""By a frame's first number, where it gives the size of the compressed bytes that follow."""
PADDING = bytes(128)
"""More than one atom and the steps after it can take, so the decoder checks its place only between them."""
_RANGES = (2 ** (np.arange(73) / 3) + 1e-6).astype(np.int64)
_RANGES[[37, 57, 69]] = 5060, 524287, 8388607
"""By a step's number of bits, the range of its three numbers. The format fixes these departures."""


@in_place
def unpack(frame: Text, start: int, out: Coordinates) -> bool:
    """Fills `out` in nm, from the compressed bytes at `start`. Gives whether those that it took were sound.

    An atom is three integers within the frame's bounds. Up to ten small steps may follow it, each to
    the next atom. The first step leads to the atom before it, which suits water.
    """
    scale = np.float32(1 / np.float64(np.int32(_integer(frame, START)).view(np.float32)))
    x0, y0, z0 = _integer(frame, 60), _integer(frame, 64), _integer(frame, 68)
    nx, ny, nz = _integer(frame, 72) - x0 + 1, _integer(frame, 76) - y0 + 1, _integer(frame, 80) - z0 + 1
    step_bits, at = _integer(frame, 84), 8 * start
    if min(nx, ny, nz) < 1:
        return False
    apart, end = max(nx, ny, nz) >> 24, 8 * (len(frame) - len(PADDING))
    above = (nx * ny >> 24) * nz + ((nx * ny & 0xFFFFFF) * nz >> 24)  # the product may not fit 64 bits
    atom_bits = 24 + _bit_length(above) if above else _bit_length(nx * ny * nz)
    atom = steps = 0
    while atom < len(out):
        if at >= end:
            return False
        if apart:
            x, at = _plain(frame, at, _bit_length(nx))
            y, at = _plain(frame, at, _bit_length(ny))
            z, at = _plain(frame, at, _bit_length(nz))
        else:
            (x, y, z), at = _triple(frame, at, atom_bits, ny, nz), at + atom_bits
        flags, change, at = _octets(frame, at) & 255, 0, at + 1
        if flags >> 7:
            steps, change, at = (flags >> 2 & 31) // 3, (flags >> 2 & 31) % 3 - 1, at + 5
        if x >= nx or (steps and not 0 <= step_bits < len(_RANGES)):
            return False
        x, y, z = x + x0, y + y0, z + z0
        _put(out, atom + (steps > 0), x, y, z, scale)
        for step in range(steps):
            size = _RANGES[step_bits]
            (dx, dy, dz), at = _triple(frame, at, step_bits, size, size), at + step_bits
            x, y, z = x + dx - size // 2, y + dy - size // 2, z + dz - size // 2
            _put(out, atom + step + (step > 0), x, y, z, scale)
        atom, step_bits = atom + 1 + steps, step_bits + change
    return at <= end


@inlined
def _put(out: Coordinates, atom: int, x: int, y: int, z: int, scale: np.float32) -> None:
    if atom < len(out):
        row = np.uintp(atom)
        out[row, 0], out[row, 1], out[row, 2] = (
            np.float32(x) * scale,
            np.float32(y) * scale,
            np.float32(z) * scale,
        )


@inlined
def _triple(frame: Text, at: int, bits: int, ny: int, nz: int) -> tuple[int, int, int]:
    """x, y and z from the number (x * ny + y) * nz + z."""
    if bits < 64:
        rest, z = _divided(_packed(frame, at, bits), nz)
    else:
        high, z = _divided(_packed(frame, at + 32, bits - 32), nz)
        rest, z = _divided(z << 32 | _packed(frame, at, 32), nz)
        rest += high << 32
    x, y = _divided(rest, ny)
    return x, y, z


@inlined
def _divided(number: int, divisor: int) -> tuple[int, int]:
    quotient = int(np.int64(np.uint64(number) // np.uint64(divisor)))
    return quotient, number - quotient * divisor


@inlined
def _packed(frame: Text, at: int, bits: int) -> int:
    """A number that is stored with its lowest byte first, and with only as much of its last as it needs."""
    octets, whole = _octets(frame, at), bits & ~7
    return octets & (1 << whole) - 1 | (octets >> whole & 255) >> 8 - bits % 8 << whole


@inlined
def _octets(frame: Text, at: int) -> int:
    """The eight bytes from this bit on, with the first one lowest."""
    these = following = 0
    for i in range(8):
        these |= np.int64(frame[np.uintp((at >> 3) + i)]) << 8 * i  # type: ignore[assignment]
        following |= np.int64(frame[np.uintp((at >> 3) + i + 1)]) << 8 * i  # type: ignore[assignment]
    borrowed = 0x0101010101010101 * ((1 << (at & 7)) - 1)
    return these << (at & 7) & ~borrowed | following >> 8 - (at & 7) & borrowed


@in_place
def _plain(frame: Text, at: int, bits: int) -> tuple[int, int]:
    """A number that is stored with its highest bit first, and where it stops."""
    value = 0
    for bit in range(at, at + bits):
        value = 2 * value + (frame[bit >> 3] >> 7 - bit % 8 & 1)
    return value, at + bits


@in_place
def _integer(frame: Text, byte: int) -> int:
    value = 0
    for i in range(4):
        value = 256 * value + frame[byte + i]
    return value - (value >> 31 << 32)


@in_place
def _bit_length(number: int) -> int:
    length = 0
    while length < 63 and number >> length:
        length += 1
    return length
