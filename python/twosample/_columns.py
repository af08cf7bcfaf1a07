"""One side's data, whatever holds it, as columns of a few kinds."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from importlib import import_module
from math import isnan
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from twosample import _arrays

Kind = Literal["numbers", "text", "dates", "durations", "nothing"]

_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.timezone.utc)
_MICROSECOND = dt.timedelta(microseconds=1)


@dataclass(frozen=True)
class Column:
    """Text is objects, `None` if missing. All else is floats, with times in microseconds."""

    kind: Kind
    values: NDArray[Any]


@dataclass(frozen=True)
class Table:
    """Columns that are converted only when asked for, so that excluded ones may hold anything."""

    title: str
    source: Any
    """A narwhals frame, or a matrix."""
    keys: Sequence[Hashable]
    named: bool

    @property
    def is_whole_matrix_of_numbers(self) -> bool:
        source = self.source
        plain = isinstance(source, np.ndarray) and source.dtype.kind in "biufc"
        return plain and self.keys == range(source.shape[1])

    def take(self, rows: slice | list[int]) -> "Table":
        try:
            return replace(self, source=self.source[rows if rows else slice(0)])
        except NotImplementedError:
            import narwhals.stable.v2 as nw

            # Arrow can slice any column, but cannot gather from string views or run-end encodings.
            each = [self.source[row : row + 1] for row in np.r_[rows].tolist()]
            return replace(self, source=nw.concat(each))

    def only(self, key: Any) -> "Table":
        if self.named:
            return replace(self, keys=[key])
        return replace(self, source=self.source[:, [self.keys.index(key)]], keys=range(1))

    def raw(self, key: Any) -> Any:
        return (
            self.source[:, key]
            if isinstance(self.source, np.ndarray)
            else self.source.get_column(key)
        )

    @cached_property
    def columns(self) -> list[Column]:
        ready = _numbers_in_bulk(self.source, self.keys) if self.named else {}
        return [
            column(f"column {key!r} of {self.title}", ready[key] if key in ready else self.raw(key))
            for key in self.keys
        ]

    def reordered(self, keys: Sequence[Hashable]) -> "Table":
        own, wanted = set(self.keys), set(keys)
        if missing := [key for key in keys if key not in own]:
            raise ValueError(
                f"{self.title} is missing column(s) {missing}; give every side the same"
            )
        if extra := [key for key in self.keys if key not in wanted]:
            raise ValueError(f"only {self.title} has column(s) {extra}; give every side the same")
        return replace(self, keys=keys)

    def numbers(self) -> _arrays.Floats:
        if isinstance(self.source, np.ndarray):
            return _arrays.floats(self.title, self.source)
        columns = self.columns
        for key, found in zip(self.keys, columns, strict=True):
            if found.kind not in ("numbers", "nothing"):
                where = f"column {key!r} of {self.title}" if self.named else self.title
                raise TypeError(
                    f"{where} must hold numbers, not {found.kind}; convert it, say to hours"
                )
        return np.array([found.values for found in columns], np.float64).T


def read(title: str, data: Any) -> Table:
    if isinstance(data, Table):
        return data
    if hasattr(data, "__dask_graph__"):
        data = data.compute()
    if not isinstance(data, (np.ndarray, list, tuple, range)):
        import narwhals.stable.v2 as nw

        data = data.collect() if hasattr(type(data), "collect") else data
        if type(data).__name__ == "RecordBatch":
            data = import_module("pyarrow").table(data)
        names = getattr(data, "column_names", getattr(data, "columns", ()))
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise ValueError(f"{title} has repeated column(s) {repeated}; rename or drop them")
        frame: Any = nw.from_native(data, pass_through=True, allow_series=True)
        if isinstance(frame, nw.Series):
            return Table(title, frame.alias("values").to_frame(), ["values"], named=False)
        if isinstance(frame, nw.DataFrame):
            # Arrow stores an unnamed pandas index as a column, but it is not data.
            keys = [key for key in frame.columns if not str(key).startswith("__index_level_")]
            return Table(title, frame, keys, named=True)
    array = _arrays.matrix(title, data)
    if array.dtype.kind in "US" and not isinstance(data, np.ndarray):
        # NumPy would turn the numbers and NaNs in a list with any text into text too.
        array = _arrays.matrix(title, np.array(data, dtype=object))
    if array.dtype.names and array.shape[1] == 1:
        raise TypeError(f"{title} is a structured array; convert it to a data frame")
    return Table(title, array, range(array.shape[1]), named=False)


def column(title: str, values: Any) -> Column:
    found = (
        _from_array(title, values)
        if isinstance(values, np.ndarray)
        else _from_series(title, values)
    )
    # The first value nearly always settles it.
    if found.kind != "text" and all(map(isnan, found.values[:1])) and np.isnan(found.values).all():
        return Column("nothing", found.values)
    return found


def _numbers_in_bulk(frame: Any, keys: Sequence[Hashable]) -> dict[Hashable, NDArray[Any]]:
    """The plain numeric columns, fetched a dtype at a time, much faster than one by one."""
    import narwhals.stable.v2 as nw

    wanted = set(keys)
    alike: dict[type, dict[Hashable, int]] = defaultdict(dict)
    for place, (key, dtype) in enumerate(frame.schema.items()):
        if key in wanted and dtype in (nw.Float64, nw.Float32, nw.Int64, nw.Int32):
            alike[type(dtype)][key] = place
    found: dict[Hashable, NDArray[Any]] = {}
    for places in alike.values():
        matrix = frame[:, list(places.values())].to_numpy()
        if matrix.dtype.kind in "iuf":
            found.update(zip(places, matrix.T, strict=True))
    return found


def _from_series(title: str, series: Any) -> Column:
    import narwhals.stable.v2 as nw

    dtype = series.dtype
    if dtype == nw.Datetime and dtype.time_zone is not None:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if dtype in (nw.Int128, nw.UInt128):
        series = series.cast(nw.Float64)
    if dtype == nw.Time and series.implementation.is_pyarrow():
        # Arrow refuses to drop the nanoseconds that Python's times cannot hold.
        series = nw.from_native(series.to_native().cast("time64[us]", safe=False), series_only=True)
    categories = dtype in (nw.String, nw.Categorical, nw.Enum)
    if not categories and not dtype.is_nested():
        array = np.asarray(series.to_numpy())
        if array.dtype.kind == "f":
            # A sparse pandas column widens its floats, and their precision matters.
            stored = getattr(getattr(series.to_native(), "dtype", None), "subtype", array.dtype)
            array = array.astype(stored) if stored in (np.float16, np.float32) else array
        if array.dtype.kind in "biufMm":
            return _from_array(title, array)
    values = np.fromiter(series.to_list(), object, len(series))
    missing = np.asarray(series.is_null().to_numpy(), bool)
    values[missing] = None
    return (
        Column("text", values) if categories and not missing.all() else _from_objects(title, values)
    )


def _from_array(title: str, values: NDArray[Any]) -> Column:
    kind, hidden = values.dtype.kind, getattr(values, "mask", False)
    if kind in "biuf":
        dtype = values.dtype if kind == "f" and values.itemsize < 8 else np.float64
        numbers = np.asarray(values, dtype)
        return Column("numbers", numbers if hidden is False else np.where(hidden, np.nan, numbers))
    if kind in "Mm":
        spans = np.asarray(values) - np.datetime64(0, "D") if kind == "M" else np.asarray(values)
        spans = spans.astype("m8[s]") if np.datetime_data(spans.dtype)[0] in "YM" else spans
        microseconds = np.where(hidden, np.nan, spans / np.timedelta64(1, "us"))
        return Column("dates" if kind == "M" else "durations", microseconds)
    objects = np.asarray(values).astype(object)
    objects[hidden] = None
    return _from_objects(title, objects)


def _kind_of(title: str, cls: type) -> Kind:
    kinds: dict[Kind, tuple[type, ...]] = {
        "text": (str,),
        "dates": (dt.date, np.datetime64),
        "durations": (dt.timedelta, dt.time, np.timedelta64),
        "numbers": (Real, Decimal, np.bool_),
    }
    for kind, classes in kinds.items():
        if issubclass(cls, classes):
            return kind
    raise TypeError(
        f"{title} holds values of type {cls.__name__}, which is not supported; "
        "convert it to numbers or text, or exclude it"
    )


def is_missing(value: Any) -> bool:
    # pandas' NA compares to NA, and NaN and NaT are unequal to themselves.
    return (
        value is None
        or type(value).__name__ == "NAType"
        or (value != value) is True
        or (isinstance(value, np.floating) and bool(np.isnan(value)))
    )


def _plain(value: Any) -> Any:
    """Bytes as text, and a pandas period as its start."""
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return getattr(value, "start_time", value)


def _from_objects(title: str, objects: NDArray[Any]) -> Column:
    values = [None if is_missing(value) else _plain(value) for value in objects]
    classes = set(map(type, values)) - {type(None)}
    kinds = {_kind_of(title, cls) for cls in classes}
    if len(kinds) > 1:
        raise TypeError(f"{title} mixes {' and '.join(sorted(kinds))}; convert it to one of them")
    kind = kinds.pop() if kinds else "nothing"
    if kind == "text":
        return Column(kind, np.fromiter(values, object, len(values)))
    dtype = next((cls for cls in (np.float16, np.float32) if classes == {cls}), np.float64)
    try:
        return Column(kind, np.array([_number(value) for value in values], dtype))
    except OverflowError:
        raise ValueError(f"{title} holds a number that is too large for float64") from None


def _number(value: Any) -> float:
    if isinstance(value, (np.datetime64, np.timedelta64)):
        return float(_from_array("", np.array([value])).values[0])
    if isinstance(value, dt.time):
        value = dt.datetime.combine(_EPOCH, value)
    elif isinstance(value, dt.date) and not isinstance(value, dt.datetime):
        value = dt.datetime.combine(value, dt.time())
    if isinstance(value, dt.datetime):
        value = value.replace(tzinfo=value.tzinfo or dt.timezone.utc) - _EPOCH
    if isinstance(value, dt.timedelta):
        return value / _MICROSECOND
    return np.nan if value is None else float(value)
