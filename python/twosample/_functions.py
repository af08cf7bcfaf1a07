"""Functions of kernels and data that are not tests."""

from typing import Any

from twosample import _arrays, _core, _scalars, _tables
from twosample._arrays import FIRST, SECOND
from twosample._options import Call
from twosample._progress import Progress
from twosample._results import Estimate
from twosample.kernels import Function, Kernel, _rebuild


def gram(x: Any, y: Any = None, *, kernel: Kernel | Function) -> _arrays.Floats:
    """Return the float64 matrix of the kernel between the rows of `x` and those of `y`, or `x`.

    A median bandwidth or a default domain comes from the rows of both.

    >>> import twosample as ts
    >>> ts.gram([0, 1, 3], kernel=ts.kernels.Energy())[0].tolist()
    [-0.0, -1.0, -3.0]
    """
    parts = _tables.encode({"x": x} if y is None else {"x": x, "y": y}, round_alike=False)
    rows = [part["rows"] for part in parts.numbers_only()]
    with Call(kernels=[kernel], rng=0) as call:
        return _core.gram(rows[0], None if y is None else rows[1], call)


def mmd(
    x: Any,
    y: Any,
    *,
    kernel: Kernel | Function | None = None,
    confidence_level: float = 0.95,
    rng: Any = 0,
    workers: int | None = None,
    timeout: float | None = None,
    progress: Progress = None,
) -> Estimate:
    """Estimate how much two samples differ: the unbiased MMD², with a confidence interval.

    On large data every difference is significant, so look at this too. The default kernel is the
    median Gaussian on standardised columns. Above 10,000 rows a side, the rows are dealt into parts
    by `rng`, and only pairs within a part are used, which is unbiased and takes linear time. The
    other arguments are as for `compare`.

    >>> import numpy as np, twosample as ts
    >>> x, y = np.random.default_rng(0).normal([[0], [1]], size=(2, 500))
    >>> low, high = ts.mmd(x, y).confidence_interval
    >>> 0.1 < low < high < 0.3
    True
    """
    if not 0 < _scalars.number("confidence_level", confidence_level) < 1:
        raise ValueError(f"confidence_level must lie between 0 and 1, not {confidence_level}")
    a, b = _tables.encode({FIRST: x, SECOND: y}, round_alike=kernel is None).parts
    kernels, alpha = None if kernel is None else [kernel], 1 - confidence_level
    with Call(
        kernels=kernels, alpha=alpha, rng=rng, workers=workers, timeout=timeout, progress=progress
    ) as call:
        fields = _core.mmd(a, b, call)
    fields["kernel"] = _rebuild(*fields["kernel"])
    return Estimate(**fields)


def witness(
    a: Any, b: Any, points: Any, *, kernel: Kernel | Function | None = None
) -> _arrays.Floats:
    """Return, at each point, how much more typical it is of `a` than of `b`.

    This is the point's mean kernel value with the rows of `a`, less that with the rows of `b`. The
    default kernel is that of `mmd`. Pass a sample as `points` to find its most telling rows.

    >>> import twosample as ts
    >>> (ts.witness([0, 1, 2], [8, 9, 10], [1, 9]) > 0).tolist()
    [True, False]
    """
    sides = {FIRST: a, SECOND: b, "points": points}
    first, second, at = _tables.encode(sides, round_alike=kernel is None, leading=2).parts
    with Call(kernels=None if kernel is None else [kernel], rng=0) as call:
        return _core.witness(first, second, at["rows"], call)
