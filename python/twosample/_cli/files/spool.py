"""Pieces that wait on disk, and the library's view of them as one table."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, count
from pathlib import Path

import numpy as np
import pyarrow as pa

from twosample._reading.cells import Cells, Dtype, Selection, SeparateColumns, SingleColumn
from twosample._reading.columns import Column, Numbers
from twosample._reading.from_arrow import ArrowColumn

# So many bytes of pieces stay in memory, which spares small files the disk.
_KEPT_BYTES = 1 << 25


@dataclass(frozen=True)
class Piece:
    rows: int
    held: pa.Table | Path

    def read(self, fields: Sequence[int] | None = None) -> pa.Table:
        if not isinstance(self.held, Path):
            return self.held if fields is None else self.held.select(fields)
        options = pa.ipc.IpcReadOptions(included_fields=fields and list(fields))
        with pa.OSFile(str(self.held)) as file:
            return pa.ipc.open_file(file, options=options).read_all()


class Spool:
    def __init__(self, folder: Path) -> None:
        self._paths = (folder / f"{number}.arrow" for number in count())
        self._room = _KEPT_BYTES

    def put(self, table: pa.Table) -> Piece:
        if table.nbytes <= self._room:
            self._room -= table.nbytes
            return Piece(len(table), table)
        path, options = next(self._paths), pa.ipc.IpcWriteOptions(compression="lz4")
        with pa.ipc.new_file(str(path), table.schema, options=options) as writer:
            writer.write_table(table)
        return Piece(len(table), path)

    def pop(self, piece: Piece) -> pa.Table:
        table = piece.read()
        if isinstance(piece.held, Path):
            piece.held.unlink()
        else:
            self._room += table.nbytes
        return table


class Spooled(Cells):
    """Column k is two fields of each piece: 2k has its values, and 2k + 1 its text."""

    def __init__(self, pieces: Sequence[Piece], width: int) -> None:
        self._pieces, self._width = pieces, width
        self._starts = [0, *accumulate(piece.rows for piece in pieces)]

    def __len__(self) -> int:
        return self._starts[-1]

    def plain_dtypes(self) -> Sequence[Dtype | None]:
        return [None] * self._width

    def block(self, places: Sequence[int]) -> Numbers:
        raise NotImplementedError("no column has a plain dtype until its rows are taken")

    def column(self, title: str, place: int) -> Column:
        tables = [piece.read([2 * place, 2 * place + 1]) for piece in self._pieces]
        return _column(tables, 0).read(title)

    def take(self, rows: Selection) -> Cells:
        wanted = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows
        owners = np.searchsorted(self._starts, wanted, side="right") - 1
        tables = [
            self._pieces[k].read().take(wanted[owners == k] - self._starts[k])
            for k in np.unique(owners).tolist()
        ]
        tables = tables or [self._pieces[0].read().slice(0, 0)]
        cells = SeparateColumns([_column(tables, place) for place in range(self._width)])
        if (np.diff(owners) >= 0).all():
            return cells
        return cells.take(np.argsort(np.argsort(owners, kind="stable")))


def _column(tables: Sequence[pa.Table], place: int) -> SingleColumn:
    values, text = (_joined([table[2 * place + k] for table in tables]) for k in (0, 1))
    if text.null_count == len(text):
        return ArrowColumn(values)
    if values.null_count == len(values):
        return ArrowColumn(text)
    return _Mixed(ArrowColumn(values), ArrowColumn(text))


def _joined(parts: Sequence[pa.ChunkedArray]) -> pa.Array:
    """In a type that holds them all, since one piece may have integers where another has floats."""
    schemas = [pa.schema([("", own)]) for own in {part.type for part in parts}]
    common = pa.unify_schemas(schemas, promote_options="permissive").types[0]
    return pa.concat_arrays([part.combine_chunks().cast(common, safe=False) for part in parts])


class _Mixed(SingleColumn):
    """Text among numbers or times."""

    def __init__(self, values: ArrowColumn, text: ArrowColumn) -> None:
        self._values, self._text = values, text

    def __len__(self) -> int:
        return len(self._values)

    def plain_dtype(self) -> None:
        return None

    def read(self, title: str) -> Column:
        return Column(len(self), {**self._text.read(title).parts, **self._values.read(title).parts})

    def take(self, rows: Selection) -> _Mixed:
        return _Mixed(self._values.take(rows), self._text.take(rows))
