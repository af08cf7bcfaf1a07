"""Single values from the caller, as the plain types that the core takes.

Only types are checked here. The core checks ranges, so that Rust callers get the same errors.
"""

from numbers import Integral, Real

import numpy as np

Box = tuple[tuple[float, float], ...]


def number(name: str, value: object) -> float:
    if type(value) is float:
        return value
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, (float, int, Real)):
        raise TypeError(f"{name} must be a number, not {value!r}")
    try:
        return float(value)
    except OverflowError:
        raise ValueError(f"{name} is too large for a float") from None


def whole(name: str, value: object, low: int = 0, high: int = 2**32 - 1) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, (int, Integral)):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not low <= int(value) <= high:
        bound = f"at least {low}" if int(value) < low else f"at most {high}"
        raise ValueError(f"{name} must be {bound}, not {value}")
    return int(value)


def numbers(name: str, values: object) -> tuple[float, ...]:
    array = np.asarray(values, dtype=object)
    if array.ndim != 1:
        raise TypeError(f"{name} must be a flat sequence of numbers, not {values!r}")
    return tuple(number(name, value) for value in array)


def box(name: str, value: object) -> Box:
    """Read `(low, high)`, or one such pair for each axis."""
    sides = np.atleast_2d(np.asarray(value, dtype=object))
    if sides.ndim != 2 or sides.shape[1] != 2:
        raise ValueError(f"{name} must be (low, high), or one such pair per axis, not {value!r}")
    return tuple((number(name, low), number(name, high)) for low, high in sides)
