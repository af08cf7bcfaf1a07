"""The coding for one column, from what every side holds in it; or the reason why there is none."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, reduce

from twosample._encoding import codings
from twosample._encoding.codings import Coding, NumberCoding
from twosample._reading.columns import Column, Kind
from twosample._reading.contents import Contents, merged
from twosample._reading.precision import Precision

_MAY_MIX_WITH_TEXT: list[set[Kind]] = [{"numbers"}, {"dates"}, {"durations"}]


def choose(
    name: str, sides: Mapping[str, Contents], seen: Callable[[], Sequence[Column]], *, raw: bool
) -> Coding:
    """`sides` are keyed by their titles. `seen()` gives values to fit to, if any are needed.

    A `raw` coding is for kernels on raw columns, and changes no number.
    """
    pooled = reduce(merged, sides.values())
    if len(pooled.kinds) > 1 or len(pooled.widths) > 1 or pooled.strangers:
        _check(name, sides, pooled)
    if pooled.kinds == {"text"}:
        return codings.TextCoding()

    measured: list[Kind] = [kind for kind in pooled.kinds if kind != "text"] or ["numbers"]
    kind = measured[0]
    measure: Coding
    if kind in ("numbers", "vectors"):
        measure = _for_numbers(name, pooled, seen, raw=raw)
    elif raw:
        measure = codings.MicrosecondCoding(kind)
    else:
        tick = max(min(side.ticks, default=1) for side in sides.values())
        measure = codings.TimeCoding.fit(kind, tick, seen())
    return codings.MixedCoding.fit(measure, seen()) if "text" in pooled.kinds else measure


@cache
def _plain(precision: Precision) -> NumberCoding:
    """Columns share these, and so can be coded together."""
    return NumberCoding(precision)


def _for_numbers(
    name: str, pooled: Contents, seen: Callable[[], Sequence[Column]], *, raw: bool
) -> NumberCoding:
    precision = Precision.EXACT if raw else pooled.precision
    ladders = {}
    if pooled.large and pooled.precision == Precision.EXACT and "text" not in pooled.kinds:
        ladders = codings.ladders([n for column in seen() if (n := codings.numbers_in(column))])
    if raw and any(ladder.floats_collide() for ladder in ladders.values()):
        raise ValueError(
            f"{name} holds whole numbers that float64 cannot tell apart, and a kernel that you "
            "give sees floats; subtract an offset, or use the default kernels"
        )
    if not ladders and not pooled.widths:
        return _plain(precision)
    return NumberCoding(precision, max(pooled.widths, default=1), {} if raw else ladders)


def _check(name: str, sides: Mapping[str, Contents], pooled: Contents) -> None:
    for title, side in sides.items():
        if side.strangers:
            raise TypeError(
                f"{name} of {title} holds values of type {min(side.strangers)}, which is not "
                "supported; convert it to numbers or text, or exclude it"
            )
        if len(side.kinds) > 1 and side.kinds - {"text"} not in _MAY_MIX_WITH_TEXT:
            kinds = " and ".join(sorted(side.kinds))
            raise TypeError(f"{name} of {title} mixes {kinds}; convert it to one of them")
    if len(pooled.widths) > 1:
        raise ValueError(
            f"{name} holds vectors of {min(pooled.widths)} to {max(pooled.widths)} numbers, but "
            "they must have one length; pad them, or exclude the column"
        )
    if all(side.kinds != pooled.kinds for side in sides.values()):
        held = {" and ".join(sorted(s.kinds)): title for title, s in sides.items() if s.kinds}
        (first, first_title), (second, second_title), *_ = held.items()
        raise TypeError(
            f"{name} holds {first} in {first_title} but {second} in {second_title}; "
            "convert one, or exclude it"
        )
