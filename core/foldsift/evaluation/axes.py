"""Scales from values to pixels, with round ticks."""

import math
from dataclasses import dataclass

import numpy as np

from foldsift.arrays import Floats

_TICKS = 6
_MARGIN = 0.04


@dataclass(frozen=True)
class Axis:
    label: str
    log: bool = False
    whole: bool = False
    """Whether the values are whole numbers."""
    from_zero: bool = False


@dataclass(frozen=True)
class Scale:
    axis: Axis
    low: float
    high: float
    """The ends of the axis; their logarithms if it is logarithmic."""
    start: float
    end: float
    """The pixels at those ends."""

    @classmethod
    def fitted(cls, axis: Axis, values: Floats, start: float, end: float) -> "Scale":
        values = np.log10(values) if axis.log else values
        low, high = float(values.min()), float(values.max())
        margin = _MARGIN * (high - low) if varies(values) else max(0.5, _MARGIN * abs(high))
        if axis.log:
            margin = max(margin, (1 - (high - low)) / 2)  # a whole decade has ticks
        elif axis.whole:
            margin = max(margin, 0.6)  # room for a bar
        if axis.from_zero:
            return cls(axis, 0, high * (1 + _MARGIN) if high > 1e-3 else 1, start, end)
        return cls(axis, low - margin, high + margin, start, end)

    @property
    def pixels_per_unit(self) -> float:
        return (self.end - self.start) / (self.high - self.low)

    def pixels(self, values: Floats) -> Floats:
        return (
            self.start + ((np.log10(values) if self.axis.log else values) - self.low) * self.pixels_per_unit
        )

    def ticks(self) -> list[tuple[float, str]]:
        """The pixel and the label of each."""
        values = self._decades() if self.axis.log else self._steps()
        labels = (_short(value, brief=max(map(abs, values)) >= 1e4) for value in values)
        return list(zip(self.pixels(np.array(values)), labels, strict=True))

    def _steps(self) -> list[float]:
        least = max((self.high - self.low) / _TICKS, self.axis.whole)
        decade = 10.0 ** math.floor(math.log10(least))
        step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= 0.8 * least)
        return [step * i for i in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]

    def _decades(self) -> list[float]:
        factors = (1, 2, 5) if self.high - self.low < 3 else (1,)
        values = (factor * 10.0**power for power in range(math.ceil(self.high) + 1) for factor in factors)
        return [value for value in values if self.low <= math.log10(value) <= self.high]


def varies(values: Floats) -> bool:
    """Whether the values differ by enough to be drawn apart."""
    return bool(np.ptp(values) > 1e-5 * max(abs(values).max(), 1e-2))


def _short(value: float, brief: bool) -> str:
    for unit, suffix in (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if brief and unit <= abs(value) < 1e12 and value % (unit / 10) == 0:
            return f"{value / unit:g}{suffix}".replace("-", "−")
    return f"{value:,.7g}".replace("-", "−")
