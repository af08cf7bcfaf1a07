"""Polars' columns."""

import numpy as np
import polars as pl

from twosample._reading import columns, objects
from twosample._reading.arrays import Array
from twosample._reading.cells import Dtype, Selection, SingleColumn
from twosample._reading.columns import Column

# On fewer rows, Python finds the distinct texts before Polars has planned its queries.
_MANY_ROWS = 4096
_FLOATS = {"Float16": "f2", "Float32": "f4", "Float64": "f8"}
_INTEGERS = {
    f"{name}{8 * size}": f"{kind}{size}"
    for name, kind in [("Int", "i"), ("UInt", "u")]
    for size in (1, 2, 4, 8)
}


class PolarsColumn(SingleColumn):
    def __init__(self, values: pl.Series) -> None:
        # Many of a series' methods would take a name such as "^a.*$" for a pattern.
        self.values = values.alias("values")

    def __len__(self) -> int:
        return len(self.values)

    def plain_dtype(self) -> Dtype | None:
        name = type(self.values.dtype).__name__
        code = _FLOATS.get(name) or (None if self.values.null_count() else _INTEGERS.get(name))
        return None if code is None else np.dtype(code)

    def to_numpy(self) -> Array:
        return np.asarray(self.values)

    def take(self, rows: Selection) -> PolarsColumn:
        return PolarsColumn(
            self.values[rows] if isinstance(rows, slice) else self.values.gather(rows)
        )

    def read(self, title: str) -> Column:
        return _read(title, self.values)


def _read(title: str, values: pl.Series) -> Column:
    dtype, name = values.dtype, type(values.dtype).__name__
    if values.null_count() == len(values):
        return Column(len(values), {})
    if isinstance(dtype, (pl.String, pl.Categorical, pl.Enum)):
        if len(values) < _MANY_ROWS:
            return objects.read_objects(title, values.to_list())
        text = values.cast(pl.String)
        levels = text.drop_nulls().unique(maintain_order=True)
        codes = text.cast(pl.Enum(levels)).to_physical().cast(pl.Int64).fill_null(-1)
        return objects.read_text(title, codes.to_numpy(), levels.to_list())
    if isinstance(dtype, pl.Boolean):
        return _read(title, values.cast(pl.Int8))
    if name in _INTEGERS:
        filled, missing = values.fill_null(0).to_numpy(), values.is_null().to_numpy()
        return objects.read_array(title, np.ma.array(filled, mask=missing))
    if isinstance(dtype, pl.Time):
        return _read(title, values.to_physical().cast(pl.Duration("ns")))
    if name in _FLOATS or dtype.is_temporal():
        return objects.read_array(title, values.to_numpy())
    if isinstance(dtype, pl.Array):
        return _read(title, values.arr.to_list())
    if isinstance(dtype, pl.List):
        lengths = values.list.len().fill_null(0)
        flat = _read(title, values.filter(lengths > 0).explode())
        return columns.vectors(title, lengths.to_numpy(), flat)
    return objects.read_objects(title, values.to_list())
