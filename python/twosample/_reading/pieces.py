"""A side that is read piece by piece: in slices of what is in memory, or in Dask's partitions."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from twosample._boundary import Floats
from twosample._reading import contents, lazy
from twosample._reading.columns import Rows
from twosample._reading.containers import read
from twosample._reading.contents import Contents
from twosample._reading.libraries import is_dask_array, is_dask_frame
from twosample._reading.table import STEP_CELLS, Table

type OfPiece = Callable[[int, Table], Floats]
"""A function of a piece's first row, and of the piece."""

# A column may hold long vectors, which is not known until it is read.
_SURVEY_ROWS = 1 << 15
# Partial sums that one task adds, which bounds what a worker holds.
_FAN_IN = 4
# A narrower row takes as long to sketch as one of this many numbers.
_LEAST_WIDTH = 16


class InMemory:
    """`header` has the columns, and here all the rows too."""

    def __init__(self, table: Table) -> None:
        self.header = table

    def __len__(self) -> int:
        return len(self.header)

    def narrowed(self, keys: Sequence[Hashable]) -> InMemory:
        return InMemory(self.header.with_keys(keys))

    def contents(self) -> list[Contents]:
        columns = len(self.header.keys)
        slices = self.header.slices(min(_SURVEY_ROWS, STEP_CELLS // max(columns, 1) + 1))
        return contents.of_pieces(columns, (contents.of_table(piece) for _, piece in slices))

    def take(self, rows: Rows) -> list[Table]:
        return [self.header.take(rows)]

    def slice_at(self, start: int, width: int) -> Table:
        """As many rows as make one step, if each becomes `width` numbers."""
        rows = STEP_CELLS // max(width, _LEAST_WIDTH) + 1
        return self.header.take(slice(start, start + rows))


class Partitioned:
    """A Dask array or frame. `header` has the columns, and no rows."""

    def __init__(self, title: str, data: Any) -> None:
        self._data = data
        self._sizes: Sequence[int] | None = None
        self._contents: list[Contents] | None = None
        if is_dask_frame(data):
            self.header, self._partitions = read(title, data._meta), data.to_delayed()
            return
        self.header = read(title, np.empty((0, *data.shape[1:]), data.dtype))
        self._partitions = np.ravel(
            (data.rechunk({1: -1}) if data.ndim == 2 else data).to_delayed()
        )
        if not np.isnan(data.shape[0]):
            self._sizes = data.chunks[0]

    def __len__(self) -> int:
        return self._starts()[-1]

    def narrowed(self, keys: Sequence[Hashable]) -> InMemory | Partitioned:
        """The side with these columns alone. A frame is counted, and kept if it proves small."""
        whole, self.header = self.header, self.header.with_keys(keys)
        if self._sizes is not None:
            return self
        frame = is_dask_frame(self._data)
        small = STEP_CELLS // (len(self._partitions) * max(len(whole.keys), 1)) if frame else -1
        found = self._each(partial(_survey, self.header, small))
        kept = [rows for _, _, rows in found if rows is not None]
        if len(kept) == len(found):
            # Unlike pandas' own, this keeps categories whose levels differ between partitions.
            from dask.dataframe.dispatch import concat

            rows = concat([piece for piece in kept if len(piece)] or kept)
            return InMemory(_like(self.header, rows))
        self._sizes = [size for size, _, _ in found]
        self._contents = contents.of_pieces(len(keys), (own for _, own, _ in found))
        return self

    def contents(self) -> list[Contents]:
        if self._contents is None:
            found = self._each(partial(_survey, self.header, -1))
            self._contents = contents.of_pieces(len(self.header.keys), (own for _, own, _ in found))
        return self._contents

    def take(self, rows: Rows) -> list[Table]:
        """These rows, which are in rising order, as a table from each partition that holds some."""
        starts = self._starts()
        owners = np.searchsorted(starts, rows, side="right") - 1
        take = _delayed(_take)
        tasks = [
            take(self._partitions[k], rows[owners == k] - starts[k]) for k in np.unique(owners)
        ]
        return [_like(self.header, taken) for taken in lazy.compute(tasks)]

    def total(self, of_piece: OfPiece, width: int) -> Floats:
        """The sum over all the rows, each of which becomes `width` numbers."""
        each = _delayed(partial(_in_slices, self.header, of_piece, width))
        sums = list(map(each, self._starts(), self._partitions))
        while len(sums) > 1:
            sums = [_delayed(sum)(sums[k : k + _FAN_IN]) for k in range(0, len(sums), _FAN_IN)]
        total: Floats = lazy.compute(sums)[0]
        return total

    def _starts(self) -> list[int]:
        assert self._sizes is not None, "narrowed() counts the rows"
        return [0, *accumulate(map(int, self._sizes))]

    def _each(self, task: Callable[[object], _Survey]) -> list[_Survey]:
        return lazy.compute(list(map(_delayed(task), self._partitions)))


type Pieces = InMemory | Partitioned
type _Survey = tuple[int, list[Contents], Any]


def in_pieces(title: str, data: object) -> Pieces:
    if is_dask_array(data) or is_dask_frame(data):
        return Partitioned(title, data)
    return InMemory(read(title, data))


def _delayed(function: Callable[..., object]) -> Callable[..., object]:
    from dask.delayed import delayed

    task: Callable[..., object] = delayed(function, pure=False)
    return task


def _like(header: Table, partition: object) -> Table:
    return read(header.title, partition).with_keys(header.keys)


def _survey(header: Table, small: int, partition: object) -> _Survey:
    """A partition's length and contents, and its rows too if they are at most `small`."""
    piece = InMemory(_like(header, partition))
    return len(piece), piece.contents(), partition if len(piece) <= small else None


def _take(partition: Any, rows: Rows) -> object:
    return partition[rows] if isinstance(partition, np.ndarray) else partition.take(rows)


def _in_slices(
    header: Table, of_piece: OfPiece, width: int, offset: int, partition: object
) -> Floats:
    rows, start = InMemory(_like(header, partition)), 0
    total: Floats = np.zeros(())
    while start < len(rows):
        piece = rows.slice_at(start, width)
        total = total + of_piece(offset + start, piece)
        start += len(piece)
    return total
