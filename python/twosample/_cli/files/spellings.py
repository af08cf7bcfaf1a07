"""What all text goes through, whichever format held it."""

import unicodedata
from typing import Literal, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

# How pandas, R, databases and spreadsheets write a missing cell.
GAPS = frozenset(
    {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "None", r"\N"}
    | {"#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}
)
NO_TEXT = pa.scalar(None, pa.string())

_GAPS = pa.array(sorted(GAPS))
# A no-break space, and the full-width forms of + , - . / and the digits.
_PLAIN = {0xA0: " "} | {code + 0xFEE0: chr(code) for code in range(ord("+"), ord("9") + 1)}


class Hints(NamedTuple):
    """How to read what the files leave open."""

    dates: Literal["day-first", "month-first"] | None = None
    decimal: Literal["point", "comma"] | None = None


def tidy_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).translate(_PLAIN).strip()


def tidy(text: pa.Array) -> pa.Array:
    """Without the differences that do not show, and with a null for each gap."""
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        encoded = text.dictionary_encode()
        levels = pa.array(map(tidy_name, encoded.dictionary.to_pylist()), pa.string())
        text = levels.take(encoded.indices)
    text = pc.ascii_trim(text, " \t\r\n\0")
    return pc.if_else(pc.is_in(text, _GAPS), NO_TEXT, text)


def matches(text: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(text, f"^(?:{pattern})$", ignore_case=True).fill_null(False)


def only(text: pa.Array, pattern: str) -> pa.Array:
    """The cells that match, with nulls in place of the rest."""
    return pc.if_else(matches(text, pattern), text, NO_TEXT)
