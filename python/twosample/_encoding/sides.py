"""The sides of a call: each read once, with what goes with its rows, and matched by column."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from twosample._reading import lazy
from twosample._reading.cells import NestedColumn, SeparateColumns
from twosample._reading.containers import read
from twosample._reading.libraries import is_dask_collection
from twosample._reading.table import Table, check_same_order
from twosample._words import listed


@dataclass(frozen=True)
class Given:
    """A side as the caller gave it."""

    data: object
    exclude: object = ()
    companions: Mapping[str, object] = field(default_factory=dict)
    """Such as "groups" or "y": a value for each row, or the name of a column."""
    serial: bool = False

    @property
    def is_independent(self) -> bool:
        return not self.companions and not self.serial


@dataclass(frozen=True)
class Side:
    table: Table
    companions: Mapping[str, Table]


def read_sides(given: Mapping[str, Given]) -> list[Side]:
    """The sides, which are keyed by their titles, with the same columns in the same order."""
    tables: dict[int, Table] = {}
    sides, aside = [], []
    for title, side in given.items():
        inputs = [side.data, *side.companions.values()]
        data, *companions = lazy.collect_together(inputs) if side.companions else inputs
        # A stream that is given twice would be empty the second time.
        if id(side.data) not in tables:
            tables[id(side.data)] = read(title, data)
        table = replace(tables[id(side.data)], title=title)
        found = {}
        for what, values in zip(side.companions, companions, strict=True):
            if names := names_in(table, what, values):
                found[what] = replace(table, title=f"{what} of {title}", keys=names)
                aside += names
            else:
                found[what] = read(f"{what} of {title}", values)
                check_same_order(table, found[what])
        sides.append(Side(table, found))
    excludes = [side.exclude for side in given.values()]
    kept = matched([side.table for side in sides], excludes, aside)
    return [replace(side, table=table) for side, table in zip(sides, kept, strict=True)]


def is_row_by_row(given: Mapping[str, Given], *, paired: bool) -> bool:
    """Whether the sides are paired by position, and not by their groups."""
    return paired and not any("groups" in side.companions for side in given.values())


def refuse_lazy_matching(given: Mapping[str, Given], *, paired: bool) -> None:
    """Rows that are matched by position cannot come from two runs of a query."""
    for title, side in given.items():
        if is_row_by_row(given, paired=paired):
            lazy.refuse_queries("the paired sides", [side.data])
        for what, values in side.companions.items():
            if is_dask_collection(values) or lazy.is_query(values):
                lazy.refuse_queries(f"{title} and its {what}", [side.data, values])


def names_in(table: Table, what: str, given: object) -> list[Hashable]:
    """The columns that a companion names, or none if it holds values itself."""
    names: list[Hashable] = []
    if isinstance(given, (str, int, np.integer)) or (table.named and table.has(given)):
        names = [given]
    elif table.named and isinstance(given, (list, tuple)) and len(given) != len(table):
        is_name = (isinstance(name, str) or table.has(name) for name in given)
        names = list(given) if all(is_name) else []
    if absent := [name for name in names if not table.has(name)]:
        raise ValueError(f"{what} names column(s) {listed(absent)}, which {table.title} lacks")
    return names


def matched(
    tables: Sequence[Table], excludes: Sequence[object], aside: Sequence[Hashable] = ()
) -> list[Table]:
    """The tables without the columns that any side sets aside, in the first named one's order."""
    left_out = [key for exclude in excludes for key in excluded(tables, exclude)]
    if unknown := [key for key in left_out if not any(table.has(key) for table in tables)]:
        raise ValueError(f"exclude names column(s) that no side has: {listed(unknown)}")
    if dropped := {*left_out, *aside}:
        tables = [t.with_keys([key for key in t.keys if key not in dropped]) for t in tables]
    named = [table for table in tables if table.named]
    # What one side keeps as its stored index is data if another side says so.
    keys = list(dict.fromkeys(key for table in named for key in table.keys))
    for table in named[1:]:
        check_names(named[0].keys, table, also=named)
    tables = _with_vectors_alike([t.with_keys(keys) if t.named else t for t in tables])
    for table in tables:
        if len(table.keys) != len(tables[0].keys):
            raise ValueError(
                f"{tables[0].title} has {len(tables[0].keys)} column(s) but {table.title} has "
                f"{len(table.keys)}; give one row per observation, with the same columns"
            )
    if not tables[0].keys:
        raise ValueError(f"{tables[0].title} has no columns")
    return tables


def check_names(keys: Sequence[Hashable], table: Table, also: Sequence[Table] = ()) -> None:
    """The table must have these columns, and no others but those that all of `also` have."""
    if missing := [key for key in keys if not table.has(key)]:
        raise ValueError(
            f"{table.title} is missing column(s) {listed(missing)}; give every side the same"
        )
    wanted = set(keys)
    others = (key for key in table.keys if key not in wanted)
    if extra := [key for key in others if not (also and all(t.has(key) for t in also))]:
        raise ValueError(
            f"only {table.title} has column(s) {listed(extra)}; give every side the same"
        )


def excluded(tables: Sequence[Table], exclude: object) -> list[Hashable]:
    if exclude is None:
        return []
    names_one = isinstance(exclude, tuple) and any(t.named and t.has(exclude) for t in tables)
    if names_one or isinstance(exclude, str) or not isinstance(exclude, Iterable):
        return [exclude]
    return list(exclude)


def _with_vectors_alike(tables: list[Table]) -> list[Table]:
    """Beside a lone column of vectors, a matrix is one too."""
    lone = [t for t in tables if len(t.keys) == 1 and not t.is_matrix_of_numbers]
    wide = [t for t in tables if len(t.keys) > 1 and t.is_matrix_of_numbers]
    if not (lone and wide and "vectors" in lone[0].column(0).parts):
        return tables
    return [as_vectors(t) if t in wide and isinstance(t.keys, range) else t for t in tables]


def as_vectors(matrix: Table) -> Table:
    cells = SeparateColumns([NestedColumn(matrix.cells, len(matrix.keys))])
    return Table(matrix.title, cells, range(1))
