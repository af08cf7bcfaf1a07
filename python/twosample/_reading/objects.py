"""Columns of Python objects. What such a column holds is decided from all its values."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from numbers import Integral, Real
from typing import Any
from uuid import UUID

import numpy as np

from twosample._call import deadline
from twosample._reading import columns, times
from twosample._reading.arrays import Array, as_numpy
from twosample._reading.columns import Categories, Column, Kind, Numbers, Part, Rows
from twosample._reading.libraries import classes
from twosample._reading.precision import WHOLE_FLOATS, Precision

_NUMERAL = r"[+-]?(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:[eE][+-]?\d\d?)?"
NUMERAL = re.compile(_NUMERAL, re.ASCII)
_INTERVAL = re.compile(rf"([(\[])({_NUMERAL}|-inf), ({_NUMERAL}|inf)([)\]])", re.ASCII)
_BRACKETS = {"right": "({}]", "left": "[{})", "both": "[{}]", "neither": "({})"}


def read_array(title: str, values: Array, precision: Precision | None = None) -> Column:
    """A NumPy array, which may be masked. Each row of a matrix is a vector."""
    rows, kind = len(values), values.dtype.kind
    if values.ndim > 1:
        flat = read_array(title, values.reshape(-1), precision)
        return columns.vectors(title, np.full(rows, values[:1].size), flat)
    if kind in "biuf":
        return Column.of(rows, {"numbers": Numbers.of(values[:, None], precision)})
    if kind in "Mm":
        return Column.of(rows, {"dates" if kind == "M" else "durations": times.from_numpy(values)})
    return read_objects(title, values.tolist())


def read_objects(title: str, values: Sequence[object]) -> Column:
    types = set(map(type, deadline.each(values)))
    if str not in types or not types <= {
        str,
        float,
        type(None),
        *classes("pandas.api.typing", "NAType"),
    }:
        return _read_each(title, values)
    # Text repeats, so each distinct value is looked at once.
    places: dict[object, int] = {}
    for batch in deadline.batches(values):
        places.update(dict.fromkeys(batch, 0))
    texts = [value for value in deadline.each(list(places)) if type(value) is str]
    if any(type(value) is float and value == value for value in places):
        return _read_each(title, values)
    places = defaultdict(lambda: -1, zip(texts, range(len(texts)), strict=True))
    codes = np.fromiter(map(places.__getitem__, deadline.each(values)), np.intp, len(values))
    return read_text(title, codes, texts)


def number_dtypes(matrix: Array) -> list[np.dtype[np.generic] | None]:
    """For each column of objects, the dtype that holds its values exactly, gaps aside.

    That is int64 for whole numbers and float64 for others. It is `None` if the column has anything
    but Python's own numbers and gaps, or an integer too large for float64.
    """
    gap, whole, fraction, other = range(4)

    def grade(value: Any) -> int:
        if type(value) in (float, np.float64):
            return fraction if value == value else gap
        if type(value) in (int, bool):
            return whole if abs(value) < WHOLE_FLOATS else other
        return gap if value is None else other

    cells: Any = matrix.reshape(-1)
    grades = np.fromiter(map(grade, deadline.each(cells)), np.uint8, matrix.size)
    dtypes: dict[int, np.dtype[np.generic] | None] = {
        gap: np.dtype(np.int64),
        whole: np.dtype(np.int64),
        fraction: np.dtype(np.float64),
        other: None,
    }
    return [dtypes[top] for top in grades.reshape(matrix.shape).max(axis=0, initial=gap).tolist()]


def read_text(title: str, codes: Rows, levels: Sequence[str]) -> Column:
    """Text, given as each cell's place among the distinct values."""
    for batch in deadline.batches(levels):
        if any(map(times.ISO_DATE.fullmatch, batch)) or any(map(_INTERVAL.fullmatch, batch)):
            return _read_each(title, levels).take(codes)
    return Column.of(len(codes), {"text": Categories(codes, levels)})


def interval(left: object, right: object, closed: str = "right") -> str:
    """An interval as pandas prints it, which is also what a CSV file holds."""
    return _BRACKETS[closed].format(f"{left}, {right}")


def _read_each(title: str, values: Sequence[object]) -> Column:
    found: dict[Kind, dict[int, object]] = defaultdict(dict)
    for row, value in enumerate(deadline.each(values)):
        if meaning := _meaning(value):
            found[meaning[0]][row] = meaning[1]
    parts: dict[Kind, Part] = {}
    for kind, cells in found.items():
        present = np.zeros(len(values), bool)
        present[list(cells)] = True
        for own, part in _packed(title, kind, list(cells.values())).items():
            parts[own] = part.take(columns.spread(present))
    return Column.of(len(values), parts)


