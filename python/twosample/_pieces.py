"""A side that is read piece by piece: in slices of what is in memory, or in Dask's partitions."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from twosample import _columns
from twosample._columns import Table

# Cells in one slice: 32 MB as float64.
_SLICE_CELLS = 1 << 22


class Watch:
    """The deadline and the progress of a call that is made of many steps."""

    def __init__(self, call: dict[str, Any]) -> None:
        self._timeout, self._progress, self._start = (
            call["timeout"],
            call["progress"],
            time.monotonic(),
        )
        self._done = 0

    def report(self, share: float = 0) -> None:
        if self._timeout is not None and time.monotonic() - self._start > self._timeout:
            raise TimeoutError(f"the call did not finish within its timeout of {self._timeout}s")
        self._done = max(self._done, int(1000 * share))
        if self._progress is not None:
            self._progress(self._done, 1000)


class Pieces:
    """The pieces of one side, each of which `_columns.read` takes."""

    def __init__(self, title: str, data: Any, watch: Watch) -> None:
        self.title, self._data, self._watch = title, data, watch
        self.lazy = hasattr(data, "__dask_graph__") and hasattr(data, "_meta")
        if not self.lazy:
            self.header = _columns.read(title, data)
            rows, step = len(self.header.source), _SLICE_CELLS // max(len(self.header.keys), 16) + 1
            self.starts = [*range(0, rows, step), rows]
            return
        if hasattr(data, "chunks"):
            self.header = _columns.read(title, np.empty((0, *data.shape[1:]), data.dtype))
            data = data.rechunk({1: -1}) if data.ndim == 2 else data
            self._partitions = list(np.ravel(data.to_delayed()))
            sizes = None if np.isnan(data.shape[0]) else data.chunks[0]
        else:
            self.header = _columns.read(title, data._meta)
            self._partitions, sizes = list(data.to_delayed()), None
        if sizes is None:
            sizes = self._compute([self._delay(len)(part) for part in self._partitions])
        self.starts = [0, *accumulate(map(int, sizes))]

    def __len__(self) -> int:
        return self.starts[-1]

    def whole(self) -> Any:
        """All the rows, in memory."""
        return self._compute([self._data])[0] if self.lazy else self.header

    def take(self, rows: Sequence[int]) -> list[Table]:
        """These rows, which are in rising order, as a table from each piece that holds some."""
        if not self.lazy:
            return [self.header.take(list(rows))]
        pieces = np.searchsorted(self.starts, rows, side="right") - 1
        local = np.asarray(rows, int) - np.take(self.starts, pieces)
        take = self._delay(_take)
        taken = self._compute(
            [take(self._partitions[k], local[pieces == k]) for k in np.unique(pieces)]
        )
        return [_columns.read(self.title, rows) for rows in taken]

    def total(self, of_piece: Callable[[int, Table], Any], span: tuple[float, float]) -> Any:
        """The sum of `of_piece(offset, piece)`, while the progress goes through `span`."""
        if self.lazy:
            each = self._delay(partial(_in_slices, self.title, of_piece))
            sums = [
                each(start, part)
                for start, part in zip(self.starts, self._partitions, strict=False)
            ]
            while len(sums) > 1:
                sums = [self._delay(_add)(*sums[k : k + 4]) for k in range(0, len(sums), 4)]
            total = self._compute(sums)[0]
            self._watch.report(span[1])
            return total
        total = 0
        for start, end in zip(self.starts, self.starts[1:], strict=False):
            total += of_piece(start, self.header.take(slice(start, end)))
            self._watch.report(span[0] + (span[1] - span[0]) * end / len(self))
        return total

    def _delay(self, function: Callable[..., Any]) -> Any:
        from dask.delayed import delayed

        return delayed(function, pure=False)

    def _compute(self, tasks: list[Any]) -> list[Any]:
        """Runs on Dask's current scheduler, and still heeds the deadline and the callback."""
        from dask.base import compute, get_scheduler
        from dask.callbacks import Callback

        client: Any = getattr(get_scheduler(), "__self__", None)
        if not hasattr(client, "cancel"):
            callbacks = [Callback(posttask=lambda *_: self._watch.report())._callback]
            return list(compute(*tasks, callbacks=callbacks))
        futures = client.compute(tasks)
        try:
            while not all(future.done() for future in futures):
                self._watch.report()
                time.sleep(0.05)
            return list(client.gather(futures))
        finally:
            client.cancel(futures)


def _take(piece: Any, rows: Any) -> Any:
    return piece.iloc[rows] if hasattr(piece, "iloc") else piece[rows]


def _in_slices(
    title: str, of_piece: Callable[[int, Table], Any], offset: int, partition: Any
) -> Any:
    pieces = Pieces(title, partition, Watch({"timeout": None, "progress": None}))
    return pieces.total(lambda start, piece: of_piece(offset + start, piece), (0, 1))


def _add(*sums: Any) -> Any:
    return sum(sums)
