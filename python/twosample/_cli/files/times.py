"""Dates and durations that are spelled as text. Any other cell gives a null."""

import datetime as dt
import re
from contextlib import suppress
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from twosample._cli.files import numerals
from twosample._cli.files.spellings import only

_DAY = "|".join(
    [
        r"\d{4}[-/.]\d\d?[-/.]\d\d?",
        r"\d\d?[-/.]\d\d?[-/.]\d{4}",
        r"\d\d?/\d\d?/\d\d",
        r"\d\d[-.]\d\d[-.]\d\d",
        r"\d\d?\.?[- /]?[a-z]{3,9}[- /,]*\d\d(?:\d\d)?",
        r"[a-z]{3,9}\.? \d\d?,? \d{4}",
    ]
)
_CLOCK = (
    r"(?P<hours>\d+):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d)(?:[.,](?P<fraction>\d{1,9}))?)?"
    r" ?(?P<half>[ap]m)?"
)
_ZONE = r" ?(?:z|utc|gmt|(?P<zone_hours>[+-]\d\d):?(?P<zone_minutes>\d\d)?)?"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
_DATE = rf"(?i)^(?:{_WEEKDAY})?(?P<day>{_DAY})(?:(?:t|,? +){_CLOCK}{_ZONE})?$"
_DURATION = rf"(?i)^(?:(?P<days>-?\d+) days?,? \+?)?{_CLOCK}$"

_NAMED = [
    f"{order} {year}" for order in ("%d %b", "%d %B", "%b %d", "%B %d") for year in ("%Y", "%y")
]
_FORMATS = {
    "day-first": ["%Y %m %d", "%d %m %Y", "%d %m %y", *_NAMED],
    "month-first": ["%Y %m %d", "%m %d %Y", "%m %d %y", *_NAMED],
}
_SECONDS_IN_A_DAY = 86_400
_SPREADSHEET_1970 = 25_569

type Integers = NDArray[np.int64]


def dates(text: pa.Array, order: str) -> pa.Array:
    parts = pc.extract_regex(text, _DATE)
    spelled = pc.struct_field(parts, "day").dictionary_encode()
    levels = [_day(level, order) for level in spelled.dictionary.to_pylist()]
    days = pa.array(levels, pa.date32()).take(spelled.indices).cast(pa.int32())
    west = pc.starts_with(pc.struct_field(parts, "zone_hours"), "-").fill_null(False)
    zone = 60 * abs(_field(parts, "zone_hours")) + _field(parts, "zone_minutes")
    seconds = _SECONDS_IN_A_DAY * np.asarray(days.fill_null(0), np.int64)
    seconds -= 60 * np.where(west, -zone, zone)
    return _with_clock(seconds, parts, days.is_null(), "M")


def durations(text: pa.Array) -> pa.Array:
    parts = pc.extract_regex(text, _DURATION)
    return _with_clock(_SECONDS_IN_A_DAY * _field(parts, "days"), parts, parts.is_null(), "m")


def counted_dates(text: pa.Array) -> pa.Array:
    """Dates as bare numbers. For the years 1974 to 2099, no two ways to count them overlap."""
    compact = only(text, r"(?:19|20)\d{6}")
    compact = pc.strptime(compact, "%Y%m%d", "ms", error_is_null=True)
    counts = numerals.numbers(text, "point").cast(pa.float64(), safe=False)
    counts = counts.to_numpy(zero_copy_only=False)
    # A spreadsheet's days, and Unix time in seconds and in milliseconds.
    ways = np.array([(counts - _SPREADSHEET_1970) * _SECONDS_IN_A_DAY, counts, counts / 1000])
    seconds = np.where((ways > 1.3e8) & (ways < 4.1e9), ways, 0).max(axis=0)
    instants = pa.array(np.rint(1000 * seconds).astype("M8[ms]"), mask=seconds == 0)
    return pc.coalesce(compact, instants)


@lru_cache(maxsize=1 << 16)
def _day(spelled: str, order: str) -> dt.date | None:
    words = " ".join(re.findall(r"\d+|[^\W\d]+", spelled))
    for layout in _FORMATS[order]:
        with suppress(ValueError):
            return dt.date.strptime(words, layout)
    return None


def _field(parts: pa.Array, name: str) -> Integers:
    """A group of digits, or 0 where there is none."""
    return _integers(pc.utf8_ltrim(pc.struct_field(parts, name), "+"))


def _integers(digits: pa.Array) -> Integers:
    return np.asarray(only(digits, r"-?\d{1,9}").cast(pa.int64()).fill_null(0))


def _with_clock(seconds: Integers, parts: pa.Array, missing: pa.Array, kind: str) -> pa.Array:
    """`kind` is NumPy's letter for dates or for durations."""
    hours = _field(parts, "hours")
    half = pc.utf8_lower(pc.struct_field(parts, "half")).fill_null("")
    hours = np.where(pc.equal(half, ""), hours, hours % 12 + 12 * np.asarray(pc.equal(half, "pm")))
    seconds = seconds + 3600 * hours + 60 * _field(parts, "minutes") + _field(parts, "seconds")
    fraction = pc.struct_field(parts, "fraction")
    # As in the library, three decimals say that the times were cut to milliseconds.
    longest = pc.max(pc.utf8_length(fraction)).as_py() or 0
    unit, digits = ("ms", 3) if longest == 3 else ("us", 6) if longest <= 6 else ("ns", 9)
    counts = seconds * 10**digits + _integers(pc.utf8_rpad(fraction, digits, "0"))
    return pa.array(counts.view(f"{kind}8[{unit}]"), mask=np.asarray(missing))
