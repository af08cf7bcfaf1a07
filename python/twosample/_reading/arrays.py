"""Arrays, tensors and nested lists, as NumPy arrays."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample import _core
from twosample._boundary import Floats
from twosample._call import deadline
from twosample._reading.libraries import classes, is_sparse
from twosample._reading.precision import WHOLE_FLOATS, Precision

type Array = NDArray[Any]

_ORDINARY_NUMBERS = {bool, int, float, np.float64}


def as_numpy(title: str, data: object) -> tuple[Array, Precision | None]:
    """The array, with its mask; and its precision, if NumPy has no dtype for that."""
    if isinstance(data, classes("torch", "Tensor")):
        tensor = data.detach()
        if str(tensor.dtype) == "torch.bfloat16":
            return np.asarray(tensor.float()), Precision.BFLOAT16
        return np.asarray(tensor), None
    try:
        array = _from_rows(data) if isinstance(data, (list, tuple)) else np.asanyarray(data)
    except ValueError as error:
        raise ValueError(f"{title} is not an array whose rows have one length: {error}") from None
    if array.dtype.kind == "V" and array.dtype.name == "bfloat16":
        return array.astype(np.float32), Precision.BFLOAT16
    return np.asarray(array) if isinstance(array, np.matrix) else array, None


def _from_rows(rows: Sequence[object]) -> Array:
    """NumPy alone would drop the rows' masks, and turn every cell into text if one were."""
    row_types = set(map(type, rows))
    if row_types and all(issubclass(cls, np.ndarray) for cls in row_types):
        masked = any(issubclass(cls, np.ma.MaskedArray) for cls in row_types)
        return np.ma.array(rows) if masked else np.array(rows)
    if row_types <= _ORDINARY_NUMBERS - {int}:
        return np.array(rows, float)
    objects = np.array(rows, object)
    cells = objects.reshape(-1)
    if set(map(type, deadline.each(cells))) <= _ORDINARY_NUMBERS:  # type: ignore[arg-type]
        with suppress(OverflowError):
            numbers = objects.astype(float)
            if not (abs(numbers) >= WHOLE_FLOATS).any():
                return numbers
    return objects


def as_matrix(title: str, array: Array) -> Array:
    """View the array with one row per observation."""
    if array.ndim == 0:
        raise TypeError(
            f"{title} must be an array with a row per observation, not {type(array[()])}"
        )
    if array.ndim > 2:
        raise ValueError(
            f"{title} must have one or two dimensions, not {array.ndim}; "
            "flatten each observation with x.reshape(len(x), -1)"
        )
    return array if array.ndim == 2 else array[:, None]


def check_cells(title: str, cells: int) -> None:
    """Refuse, before it is made, a copy that the core would refuse."""
    if cells > _core.CELL_LIMIT:
        raise ValueError(f"{title} has {cells} cells, past the limit of {_core.CELL_LIMIT}")


def floats(title: str, data: Any) -> Floats:
    """A matrix of aligned native float64, copied only if needed. A masked cell becomes NaN."""
    if type(data) is np.ndarray and data.dtype == np.float64 and data.flags.aligned:
        return as_matrix(title, data)
    if is_sparse(data):
        check_cells(title, data.shape[0] * data.shape[-1])
        data = data.toarray()
    array = as_matrix(title, as_numpy(title, data)[0])
    if array.dtype.kind not in "biufO":
        raise TypeError(f"{title} must hold real numbers, not values of type {array.dtype}")
    if array.dtype != np.float64:
        check_cells(title, array.size)
    try:
        converted = np.asarray(array, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise TypeError(f"{title} must hold real numbers: {str(error)[:200]}") from None
    if isinstance(array, np.ma.MaskedArray):
        converted = np.where(array.mask, np.nan, converted)
    return converted if converted.flags.aligned else converted.copy()
