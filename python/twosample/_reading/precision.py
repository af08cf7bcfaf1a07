"""How finely a container holds numbers."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

WHOLE_FLOATS = 2**53
"""Below this size, float64 holds every whole number."""


class Precision(IntEnum):
    """From the coarsest to the finest."""

    BFLOAT16 = 0
    FLOAT16 = 1
    FLOAT32 = 2
    FLOAT64 = 3
    EXACT = 4

    @classmethod
    def of(cls, dtype: np.dtype[np.generic]) -> Precision:
        if dtype.kind != "f":
            return cls.EXACT
        return {2: cls.FLOAT16, 4: cls.FLOAT32}.get(dtype.itemsize, cls.FLOAT64)

    def round(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """The values as a copy of this precision would hold them."""
        if self >= Precision.FLOAT64:
            return values
        with np.errstate(over="ignore", under="ignore"):
            narrow = values.astype(np.float16 if self == Precision.FLOAT16 else np.float32)
        if self == Precision.BFLOAT16:
            narrow = _to_bfloat16(narrow)
        # A value past the narrow type's range cannot be a rounding of anything on the other side.
        return np.where(np.isfinite(narrow) & ~np.isnan(values), narrow, values)


def _to_bfloat16(values: NDArray[np.generic]) -> NDArray[np.float32]:
    """Keep the upper half of each float32, rounding to the nearest, and ties to even."""
    bits = values.view(np.uint32)
    half = np.uint32(0x7FFF) + (bits >> np.uint32(16) & np.uint32(1))
    return ((bits + half) & np.uint32(0xFFFF0000)).view(np.float32)
