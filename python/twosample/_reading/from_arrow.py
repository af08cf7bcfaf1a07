"""Arrow's columns."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twosample._reading import columns, objects
from twosample._reading.arrays import Array
from twosample._reading.cells import Dtype, Selection, SingleColumn
from twosample._reading.columns import Column

_VIEWS = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}


class ArrowColumn(SingleColumn):
    def __init__(self, values: pa.Array | pa.ChunkedArray) -> None:
        self.values = values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])

    def __len__(self) -> int:
        return len(self.values)

    def plain_dtype(self) -> Dtype | None:
        kind = self.values.type
        if pa.types.is_floating(kind):
            return np.dtype(f"f{kind.bit_width // 8}")
        if pa.types.is_integer(kind) and not self.values.null_count:
            return np.dtype(
                f"{'i' if pa.types.is_signed_integer(kind) else 'u'}{kind.bit_width // 8}"
            )
        return None

    def to_numpy(self) -> Array:
        return np.asarray(self.values)

    def take(self, rows: Selection) -> ArrowColumn:
        if isinstance(rows, slice):
            return ArrowColumn(self.values[rows])
        # Arrow can slice any column, but cannot gather from string views or run-end encodings.
        chunks = [chunk for row in rows.tolist() for chunk in self.values.slice(row, 1).chunks]
        if chunks and not pa.types.is_dictionary(self.values.type):
            chunks = [pa.concat_arrays(chunks)]
        return ArrowColumn(pa.chunked_array(chunks, self.values.type))

    def read(self, title: str) -> Column:
        return _read(title, self.values)


def stored_index(table: pa.Table) -> list[str]:
    """The columns in which pandas or Dask kept a frame's index."""
    described = (table.schema.pandas_metadata or {}).get("index_columns", [])
    return [name for name in described if isinstance(name, str)]


def _read(title: str, values: pa.ChunkedArray) -> Column:
    kind, types = values.type, pa.types
    if values.null_count == len(values):
        return Column(len(values), {})
    if str(kind) in _VIEWS:
        return _read(title, values.cast(_VIEWS[str(kind)]))
    if types.is_dictionary(kind):
        return _read(title, pa.chunked_array(list(map(_decoded, values.chunks))))
    if types.is_run_end_encoded(kind):
        return _read(title, pc.run_end_decode(values))
    if isinstance(kind, pa.BaseExtensionType):
        return _read_extension(title, values)
    if types.is_string(kind) or types.is_large_string(kind):
        encoded = values.dictionary_encode().combine_chunks()
        codes = encoded.indices.fill_null(-1).to_numpy().astype(np.intp)
        return objects.read_text(title, codes, encoded.dictionary.to_pylist())
    if types.is_integer(kind) or types.is_boolean(kind):
        filled = values.fill_null(pa.scalar(0).cast(kind)).to_numpy()
        return objects.read_array(title, np.ma.array(filled, mask=values.is_null().to_numpy()))
    if types.is_time(kind):
        counts = values.cast(f"int{kind.bit_width}").cast(pa.int64())
        return _read(title, counts.cast(pa.duration(kind.unit)))
    if (
        types.is_floating(kind)
        or types.is_timestamp(kind)
        or types.is_date(kind)
        or types.is_duration(kind)
    ):
        return objects.read_array(title, values.to_numpy())
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        lengths = pc.list_value_length(values).fill_null(0).to_numpy()
        return columns.vectors(title, lengths, _read(title, pc.list_flatten(values)))
    return objects.read_objects(title, values.to_pylist())


def _decoded(chunk: pa.DictionaryArray) -> pa.Array:
    levels = chunk.dictionary
    return levels.cast(_VIEWS.get(str(levels.type), levels.type)).take(chunk.indices)


def _read_extension(title: str, values: pa.ChunkedArray) -> Column:
    kind = values.type
    storage = pa.chunked_array([chunk.storage for chunk in values.chunks])
    if kind.extension_name == "pandas.interval":
        ends = storage.to_pylist()
        texts = [pair and objects.interval(**pair, closed=kind.closed) for pair in ends]
        return objects.read_objects(title, texts)
    if kind.extension_name == "pandas.period":
        return objects.read_objects(title, values.to_pandas().tolist())
    if kind.extension_name == "arrow.uuid":
        return objects.read_objects(title, values.to_pylist())
    return _read(title, storage)
