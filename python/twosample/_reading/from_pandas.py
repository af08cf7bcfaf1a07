"""pandas' frames and columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from twosample._reading import objects
from twosample._reading.cells import Cells, Dtype, Selection, plain
from twosample._reading.columns import Column, Numbers


class PandasCells(Cells):
    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame

    def __len__(self) -> int:
        return len(self._frame)

    def plain_dtypes(self) -> Sequence[Dtype | None]:
        return [plain(dtype) for dtype in self._frame.dtypes.tolist()]

    def block(self, places: Sequence[int]) -> Numbers:
        return Numbers.of(self._frame.take(places, axis=1).to_numpy())

    def column(self, title: str, place: int) -> Column:
        return _read(title, self._frame.iloc[:, place].array)

    def take(self, rows: Selection) -> PandasCells:
        return PandasCells(self._frame.iloc[rows])


def _read(title: str, values: pd.api.extensions.ExtensionArray) -> Column:
    arrays = pd.arrays
    if isinstance(values, pd.Categorical):
        return _read(title, values.categories.array).take(values.codes.astype(np.intp))
    if isinstance(values, arrays.ArrowExtensionArray):
        from twosample._reading.from_arrow import ArrowColumn

        return ArrowColumn(values.__arrow_array__()).read(title)
    if isinstance(values, (arrays.IntegerArray, arrays.FloatingArray, arrays.BooleanArray)):
        filled = values.to_numpy(values.dtype.numpy_dtype, na_value=False)
        return objects.read_array(title, np.ma.array(filled, mask=values.isna()))
    if isinstance(values, arrays.PeriodArray):
        return _read(title, values.to_timestamp())
    if isinstance(values, arrays.DatetimeArray) and values.tz is not None:
        return _read(title, values.tz_convert(None))
    dense = np.asarray(values)
    if isinstance(values, arrays.SparseArray) and values.dtype.subtype.kind == "f":
        # Making them dense widens the floats, and their precision matters.
        dense = dense.astype(values.dtype.subtype)
    return objects.read_array(title, dense)
