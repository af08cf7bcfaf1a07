"""Round values for an axis, and as many of their labels as fit."""

import math
from collections.abc import Iterable
from datetime import datetime, timedelta

from twosample._results.pictures.shapes import Tick

# Dates and durations are given in microseconds, dates from 1970.
DAY, HOUR = 86_400e6, 3_600e6
_EPOCH = datetime(1970, 1, 1)
_CLOCK_STEPS = [1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200]
_MOST = 6


def fitting(ticks: Iterable[Tick], room: float) -> list[Tick]:
    """Those that do not overlap on an axis `room` characters long. Earlier ones have priority."""

    def apart(one: Tick, other: Tick) -> bool:
        (_, left_end), (right_start, _) = sorted([_extent(one, room), _extent(other, room)])
        return right_start - left_end >= 1

    kept: list[Tick] = []
    for tick in ticks:
        if all(apart(tick, other) for other in kept):
            kept.append(tick)
    return sorted(kept)


def _extent(tick: Tick, room: float) -> tuple[float, float]:
    """The characters that a label covers. One that would pass the right end is moved back."""
    place, text = tick
    end = min(place * room + len(text) / 2, room + 1)
    return end - len(text), end


def round_below(value: float) -> float:
    """The largest of 1, 2 or 5 times a power of ten that is at most the positive `value`."""
    power = 10.0 ** math.floor(math.log10(value))
    return max((m * power for m in (2, 5) if m * power <= value), default=power)


def between(low: float, high: float, unit: str = "numbers") -> list[Tick]:
    """Round values, at positions that run from 0 at `low` to 1 at `high`."""
    if unit == "durations":
        return between(low / HOUR, high / HOUR)
    if not 1e-300 < high - low < math.inf:
        return []
    values = _dates(low, high) if unit == "dates" else _numbers(low, high)
    return [((value - low) / (high - low), text) for value, text in values if low <= value <= high]


def _multiples(step: float, low: float, high: float) -> list[float]:
    return [k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _numbers(low: float, high: float) -> list[tuple[float, str]]:
    step = round_below((high - low) / 2.5)
    largest, last = (math.floor(math.log10(x)) for x in (max(abs(low), abs(high)), step))
    plain = largest < 7 and last > -5
    spec = f",.{max(-last, 0)}f" if plain else f".{largest - last + 1}g"
    return [(value, format(value, spec)) for value in _multiples(step, low, high)]


def _dates(low: float, high: float) -> list[tuple[float, str]]:
    try:
        first, last = (_EPOCH + timedelta(microseconds=end) for end in (low, high))
    except OverflowError:
        return _numbers(low, high)
    span = high - low
    if span > 90 * DAY:
        months = span / (30.4 * DAY) / _MOST
        every = next((m for m in (1, 2, 3, 6) if m >= months), 0)
        every = every or 12 * int(round_below(max(months / 5, 1)))
        counts = map(int, _multiples(every, 12 * first.year, 12 * last.year + 11))
        moments = [datetime(count // 12, count % 12 + 1, 1) for count in counts]
        spec = "%Y" if every >= 12 else "%b %Y"
    else:
        steps = [1e6 * seconds for seconds in _CLOCK_STEPS] + [DAY * d for d in (1, 2, 7, 14, 21)]
        step = next(step for step in steps if step * _MOST >= span)
        moments = [_EPOCH + timedelta(microseconds=at) for at in _multiples(step, low, high)]
        clock = "%H:%M" if step >= 60e6 else "%H:%M:%S"
        spec = "%d %b" if step >= DAY else clock if span <= DAY else "%d %b %H:%M"
    return [((at - _EPOCH) / timedelta(microseconds=1), at.strftime(spec)) for at in moments]
