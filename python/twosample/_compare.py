"""The one verb, and its choice of test from what the two sides are."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from twosample import _arrays, _core, _results
from twosample._arrays import FIRST, SECOND
from twosample._models import CredalSet, Gram, PointProcess, Regression, Sample
from twosample._options import Call
from twosample._progress import Progress
from twosample.kernels import Function, Kernel
from twosample.methods import Method


def compare(
    a: Any,
    b: Any,
    *,
    hypothesis: str | None = None,
    kernels: Kernel | Function | Sequence[Kernel | Function] | None = None,
    kernel_weights: ArrayLike | None = None,
    alpha: float = 0.05,
    n_resamples: float | None = None,
    method: str | Method | None = None,
    rng: Any = None,
    workers: int | None = None,
    timeout: float | None = None,
    progress: Progress = None,
) -> _results.TestResult:
    """Test whether two sets of data differ.

    For two samples the null hypothesis is that their rows have one distribution. The statistic is
    the unbiased squared maximum mean discrepancy, aggregated over kernels and calibrated by
    permutation (Fromont, Laurent, Lerasle and Reynaud-Bouret, COLT 2012). Its level is exact.

    Args:
        a: An array with one row per observation, or a data model.
        b: The other side, of the same kind.
        hypothesis: The null hypothesis, where the data model has more than one.
        kernels: One kernel, or a list to aggregate. `None` is the model's default family.
        kernel_weights: One positive prior weight per kernel, up to a factor. Equal by default.
        alpha: The false-alarm rate allowed.
        n_resamples: Every relabelling is used if there are no more than this; `math.inf` demands
            that. `None` is at least 3,999, and enough that `alpha` can be reached.
        method: How the null distribution is found, where the data model has a choice.
        rng: A seed below 2⁶⁴, or anything that `numpy.random.default_rng` takes.
        workers: The most threads to use; by default, the cores. Results never depend on it.
        timeout: Seconds after which the call raises `TimeoutError`.
        progress: `None` shows a bar after 2 s on a terminal or in a notebook. Or `False`, `True`,
            or `f(done, total)`, whose exception cancels the call.

    Raises:
        ValueError: If the data or an option are invalid, or past a limit of size.
        TypeError: If an argument has the wrong type.

    >>> import twosample as ts
    >>> print(ts.compare([0, 1, 2, 3], [10, 11, 12, 13], kernels=ts.kernels.Gaussian(1)))
    The samples differ: p = 0.0286 <= alpha = 0.05, reject.
      kernel     Gaussian(bandwidth=1)
      statistic  0.7 (critical value 0.261)
      data       4 and 4 rows
      method     permutation, all 70 relabellings
    """
    a, b = _model(a), _model(b)
    test = _TESTS.get((type(a), type(b)))
    if test is None:
        pairs = ", ".join(f"{a.__name__} with {b.__name__}" for a, b in _TESTS)
        raise TypeError(f"cannot compare {type(a).__name__} with {type(b).__name__}; use {pairs}")
    with Call(
        hypothesis=hypothesis,
        method=method,
        kernels=kernels,
        kernel_weights=kernel_weights,
        alpha=alpha,
        n_resamples=n_resamples,
        rng=rng,
        workers=workers,
        timeout=timeout,
        progress=progress,
    ) as call:
        return _results.from_core(test(a, b, call))


def _model(side: object) -> object:
    return side if any(type(side) in pair for pair in _TESTS) else Sample(side)


def _samples(a: Sample, b: Sample, call: dict[str, Any]) -> dict[str, Any]:
    x, y = _arrays.matrix(FIRST, a.data), _arrays.matrix(SECOND, b.data)
    if call["kernels"] is None:
        x, y = _arrays.at_coarser_precision(x, y)
    return _core.compare_samples(_arrays.floats(FIRST, x), _arrays.floats(SECOND, y), call)


def _grams(a: Gram, b: Gram, call: dict[str, Any]) -> dict[str, Any]:
    matrix = _arrays.floats("the Gram matrix", a.matrix)
    if b.matrix is not a.matrix:
        other = _arrays.floats("the Gram matrix", b.matrix)
        if not np.array_equal(matrix, other, equal_nan=True):
            raise ValueError("both sides must share the same Gram matrix, made over all the rows")
    return _core.compare_gram(matrix, a._indices(len(matrix)), b._indices(len(matrix)), call)


def _regressions(a: Regression, b: Regression, call: dict[str, Any]) -> dict[str, Any]:
    def curve(side: Regression, name: str) -> tuple[_arrays.Floats, _arrays.Floats]:
        y = _arrays.floats(f"y of {name}", side.y)
        if y.shape[1] != 1:
            raise ValueError(f"y of {name} must have one column, not {y.shape[1]}")
        return _arrays.floats(f"x of {name}", side.x), y[:, 0]

    first, second = curve(a, "the first regression (a)"), curve(b, "the second regression (b)")
    return _core.compare_regressions(first, second, call)


def _processes(a: PointProcess, b: PointProcess, call: dict[str, Any]) -> dict[str, Any]:
    return _core.compare_processes(a._describe(), b._describe(), call)


def _credal_sets(
    a: CredalSet | Sample, b: CredalSet | Sample, call: dict[str, Any]
) -> dict[str, Any]:
    def hull(side: CredalSet | Sample, name: str) -> Any:
        if isinstance(side, Sample):
            return _arrays.floats(f"the sample ({name})", side.data)
        sources = side.sources.items()
        return [(repr(k), _arrays.floats(f"source {k!r} of {name}", rows)) for k, rows in sources]

    fields = _core.compare_credal_sets(hull(a, "a"), hull(b, "b"), call)
    for key, side in [("mixture_a", a), ("mixture_b", b)]:
        names = list(side.sources) if isinstance(side, CredalSet) else [0]
        for result in [fields, *fields["parts"]]:
            result[key] = {names[index]: weight for index, weight in result[key]}
    return fields


_TESTS: dict[tuple[type, type], Any] = {
    (Sample, Sample): _samples,
    (Gram, Gram): _grams,
    (Regression, Regression): _regressions,
    (PointProcess, PointProcess): _processes,
    (Sample, CredalSet): _credal_sets,
    (CredalSet, Sample): _credal_sets,
    (CredalSet, CredalSet): _credal_sets,
}
