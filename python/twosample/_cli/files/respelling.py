"""Booleans and whole numbers, put back into the text that a reference holds.

A Parquet copy of a CSV file may have `true` for "Yes", and 501 for "00501".
"""

from collections.abc import Callable, Hashable
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

import twosample as ts
from twosample._models.reference import texts

type Speller = Callable[[pa.Array], pa.Array]

_CASES = (str.lower, str.title, str.upper)
_TRUTHS = [("yes", "no"), ("y", "n"), ("true", "false"), ("t", "f")]
_WIDEST_CODE = 14
_TRIAL_ROWS = 100


def speller(reference: ts.Reference, key: Hashable, values: pa.Array) -> Speller | None:
    """The spelling under which most of these values are the reference's, if any is."""
    values = values.drop_null()[:_TRIAL_ROWS]
    spellers: list[Speller]
    if pa.types.is_boolean(values.type):
        pairs = dict.fromkeys((case(yes), case(no)) for yes, no in _TRUTHS for case in _CASES)
        spellers = [partial(_as_words, *pair) for pair in pairs]
    elif pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
        spellers = [partial(_as_codes, width) for width in range(1, _WIDEST_CODE + 1)]
    else:
        return None

    known = texts(reference, key)

    def matches(spell: Speller) -> int:
        return sum(text in known for text in spell(values).to_pylist())

    best = max(spellers, key=matches)
    return best if matches(best) else None


def _as_words(yes: str, no: str, values: pa.Array) -> pa.Array:
    return pc.if_else(values, yes, no)


def _as_codes(width: int, values: pa.Array) -> pa.Array:
    return pc.utf8_lpad(values.cast(pa.string()), width, "0")
