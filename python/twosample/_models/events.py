"""Events and their window as floats on the same axes. Dates and durations become microseconds."""

from collections.abc import Hashable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from twosample._boundary import Box, CoreSample, Floats
from twosample._call import scalars
from twosample._encoding.codings import Coding, MicrosecondCoding, NumberCoding
from twosample._encoding.encoder import Encoder, are_whole_matrices, plain_sample
from twosample._encoding.sides import check_names
from twosample._reading import objects
from twosample._reading.arrays import check_cells
from twosample._reading.columns import Column, Kind, Numbers, Times
from twosample._reading.containers import read
from twosample._reading.precision import Precision
from twosample._reading.table import Block, Table
from twosample._words import quoted

Names = tuple[Hashable, ...] | None

# The relative error of a few operations in float64.
_LAST_BITS = 2 * np.finfo(float).eps


class Bounds(NamedTuple):
    """A window."""

    sides: Box
    kinds: tuple[Kind, ...]
    """What each axis measures: numbers, dates or durations."""


class AxesEncoder(Encoder):
    """Codes any points as `events` does, but with no window, so that findings can read them."""

    def __init__(self, names: Names, kinds: Sequence[Kind]) -> None:
        self.keys, self.width = names or range(len(kinds)), len(kinds)
        self._kinds = kinds

    def sample(self, table: Table) -> CoreSample:
        coded = [self.source(axis)[1](table.column(axis)).values for axis in range(self.width)]
        return plain_sample(np.hstack(coded))

    def decode(self, coordinate: int, values: Floats) -> tuple[Kind, Floats]:
        return self._kinds[coordinate], values

    def source(self, coordinate: int) -> tuple[int, Coding, int]:
        kind = self._kinds[coordinate]
        coding = NumberCoding(Precision.FLOAT64) if kind == "numbers" else MicrosecondCoding(kind)
        return coordinate, coding, 0


def bounds(window: object) -> Bounds:
    pairs = scalars.pairs("window", window)
    times = _axes_of_times(pairs)
    sides = []
    kinds: list[Kind] = []
    for axis, (low, high) in enumerate(pairs):
        if axis in times:
            kind, side = times[axis]
        else:
            kind, side = "numbers", (scalars.number("window", low), scalars.number("window", high))
        sides.append(side)
        kinds.append(kind)
    return Bounds(tuple(sides), tuple(kinds))


def _axes_of_times(
    pairs: Sequence[tuple[object, object]],
) -> dict[int, tuple[Kind, tuple[float, float]]]:
    """The kind and the ends of each axis that has only dates, or only durations."""
    ends = list(chain.from_iterable(pairs))
    if set(map(type, ends)) <= {int, float}:
        return {}
    # Reading a column costs far more than reading a cell, so all the ends make one column.
    parts = objects.read_objects("window", ends).parts
    held = {kind: part.present().reshape(-1, 2).any(axis=1) for kind, part in parts.items()}
    unmixed = sum(held.values()) == 1
    found = {}
    for kind, part in parts.items():
        if isinstance(part, Times):
            axes = np.flatnonzero(held[kind] & unmixed)
            sides = part.microseconds().reshape(-1, 2)[axes].tolist()
            for axis, (low, high) in zip(axes.tolist(), sides, strict=True):
                found[axis] = kind, (low, high)
    return found


def events(title: str, points: object, window: Bounds, names: Names) -> tuple[Names, Floats]:
    """The names of the coordinates, and the points with their columns in that order."""
    table, axes = read(title, points), len(window.sides)
    if table.named:
        names = names or tuple(table.keys)
        check_names(names, table)
        table = table.with_keys(names)
    if not len(table):
        return names, np.empty((0, axes))
    if len(table.keys) != axes:
        raise ValueError(
            f"{title} has {len(table.keys)} column(s), but the window has {axes} dimension(s); "
            "give one (low, high) pair per axis"
        )
    check_cells(title, len(table) * axes)
    matrix = np.empty((len(table), axes))
    sides = np.array(window.sides)
    unread = np.ones(axes, bool)
    if set(window.kinds) == {"numbers"}:
        whole = are_whole_matrices([table])
        blocks = [Block(range(axes), table.cells.block(range(axes)))] if whole else table.blocks
        for positions, numbers in blocks:
            some = slice(None) if whole else np.array(positions)
            low, high = sides[some].T
            matrix[:, some] = _moved_onto_edges(numbers.values, low, high, numbers.precision)
            unread[some] = False
    for axis in np.flatnonzero(unread).tolist():
        ends, kind = window.sides[axis], window.kinds[axis]
        where = f"column {quoted(table.keys[axis])} of {title}" if axes > 1 else title
        matrix[:, axis] = _coordinates(where, table.column(axis), ends, kind)
    return names, matrix


def _coordinates(title: str, column: Column, ends: tuple[float, float], kind: Kind) -> Floats:
    if others := column.parts.keys() - {kind}:
        raise TypeError(
            f"{title} holds {min(others)}, but its window holds {kind}; "
            "give both as numbers, as dates or as durations"
        )
    part = column.parts.get(kind)
    if isinstance(part, Numbers):
        return _moved_onto_edges(part.values[:, 0], *ends, part.precision)
    if not isinstance(part, Times):
        return np.full(column.rows, np.nan)
    values = part.microseconds()
    # The core would name these as so many microseconds.
    for row in np.flatnonzero((values < ends[0]) | (values > ends[1]))[:1]:
        value, low, high = np.array([values[row], *ends]).astype(
            "M8[us]" if kind == "dates" else "m8[us]"
        )
        raise ValueError(
            f"{title} has {value} at row {row}, outside the window ({low}, {high}); "
            "drop the point or widen the window"
        )
    return values


def _moved_onto_edges(
    values: Floats, low: float | Floats, high: float | Floats, precision: Precision
) -> Floats:
    """The values, with those that only rounding has put outside the window on its edge."""
    if not ((values < low).any() or (values > high).any()):
        return values
    edges = values.clip(low, high)
    # A float32 copy may have been widened again, but a whole number shows no sign of that.
    fractions = (values != np.trunc(values)) & (edges != np.trunc(edges))
    rounded = (
        (precision.round(edges) == values)
        | (abs(edges - values) <= _LAST_BITS * abs(edges))
        | fractions & (Precision.FLOAT32.round(edges) == values)
        | fractions & (Precision.FLOAT32.round(values) == edges)
    )
    return np.where(rounded, edges, values)