@lru_cache(maxsize=256)
def _kind_of(cls: type) -> Kind | None:
    """The kind of a class's values, or `None` if they only mark a missing cell."""
    if issubclass(cls, (type(None), *classes("numpy.ma.core", "MaskedConstant"))):
        return None
    if issubclass(cls, classes("pandas.api.typing", "NAType", "NaTType")):
        return None
    kinds: dict[Kind, tuple[type, ...]] = {
        "text": (str, bytes, UUID, *classes("pandas", "Interval")),
        "dates": (dt.date, np.datetime64, *classes("pandas", "Period")),
        "durations": (dt.timedelta, dt.time, np.timedelta64),
        "numbers": (Real, Decimal, np.bool_),
        "vectors": (list, np.ndarray, *classes("torch", "Tensor")),
    }
    return next((kind for kind, own in kinds.items() if issubclass(cls, own)), "objects")


def _meaning(value: Any) -> tuple[Kind, object] | None:
    """The kind of a value, and its plainest form; or `None` if it is missing."""
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, dict) and value.keys() == {"left", "right"}:
        # What is left of an interval in a library that has none.
        value = None if value["left"] is None else interval(**value)
    kind = _kind_of(type(value))  # type: ignore[arg-type]
    if kind == "text":
        return _meaning_of_text(value)
    if kind == "dates" or kind == "durations":
        return kind, times.from_object(value)
    if kind == "vectors" and not isinstance(value, list) and value.ndim == 0:
        return _meaning(value.item())
    if isinstance(value, tuple) and all(isinstance(entry, Real) for entry in value):
        return "vectors", value
    return None if kind is None else (kind, value)


def _meaning_of_text(value: object) -> tuple[Kind, object]:
    text = value.decode(errors="surrogateescape") if isinstance(value, bytes) else str(value)
    if instant := times.from_text(text):
        return "dates", instant
    if match := _INTERVAL.fullmatch(text):
        # Whole ends turn into floats when a column of intervals gains a missing cell.
        opening, left, right, closing = match.groups()
        text = f"{opening}{left.removesuffix('.0')}, {right.removesuffix('.0')}{closing}"
    return "text", text


def _packed(title: str, kind: Kind, values: list[Any]) -> Mapping[Kind, Part]:
    """The part that holds these values, all of one kind. Vectors of nothing give none."""
    if kind == "numbers":
        return {kind: _numbers(title, values)}
    if kind == "dates" or kind == "durations":
        return {kind: times.from_instants(values)}
    if kind == "vectors":
        return _vectors(title, values).parts
    levels: list[Hashable] = values
    return {kind: Categories(np.arange(len(levels)), levels)}


def _numbers(title: str, values: list[Any]) -> Numbers:
    try:
        floats = np.fromiter(map(float, deadline.each(values)), float, len(values))[:, None]
    except OverflowError, ValueError:
        raise ValueError(f"{title} holds a number that is too large for float64") from None
    present = [value for value, gap in zip(values, np.isnan(floats[:, 0]), strict=True) if not gap]
    types = set(map(type, present))
    if types in ({np.float16}, {np.float32}):
        return Numbers(floats, Precision.of(np.dtype(types.pop())))
    if not all(issubclass(cls, (Integral, Decimal, np.bool_)) for cls in types):
        return Numbers(floats, Precision.FLOAT64)
    large = np.flatnonzero(np.isfinite(floats) & (abs(floats) >= WHOLE_FLOATS))
    remainders = np.zeros_like(floats)
    remainders[large, 0] = [int(values[row]) - int(floats[row, 0]) for row in large]
    return Numbers(floats, Precision.EXACT, remainders if len(large) else None)


def _vectors(title: str, values: Sequence[object]) -> Column:
    arrays, precisions = zip(*(as_numpy(title, v) for v in deadline.each(values)), strict=True)
    masked = any(isinstance(array, np.ma.MaskedArray) for array in arrays)
    filled = [array.reshape(-1) for array in arrays if array.size] or [np.empty(0)]
    flat = np.ma.concatenate(filled) if masked else np.concatenate(filled)
    lengths = np.array([array.size for array in arrays])
    precision = Precision.BFLOAT16 if Precision.BFLOAT16 in precisions else None
    return columns.vectors(title, lengths, read_array(title, flat, precision))
