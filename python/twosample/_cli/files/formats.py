"""Each format's reader, which gives a file as Arrow tables of a bounded size.

Whatever is not a number, a time or a vector by the file's own schema comes as text.
"""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
from codecs import register_error
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pyarrow as pa

from twosample._cli.errors import CommandError
from twosample._cli.files import grid, typed
from twosample._cli.files.grid import PIECE_CELLS, rows_in_a_piece
from twosample._words import listed, quoted

type Pieces = Iterator[pa.Table]

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_JSON_LINES = (".jsonl", ".ndjson", ".json")
_DELIMITERS = (",", ";", "\t", "|")
_SNIFFED_LINES = 100
_SNIFFED_CHARACTERS = 1 << 15
_LONGEST_CELL = 1 << 24
_DECIMAL_COMMA = re.compile(r'\s*(-?\d+(,\d+)?([eE][+-]?\d+)?|""|NA)?\s*')
_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


def read(path: Path, sheet: str | None) -> Pieces:
    if not path.stat().st_size:
        raise CommandError("it is empty")
    match _suffix(path):
        case ".csv" | ".tsv" | ".tab" | ".txt":
            return _delimited(path)
        case ".parquet" | ".pq":
            return _parquet(path)
        case ".xlsx" | ".xlsm" | ".xlsb" | ".xls" | ".ods":
            return _workbook(path, sheet)
        case ".npy":
            return _array(path)
        case suffix if suffix in _JSON_LINES:
            return _json_lines(path)
    raise CommandError("its name must end in .csv, .tsv, .parquet, .jsonl, .xlsx or .npy")


def lists_its_columns(path: Path) -> bool:
    """A JSON record may leave out the keys that it has no value for."""
    return _suffix(path) not in _JSON_LINES


def _suffix(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


register_error("twosample.windows-1252", _as_windows_1252)


def _text(path: Path) -> TextIO:
    stream = _OPENERS.get(path.suffix.lower(), open)(path, "rb")
    encoding = json.detect_encoding(stream.peek(4))
    return io.TextIOWrapper(stream, encoding, errors="twosample.windows-1252", newline="")


def _delimited(path: Path) -> Pieces:
    csv.field_size_limit(_LONGEST_CELL)
    with _text(path) as lines:
        first = list(islice(lines, _SNIFFED_LINES))
        delimiter, escape = _dialect(first)
        rows = csv.reader(
            chain(first, lines),
            delimiter=delimiter,
            escapechar=escape,
            skipinitialspace=True,
            strict=True,
        )
        try:
            yield from grid.pieces(rows)
        except csv.Error as error:
            raise CommandError(f"line {rows.line_num:,} has a stray quote ({error})") from error


def _dialect(lines: list[str]) -> tuple[str, str | None]:
    """The delimiter, and what escapes a quote if another quote does not."""
    from clevercsv import Detector

    if not lines or _is_one_column_of_numbers(lines):
        return ";", None
    sample = "\n".join(line.rstrip("\r\n") for line in lines if not line.isspace())
    sample = sample[:_SNIFFED_CHARACTERS].replace("\0", "")
    dialect = Detector().detect(sample, delimiters=_DELIMITERS)
    if dialect is None:
        raise CommandError("it is not clear what separates its columns; use commas or tabs")
    escapes = dialect.escapechar == "\\" and '\\"' in sample
    return dialect.delimiter or ",", "\\" if escapes else None


def _is_one_column_of_numbers(lines: list[str]) -> bool:
    """Below one name, and perhaps a title, 1,5 is one number."""
    worded = [line for line in lines if not _DECIMAL_COMMA.fullmatch(line)]
    is_heading = len(worded) in (1, 2) and lines[-1] not in worded
    return is_heading and not any(mark in worded[-1] for mark in _DELIMITERS)


def _workbook(path: Path, wanted: str | None) -> Pieces:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        if wanted is not None and wanted not in book.sheet_names:
            raise CommandError(f"it has no sheet {quoted(wanted)}, only {listed(book.sheet_names)}")
        shown = (own for own in book.sheets_metadata if own.visible == SheetVisibleEnum.Visible)
        names = [own.name for own in shown] if wanted is None else [wanted]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
        # Notes are one column of text, or a few lines.
        tables = [own for own in sheets if own.width > 1 and own.height > 3]
        tables = tables or [own for own in sheets if own.height]
        if len(tables) > 1:
            found = listed([own.name for own in tables])
            raise CommandError(f"the sheets {found} all hold tables; choose one with --sheet")
        for sheet in tables:
            yield from grid.pieces(list(map(_spelled_cell, row)) for row in sheet.iter_rows())


def _spelled_cell(value: object) -> str:
    # A workbook has no integers, so the code 7 arrives as 7.0.
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _json_lines(path: Path) -> Pieces:
    # Numbers keep their spelling, as in any other text file.
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
    records: list[dict[str, str | None]] = []
    cells = 0
    with _text(path) as lines:
        for number, line in enumerate(lines, 1):
            if line.isspace():
                continue
            try:
                record = decoder.decode(line)
            except json.JSONDecodeError as error:
                raise CommandError(
                    f"line {number:,} is not one JSON object ({error.msg})"
                ) from error
            if not isinstance(record, dict):
                raise CommandError(f"line {number:,} is not a JSON object; put one on each line")
            records.append(dict(_flattened(record)))
            cells += len(records[-1])
            if cells >= PIECE_CELLS:
                yield _of_records(records)
                records, cells = [], 0
    yield _of_records(records)


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str | None]]:
    for key, value in record.items():
        if value is None or isinstance(value, str):
            yield prefix + key, value
        elif isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, typed.spelled(value)


def _of_records(records: list[dict[str, str | None]]) -> pa.Table:
    keys = dict.fromkeys(chain.from_iterable(records))
    return pa.Table.from_pylist(records, pa.schema([(key, pa.string()) for key in keys]))


def _parquet(path: Path) -> Pieces:
    from pyarrow import parquet

    with path.open("rb") as file:
        reader = parquet.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False)
        index = list(filter(_INDEX.fullmatch, reader.schema_arrow.names))
        for batch in reader.iter_batches(rows_in_a_piece(len(reader.schema_arrow))):
            yield typed.simplified(pa.table(batch.drop_columns(index)))


def _array(path: Path) -> Pieces:
    def mapped() -> np.memmap[Any, Any]:
        """Pages count as the process's memory for as long as their map lives."""
        return np.lib.format.open_memmap(path, mode="r")

    whole = mapped()
    fields = whole.dtype.names
    if whole.ndim not in ((1,) if fields else (1, 2)):
        raise CommandError(f"its shape is {whole.shape}; save one row for each observation")
    step = rows_in_a_piece(len(fields) if fields else whole[:1].size)
    for start in range(0, len(whole), step):
        rows = np.array(mapped()[start : start + step], whole.dtype.newbyteorder("="))
        columns = [rows[name] for name in fields] if fields else rows.reshape(len(rows), -1).T
        arrays = [pa.array(list(own) if own.ndim > 1 else own) for own in columns]
        yield typed.simplified(pa.table(arrays, names=fields or grid.positions(len(arrays))))
