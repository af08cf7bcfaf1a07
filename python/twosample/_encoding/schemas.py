"""The columns of a reference, and any other table encoded as they are."""

import ast
import math
from collections.abc import Hashable, Sequence
from functools import partial
from typing import Literal

from twosample._boundary import CoreColumn
from twosample._encoding import codings
from twosample._encoding.choice import choose
from twosample._encoding.codings import Coding, MixedCoding, NumberCoding, TextCoding, TimeCoding
from twosample._encoding.encoder import TableEncoder, columns_at, name_of
from twosample._encoding.integers import Line
from twosample._reading.contents import Contents
from twosample._reading.precision import Precision
from twosample._reading.table import Table
from twosample._words import quoted

type Holds = Literal["numbers", "dates", "durations", "text", "vectors", "mixed"]


def key_of(name: str) -> Hashable:
    """The key that the core knows by this name. One that was named in Rust is text."""
    try:
        key = ast.literal_eval(name)
    except ValueError, SyntaxError, MemoryError, RecursionError, TypeError:
        return name
    return key if isinstance(key, Hashable) and name_of(key) == name else name


def storable(coding: Coding) -> Coding:
    """The nearest coding that follows from what the core keeps of a column."""
    width, units = coding.width, coding.units()
    measure, origin, step = units.get(0, ("numbers", 0.0, 1.0))
    assert measure in ("numbers", "dates", "durations")
    is_mixed = isinstance(coding, MixedCoding)
    return _coding(
        ("", width, is_mixed or isinstance(coding, TextCoding), is_mixed, measure, origin, step)
    )


def _coding(column: CoreColumn) -> Coding:
    _, width, has_text, is_mixed, measure, origin, step = column
    if has_text and not is_mixed:
        return TextCoding()
    measured: Coding
    if measure != "numbers":
        measured = TimeCoding(measure, 1, origin, step)
    elif (origin, step) == (0, 1):
        measured = NumberCoding(Precision.FLOAT64, 1 if is_mixed else width)
    else:
        measured = NumberCoding(Precision.EXACT, width, {0: Line(origin, 0, 1 / step)})
    # Among many measurements, text is a missing one.
    return MixedCoding(measured, math.nan if width > 1 else None) if is_mixed else measured


def _holds(column: CoreColumn) -> Holds:
    _, width, has_text, is_mixed, measure, *_ = column
    if has_text:
        return "mixed" if is_mixed else "text"
    return "vectors" if width > 1 else measure


class Schema:
    """Python's view of a reference's columns. The core finds what is wrong with a batch's."""

    def __init__(self, columns: Sequence[CoreColumn], ignored: Sequence[str]) -> None:
        keys = [key_of(name) for name, *_ in columns]
        self.holds = dict(zip(keys, map(_holds, columns), strict=True))
        self._ignored = set(ignored)
        self._codings = {name_of(k): _coding(own) for k, own in zip(keys, columns, strict=True)}
        self.encoder = TableEncoder(keys, list(self._codings.values()))
        # A key such as a date cannot be rebuilt from its name, but a batch's own has that name.
        self._names = [name for name, *_ in columns]
        self._codings |= dict(zip(self._names, self.encoder.codings, strict=True))
        positions = [key for key in range(len(keys) + len(ignored)) if str(key) not in ignored]
        self._is_unnamed = keys == positions

    def encoder_like(self, other: TableEncoder) -> TableEncoder:
        """That of the reference's columns, with the `other`'s keys for those that it has too."""
        known = {name_of(key): key for key in other.keys}
        keys = list(map(known.get, self._names, self.encoder.keys, strict=True))
        return (
            self.encoder if keys == self.encoder.keys else TableEncoder(keys, self.encoder.codings)
        )

    def narrowed(self, table: Table) -> Sequence[Hashable]:
        """The table's columns, without those that a batch may have or lack."""
        if not table.named and len(table.keys) == len(self.holds):
            return table.keys
        if not table.named and not self._is_unnamed:
            raise ValueError(
                f"{table.title} has {len(table.keys)} column(s) without names, and the reference "
                f"compares {len(self.holds)}; give it the names, or those columns alone"
            )
        return [key for key in table.keys if name_of(key) not in self._ignored]

    def encoder_for(self, tables: Sequence[Table], held: Sequence[Contents]) -> TableEncoder:
        """Each column is coded as the reference's is, or else as it would be by itself."""
        keys = tables[0].keys
        by_position = not tables[0].named or (self._is_unnamed and self.holds.keys() != set(keys))
        if by_position and len(keys) == len(self.holds):
            keys = self.encoder.keys
        chosen = []
        for position, (key, contents) in enumerate(zip(keys, held, strict=True)):
            coding = self._codings.get(name_of(key))
            if coding is None or not codings.can_read(coding.recipe(), contents):
                seen = partial(columns_at, position, tables)
                coding = choose(
                    f"column {quoted(key)}", {tables[0].title: contents}, seen, raw=False
                )
            chosen.append(coding)
        return TableEncoder(keys, chosen)
