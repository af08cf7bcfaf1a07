"""Whole numbers too large for float64, such as 64-bit keys, as small ones in the same order."""

from typing import NamedTuple

import numpy as np

from twosample._boundary import Floats
from twosample._reading.precision import WHOLE_FLOATS


class Line(NamedTuple):
    """The linear map that a ladder follows, which holds none of its numbers but the first."""

    origin: float
    remainder: float
    scale: float

    def line(self) -> Line:
        return self

    def inverse(self, heights: Floats) -> Floats:
        return self.origin + heights / self.scale

    def __call__(self, values: Floats, remainders: Floats) -> Floats:
        return ((values - self.origin) + (remainders - self.remainder)) * self.scale


class Ladder:
    """A map that is as good as linear, and keeps each fitted number apart from every other number.

    A number comes as its nearest float and a remainder. NumPy sorts complex numbers by their real
    part and then their imaginary part, so those hold the two.
    """

    def __init__(self, values: Floats, remainders: Floats) -> None:
        self._rungs = np.unique((values + 1j * remainders)[~np.isnan(values)])
        gaps = np.diff(self._rungs.real) + np.diff(self._rungs.imag)
        # Half of the exact range leaves room for rounding each gap up.
        self._scale = min(1.0, WHOLE_FLOATS / 2 / max(gaps.sum(), 1))
        self._heights = np.r_[0, np.cumsum(np.ceil(gaps * self._scale))]

    def line(self) -> Line:
        return Line(float(self._rungs[0].real), float(self._rungs[0].imag), float(self._scale))

    def floats_collide(self) -> bool:
        """Whether two of the fitted numbers have the same nearest float."""
        return bool((np.diff(self._rungs.real) == 0).any())

    def inverse(self, heights: Floats) -> Floats:
        """The numbers at these heights, as nearly as floats hold them."""
        numbers: Floats = np.interp(heights, self._heights, self._rungs.real)
        return numbers

    def __call__(self, values: Floats, remainders: Floats) -> Floats:
        rungs = self._rungs
        if self._scale == 1:
            return self.line()(values, remainders)
        above = np.searchsorted(rungs, values + 1j * remainders).clip(1, len(rungs) - 1)
        to_lower, to_upper = (
            (values - rungs[k].real) + (remainders - rungs[k].imag) for k in (above - 1, above)
        )
        nearer_lower = abs(to_lower) < abs(to_upper)
        gaps = np.where(nearer_lower, to_lower, to_upper)
        steps = np.sign(gaps) * np.ceil(abs(gaps) * self._scale)
        heights: Floats = self._heights[above - nearer_lower] + steps
        return heights
