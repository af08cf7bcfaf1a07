"""Columns whose type a file declares, in the few types that text is read as too."""

import json

import pyarrow as pa
import pyarrow.compute as pc

from twosample._reading.columns import Kind


def simplified(table: pa.Table) -> pa.Table:
    """The fields of a record become columns, as those of a JSON object do."""
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    columns = [_simplified(column.combine_chunks()) for column in table.columns]
    return pa.table(columns, names=table.column_names)


def kind_of(values: pa.Array) -> Kind:
    """Of a simplified column."""
    if pa.types.is_string(values.type):
        return "text"
    if pa.types.is_timestamp(values.type):
        return "dates"
    if pa.types.is_duration(values.type):
        return "durations"
    return "vectors" if pa.types.is_list(values.type) else "numbers"


def spelled(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(spelled, value))}]"
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return json.dumps(value) if isinstance(value, bool) else str(value)


def _simplified(values: pa.Array) -> pa.Array:
    own, types = values.type, pa.types
    if types.is_dictionary(own):
        return _simplified(values.dictionary_decode())
    if _is_number(own):
        return values
    if types.is_string(own) or types.is_large_string(own) or types.is_string_view(own):
        return values.cast(pa.string())
    if types.is_decimal(own):
        # Arrow's direct cast does not always give the nearest float.
        return values.cast(pa.string()).cast(pa.float64())
    if types.is_timestamp(own):
        return values.cast(pa.timestamp(own.unit))
    if types.is_date(own):
        return values.cast(pa.timestamp("us"))
    if types.is_duration(own):
        return values
    if types.is_time(own):
        return values.cast(f"int{own.bit_width}").cast(pa.int64()).cast(pa.duration(own.unit))
    is_list = types.is_list(own) or types.is_large_list(own) or types.is_fixed_size_list(own)
    if is_list and _is_number(own.value_type):
        return pc.cast(values, pa.list_(own.value_type))
    cells = values.to_pylist()
    return pa.array([None if cell is None else spelled(cell) for cell in cells], pa.string())


def _is_number(own: pa.DataType) -> bool:
    return bool(pa.types.is_integer(own) or pa.types.is_floating(own) or pa.types.is_boolean(own))
