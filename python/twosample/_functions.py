"""Functions of kernels and data that are not tests."""

from numpy.typing import ArrayLike

from twosample import _arrays, _core
from twosample._options import Call
from twosample.kernels import Function, Kernel, _describe


def gram(x: ArrayLike, y: ArrayLike | None = None, *, kernel: Kernel | Function) -> _arrays.Floats:
    """Return the float64 matrix of the kernel between the rows of `x` and those of `y`, or `x`.

    A median bandwidth or a default domain comes from the rows of both.

    >>> import twosample as ts
    >>> ts.gram([0, 1, 3], kernel=ts.kernels.Energy())[0].tolist()
    [-0.0, -1.0, -3.0]
    """
    rows, columns = _arrays.floats("x", x), None if y is None else _arrays.floats("y", y)
    with Call(rng=0) as call:
        return _core.gram(rows, columns, _describe(kernel), call)
