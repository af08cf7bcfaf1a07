"""How the cells of one column of one file are spelled, tallied over its pieces."""

from collections import Counter
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from twosample._cli.files import numerals, times, typed
from twosample._cli.files.spellings import matches
from twosample._reading.columns import Kind


@dataclass
class Choice:
    """The evidence between two ways to read a cell, such as day first and month first."""

    votes: Counter[str] = field(default_factory=Counter)
    """For each way, the cells that can be read in no other."""
    unclear: str | None = None
    """A cell that can be read in both, with different meanings."""


@dataclass
class Survey:
    cells: int = 0
    """Those that are not missing."""
    declared: set[Kind] = field(default_factory=set)
    """The kind that the file's schema gives the column, unless that is text."""
    spelled: Counter[Kind] = field(default_factory=Counter)
    """The cells of text that spell a value of each kind."""
    truths: int = 0
    has_codes: bool = False
    has_integers: bool = False
    marked: int = 0
    """About how many different numbers have a mark that may be for decimals or for thousands."""
    decimal: Choice = field(default_factory=Choice)
    order: Choice = field(default_factory=Choice)

    def add(self, values: pa.Array) -> None:
        values = values.drop_null()
        self.cells += len(values)
        if not len(values):
            return
        if (kind := typed.kind_of(values)) != "text":
            self.declared.add(kind)
            return
        counted = values.value_counts()
        rest = self._add_numbers(pa.table(counted.flatten(), names=["text", "count"]))
        if len(rest):
            self._add_others(rest)

    def _add_numbers(self, distinct: pa.Table) -> pa.Table:
        """Returns the distinct cells that are not numbers."""
        text = distinct["text"].combine_chunks()
        point, comma = (matches(text, numerals.NUMERAL[way]) for way in ("point", "comma"))
        self.decimal.votes["point"] += _count(distinct, pc.and_not(point, comma))
        self.decimal.votes["comma"] += _count(distinct, pc.and_not(comma, point))
        both = text.filter(pc.and_(point, comma))
        if len(marked := both.filter(matches(both, ".*[.,].*"))):
            self.decimal.unclear = marked[0].as_py()
        self.marked += len(marked)
        self.has_integers |= len(marked) < len(both)
        self.has_codes |= bool(matches(both, numerals.CODE).true_count)
        either = pc.or_(point, comma)
        self.spelled["numbers"] += _count(distinct, either)
        return distinct.filter(pc.invert(either))

    def _add_others(self, distinct: pa.Table) -> None:
        text = distinct["text"].combine_chunks()
        self.truths += _count(distinct, matches(text, numerals.TRUE_OR_FALSE))
        self.spelled["vectors"] += _count(distinct, matches(text, numerals.VECTOR))
        if not matches(text, r".*\d.*\d.*\d.*").true_count:
            return
        self.spelled["durations"] += _count(distinct, times.durations(text).is_valid())
        by_day, by_month = times.dates(text, "day-first"), times.dates(text, "month-first")
        day, month = by_day.is_valid(), by_month.is_valid()
        self.spelled["dates"] += _count(distinct, pc.or_(day, month))
        self.order.votes["day-first"] += _count(distinct, pc.and_not(day, month))
        self.order.votes["month-first"] += _count(distinct, pc.and_not(month, day))
        if len(unclear := text.filter(pc.not_equal(by_day, by_month))):
            self.order.unclear = unclear[0].as_py()


def _count(distinct: pa.Table, chosen: pa.Array) -> int:
    return int(pc.sum(distinct["count"].filter(chosen), min_count=0).as_py())
