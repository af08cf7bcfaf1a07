"""Which container holds the data, by its type, and the table that it gives."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from twosample._reading import arrays, lazy
from twosample._reading.cells import Cells, Matrix, NestedColumn, ObjectMatrix, SeparateColumns
from twosample._reading.libraries import classes, is_sparse
from twosample._reading.table import Table, check_same_order
from twosample._words import listed, quoted

# What pandas and Dask call an index that has no name, when they write it to a file.
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


def read(title: str, data: object) -> Table:
    """Runs a lazy query or drains a stream, so call it once for each input."""
    if isinstance(data, Table):
        return data
    if not isinstance(data, (np.ndarray, list, tuple, range)):
        data = lazy.collect(data)
        for reader in (_from_pandas, _from_polars, _from_arrow, _from_other_frame):
            if (table := reader(title, data)) is not None:
                return table
    if isinstance(data, Mapping):
        return _from_mapping(title, data)
    if isinstance(data, (list, tuple)) and data and all(isinstance(row, Mapping) for row in data):
        keys = dict.fromkeys(key for record in data for key in record)
        return _from_mapping(title, {key: [record.get(key) for record in data] for key in keys})
    if is_sparse(data):
        return _from_sparse(title, data)
    array, precision = arrays.as_numpy(title, data)
    if array.dtype.names and array.ndim == 1:
        return _from_mapping(title, {name: array[name] for name in array.dtype.names})
    matrix = arrays.as_matrix(title, array)
    of_objects = matrix.dtype == object and not isinstance(matrix, np.ma.MaskedArray)
    cells = ObjectMatrix(matrix) if of_objects else Matrix(matrix, precision)
    return Table(title, cells, range(matrix.shape[1]))


def _named(
    title: str, cells: Cells, names: Sequence[Hashable], stored_index: Collection[str] = ()
) -> Table:
    places = {name: place for place, name in enumerate(names)}
    if len(places) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise ValueError(f"{title} has repeated column(s) {listed(repeated)}; rename or drop them")

    def is_index(name: Hashable) -> bool:
        return isinstance(name, str) and bool(
            name in stored_index or _UNNAMED_INDEX.fullmatch(name)
        )

    return Table(title, cells, [name for name in names if not is_index(name)], places)


def _from_pandas(title: str, data: object) -> Table | None:
    extension = classes("pandas.api.extensions", "ExtensionArray")
    if not isinstance(data, classes("pandas", "DataFrame", "Series", "Index") + extension):
        return None
    import pandas as pd

    from twosample._reading.from_pandas import PandasCells

    if isinstance(data, pd.DataFrame):
        table = _named(title, PandasCells(data), data.columns.tolist())
        return Table(title, table.cells, table.keys, table.places, data.index)
    if isinstance(data, pd.MultiIndex):
        return read(title, data.to_frame(index=False, name=range(data.nlevels)))
    index = data.index if isinstance(data, pd.Series) else None
    return Table(title, PandasCells(pd.Series(data, copy=False).to_frame()), range(1), index=index)


def _from_polars(title: str, data: object) -> Table | None:
    if not isinstance(data, classes("polars", "DataFrame", "Series")):
        return None
    import polars as pl

    from twosample._reading.from_polars import PolarsColumn

    if isinstance(data, pl.Series):
        return Table(title, SeparateColumns([PolarsColumn(data)]), range(1))
    return _named(title, SeparateColumns(list(map(PolarsColumn, data.get_columns()))), data.columns)


def _from_arrow(title: str, data: object) -> Table | None:
    if not isinstance(data, classes("pyarrow", "Table", "RecordBatch", "Array", "ChunkedArray")):
        return None
    import pyarrow as pa

    from twosample._reading.from_arrow import ArrowColumn, stored_index

    if isinstance(data, (pa.Array, pa.ChunkedArray)):
        return Table(title, SeparateColumns([ArrowColumn(data)]), range(1))
    cells = SeparateColumns(list(map(ArrowColumn, data.columns)))
    return _named(title, cells, data.schema.names, stored_index(data))


def _from_other_frame(title: str, data: object) -> Table | None:
    """Any other library that narwhals knows, such as Modin or cuDF, by way of Arrow."""
    import narwhals.stable.v2 as nw

    frame: object = nw.from_native(data, pass_through=True, allow_series=True)
    return read(title, frame.to_arrow()) if isinstance(frame, (nw.DataFrame, nw.Series)) else None


def _from_sparse(title: str, data: Any) -> Table:
    matrix = (data.reshape(-1, 1) if data.ndim == 1 else data).tocsr()
    return Table(title, Matrix(matrix), range(matrix.shape[1]))


def _from_mapping(title: str, data: Mapping[Hashable, object]) -> Table:
    lazy.refuse_queries(f"the columns of {title}", list(data.values()))
    collected = lazy.collect_together(list(data.values()))
    titles = (f"column {quoted(key)} of {title}" for key in data)
    columns = list(map(read, titles, collected, strict=True))
    labelled = [column for column in columns if column.index is not None]
    for column in columns:
        if len(column) != len(columns[0]):
            raise ValueError(
                f"{columns[0].title} has {len(columns[0])} rows, but {column.title} has "
                f"{len(column)}; give every column the same"
            )
    for column in labelled:
        check_same_order(labelled[0], column)
    cells = SeparateColumns([NestedColumn(column.cells, len(column.keys)) for column in columns])
    table = _named(title, cells, list(data))
    return Table(title, cells, table.keys, table.places, labelled[0].index if labelled else None)
