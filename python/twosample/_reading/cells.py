"""What a table asks of the container behind it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from twosample._reading import objects
from twosample._reading.arrays import Array
from twosample._reading.columns import Column, Numbers, Rows
from twosample._reading.precision import Precision

if TYPE_CHECKING:
    from scipy.sparse import csr_array

type Dtype = np.dtype[np.generic]
type Selection = slice | Rows


def plain(dtype: object) -> Dtype | None:
    """The dtype, if it is one of NumPy's for real numbers."""
    return dtype if isinstance(dtype, np.dtype) and dtype.kind in "biuf" else None


class Cells(ABC):
    """Rows by columns. Nothing is converted until it is asked for."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def plain_dtypes(self) -> Sequence[Dtype | None]:
        """For each column, its dtype if it can be read in a `block`."""

    def block_dtypes(self) -> Sequence[Dtype | None]:
        """Like `plain_dtypes`, but it may look at the values to find more such columns."""
        return self.plain_dtypes()

    @abstractmethod
    def block(self, places: Sequence[int]) -> Numbers:
        """Columns of one plain dtype, which is much faster than one by one."""

    @abstractmethod
    def column(self, title: str, place: int) -> Column: ...

    @abstractmethod
    def take(self, rows: Selection) -> Cells: ...


class Matrix(Cells):
    """A NumPy matrix, or a sparse one, which is made dense only as it is read."""

    def __init__(self, array: Array | csr_array, precision: Precision | None = None) -> None:
        self.array, self._precision = array, precision

    def __len__(self) -> int:
        return int(self.array.shape[0])

    def plain_dtypes(self) -> Sequence[Dtype | None]:
        return [plain(self.array.dtype)] * int(self.array.shape[1])

    def block(self, places: Sequence[int]) -> Numbers:
        whole = places == range(self.array.shape[1])
        return Numbers.of(self._dense(slice(None) if whole else places), self._precision)

    def column(self, title: str, place: int) -> Column:
        return objects.read_array(
            title, self._dense(slice(place, place + 1))[:, 0], self._precision
        )

    def take(self, rows: Selection) -> Matrix:
        return Matrix(self.array[rows], self._precision)

    def _dense(self, places: slice | Sequence[int]) -> Array:
        some = self.array[:, places]
        dense: Array = some if isinstance(some, np.ndarray) else some.toarray()
        return dense


class ObjectMatrix(Matrix):
    """A NumPy matrix of Python objects, as nested lists give if one cell is `None` or text.

    Reading a column costs far more than reading a cell. So if the matrix is wide, its columns of
    ordinary numbers are found in one pass, and read in blocks.
    """

    def block_dtypes(self) -> Sequence[Dtype | None]:
        rows, width = self.array.shape
        return self._number_dtypes if width > rows else self.plain_dtypes()

    @cached_property
    def _number_dtypes(self) -> Sequence[Dtype | None]:
        return objects.number_dtypes(self.array)

    def block(self, places: Sequence[int]) -> Numbers:
        dtype = self._number_dtypes[places[0]]
        assert dtype is not None
        return Numbers(self._dense(places).astype(float), Precision.of(dtype))

    def take(self, rows: Selection) -> ObjectMatrix:
        return ObjectMatrix(self.array[rows])


class SingleColumn(ABC):
    """One column, in a library that keeps them apart."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def plain_dtype(self) -> Dtype | None:
        """Its dtype, if `to_numpy` gives all that it holds."""

    def to_numpy(self) -> Array:
        raise NotImplementedError("only a column with a plain dtype has an array")

    @abstractmethod
    def read(self, title: str) -> Column: ...

    @abstractmethod
    def take(self, rows: Selection) -> SingleColumn: ...


class NestedColumn(SingleColumn):
    """A column with a container of its own, as in a dict. Several columns there are a vector."""

    def __init__(self, cells: Cells, width: int) -> None:
        self._cells, self._width = cells, width

    def __len__(self) -> int:
        return len(self._cells)

    def plain_dtype(self) -> None:
        return None

    def read(self, title: str) -> Column:
        if self._width == 1:
            return self._cells.column(title, 0)
        dtypes = set(self._cells.plain_dtypes())
        if len(dtypes) != 1 or None in dtypes:
            raise TypeError(f"{title} must be one column, or a matrix of numbers")
        return Column.of(len(self), {"vectors": self._cells.block(range(self._width))})

    def take(self, rows: Selection) -> NestedColumn:
        return NestedColumn(self._cells.take(rows), self._width)


class SeparateColumns(Cells):
    def __init__(self, columns: Sequence[SingleColumn]) -> None:
        self._columns = columns

    def __len__(self) -> int:
        return len(self._columns[0]) if self._columns else 0

    def plain_dtypes(self) -> Sequence[Dtype | None]:
        return [column.plain_dtype() for column in self._columns]

    def block(self, places: Sequence[int]) -> Numbers:
        return Numbers.of(np.array([self._columns[k].to_numpy() for k in places]).T)

    def column(self, title: str, place: int) -> Column:
        return self._columns[place].read(title)

    def take(self, rows: Selection) -> SeparateColumns:
        return SeparateColumns([column.take(rows) for column in self._columns])
