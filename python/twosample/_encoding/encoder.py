"""One encoding of tables as floats, which all the sides of a call, and all their pieces, share."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from twosample._boundary import CoreSample, Floats
from twosample._call import deadline
from twosample._encoding.choice import choose
from twosample._encoding.codings import Coding, NumberCoding
from twosample._reading import contents
from twosample._reading.arrays import check_cells
from twosample._reading.columns import Column, Kind
from twosample._reading.contents import Contents
from twosample._reading.precision import Precision
from twosample._reading.table import STEP_CELLS, Table
from twosample._words import quoted


class Encoder(ABC):
    """Fitted to tables whose columns are already matched."""

    keys: Sequence[Hashable]
    """What results call the columns."""
    width: int
    """The coordinates that a row becomes."""

    @abstractmethod
    def sample(self, table: Table) -> CoreSample: ...

    @abstractmethod
    def decode(self, coordinate: int, values: Floats) -> tuple[Kind, Floats]:
        """What a coordinate of the rows measures, and these values of it in the data's own unit."""

    @abstractmethod
    def source(self, coordinate: int) -> tuple[int, Coding, int]:
        """The position of a coordinate's column, its coding, and which of its coordinates it is."""


def plain_sample(rows: Floats) -> CoreSample:
    return CoreSample(
        rows=rows,
        names=None,
        levels=[],
        vectors=[],
        units=[],
        groups=None,
        strata=None,
        serial=False,
    )


def are_whole_matrices(tables: Sequence[Table]) -> bool:
    """Whether `MatrixEncoder` takes them. Then their dtypes say what they hold."""
    return all(table.is_matrix_of_numbers and isinstance(table.keys, range) for table in tables)


class MatrixEncoder(Encoder):
    """Codes each row as one vector, which spares a million columns a million steps."""

    def __init__(self, seen: Sequence[Table], *, raw: bool) -> None:
        self.keys, self.width = seen[0].keys, len(seen[0].keys)
        vectors = Contents(frozenset(["vectors"]), widths=frozenset([self.width]))
        sides: dict[str, Contents] = {}
        for table in seen:
            precision = table.cells.take(slice(0)).block(range(self.width)).precision
            pieces = (piece.cells.block(range(self.width)) for _, piece in self._slices(table))
            large = precision == Precision.EXACT and any(n.remainders is not None for n in pieces)
            own = vectors._replace(precision=precision, large=large)
            sides[table.title] = contents.merged(own, sides.get(table.title, own))

        def columns() -> list[Column]:
            return [Column(len(t), {"vectors": t.cells.block(range(self.width))}) for t in seen]

        coding = choose("a column", sides, columns, raw=raw)
        assert isinstance(coding, NumberCoding)
        self._coding = coding

    def decode(self, coordinate: int, values: Floats) -> tuple[Kind, Floats]:
        return self._coding.decode(coordinate, values)

    def source(self, coordinate: int) -> tuple[int, Coding, int]:
        ladder = self._coding.ladders.get(coordinate)
        return coordinate, NumberCoding(self._coding.precision, 1, {0: ladder} if ladder else {}), 0

    def _slices(self, table: Table) -> Iterator[tuple[int, Table]]:
        return table.slices(STEP_CELLS // self.width + 1)

    def sample(self, table: Table) -> CoreSample:
        sample = plain_sample(self._rows(table))
        sample["units"] = [(k, *unit) for k, unit in self._coding.units().items()]
        return sample

    def _rows(self, table: Table) -> Floats:
        check_cells(table.title, len(table) * self.width)
        float64 = table.cells.plain_dtypes()[0] == np.float64
        needs_no_copy = float64 and self._coding.precision >= Precision.FLOAT64
        if needs_no_copy or len(table) * self.width <= STEP_CELLS:
            return self._coding.of_numbers(table.cells.block(range(self.width)))
        matrix = np.empty((len(table), self.width))
        for start, piece in self._slices(table):
            numbers = piece.cells.block(range(self.width))
            matrix[start : start + len(piece)] = self._coding.of_numbers(numbers)
        return matrix


class TableEncoder(Encoder):
    """Codes each column in its own way."""

    @classmethod
    def fit(
        cls, sides: Mapping[str, Sequence[Contents]], seen: Sequence[Table], *, raw: bool
    ) -> TableEncoder:
        """`sides` says what each side holds, by title. `seen` are all their rows, or a pilot."""
        keys = next((table for table in seen if table.named), seen[0]).keys
        codings: list[Coding] = []
        # Most columns are plain numbers, whose coding depends on no value and is found once.
        shared: dict[tuple[Contents, ...], Coding] = {}
        for position, held in enumerate(zip(*sides.values(), strict=True)):
            deadline.check()
            coding = shared.get(held) or choose(
                f"column {quoted(keys[position])}",
                dict(zip(sides, held, strict=True)),
                partial(columns_at, position, seen),
                raw=raw,
            )
            if isinstance(coding, NumberCoding) and not any(side.large for side in held):
                shared[held] = coding
            codings.append(coding)
        return cls(keys, codings)

    def __init__(self, keys: Sequence[Hashable], codings: Sequence[Coding]) -> None:
        self.keys, self.codings = keys, codings
        self._starts = [0, *accumulate(coding.width for coding in self.codings)]
        self.width = self._starts[-1]
        spans = list(pairwise(self._starts))
        self._vectors = [(start, end) for start, end in spans if end - start > 1]
        self._units = [
            (start + k, *unit)
            for start, coding in zip(self._starts, self.codings, strict=False)
            for k, unit in coding.units().items()
        ]
        self._names: list[str] = []
        for key, coding in zip(self.keys, self.codings, strict=True):
            self._names += [name_of(key)] * coding.width

    def sample(self, table: Table) -> CoreSample:
        check_cells(table.title, len(table) * self.width)
        matrix = np.empty((len(table), self.width), order="F")
        sample = plain_sample(matrix)
        sample["names"], sample["vectors"] = self._names, self._vectors
        sample["units"] = list(self._units)
        left = set(range(len(self.keys)))
        for positions, numbers in table.blocks:
            alike: dict[Coding, list[int]] = defaultdict(list)
            for place, position in enumerate(positions):
                alike[self.codings[position]].append(place)
            for coding, places in alike.items():
                deadline.check()
                if isinstance(coding, NumberCoding) and coding.width == 1 and not coding.ladders:
                    coded = [positions[place] for place in places]
                    targets = [self._starts[position] for position in coded]
                    matrix[:, targets] = coding.of_numbers(numbers)[:, places]
                    left.difference_update(coded)
        for position in left:
            deadline.check()
            start, end = self._starts[position : position + 2]
            matrix[:, start:end], levels = self.codings[position](table.column(position))
            if levels is not None:
                sample["levels"].append((end - 1, levels))
        return sample

    def decode(self, coordinate: int, values: Floats) -> tuple[Kind, Floats]:
        _, coding, own = self.source(coordinate)
        return coding.decode(own, values)

    def source(self, coordinate: int) -> tuple[int, Coding, int]:
        position = bisect_right(self._starts, coordinate) - 1
        return position, self.codings[position], coordinate - self._starts[position]


def name_of(key: Hashable) -> str:
    """What the core calls a column. A key that NumPy holds is the same as the plain one."""
    return repr(key.item() if isinstance(key, (np.str_, np.integer)) else key)


def columns_at(position: int, tables: Sequence[Table]) -> list[Column]:
    return [table.column(position) for table in tables]
