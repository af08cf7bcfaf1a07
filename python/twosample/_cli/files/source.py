"""One file, read through once: its pieces, and a survey of each column."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from twosample._cli.errors import CommandError
from twosample._cli.files import spellings, typed
from twosample._cli.files.grid import BY_POSITION, NAMELESS
from twosample._cli.files.spool import Piece, Spool
from twosample._cli.files.survey import Survey
from twosample._words import listed


@dataclass
class Source:
    path: Path
    pieces: list[Piece] = field(default_factory=list)
    surveys: dict[str, Survey] = field(default_factory=dict)
    empty_rows: int = 0

    @property
    def rows(self) -> int:
        return sum(piece.rows for piece in self.pieces)

    @property
    def names(self) -> list[str]:
        """A delimiter at the end of each line makes a column with no name and no cells."""
        each = self.surveys.items()
        return [name for name, survey in each if survey.cells or not name.startswith(NAMELESS)]

    @property
    def is_named(self) -> bool:
        return not any(name.startswith(BY_POSITION) for name in self.surveys)

    def add(self, table: pa.Table, spool: Spool) -> None:
        names = list(map(spellings.tidy_name, table.column_names))
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise CommandError(f"it repeats the column name(s) {listed(repeated)}")
        columns = [_tidy(column.combine_chunks()) for column in table.columns]
        for name, values in zip(names, columns, strict=True):
            self.surveys.setdefault(name, Survey()).add(values)
        table = pa.table(columns, names=names)
        if len(columns) > 1 and all(values.null_count for values in columns):
            # A sheet cannot tell a row of missing cells from an empty row, so no format does.
            filled = reduce(pc.or_, (values.is_valid() for values in columns))
            self.empty_rows += filled.false_count
            table = table.filter(filled)
        if len(table):
            self.pieces.append(spool.put(table))

    def replace(self, name: str, change: Callable[[pa.Array], pa.Array], spool: Spool) -> None:
        self.surveys[name] = Survey()
        for k, piece in enumerate(self.pieces):
            table = spool.pop(piece)
            values = change(table[name].combine_chunks())
            self.surveys[name].add(values)
            place = table.column_names.index(name)
            self.pieces[k] = spool.put(table.set_column(place, name, values))


def _tidy(values: pa.Array) -> pa.Array:
    if pa.types.is_float32(values.type) or pa.types.is_float64(values.type):
        return pc.if_else(pc.is_nan(values), pa.scalar(None, values.type), values)
    return spellings.tidy(values) if typed.kind_of(values) == "text" else values
