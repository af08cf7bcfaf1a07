"""Arrays from the caller, as the float64 matrices that the core reads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from twosample import _core

Floats = NDArray[np.float64]

FIRST, SECOND = "the first sample (a)", "the second sample (b)"


def matrix(name: str, data: Any) -> NDArray[Any]:
    """View `data` with one row per observation, keeping its dtype and its mask."""
    if hasattr(data, "detach"):
        # A PyTorch tensor may track gradients, or have a dtype that NumPy lacks.
        data = data.detach()
        data = data.float() if str(data.dtype) == "torch.bfloat16" else data
    try:
        array: NDArray[Any] = np.asanyarray(data)
    except ValueError as error:
        raise ValueError(f"{name} is not an array whose rows have one length: {error}") from None
    array = np.asarray(array) if isinstance(array, np.matrix) else array
    if array.ndim == 0:
        raise TypeError(f"{name} must be an array with a row per observation, not {type(data)}")
    if array.ndim > 2:
        raise ValueError(
            f"{name} must have one or two dimensions, not {array.ndim}; "
            "flatten each observation with x.reshape(len(x), -1)"
        )
    if array.dtype.kind == "V" and array.dtype.name == "bfloat16":
        array = array.astype(np.float32)
    return array if array.ndim == 2 else array[:, None]


def floats(name: str, data: object) -> Floats:
    """Convert to aligned native float64, copying only if needed. A masked cell becomes NaN."""
    array = matrix(name, data)
    if array.dtype.kind == "c":
        raise TypeError(f"{name} holds complex numbers; give their two parts as separate columns")
    if array.dtype.kind not in "biufO":
        raise TypeError(f"{name} must hold numbers, not values of type {array.dtype}")
    if array.dtype != np.float64 and array.size > _core.CELL_LIMIT:
        raise ValueError(f"{name} has {array.size} cells, past the limit of {_core.CELL_LIMIT}")
    try:
        converted = np.asarray(array, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise TypeError(f"{name} must hold real numbers: {error}") from None
    if hasattr(array, "mask"):
        converted = np.where(array.mask, np.nan, converted)
    return converted if converted.flags.aligned else converted.copy()
