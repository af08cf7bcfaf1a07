"""Watching a stream of rows."""

from collections.abc import Mapping, Sized
from dataclasses import dataclass
from os import PathLike
from typing import Self

import numpy as np

from twosample import _core
from twosample._call import scalars
from twosample._call.options import Call, Seed
from twosample._encoding.schemas import Holds
from twosample._models.reference import Reference, in_columns_of, independent
from twosample._models.sample import Sample
from twosample._reading import lazy
from twosample._reading.libraries import classes
from twosample._results.findings import Finding, finding_from_core

_STREAM = "the stream"


@dataclass(frozen=True)
class Alarm:
    """A change that a `Monitor` has seen: an item of what `update` returns.

    Attributes:
        row: The index of the row that raised it, from 0 in the whole stream.
        since: That of the row where the change probably began.
        findings: How the rows from there on differ from the reference. The p-values do not allow
            for those rows having been chosen because they differ.

    Examples:
        >>> import numpy as np, twosample as ts
        >>> rows = np.random.default_rng(0).normal(size=(1000, 3))
        >>> monitor = ts.Monitor(ts.Reference(rows, rng=0), run_length=500, rng=0)
        >>> [alarm] = monitor.update([0, 90, 0])
        >>> alarm.row, alarm.since, alarm.findings[0].columns
        (0, 0, (1,))
    """

    row: int
    since: int
    findings: tuple[Finding, ...]


class Monitor:
    """Watches a stream of independent rows for a change from a `Reference`.

    Each row takes a constant time, and the memory does not grow. It starts afresh after each alarm.
    Its alarms do not depend on how the rows are chunked, or on saving or pickling it in between.

    Args:
        reference: The usual rows, at least 200 of them. Any batches play no part.
        run_length: While nothing changes, false alarms come no oftener than once in this many rows,
            on average. That is approximate, as the thresholds are set by replaying the reference.
        rng: A seed for those replays, as for `compare`.

    Examples:
        >>> import numpy as np, twosample as ts
        >>> rng = np.random.default_rng(0)
        >>> monitor = ts.Monitor(ts.Reference(rng.normal(size=(2000, 3)), rng=0), rng=0)
        >>> monitor.update(rng.normal(size=(100, 3)))
        []
        >>> 100 <= monitor.update(rng.normal(2, size=(100, 3)))[0].row < 110
        True
    """

    def __init__(self, reference: Reference, *, run_length: int = 10_000, rng: Seed = None) -> None:
        if not isinstance(reference, Reference):
            raise TypeError(f"reference must be a Reference, not a {type(reference).__name__}")
        length = scalars.whole("run_length", run_length, low=1, high=2**63)
        with Call(rng=rng) as call:
            self._adopt(_core.Monitor(reference._core, length, call.options()))

    def _adopt(self, core: _core.Monitor) -> Self:
        self._core, self._reference = core, Reference._of(core.reference())
        return self

    def update(self, rows: object) -> list[Alarm]:
        """Take in the stream's next rows.

        Args:
            rows: An array or a table with the reference's columns. Or one row: a sequence, a dict
                or a pandas series with a value for each column.

        Returns:
            The alarms that these rows raise, in order. A row with an infinite cell raises one.

        Raises:
            ValueError: If a column is absent, extra or of another type. No row is then taken in.

        Examples:
            >>> import twosample as ts
            >>> usual = ts.Reference({"size": [1, 2, 3, 4] * 100, "kind": ["a", "b"] * 200}, rng=0)
            >>> ts.Monitor(usual, run_length=500, rng=0).update({"size": 2, "kind": "b"})
            []
        """
        with Call(rng=0) as call:
            table = self._as_table(lazy.collect(rows))
            if isinstance(table, (list, tuple)) and not table:
                return []
            pieces = in_columns_of(self._reference, *independent(_STREAM, table))
            schema = self._reference._schema
            encoder = schema.encoder_for([pieces.header], pieces.contents())
            found = self._core.update(encoder.sample(pieces.header), call.options())
        encoder = schema.encoder_like(encoder) if found else encoder
        return [
            Alarm(
                own["row"],
                own["since"],
                tuple(finding_from_core(each, encoder.keys, encoder) for each in own["findings"]),
            )
            for own in found
        ]

    def _as_table(self, rows: object) -> object:
        """The rows as they are, but one row alone as a table of it."""
        holds = self._reference._schema.holds
        if (
            isinstance(rows, classes("pandas", "Series"))
            and holds.keys() <= set(rows.index)
            and (len(holds) > 1 or isinstance(next(iter(holds)), str))
        ):
            rows = rows.to_dict()
        if isinstance(rows, tuple) and holds.keys() <= set(fields := getattr(rows, "_fields", ())):
            rows = {key: cell for key, cell in zip(fields, rows, strict=True) if key != "Index"}
        if isinstance(rows, np.void) or (isinstance(rows, np.ndarray) and not rows.ndim):
            return np.asarray(rows)[None]
        if isinstance(rows, Mapping):
            known = (key for key in holds if key in rows)
            return [rows] if any(_is_cell(rows[key], holds[key]) for key in known) else rows
        if not isinstance(rows, (list, tuple, range, np.ndarray)):
            return [rows] if _depth(rows) == 0 and not isinstance(rows, Sample) else rows
        if not len(rows) or isinstance(rows[0], Mapping):
            return rows
        if len(holds) == 1:
            return [rows] if "vectors" in holds.values() and _depth(rows) == 1 else rows
        if isinstance(rows, np.ndarray):
            return rows[None] if rows.ndim == 1 and not rows.dtype.names else rows
        if len(rows) == len(holds) and all(map(_is_cell, rows, holds.values(), strict=True)):
            return [dict(zip(holds, rows, strict=True))]
        return [rows] if _depth(rows) == 1 else rows

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file, as `Reference.save` does. It holds the reference and the latest rows.

        Args:
            path: Where to write it.

        Returns:
            Nothing.

        Examples:
            >>> import tempfile, twosample as ts
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     ts.Monitor(ts.Reference(range(500)), run_length=100).save(f"{folder}/watch")
        """
        self._core.save(path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a file that `save` wrote. That runs no code from it.

        Args:
            path: The file.

        Returns:
            The monitor, which goes on where it was.

        Raises:
            ValueError: If the file is cut short or damaged, or a later release wrote it.
            OSError: If it cannot be read.

        Examples:
            >>> import tempfile, twosample as ts
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     ts.Monitor(ts.Reference(range(500)), run_length=100).save(f"{folder}/watch")
            ...     ts.Monitor.load(f"{folder}/watch")
            Monitor(run_length=100, after 0 rows)
        """
        return cls.__new__(cls)._adopt(_core.Monitor.load(path))

    def __getstate__(self) -> bytes:
        return self._core.to_bytes()

    def __setstate__(self, state: bytes) -> None:
        self._adopt(_core.Monitor.from_bytes(state))

    def __repr__(self) -> str:
        return (
            f"Monitor(run_length={self._core.run_length()}, after {self._core.rows_seen():,} rows)"
        )


def _is_cell(value: object, holds: Holds) -> bool:
    return value is None or _depth(value) == (holds == "vectors")


def _depth(value: object) -> int:
    """0 for a cell, 1 for a sequence of cells, and so on."""
    if isinstance(value, (list, tuple)):
        return 1 + (_depth(value[0]) if value else 0)
    is_cell = isinstance(value, (str, bytes, Mapping)) or not isinstance(value, Sized)
    return value.ndim if isinstance(value, np.ndarray) else int(not is_cell)
