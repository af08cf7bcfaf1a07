"""Dates and durations, exactly, whatever their unit."""

import datetime as dt
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from twosample._reading.arrays import Array
from twosample._reading.columns import NANOSECONDS, Times
from twosample._reading.libraries import classes

_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_MICROSECOND = dt.timedelta(microseconds=1)
_TICKS = {"s": NANOSECONDS, "ms": 10**6, "us": 10**3, "ns": 1}

ISO_DATE = re.compile(
    r"""(\d{4}) [-/] (\d\d) [-/] (\d\d)
    (?: [T ] (\d\d) : (\d\d) (?: : (\d\d) (?: [.,] (\d{1,9}) )? )?
        [ ]? (?: Z | UTC | ([+-]) (\d\d) :? (\d\d)? )?
    )?""",
    re.VERBOSE | re.ASCII,
)


class Instant(NamedTuple):
    """One cell of `Times`."""

    seconds: float
    nanoseconds: float
    tick: int


def from_instants(instants: Sequence[Instant]) -> Times:
    seconds, nanoseconds, ticks = np.array(instants, float).T
    return Times(seconds, nanoseconds, int(ticks.min()))


def from_numpy(values: Array) -> Times:
    """From `datetime64` or `timedelta64`, which may be masked."""
    stored = np.asarray(values)
    unit = np.datetime_data(stored.dtype)[0]
    # A day is its midnight, and not some time in it, so units above a second count as exact.
    tick = _TICKS.get(unit, 1)
    if unit not in _TICKS:
        unit = "ns" if unit in ("ps", "fs", "as") else "s"
    counts = stored.astype(f"{stored.dtype.kind}8[{unit}]", copy=False).view(np.int64)
    per_second = NANOSECONDS // _TICKS[unit]
    seconds = counts // per_second
    missing = np.isnat(stored)
    if isinstance(values, np.ma.MaskedArray):
        missing |= values.mask
    nanoseconds = (counts - seconds * per_second) * float(_TICKS[unit])
    return Times(np.where(missing, np.nan, seconds), nanoseconds, tick)


def from_object(value: object) -> Instant:
    """From one of Python's, NumPy's or pandas' scalars. A time with no zone is taken as UTC."""
    if isinstance(value, classes("pandas", "Period")):
        value = value.start_time
    if isinstance(value, classes("pandas", "Timestamp", "Timedelta")):
        value = value.to_numpy()
    if isinstance(value, (np.datetime64, np.timedelta64)):
        one = from_numpy(np.array([value]))
        return Instant(one.seconds[0], one.nanoseconds[0], one.tick)
    tick = _TICKS["us"]
    if isinstance(value, dt.time):
        value = dt.datetime.combine(_EPOCH, value)
    elif isinstance(value, dt.date) and not isinstance(value, dt.datetime):
        value, tick = dt.datetime.combine(value, dt.time()), 1
    if isinstance(value, dt.datetime):
        value = value.replace(tzinfo=value.tzinfo or dt.UTC) - _EPOCH
    assert isinstance(value, dt.timedelta)
    seconds, microseconds = divmod(value // _MICROSECOND, 10**6)
    return Instant(seconds, 1000 * microseconds, tick)


def from_text(text: str) -> Instant | None:
    """The date that the text spells year first, as in ISO 8601, or `None` if it spells none."""
    match = ISO_DATE.fullmatch(text)
    if match is None:
        return None
    *clock, fraction, sign, zone_hours, zone_minutes = match.groups("0")
    year, month, day, hour, minute, second = map(int, clock)
    try:
        local = dt.datetime(year, month, day, hour, minute, second, tzinfo=dt.UTC)
    except ValueError:
        return None
    zone = (3600 * int(zone_hours) + 60 * int(zone_minutes)) * (-1 if sign == "-" else 1)
    tick = {3: _TICKS["ms"], 6: _TICKS["us"]}.get(len(fraction), 1)
    return Instant((local - _EPOCH).total_seconds() - zone, int(fraction.ljust(9, "0")), tick)
