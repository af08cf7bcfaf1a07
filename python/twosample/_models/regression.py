"""Regression curves."""

from dataclasses import KW_ONLY, dataclass

from twosample import _core
from twosample._call.options import Call
from twosample._encoding.samples import encode, numbers
from twosample._encoding.sides import Given
from twosample._models.sample import Model, design
from twosample._results import outlines
from twosample._results.fields import TestResult, from_core


@dataclass(frozen=True, eq=False)
class Regression(Model):
    """Noisy observations of a curve, y = s(x) + noise, with one row of inputs x for each y.

    The null hypothesis, `"equality"`, is that s is the same on both sides. Curves can be compared
    only where the inputs overlap. The default method, `"wild"`, lets the inputs and the noise
    differ, and has an approximate level. The method `"permutation"` has an exact level if the
    inputs and the noise have one law on both sides.

    If the test rejects, `findings` say where along the inputs the curves differ, and by how much.
    Their `rows` take a table of inputs.

    The data are not read until they are used, so `compare` raises any error in them.

    Attributes:
        x: The inputs: an array or a table, as for `Sample`. Text columns are categories. No number
            may be missing.
        y: One number for each row of `x`, or the name of the column of `x` that holds them.
        groups: Labels of rows that are not independent, as for `Sample`, or `None`.
        strata: Labels of strata, as for `Sample`, or `None`.

    References:
        Fromont, Laurent, Lerasle and Reynaud-Bouret, "Kernels based tests with non-asymptotic
        bootstrap approaches for two-sample problems", COLT 2012.

    Examples:
        A line and a parabola that meet at both ends:

        >>> import numpy as np, twosample as ts
        >>> x, noise = np.linspace(0, 1, 50), np.random.default_rng(0).normal(0, 0.1, (2, 50))
        >>> line, parabola = ts.Regression(x, x + noise[0]), ts.Regression(x, x**2 + noise[1])
        >>> result = ts.compare(line, parabola, rng=0)
        >>> result.reject, result.method
        (True, 'wild')
    """

    x: object
    y: object
    _: KW_ONLY
    groups: object = None
    strata: object = None


def compare(a: Regression, b: Regression, call: Call) -> TestResult:
    sides = {
        title: Given(side.x, companions={"y": side.y} | design(side.groups, side.strata))
        for title, side in [("the first regression (a)", a), ("the second regression (b)", b)]
    }
    inputs = encode(sides, raw=call.sees_raw_columns, paired=call.paired)
    tables = [companions["y"] for companions in inputs.companions]
    for table in tables:
        if len(table.keys) != 1:
            raise ValueError(f"{table.title} must have one column, not {len(table.keys)}")
    responses = [y[:, 0] for y in numbers(tables, raw=call.sees_raw_columns)]
    name = next((repr(table.keys[0]) for table in tables if table.named), "y")
    first, second = ((x, y, name) for x, y in zip(inputs.samples, responses, strict=True))
    fields = _core.compare_regressions(first, second, call.options())
    outline = outlines.curves(inputs.keys, inputs.samples, responses, inputs.decode)
    return from_core(fields, inputs.keys, outline=outline, encoder=inputs.encoder)
