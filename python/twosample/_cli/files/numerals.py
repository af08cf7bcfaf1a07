"""Numbers, truth values and vectors that are spelled as text. Any other cell gives a null."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from twosample._cli.files.spellings import matches, only

_SPACES = " '\u2019\u202f"
_EXPONENT = r"(?:e[+-]?\d+)?"


def _numeral(mark: str, groupers: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{groupers}]\d{{3}})+)"
    return rf"[+\-\x{{2212}}]?(?:(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+){_EXPONENT}|inf(?:inity)?)"


NUMERAL = {"point": _numeral(".", "," + _SPACES), "comma": _numeral(",", "." + _SPACES)}
# A number would lose a leading zero, or the last digits of a long key.
CODE = r"0\d+|\d{19,}"
TRUE_OR_FALSE = "true|false"
_TRUE, _FALSE = "true|yes|t|y", "false|no|f|n"
_ENTRY = rf"(?:[+-]?(?:\d+\.?\d*|\.\d+){_EXPONENT}|nan|none|null)"
VECTOR = rf"\[\s*(?:{_ENTRY}(?:[,\s]+{_ENTRY})*)?\s*\]"


def numbers(text: pa.Array, decimal: str) -> pa.Array:
    numerals = only(text, NUMERAL[decimal])
    groupers = ("," if decimal == "point" else ".") + _SPACES
    numerals = pc.replace_substring_regex(numerals, rf"^\+|[{groupers}]", "")
    numerals = pc.replace_substring(pc.replace_substring(numerals, ",", "."), "\u2212", "-")
    if matches(numerals, r"-?\d+").true_count + numerals.null_count == len(numerals):
        for exact in (pa.int64(), pa.uint64()):
            with suppress(pa.ArrowInvalid):
                return numerals.cast(exact)
    return numerals.cast(pa.float64())


def truths(text: pa.Array) -> pa.Array:
    return pc.if_else(matches(text, f"{_TRUE}|{_FALSE}"), matches(text, _TRUE), None).cast("int8")


def vectors(text: pa.Array) -> pa.Array:
    inner = pc.utf8_trim(only(text, VECTOR), "[] \t\r\n")
    inner = pc.replace_substring_regex(only(inner, "(?s).+"), "(?i)none|null", "nan")
    entries = pc.split_pattern_regex(inner, r"[,\s]+").cast(pa.list_(pa.float64()))
    return pc.if_else(matches(text, r"\[\s*\]"), pa.scalar([], entries.type), entries)
