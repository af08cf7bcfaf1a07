"""Sides that are in memory, encoded alike and whole."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from twosample._boundary import CoreSample, Floats
from twosample._encoding.encoder import (
    Encoder,
    MatrixEncoder,
    TableEncoder,
    are_whole_matrices,
    plain_sample,
)
from twosample._encoding.sides import Given, Side, is_row_by_row, read_sides, refuse_lazy_matching
from twosample._reading import arrays, contents
from twosample._reading.columns import Kind
from twosample._reading.precision import Precision
from twosample._reading.table import Table, check_same_order
from twosample._words import quoted

# Labels that become Python objects in one step.
_LABEL_ROWS = 1 << 15


@dataclass(frozen=True)
class Encoded:
    keys: Sequence[Hashable]
    samples: list[CoreSample]
    companions: Sequence[Mapping[str, Table]] = ()
    encoder: Encoder | None = None
    """`None` if the sides were float matrices already."""

    def decode(self, coordinate: int, values: Floats) -> tuple[Kind, Floats]:
        """What a coordinate of the rows measures, and these values of it in the data's own unit."""
        return self.encoder.decode(coordinate, values) if self.encoder else ("numbers", values)


def encode(
    given: Mapping[str, Given], *, raw: bool, paired: bool = False, leading: int | None = None
) -> Encoded:
    """Encode the sides, which are keyed by their titles. `raw` is for kernels on raw columns.

    Only the `leading` sides set the precision.
    """
    if all(map(_is_ready, given.values())):
        samples = [plain_sample(arrays.floats(title, side.data)) for title, side in given.items()]
        return Encoded(range(samples[0]["rows"].shape[1]), samples)
    refuse_lazy_matching(given, paired=paired)
    sides = read_sides(given)
    tables = [side.table for side in sides]
    if is_row_by_row(given, paired=paired):
        for table in tables[1:]:
            check_same_order(tables[0], table)

    encoder = fit(tables, raw=raw, leading=leading)
    samples = [encoder.sample(table) for table in tables]
    for sample, groups, strata in zip(
        samples, _label_codes("groups", sides), _label_codes("strata", sides), strict=True
    ):
        sample["groups"], sample["strata"] = groups, strata
    for sample, side in zip(samples, given.values(), strict=True):
        sample["serial"] = side.serial
    return Encoded(encoder.keys, samples, [side.companions for side in sides], encoder)


def _is_ready(side: Given) -> bool:
    """Whether there is nothing to match or convert, which would be most of a small call."""
    bare = side.is_independent and isinstance(side.exclude, tuple) and not side.exclude
    return bare and type(side.data) is np.ndarray and side.data.dtype == np.float64


def fit(tables: Sequence[Table], *, raw: bool, leading: int | None = None) -> Encoder:
    for table in tables:
        arrays.check_cells(table.title, len(table) * len(table.keys))
    if are_whole_matrices(tables):
        return MatrixEncoder(tables[:leading], raw=raw)
    held = {table.title: contents.of_table(table) for table in tables}
    for table in tables[leading:] if leading else []:
        held[table.title] = [
            own._replace(precision=Precision.EXACT, ticks=frozenset()) for own in held[table.title]
        ]
    return TableEncoder.fit(held, tables, raw=raw)


def numbers(tables: Sequence[Table], *, raw: bool) -> list[Floats]:
    """Tables that must hold nothing but single numbers, encoded alike."""
    for table in tables:
        for position in range(len(table.keys)):
            if others := table.column(position).parts.keys() - {"numbers"}:
                raise TypeError(
                    f"column {quoted(table.keys[position])} of {table.title} must hold numbers, "
                    f"not {min(others)}; convert it, say to hours"
                )
    encoder = fit(tables, raw=raw)
    return [encoder.sample(table)["rows"] for table in tables]


def _label_codes(what: str, sides: Sequence[Side]) -> list[list[int] | None]:
    """Each side's groups or strata, if it has any."""
    codes = iter(label_codes([side.companions[what] for side in sides if what in side.companions]))
    return [next(codes) if what in side.companions else None for side in sides]


def label_codes(tables: Sequence[Table]) -> list[list[int]]:
    """Each table's rows, as codes that all the tables share."""
    codes: dict[Hashable, int] = {}

    def of_table(table: Table) -> list[int]:
        coded = []
        for start, piece in table.slices(_LABEL_ROWS):
            columns = [piece.column(position).labels() for position in range(len(table.keys))]
            if gaps := [column.index(None) for column in columns if None in column]:
                raise ValueError(
                    f"{table.title} has a missing label at row {start + min(gaps)}; "
                    "drop the row or label it"
                )
            coded += [codes.setdefault(label, len(codes)) for label in zip(*columns, strict=True)]
        return coded

    return list(map(of_table, tables))
