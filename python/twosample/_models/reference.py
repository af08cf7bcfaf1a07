"""A reference that is fitted once, and compared with one batch after another."""

from collections.abc import Hashable, Sequence
from os import PathLike
from typing import Self

import numpy as np

from twosample import _core
from twosample._call.options import Call, Seed, generator, seed
from twosample._encoding import schemas
from twosample._encoding.encoder import TableEncoder, name_of
from twosample._encoding.samples import label_codes
from twosample._encoding.schemas import Holds, Schema
from twosample._encoding.sides import as_vectors, excluded, matched, names_in
from twosample._models.sample import given
from twosample._reading import lazy
from twosample._reading.columns import Rows
from twosample._reading.containers import read
from twosample._reading.contents import Contents
from twosample._reading.pieces import InMemory, Pieces, in_pieces
from twosample._reading.table import STEP_CELLS, Table, check_same_order
from twosample._results.fields import TestResult, from_core

REFERENCE, BATCH = "the reference", "the batch"
# A batch is cut down to a random draw of as many rows as this many references would keep.
_REFERENCES_PER_BATCH = 4


class Reference:
    """Usual data, fitted once, to give to `compare` as the first side.

    Without `batches`, the null hypothesis is that of `compare`, and the level is exact. With them,
    it is that the new batch is like a usual batch, however much those differ from each other. That
    level is approximate, and assumes that the batches are exchangeable.

    A column of a batch that is absent, extra or of another type, and an infinite cell, are findings
    of kind `"schema"`. The other columns are still compared.

    It keeps a random draw of up to 18 MB of the rows, and so does its file. It is immutable, can be
    pickled, and can be shared by threads.

    Args:
        data: An array or a table of independent rows, as for `Sample`, or a `Sample` of one.
        batches: A label for each row, or the name of a column of labels, or a list of such names.
            A batch may have or lack those columns. To reach `alpha` takes `1 / alpha - 1` batches.
        exclude: A column or a list of columns to leave out, here and in every batch.
        rng: A seed for the draw of rows, as for `compare`.

    Raises:
        ValueError: If there are fewer than two rows, or an infinite cell among those kept, or if
            the sample has groups, strata or a time order.

    Examples:
        Each day has a level of its own, so today differs from the pooled rows, but as days do.

        >>> import numpy as np, twosample as ts
        >>> rng = np.random.default_rng(0)
        >>> days = np.repeat(range(40), 200)
        >>> history = {"day": days, "load": rng.normal(rng.normal(size=40)[days])}
        >>> today = {"load": rng.normal(1, size=200)}
        >>> ts.compare(ts.Reference(history, exclude="day", rng=0), today, rng=0).reject
        True
        >>> ts.compare(ts.Reference(history, batches="day", rng=0), today, rng=0).reject
        False
    """

    def __init__(
        self, data: object, *, batches: object = None, exclude: object = (), rng: Seed = None
    ) -> None:
        drawn = seed(rng)
        with Call(rng=drawn) as call:
            self._adopt(_fit(data, batches, exclude, generator(drawn), call))

    def _adopt(self, core: _core.Reference) -> Self:
        self._core, self._schema = core, Schema(core.columns(), core.ignored())
        return self

    @classmethod
    def _of(cls, core: _core.Reference) -> Self:
        return cls.__new__(cls)._adopt(core)

    @property
    def columns(self) -> dict[Hashable, Holds]:
        """What each column holds: numbers, dates, durations, text, vectors, or a mix with text."""
        return dict(self._schema.holds)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file, in one step: a reader finds the old file or the new one, never a part.

        Args:
            path: Where to write it. Python and Rust read the same format.

        Returns:
            Nothing.

        Examples:
            >>> import tempfile, twosample as ts
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     ts.Reference({"size": range(100)}).save(f"{folder}/usual.twosample")
        """
        self._core.save(path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a file that `save` wrote. That runs no code from it.

        Args:
            path: The file.

        Returns:
            The reference.

        Raises:
            ValueError: If the file is cut short or damaged, or a later release wrote it.
            OSError: If it cannot be read.

        Examples:
            >>> import tempfile, twosample as ts
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     ts.Reference({"size": range(100)}).save(f"{folder}/usual.twosample")
            ...     ts.Reference.load(f"{folder}/usual.twosample")
            Reference(100 rows, 1 column)
        """
        return cls._of(_core.Reference.load(path))

    def __getstate__(self) -> bytes:
        return self._core.to_bytes()

    def __setstate__(self, state: bytes) -> None:
        self._adopt(_core.Reference.from_bytes(state))

    def __repr__(self) -> str:
        (kept, rows), batches, columns = self._core.sizes(), self._core.batches(), len(self.columns)
        parts = [
            f"{kept:,} of {rows:,} rows" if kept < rows else f"{rows:,} rows",
            f"{columns:,} column{'s' * (columns != 1)}",
            *([f"{batches:,} batch{'es' * (batches != 1)}"] if batches else []),
        ]
        return f"Reference({', '.join(parts)})"


