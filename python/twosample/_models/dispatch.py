"""The choice of test from what the two sides are."""

from dataclasses import replace

import numpy as np

from twosample import _core
from twosample._call.options import Call
from twosample._encoding.samples import encode
from twosample._encoding.sides import Given, matched, refuse_lazy_matching
from twosample._models import credal, gram, process, reference, regression, sketch
from twosample._models.credal import CredalSet
from twosample._models.gram import Gram
from twosample._models.process import PointProcess
from twosample._models.reference import Reference
from twosample._models.regression import Regression
from twosample._models.sample import Model, Sample, given
from twosample._reading.pieces import InMemory, in_pieces
from twosample._results.fields import TestResult, from_core
from twosample._words import FIRST, SECOND

# Arrays this small can be converted before the core has looked at their size.
_FEW_CELLS = 10**7


def run(a: object, b: object, call: Call) -> TestResult:
    if isinstance(b, Reference):
        raise TypeError("a Reference must be the first side (a), and the new batch the second")
    if isinstance(a, Reference):
        return reference.compare(a, b, call)
    a, b = (side if isinstance(side, Model) else Sample(side) for side in (a, b))
    match a, b:
        case Sample(), Sample():
            return _samples({FIRST: given(FIRST, a), SECOND: given(SECOND, b)}, call)
        case Gram(), Gram():
            return gram.compare(a, b, call)
        case Regression(), Regression():
            return regression.compare(a, b, call)
        case PointProcess(), PointProcess():
            return process.compare(a, b, call)
        case Sample() | CredalSet(), Sample() | CredalSet():
            return credal.compare(a, b, call)
    raise TypeError(
        f"cannot compare {type(a).__name__} with {type(b).__name__}; use the same data model on "
        "both sides, or a Sample with a CredalSet"
    )


def _samples(sides: dict[str, Given], call: Call) -> TestResult:
    """Sketch the sides if the core would, and otherwise gather them for the full test."""
    first, second = sides.values()
    arrays = [s.data for s in (first, second) if isinstance(s.data, np.ndarray) and s.data.ndim]
    small = len(arrays) == 2 and all(array.size < _FEW_CELLS for array in arrays)
    if small and not _core.is_sketched(list(map(len, arrays)), 1, call.options()):
        return _in_full(sides, call)

    refuse_lazy_matching(sides, paired=call.paired)
    pieces = [in_pieces(FIRST, first.data)]
    same = first.data is second.data and isinstance(pieces[0], InMemory)
    pieces.append(
        in_pieces(SECOND, replace(pieces[0].header, title=SECOND) if same else second.data)
    )
    headers = [side.header for side in pieces]
    independent = first.is_independent and second.is_independent
    if independent:
        keys = [table.keys for table in matched(headers, [first.exclude, second.exclude])]
    else:
        keys = [[], []]
    pieces = [side.narrowed(own) for side, own in zip(pieces, keys, strict=True)]
    sizes = list(map(len, pieces))
    if independent and _core.is_sketched(sizes, len(keys[0]), call.options()):
        return sketch.compare(pieces, call)

    _core.check_sample_sizes(sizes, len(keys[0] or headers[0].keys), call.options())
    for (title, side), own, header in zip(list(sides.items()), pieces, headers, strict=True):
        if isinstance(own, InMemory):
            sides[title] = replace(side, data=own.header.with_keys(header.keys))
    return _in_full(sides, call)


def _in_full(sides: dict[str, Given], call: Call) -> TestResult:
    encoded = encode(sides, raw=call.sees_raw_columns, paired=call.paired)
    first, second = encoded.samples
    found = _core.compare_samples(first, second, call.options())
    return from_core(found, encoded.keys, encoder=encoded.encoder)
