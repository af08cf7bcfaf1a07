"""The choice of test from what the two sides are, and each model's way into the core."""

from typing import Any

import numpy as np

from twosample import _arrays, _columns, _core, _outlines, _sketching, _tables
from twosample._arrays import FIRST, SECOND
from twosample._models import CredalSet, Gram, PointProcess, Regression, Sample

Fields = dict[str, Any]


def run(a: object, b: object, call: Fields) -> Fields:
    models = {model for pair in _TESTS for model in pair}
    a, b = (side if type(side) in models else Sample(side) for side in (a, b))
    test = _TESTS.get((type(a), type(b)))
    if test is None:
        pairs = ", ".join(f"{a.__name__} with {b.__name__}" for a, b in _TESTS)
        raise TypeError(f"cannot compare {type(a).__name__} with {type(b).__name__}; use {pairs}")
    return dict(test(a, b, call))


def _samples(a: Sample, b: Sample, call: Fields) -> Fields:
    def in_full(sides: dict[str, Sample]) -> _sketching.Outcome:
        encoded = _tables.encode(sides, round_alike=call["kernels"] is None)
        return encoded.keys, _core.compare_samples(encoded.parts[0], encoded.parts[1], call)

    keys, fields = _sketching.attempt({FIRST: a, SECOND: b}, call, otherwise=in_full)
    if fields["columns"] is not None:
        fields["columns"] = zip(keys, fields["columns"], strict=True)
    return fields


def _grams(a: Gram, b: Gram, call: Fields) -> Fields:
    matrix = _arrays.floats("the Gram matrix", a.matrix)
    if b.matrix is not a.matrix:
        other = _arrays.floats("the Gram matrix", b.matrix)
        if not np.array_equal(matrix, other, equal_nan=True):
            raise ValueError("both sides must share the same Gram matrix, made over all the rows")
    return _core.compare_gram(matrix, a._indices(len(matrix)), b._indices(len(matrix)), call)


def _regressions(a: Regression, b: Regression, call: Fields) -> Fields:
    inputs, responses = {}, []
    for side, name in [(a, "the first regression (a)"), (b, "the second regression (b)")]:
        by_name = isinstance(side.y, (str, int, np.integer))
        table = _columns.read(f"y of {name}", side.x if by_name else side.y)
        if by_name and side.y not in table.keys:
            raise ValueError(f"y of {name} names column {side.y!r}, which x does not have")
        y = (table.only(side.y) if by_name else table).numbers()
        if y.shape[1] != 1:
            raise ValueError(f"y of {name} must have one column, not {y.shape[1]}")
        responses.append(y[:, 0])
        exclude = [side.y] if by_name else []
        inputs[f"x of {name}"] = Sample(
            side.x, groups=side.groups, strata=side.strata, exclude=exclude
        )
    encoded = _tables.encode(inputs, round_alike=call["kernels"] is None)
    first, second = zip(encoded.parts, responses, strict=True)
    fields = _core.compare_regressions(first, second, call)
    return fields | {"outline": _outlines.curves(encoded, responses)}


def _processes(a: PointProcess, b: PointProcess, call: Fields) -> Fields:
    first, second = a._describe(), b._describe()
    if a.axes and b.axes and a.axes != b.axes:
        _columns.Table("the second process (b)", None, b.axes, named=True).reordered(a.axes)
        order = [b.axes.index(name) for name in a.axes]
        second |= {
            "points": second["points"][:, order],
            "window": [second["window"][k] for k in order],
        }
    fields = _core.compare_processes(first, second, call)
    shapes = fields["hypothesis"] == "proportionality"
    return fields | {"outline": _outlines.intensities([first, second], shapes=shapes)}


def _credal_sets(a: CredalSet | Sample, b: CredalSet | Sample, call: Fields) -> Fields:
    sources = {}
    for side, name in [(a, "a"), (b, "b")]:
        if isinstance(side, Sample):
            sources[f"the sample ({name})"] = side
        else:
            sources |= {f"source {key!r} of {name}": rows for key, rows in side.sources.items()}
    parts = iter(
        _tables.encode(sources, round_alike=call["kernels"] is None).parts if sources else []
    )
    first, second = (
        next(parts)
        if isinstance(side, Sample)
        else [(repr(key), next(parts)) for key in side.sources]
        for side in (a, b)
    )
    fields = _core.compare_credal_sets(first, second, call)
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
