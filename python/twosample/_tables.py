"""All the sides of a call, matched by column and encoded alike as float matrices for the core."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample import _arrays, _columns
from twosample._columns import Column, Table
from twosample._models import CredalSet, Gram, PointProcess, Regression, Sample


@dataclass(frozen=True)
class Encoded:
    keys: Sequence[Hashable]
    parts: list[dict[str, Any]]
    """Each side, as the core takes it."""

    def numbers_only(self) -> list[dict[str, Any]]:
        for index in self.parts[0]["categorical"]:
            raise TypeError(f"column {self.keys[index]!r} must hold numbers, not text")
        return self.parts


def encode(sides: dict[str, Any], *, round_alike: bool) -> Encoded:
    """Encode the sides, keyed by what errors call them.

    With `round_alike`, each column is rounded to the coarsest precision that any side holds it in,
    or ranks would tell 0.1 from float32(0.1).
    """
    samples = [_sample(title, side) for title, side in sides.items()]
    tables = [_columns.read(title, s.data) for title, s in zip(sides, samples, strict=True)]
    groups, strata = (_labels(what, samples, tables) for what in ("groups", "strata"))
    tables = matched(samples, tables)
    named = next((table for table in tables if table.named), tables[0])
    if all(table.is_whole_matrix_of_numbers for table in tables):
        matrices = [table.source for table in tables]
        matrices = _rounded_alike(matrices) if round_alike else matrices
        rows, categorical = (
            [_arrays.floats(t.title, m) for t, m in zip(tables, matrices, strict=True)],
            [],
        )
    else:
        rows, categorical = _by_column(tables, named.keys, round_alike)
    keys = named.keys if named.named or isinstance(named.source, np.ndarray) else range(1)
    names = None if isinstance(keys, range) else [repr(key) for key in keys]
    shared = {"names": names, "categorical": categorical}
    each = zip(rows, groups, strata, strict=True)
    return Encoded(keys, [{"rows": r, "groups": g, "strata": s, **shared} for r, g, s in each])


def _sample(title: str, side: object) -> Sample:
    if isinstance(side, (CredalSet, Gram, PointProcess, Regression)):
        raise TypeError(
            f"{title} must be an array, a table or a Sample, not a {type(side).__name__}"
        )
    return side if isinstance(side, Sample) else Sample(side)


def _names_in(table: Table, given: Any) -> list[Hashable]:
    """The columns that `groups` or `strata` name, or none if they are labels themselves."""
    if isinstance(given, (str, int)):
        return [given]
    several = table.named and isinstance(given, (list, tuple)) and len(given) != len(table.source)
    return list(given) if several and all(isinstance(name, str) for name in given) else []


def matched(samples: Sequence[Sample], tables: Sequence[Table]) -> list[Table]:
    """The tables without the columns that any side sets aside, in the first named one's order."""
    aside: set[Hashable] = set()
    for sample, table in zip(samples, tables, strict=True):
        single = isinstance(sample.exclude, str) or not isinstance(sample.exclude, Iterable)
        aside.update([sample.exclude] if single else sample.exclude)
        aside.update(_names_in(table, sample.groups), _names_in(table, sample.strata))
    if aside:
        if unknown := aside.difference(*(table.keys for table in tables)):
            raise ValueError(
                f"exclude names column(s) that no side has: {sorted(unknown, key=str)}"
            )
        tables = [replace(t, keys=[key for key in t.keys if key not in aside]) for t in tables]
    keys = next((table.keys for table in tables if table.named), ())
    return [table.reordered(keys) if table.named else table for table in tables]


def _labels(
    what: str, samples: Sequence[Sample], tables: Sequence[Table]
) -> list[list[int] | None]:
    """Each side's groups or strata, as codes that all sides share."""
    codes: dict[Hashable, int] = {}

    def of_side(given: Any, table: Table) -> list[int]:
        title, names = f"{what} of {table.title}", _names_in(table, given)
        if unknown := [name for name in names if name not in table.keys]:
            raise ValueError(f"{title} names column(s) {unknown}, which it does not have")
        source = table if names else _columns.read(title, given)
        columns = []
        for values in map(source.raw, names or source.keys):
            # The labels themselves, since floats would merge large whole numbers.
            labels = values.tolist() if isinstance(values, np.ndarray) else values.to_list()
            for row in (row for row, label in enumerate(labels) if _columns.is_missing(label)):
                raise ValueError(
                    f"{title} has a missing label at row {row}; drop the row or label it"
                )
            columns.append(labels)
        return [codes.setdefault(label, len(codes)) for label in zip(*columns, strict=True)]

    given = [getattr(sample, what) for sample in samples]
    return [
        None if g is None else of_side(g, table) for g, table in zip(given, tables, strict=True)
    ]


def _by_column(
    tables: Sequence[Table], keys: Sequence[Hashable], round_alike: bool
) -> tuple[list[_arrays.Floats], list[int]]:
    for table in tables:
        if len(table.keys) != len(tables[0].keys):
            raise ValueError(
                f"{tables[0].title} has {len(tables[0].keys)} column(s) "
                f"but {table.title} has {len(table.keys)}; give them the same columns"
            )
    matrices = [np.empty((len(table.source), len(keys)), order="F") for table in tables]
    categorical = []
    for index, key in enumerate(keys):
        columns = [table.column(table.keys[index]) for table in tables]
        if kind_of(key, columns, [table.title for table in tables]) == "text":
            categorical.append(index)
            values = _codes(columns)
        else:
            values = [column.values for column in columns]
            present = [column.values for column in columns if column.kind != "nothing"]
            values = _rounded_alike(values, like=present) if round_alike else values
        for matrix, own in zip(matrices, values, strict=True):
            matrix[:, index] = own
    return matrices, categorical


def kind_of(key: Hashable, columns: Sequence[Column], titles: Sequence[str]) -> str:
    kinds = {c.kind: title for c, title in zip(columns, titles, strict=True) if c.kind != "nothing"}
    if len(kinds) > 1:
        found = " but ".join(f"{kind} in {title}" for kind, title in kinds.items())
        raise TypeError(f"column {key!r} holds {found}; convert one of them, or exclude it")
    return next(iter(kinds), "nothing")


def _codes(columns: Sequence[Column]) -> list[NDArray[Any]]:
    codes: dict[Hashable, float] = {None: np.nan}
    return [
        np.array([codes.setdefault(value, len(codes)) for value in column.values.tolist()])
        if column.kind == "text"
        else column.values
        for column in columns
    ]


def _rounded_alike(
    arrays: Sequence[NDArray[Any]], like: Sequence[NDArray[Any]] = ()
) -> list[NDArray[Any]]:
    narrow = [a.dtype for a in like or arrays if a.dtype.kind == "f" and a.itemsize < 8]
    if not narrow:
        return list(arrays)
    coarsest = min(narrow, key=lambda dtype: dtype.itemsize)

    def rounded(values: NDArray[Any]) -> NDArray[Any]:
        if values.dtype == coarsest or values.dtype.kind not in "iuf":
            return values
        with np.errstate(over="ignore", under="ignore"):
            cast = values.astype(coarsest)
        # A value past the coarser type's range cannot be a rounding of anything on the other side.
        overflowed = np.isinf(cast)
        return (
            cast
            if not overflowed.any()
            else np.where(overflowed, _arrays.floats("", values).reshape(values.shape), cast)
        )

    return list(map(rounded, arrays))