def _fit(
    data: object, batches: object, exclude: object, rng: np.random.Generator, call: Call
) -> _core.Reference:
    pieces, own_exclude = independent(REFERENCE, data)
    header = pieces.header
    names = [] if batches is None else names_in(header, "batches", batches)
    if batches is not None and not names:
        lazy.refuse_queries(f"{REFERENCE} and its batches", [given(REFERENCE, data).data, batches])
    keys = matched([header], [own_exclude, exclude], names)[0].keys
    ignored = [*names, *excluded([header], own_exclude), *excluded([header], exclude)]

    pieces = pieces.narrowed([*keys, *names])
    held = pieces.contents()[: len(keys)]
    rows = _draw(len(pieces), _core.Reference.most_rows(_width(held)), rng)
    drawn = _take(pieces, rows)
    tables = [table.with_keys(keys) for table in drawn]
    codings = TableEncoder.fit({REFERENCE: held}, tables, raw=False).codings
    encoder = TableEncoder(keys, list(map(schemas.storable, codings)))

    labels = None
    if batches is not None:
        of_rows = (
            [table.with_keys(names) for table in drawn]
            if names
            else [_labels(batches, pieces, rows)]
        )
        labels = [code for codes in label_codes(of_rows) for code in codes]
    samples = list(map(encoder.sample, tables))
    return _core.Reference(
        samples, labels, list(map(name_of, ignored)), len(pieces), call.options()
    )


def texts(reference: Reference, key: Hashable) -> set[str]:
    """Those that a reference keeps of a column."""
    stored = reference._core.texts(list(reference.columns).index(key))
    return {text.decode(errors="surrogatepass") for text in stored}


def independent(title: str, data: object) -> tuple[Pieces, object]:
    """The rows, and the columns that their `Sample` excludes."""
    side = given(title, data)
    if not side.is_independent:
        raise ValueError(
            f"{title} is serial or has groups or strata, but a reference needs independent rows; "
            "if whole days or files differ from each other, give them as batches"
        )
    return in_pieces(title, side.data), side.exclude


def _labels(batches: object, pieces: Pieces, rows: Rows | None) -> Table:
    labels = read(f"batches of {REFERENCE}", batches)
    if len(labels) != len(pieces):
        raise ValueError(
            f"{REFERENCE} has {len(pieces)} rows, but batches has {len(labels)} labels"
        )
    check_same_order(pieces.header, labels)
    return labels if rows is None else labels.take(rows)


def _width(held: Sequence[Contents]) -> int:
    return sum(max(contents.widths, default=1) for contents in held)


def _draw(count: int, most: int, rng: np.random.Generator) -> Rows | None:
    """Random rows in rising order, or `None` for all of them."""
    return np.sort(rng.choice(count, most, replace=False)) if count > most else None


def _take(pieces: Pieces, rows: Rows | None) -> list[Table]:
    if rows is None and isinstance(pieces, InMemory):
        return [pieces.header]
    return pieces.take(np.arange(len(pieces)) if rows is None else rows) or [pieces.header]


def in_columns_of(reference: Reference, pieces: Pieces, exclude: object) -> Pieces:
    """A batch or a stream, without the columns that play no part."""
    header, holds = pieces.header, list(reference.columns.values())
    if (
        holds == ["vectors"]
        and isinstance(pieces, InMemory)
        and not header.named
        and header.is_matrix_of_numbers
    ):
        pieces = InMemory(as_vectors(header))
    keys = reference._schema.narrowed(matched([pieces.header], [exclude])[0])
    return pieces.narrowed(keys)


def compare(reference: Reference, batch: object, call: Call) -> TestResult:
    pieces = in_columns_of(reference, *independent(BATCH, batch))
    held, schema = pieces.contents(), reference._schema
    most = _REFERENCES_PER_BATCH * _core.Reference.most_rows(_width(held))
    rows = _draw(len(pieces), most, generator(call.options()["seed"]))
    if rows is not None and isinstance(pieces, InMemory):
        rows = np.union1d(rows, _some_infinite(pieces.header))
    tables = _take(pieces, rows)
    encoder = schema.encoder_for(tables, held)
    found = reference._core.compare(list(map(encoder.sample, tables)), len(pieces), call.options())
    # The core counts an extra column on from the reference's own.
    own = schema.encoder_like(encoder)
    both = TableEncoder([*own.keys, *encoder.keys], [*own.codings, *encoder.codings])
    return from_core(found, own.keys, encoder=both)


def _some_infinite(table: Table) -> Rows:
    """For each column of numbers, a row in which it is infinite, as a draw might miss them all."""
    found: dict[int, int] = {}
    for start, piece in table.slices(STEP_CELLS // len(table.keys) + 1):
        for positions, numbers in piece.blocks:
            infinite = np.isinf(numbers.values)
            for place in np.flatnonzero(infinite.any(axis=0)).tolist():
                found.setdefault(positions[place], start + int(infinite[:, place].argmax()))
    return np.array(list(found.values()), np.intp)
