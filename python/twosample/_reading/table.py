"""One input, as columns that have keys."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from twosample._call import deadline
from twosample._reading.cells import Cells, Dtype, Matrix, Selection, plain
from twosample._reading.columns import Column, Numbers
from twosample._words import quoted

if TYPE_CHECKING:
    import pandas as pd

# Cells that are converted in one step: 32 MB as float64, in some tens of milliseconds.
STEP_CELLS = 1 << 22


class Block(NamedTuple):
    """Columns of numbers that were read together."""

    positions: Sequence[int]
    """Where they stand among the table's keys."""
    numbers: Numbers


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    """What errors call it."""
    cells: Cells
    keys: Sequence[Hashable]
    """The columns that are data: their names, or else their indices."""
    places: Mapping[Hashable, int] | None = None
    """Where each named column stands in the cells, data or not."""
    index: pd.Index | None = None
    """The labels of the rows, if pandas held them."""

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def named(self) -> bool:
        return self.places is not None

    @property
    def is_matrix_of_numbers(self) -> bool:
        return isinstance(self.cells, Matrix) and plain(self.cells.array.dtype) is not None

    def has(self, key: object) -> bool:
        if self.places is None:
            return key in self.keys
        try:
            return key in self.places
        except TypeError:
            return False

    def with_keys(self, keys: Sequence[Hashable]) -> Table:
        return replace(self, keys=keys)

    def take(self, rows: Selection) -> Table:
        return replace(self, cells=self.cells.take(rows), index=None)

    def slices(self, rows: int) -> Iterator[tuple[int, Table]]:
        """The table in pieces of this many rows, each with its first row."""
        for start in range(0, len(self), rows):
            deadline.check()
            yield start, self.take(slice(start, start + rows))

    def column(self, position: int) -> Column:
        """The column at this position among the keys. It is read only once."""
        if position not in self._columns:
            deadline.check()
            key = self.keys[position]
            title = f"column {quoted(key)} of {self.title}"
            self._columns[position] = self.cells.column(title, self._place(key))
        return self._columns[position]

    @cached_property
    def blocks(self) -> list[Block]:
        """All the columns of plain numbers, a dtype at a time."""
        dtypes = self.cells.block_dtypes()
        alike: dict[Dtype | None, list[int]] = defaultdict(list)
        for position, key in enumerate(deadline.each(self.keys)):
            alike[dtypes[self._place(key)]].append(position)
        alike.pop(None, None)
        step = STEP_CELLS // max(len(self), 1) + 1
        blocks = []
        for positions in alike.values():
            for start in range(0, len(positions), step):
                deadline.check()
                some = positions[start : start + step]
                places = [self._place(self.keys[position]) for position in some]
                blocks.append(Block(some, self.cells.block(places)))
        return blocks

    def _place(self, key: Hashable) -> int:
        return self.places[key] if self.places is not None else key  # type: ignore[return-value]

    @cached_property
    def _columns(self) -> dict[int, Column]:
        return {}


def check_same_order(first: Table, second: Table) -> None:
    """Rows are matched by position. Refuse to do so where pandas' labels say otherwise."""
    labels, others = first.index, second.index
    if labels is None or others is None or len(labels) != len(others) or labels.equals(others):
        return
    if labels.nlevels == others.nlevels and labels.isin(others).all() and others.isin(labels).all():
        raise ValueError(
            f"the index of {second.title} has the labels of {first.title} in another order. "
            "To match rows by label, use reindex; to match them by position, "
            "use reset_index(drop=True) on both"
        )
