"""The data models. What the two sides of `compare` are selects the test."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Sample:
    """Independent observations, one to a row. A bare array means the same."""

    data: Any


@dataclass(frozen=True, eq=False)
class Gram:
    """Some rows of a precomputed kernel matrix, for objects such as strings or graphs.

    Both sides of a test share one symmetric `matrix` over all the objects. `rows` picks a side's
    objects: indices, a slice or a boolean mask. The diagonal is not used.

    >>> import numpy as np, twosample as ts
    >>> words = ["ab", "abc", "ba", "cab", "xy", "xyz", "yx", "zy"]
    >>> shared = np.array([[len(set(a) & set(b)) for b in words] for a in words])
    >>> ts.compare(ts.Gram(shared, range(4)), ts.Gram(shared, range(4, 8))).reject
    True
    """

    matrix: ArrayLike
    rows: ArrayLike | slice

    def _indices(self, size: int) -> list[int]:
        rows = self.rows if isinstance(self.rows, slice) else np.asarray(self.rows)
        if not isinstance(rows, slice) and rows.size == 0:
            return []
        try:
            chosen = np.arange(size)[rows]
        except IndexError as error:
            raise ValueError(f"rows must pick rows of the Gram matrix: {error}") from None
        if chosen.ndim != 1:
            raise ValueError("rows must be a flat sequence of indices, a slice or a boolean mask")
        return list(chosen.tolist())
