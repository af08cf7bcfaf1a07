"""A column's values, in a form that says nothing of the container that held them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from twosample._boundary import Floats
from twosample._reading.precision import WHOLE_FLOATS, Precision

type Kind = Literal["numbers", "vectors", "dates", "durations", "text", "objects"]
type Rows = NDArray[np.intp]
"""Indices of rows, with -1 for a missing cell."""
type Mask = NDArray[np.bool_]

NANOSECONDS = 10**9


def _gather(values: Floats, rows: Rows, missing: float = np.nan) -> Floats:
    gathered = np.full((len(rows), *values.shape[1:]), missing)
    gathered[rows >= 0] = values[rows[rows >= 0]]
    return gathered


@dataclass(frozen=True)
class Numbers:
    """Numbers, or vectors of them."""

    values: Floats
    """A matrix with a column for each coordinate, and NaN where a cell is missing."""
    precision: Precision
    remainders: Floats | None = None
    """What float64 rounded off, if there are whole numbers too large for it."""

    @classmethod
    def of(cls, matrix: NDArray[np.generic], precision: Precision | None = None) -> Numbers:
        """From a matrix of any real dtype, which may be masked."""
        stored = np.asarray(matrix)
        values, remainders = np.require(stored, np.float64, "A"), None
        if stored.dtype.kind in "iu" and stored.itemsize == 8 and _reaches_past_floats(values):
            # Without their last 11 bits, 64-bit integers are exact in float64.
            last_bits = stored % 2048
            remainders = ((stored - last_bits).astype(float) - values) + last_bits
        if isinstance(matrix, np.ma.MaskedArray):
            values = np.where(matrix.mask, np.nan, values)
        return cls(
            values, Precision.of(stored.dtype) if precision is None else precision, remainders
        )

    def present(self) -> Mask:
        return ~np.isnan(self.values).all(axis=1)  # type: ignore[return-value]

    def take(self, rows: Rows) -> Numbers:
        remainders = None if self.remainders is None else _gather(self.remainders, rows, 0)
        return Numbers(_gather(self.values, rows), self.precision, remainders)

    def labels(self) -> Sequence[Hashable]:
        values = self.values
        if self.precision < Precision.FLOAT64:
            # The shortest decimal that a float32 stands for is what a wider copy would hold.
            decimals = values.astype(np.float32).astype(str).astype(float)
            values = np.where(values == np.trunc(values), values, decimals)
        if values.shape[1] > 1:
            return list(map(tuple, values.tolist()))
        if self.remainders is None:
            return list(values[:, 0].tolist())
        both = zip(values[:, 0].tolist(), self.remainders[:, 0].tolist(), strict=True)
        return [int(value) + int(rest) if rest else value for value, rest in both]


def _reaches_past_floats(values: Floats) -> bool:
    return bool(max(values.max(initial=0), -values.min(initial=0)) >= WHOLE_FLOATS)


@dataclass(frozen=True)
class Times:
    """Durations, or dates as the time since 1970 began in UTC."""

    seconds: Floats
    """Whole seconds, rounded down, and NaN where a cell is missing."""
    nanoseconds: Floats
    tick: int
    """The container's unit in nanoseconds, if it may have cut a second short; else 1."""

    def present(self) -> Mask:
        return ~np.isnan(self.seconds)

    def take(self, rows: Rows) -> Times:
        return Times(_gather(self.seconds, rows), _gather(self.nanoseconds, rows, 0), self.tick)

    def labels(self) -> Sequence[Hashable]:
        return list(zip(self.seconds.tolist(), self.nanoseconds.tolist(), strict=True))

    def microseconds(self) -> Floats:
        return self.seconds * 1e6 + self.nanoseconds / 1e3


@dataclass(frozen=True)
class Categories:
    """Values of which only equality matters."""

    codes: Rows
    """Each cell's place among the levels."""
    levels: Sequence[Hashable]
    """Text, or for the kind "objects", any values. One may stand here twice, or be unused."""

    def present(self) -> Mask:
        return self.codes >= 0

    def take(self, rows: Rows) -> Categories:
        return replace(self, codes=np.append(self.codes, -1)[rows])

    def labels(self) -> Sequence[Hashable]:
        levels = [*self.levels, None]
        return [levels[code] for code in self.codes.tolist()]


type Part = Numbers | Times | Categories


@dataclass(frozen=True)
class Column:
    """A part for each kind of value that occurs. A cell is missing in every part but its own."""

    rows: int
    parts: Mapping[Kind, Part]

    @classmethod
    def of(cls, rows: int, parts: Mapping[Kind, Part]) -> Column:
        """Leaves out the parts in which every cell is missing."""
        return cls(rows, {kind: part for kind, part in parts.items() if _has_a_value(part)})

    def take(self, rows: Rows) -> Column:
        return Column.of(len(rows), {kind: part.take(rows) for kind, part in self.parts.items()})

    def labels(self) -> list[tuple[Kind, Hashable] | None]:
        """For each cell, a key that equals another's if their values do, or `None` if missing."""
        keys: list[tuple[Kind, Hashable] | None] = [None] * self.rows
        for kind, part in self.parts.items():
            labels = part.labels()
            for row in np.flatnonzero(part.present()).tolist():
                keys[row] = kind, labels[row]
        return keys


def _has_a_value(part: Part) -> bool:
    # The first cell nearly always spares a pass over the rest.
    starts_well = isinstance(part, Numbers) and part.values.size and not np.isnan(part.values[0, 0])
    return bool(starts_well or part.present().any())


def spread(present: Mask) -> Rows:
    """The rows to take from values that were packed together, to put them back in their places."""
    return np.where(present, np.cumsum(present) - 1, -1)


def vectors(title: str, lengths: NDArray[np.integer], flat: Column) -> Column:
    """Vectors of these lengths, from their coordinates end to end. An empty one is missing."""
    present = lengths > 0
    if not flat.parts:
        return Column(len(lengths), {})
    shortest, longest = lengths[present].min(), lengths.max()
    if shortest != longest:
        raise ValueError(
            f"{title} holds vectors of {shortest} to {longest} numbers, but they must have one "
            "length; pad them, or exclude the column"
        )
    part, *others = flat.parts.values()
    if others or not isinstance(part, Numbers):
        raise TypeError(
            f"{title} holds lists of {' and '.join(flat.parts)}, but a vector must hold numbers; "
            "join each list into one text, or exclude the column"
        )
    count = int(present.sum())
    remainders = None if part.remainders is None else part.remainders.reshape(count, -1)
    packed = Numbers(part.values.reshape(count, -1), part.precision, remainders)
    return Column(
        len(lengths), {"vectors": packed if present.all() else packed.take(spread(present))}
    )
