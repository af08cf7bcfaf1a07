"""What each column holds, judged from all its values. Pieces of a table add up to the whole."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from twosample._call import deadline
from twosample._reading.columns import Categories, Column, Kind, Numbers, Times
from twosample._reading.precision import Precision
from twosample._reading.table import Table


class Contents(NamedTuple):
    """One column of one side."""

    kinds: frozenset[Kind] = frozenset()
    precision: Precision = Precision.EXACT
    widths: frozenset[int] = frozenset()
    """The lengths of its vectors."""
    large: bool = False
    """Whether it has whole numbers too large for float64."""
    ticks: frozenset[int] = frozenset()
    """The units of its times, in nanoseconds."""
    strangers: frozenset[str] = frozenset()
    """The names of the types that it holds and that cannot be compared."""


@lru_cache(maxsize=1024)
def merged(first: Contents, second: Contents) -> Contents:
    return Contents(
        first.kinds | second.kinds,
        min(first.precision, second.precision),
        first.widths | second.widths,
        first.large or second.large,
        first.ticks | second.ticks,
        first.strangers | second.strangers,
    )


def of_column(column: Column) -> Contents:
    contents = Contents(frozenset(column.parts))
    for kind, part in column.parts.items():
        if isinstance(part, Numbers):
            contents = contents._replace(
                precision=part.precision, large=part.remainders is not None
            )
            if kind == "vectors":
                contents = contents._replace(widths=frozenset([part.values.shape[1]]))
        elif isinstance(part, Times):
            contents = contents._replace(ticks=frozenset([part.tick]))
        elif isinstance(part, Categories) and kind == "objects":
            names = frozenset(type(level).__name__ for level in part.levels)
            contents = contents._replace(strangers=names)
    return contents


def of_table(table: Table) -> list[Contents]:
    known: dict[int, Contents] = {}
    for positions, numbers in table.blocks:
        if len(table) and numbers.remainders is None:
            plain = Contents(frozenset(["numbers"]), numbers.precision)
            # Only a column that starts with a gap may hold nothing at all.
            empty = np.isnan(numbers.values[0])
            empty[empty] = np.isnan(numbers.values[:, empty]).all(axis=0)
            known |= dict.fromkeys(positions, plain)
            known |= dict.fromkeys(np.asarray(positions)[empty].tolist(), Contents())
    each = deadline.each(range(len(table.keys)))
    return [known.get(position) or of_column(table.column(position)) for position in each]


def of_pieces(columns: int, pieces: Iterable[Sequence[Contents]]) -> list[Contents]:
    return reduce(
        lambda total, own: list(map(merged, total, own, strict=True)),
        pieces,
        [Contents()] * columns,
    )
