"""One table as several samples, by a label for each row."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from twosample import _core
from twosample._encoding.samples import label_codes
from twosample._encoding.sides import Given, read_sides
from twosample._reading.columns import Kind
from twosample._reading.containers import read
from twosample._reading.table import Table

_DATA = "the data"
_EPOCH = datetime(1970, 1, 1)


def split(whole: Given, by: object) -> dict[Hashable, Given]:
    """Text keeps the order in which it first appears. Numbers and dates are sorted."""
    [side] = read_sides({_DATA: replace(whole, companions={**whole.companions, "by": by})})
    for what, labels in side.companions.items():
        if len(labels) != len(side.table):
            raise ValueError(
                f"{_DATA} have {len(side.table)} rows, but {what} has {len(labels)} labels"
            )
    companions = dict(side.companions)
    labels = companions.pop("by")
    codes = np.array(label_codes([labels])[0], np.intp)
    _, firsts, sizes = np.unique(codes, return_index=True, return_counts=True)
    _core.check_sample_count(len(sizes))
    each = np.split(np.argsort(codes, kind="stable"), np.cumsum(sizes)[:-1])
    samples = {
        label: Given(
            side.table.take(rows),
            companions={what: own.take(rows) for what, own in companions.items()},
            serial=whole.serial,
        )
        for label, rows in zip(_values(labels.take(firsts)), each, strict=True)
    }
    if len(samples) < len(sizes):
        raise ValueError("some labels in by differ by less than a microsecond; round them")
    if any(all(isinstance(own, kind) for own in samples) for kind in (int | float, datetime)):
        return dict(sorted(samples.items(), key=lambda item: item[0]))  # type: ignore[arg-type,return-value]
    return samples


def as_read(label: object) -> Hashable:
    """What `split` would call the rows that have this label."""
    cells = label if isinstance(label, tuple) else (label,)
    return _values(read("control", {place: [cell] for place, cell in enumerate(cells)}))[0]


def _values(labels: Table) -> Sequence[Hashable]:
    keys = (labels.column(position).labels() for position in range(len(labels.keys)))
    columns = [[key and _value(*key) for key in own] for own in keys]
    return columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))


def _value(kind: Kind, key: Hashable) -> Hashable:
    match kind, key:
        case "numbers", float(number) if number.is_integer():
            return int(number)
        case "dates" | "durations", (float(seconds), float(nanoseconds) | int(nanoseconds)):
            span = timedelta(seconds=seconds, microseconds=nanoseconds // 1000)
            return _EPOCH + span if kind == "dates" else span
    return key
