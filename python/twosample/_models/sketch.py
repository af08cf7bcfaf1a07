"""The sketch test on data that are never converted whole. Only a pilot and sums travel."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from twosample import _core
from twosample._boundary import CoreOptions, CoreSample, Floats
from twosample._call.options import Call
from twosample._encoding.encoder import Encoder, MatrixEncoder, TableEncoder, are_whole_matrices
from twosample._reading.pieces import InMemory, Pieces
from twosample._reading.table import Table
from twosample._results.fields import TestResult, from_core


def compare(sides: Sequence[Pieces], call: Call) -> TestResult:
    sizes, options = list(map(len, sides)), call.options()
    options["method"] = {"name": "sketch"}
    _core.check_sample_sizes(sizes, len(sides[0].header.keys), options)
    chunks = _Chunks(sides, call)
    found = _core.compare_chunks(sizes, chunks, options)
    return from_core(found, chunks.encoder.keys, encoder=chunks.encoder)


class _Chunks:
    """The sides as the core asks for them: a pilot, every row, and then some more for findings."""

    encoder: Encoder

    def __init__(self, sides: Sequence[Pieces], call: Call) -> None:
        self._sides, self._call = sides, call
        self._pilot: list[CoreSample] = []

    def rows_at(self, places: list[list[int]]) -> list[CoreSample]:
        tables = []
        for side, rows in zip(self._sides, places, strict=True):
            # A side may have no row in the pilot, and its dtypes still count.
            tables += [side.header.take(slice(0)), *side.take(np.array(rows, np.intp))]
        if self._pilot:
            return [self.encoder.sample(table) for table in tables]
        if are_whole_matrices(tables):
            self.encoder = MatrixEncoder(tables, raw=False)
        else:
            contents = {side.header.title: side.contents() for side in self._sides}
            self.encoder = TableEncoder.fit(contents, tables, raw=False)
        self._pilot = [self.encoder.sample(table) for table in tables]
        return self._pilot

    def chunk(self, side: int, offset: int, seed: int) -> CoreSample | Floats:
        pieces = self._sides[side]
        if isinstance(pieces, InMemory):
            return self.encoder.sample(pieces.slice_at(offset, self.encoder.width))
        options = self._call.options()
        # Dask keeps the cores busy with one partition each.
        options["seed"], options["progress"], options["workers"] = seed, None, 1
        plan = _Plan(self.encoder, self._pilot, list(map(len, self._sides)), options)
        return pieces.total(partial(plan.sketch, side), self.encoder.width)

    def count(self, side: int, selectors: list[str]) -> list[int] | None:
        pieces = self._sides[side]
        if isinstance(pieces, InMemory):
            return None
        counts = pieces.total(partial(_count, self.encoder, selectors), self.encoder.width)
        return [int(count) for count in counts]


def _count(encoder: Encoder, selectors: list[str], _offset: int, piece: Table) -> Floats:
    sample = encoder.sample(piece)
    return np.array([_core.select_rows(own, sample).sum() for own in selectors], float)


@dataclass
class _Plan:
    """What a worker needs to rebuild the core's plan."""

    encoder: Encoder
    pilot: list[CoreSample] = field(repr=False)
    sizes: list[int]
    options: CoreOptions

    @cached_property
    def _core_plan(self) -> _core.SketchPlan:
        return _core.SketchPlan(self.pilot, self.sizes, self.options)

    def __reduce__(self) -> tuple[object, ...]:
        return _Plan, (self.encoder, self.pilot, self.sizes, self.options)

    def sketch(self, side: int, offset: int, piece: Table) -> Floats:
        return self._core_plan.sketch(side, offset, self.encoder.sample(piece), self.options)
