"""What a column holds, and so how each file's text in it is read."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import pyarrow as pa

from twosample._cli.errors import CommandError
from twosample._cli.files import numerals, times
from twosample._cli.files.spellings import Hints
from twosample._cli.files.survey import Choice, Survey
from twosample._reading.columns import Kind
from twosample._words import quoted

type Parser = Callable[[pa.Array], pa.Array]
"""From text to values, with a null for each cell that stays text."""

_MEASURED: tuple[Kind, ...] = ("numbers", "dates", "durations", "vectors")
_FEW_VALUES = 8


def kind_of(surveys: Sequence[Survey], expected: str | None) -> Kind:
    """From the column in every file. `expected` is what a reference holds in it, if any."""
    for kind in (*_MEASURED, "text"):
        if kind == expected:
            return kind
    for kind in _MEASURED:
        if any(kind in survey.declared for survey in surveys):
            return kind
    # A side may spell its dates as bare numbers, which are then no sign of another kind.
    if any(2 * survey.spelled["dates"] > survey.cells for survey in surveys):
        return "dates"
    spelled = sum((survey.spelled for survey in surveys), Counter[Kind]())
    cells = sum(survey.cells for survey in surveys)
    if expected == "mixed" and spelled:
        return max(_MEASURED, key=spelled.__getitem__)
    if any(survey.has_codes for survey in surveys):
        return "text"
    spelled["numbers"] += sum(survey.truths for survey in surveys)
    return next((kind for kind in _MEASURED if 2 * spelled[kind] > cells), "text")


def parser(
    kind: Kind, own: Survey, in_file: Sequence[Survey], in_others: Sequence[Survey], hints: Hints
) -> Parser | None:
    """`in_file` are the file's columns, and `in_others` is this column in all its side's files."""
    match kind:
        case "numbers" if not own.spelled["numbers"]:
            return numerals.truths
        case "numbers":
            return partial(numerals.numbers, decimal=_decimal(own, in_file, in_others, hints))
        case "dates" if own.spelled["numbers"] > own.spelled["dates"]:
            return times.counted_dates
        case "dates":
            return partial(times.dates, order=_order(own, in_file, in_others, hints))
        case "durations":
            return times.durations
        case "vectors":
            return numerals.vectors
    return None


def _decimal(
    own: Survey, in_file: Sequence[Survey], in_others: Sequence[Survey], hints: Hints
) -> str:
    cell = own.decimal.unclear
    if cell is None or own.decimal.votes.total():
        return max(("point", "comma"), key=own.decimal.votes.__getitem__)
    way = hints.decimal or _agreed(survey.decimal for survey in in_file)
    # Decimals that always come in threes, and yet not in every cell, look like thousands.
    if way is None and "." in cell and not (own.has_integers and own.marked > _FEW_VALUES):
        return "point"
    if way := way or _agreed(survey.decimal for survey in in_others):
        return way
    raise CommandError(
        f"the mark in {quoted(cell)} may mark decimals or thousands; "
        "give --decimal comma or --decimal point"
    )


def _order(
    own: Survey, in_file: Sequence[Survey], in_others: Sequence[Survey], hints: Hints
) -> str:
    cell = own.order.unclear
    if cell is None or own.order.votes.total():
        return max(("day-first", "month-first"), key=own.order.votes.__getitem__)
    way = (
        hints.dates
        or _agreed(survey.order for survey in in_file)
        or _agreed(survey.order for survey in in_others)
        # Nobody writes the month first with dots.
        or ("day-first" if "." in cell[:3] else None)
    )
    if way is None:
        raise CommandError(
            f"{quoted(cell)} may have the day or the month first; "
            "give --dates day-first or --dates month-first"
        )
    return way


def _agreed(choices: Iterable[Choice]) -> str | None:
    ways = {way for choice in choices for way in +choice.votes}
    return ways.pop() if len(ways) == 1 else None
