"""All the sides of a call, matched by column and encoded alike as float matrices for the core."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from twosample import _arrays, _columns
from twosample._columns import Table
from twosample._encoder import Encoder, describe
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


def encode(sides: dict[str, Any], *, round_alike: bool, leading: int | None = None) -> Encoded:
    """Encode the sides, keyed by what errors call them. The `leading` ones set the precision."""
    samples = [_sample(title, side) for title, side in sides.items()]
    if all(map(_is_ready, samples)):
        parts = [describe(_arrays.floats(t, s.data)) for t, s in zip(sides, samples, strict=True)]
        return Encoded(range(parts[0]["rows"].shape[1]), parts)
    tables = [_columns.read(title, s.data) for title, s in zip(sides, samples, strict=True)]
    whole, tables = tables, matched(samples, tables)
    groups, strata = (_labels(what, samples, whole) for what in ("groups", "strata"))
    encoder = Encoder(tables, coarsest_of=len(tables[:leading]) * round_alike)
    each = zip(tables, groups, strata, strict=True)
    return Encoded(
        encoder.keys, [encoder.describe(encoder.rows(t, learn=True), g, s) for t, g, s in each]
    )


def _is_ready(sample: Sample) -> bool:
    """Whether there is nothing to match or convert, which would be most of a small call."""
    bare = sample.groups is None and sample.strata is None and isinstance(sample.exclude, tuple)
    return (
        bare
        and not sample.exclude
        and type(sample.data) is np.ndarray
        and sample.data.dtype == np.float64
    )


def _sample(title: str, side: object) -> Sample:
    if isinstance(side, (CredalSet, Gram, PointProcess, Regression)):
        raise TypeError(
            f"{title} must be an array, a table or a Sample, not a {type(side).__name__}"
        )
    return side if isinstance(side, Sample) else Sample(side)


def _names_in(table: Table, given: Any) -> list[Hashable]:
    """The columns that `groups` or `strata` name, or none if they are labels themselves."""
    if isinstance(given, (str, int, np.integer)):
        return [given]
    several = table.named and isinstance(given, (list, tuple)) and len(given) != len(table.source)
    return list(given) if several and all(isinstance(name, str) for name in given) else []


def matched(samples: Sequence[Sample], tables: Sequence[Table]) -> list[Table]:
    """The tables without the columns that any side sets aside, in the first named one's order."""
    aside: set[Hashable] = set()
    for sample, table in zip(samples, tables, strict=True):
        single = isinstance(sample.exclude, str) or not isinstance(sample.exclude, Iterable)
        if sample.exclude is not None:
            aside.update([sample.exclude] if single else sample.exclude)
        for what in ("groups", "strata"):
            names = _names_in(table, getattr(sample, what))
            if absent := [name for name in names if name not in table.keys]:
                raise ValueError(f"{what} names column(s) {absent}, which {table.title} lacks")
            aside.update(names)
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
        source = table if names else _columns.read(title, given)
        columns = []
        for values in map(source.raw, names or source.keys):
            # The labels themselves, since floats would merge large whole numbers.
            labels = values.tolist() if isinstance(values, np.ndarray) else values.to_list()
            if getattr(values.dtype, "kind", "") == "M":
                labels = values.astype("M8[us]").tolist()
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
