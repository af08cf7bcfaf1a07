"""How each kind of column becomes floats. A coding is fitted to all the sides together."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from twosample._boundary import Floats
from twosample._call import deadline
from twosample._encoding.integers import Ladder, Line
from twosample._reading.columns import NANOSECONDS, Categories, Column, Kind, Numbers, Times
from twosample._reading.contents import Contents
from twosample._reading.objects import NUMERAL
from twosample._reading.precision import WHOLE_FLOATS, Precision

# What a missing number or time becomes in a file, or when its column is turned into text.
_SPELLED_GAPS = {"", "nan", "NaN", "NaT", "<NA>", "None"}


type Recipe = dict[str, Any]
"""A coding as plain values. Stored findings hold these, so add keys, but change none."""
type Unit = tuple[Kind, float, float]
"""What a coordinate measures, and what its 0 and a step of 1 stand for. Times are in seconds."""


class Coded(NamedTuple):
    values: Floats
    """A matrix with a column for each coordinate, and NaN where a cell is missing."""
    levels: list[bytes] | None = None
    """If the last coordinate stands for text, the texts that its values point to."""


class Coding(ABC):
    width: int = 1
    """The coordinates that the column becomes."""

    @abstractmethod
    def __call__(self, column: Column) -> Coded: ...

    @abstractmethod
    def recipe(self) -> Recipe: ...

    def units(self) -> dict[int, Unit]:
        """Those of the coordinates whose numbers do not stand for themselves."""
        return {}

    def decode(self, coordinate: int, values: Floats) -> tuple[Kind, Floats]:
        """What a coordinate measures, and these values of it in the data's own unit.

        Dates and durations come back as microseconds, from 1970 for dates.
        """
        return "numbers", values

    def _nothing(self, column: Column) -> Coded:
        return Coded(np.full((column.rows, self.width), np.nan))


@dataclass(frozen=True, eq=False)
class NumberCoding(Coding):
    """Numbers or vectors, rounded as the side with the least precision holds them."""

    precision: Precision
    width: int = 1
    ladders: Mapping[int, Ladder | Line] = field(default_factory=dict)
    """For the coordinates that hold whole numbers too large for float64."""

    def __call__(self, column: Column) -> Coded:
        numbers = numbers_in(column)
        return self._nothing(column) if numbers is None else Coded(self.of_numbers(numbers))

    def of_numbers(self, numbers: Numbers) -> Floats:
        if not self.ladders:
            same = numbers.precision == self.precision
            return numbers.values if same else self.precision.round(numbers.values)
        values, remainders = numbers.values.copy(), _remainders(numbers)
        for k, ladder in self.ladders.items():
            values[:, k] = ladder(values[:, k], remainders[:, k])
        return values

    def decode(self, coordinate: int, values: Floats) -> tuple[Kind, Floats]:
        ladder = self.ladders.get(coordinate)
        return "numbers", ladder.inverse(values) if ladder else values

    def recipe(self) -> Recipe:
        lines = {k: tuple(ladder.line()) for k, ladder in self.ladders.items()}
        return {
            "of": "numbers",
            "precision": int(self.precision),
            "width": self.width,
            "lines": lines,
        }

    def units(self) -> dict[int, Unit]:
        lines = ((k, ladder.line()) for k, ladder in self.ladders.items())
        return {k: ("numbers", line.origin, 1 / line.scale) for k, line in lines}


def numbers_in(column: Column) -> Numbers | None:
    return next((part for part in column.parts.values() if isinstance(part, Numbers)), None)


def _remainders(numbers: Numbers) -> Floats:
    return np.zeros_like(numbers.values) if numbers.remainders is None else numbers.remainders


def ladders(seen: Sequence[Numbers]) -> dict[int, Ladder]:
    """One for each coordinate in which float64 rounds some whole number."""
    if all(numbers.remainders is None for numbers in seen):
        return {}
    values = np.concatenate([numbers.values for numbers in seen])
    remainders = np.concatenate([_remainders(numbers) for numbers in seen])
    large = np.flatnonzero((abs(values) >= WHOLE_FLOATS).any(axis=0)).tolist()
    return {k: Ladder(values[:, k], remainders[:, k]) for k in deadline.each(large)}


class TimeCoding(Coding):
    """Whole nanoseconds from the pooled median, cut as the side with the longest `tick` cuts them.

    Counted from 1970 they would be too large for float64 to hold exactly.
    """

    def __init__(self, kind: Kind, tick: int, origin: float, step: float = 1 / NANOSECONDS) -> None:
        """A `step` of other seconds than a nanosecond's is for a reference that Rust fitted."""
        self._kind, self._tick, self._origin, self._step = kind, tick, origin, step

    @classmethod
    def fit(cls, kind: Kind, tick: int, seen: Sequence[Column]) -> TimeCoding:
        parts = [part for column in seen if isinstance(part := column.parts.get(kind), Times)]
        seconds = [part.seconds[part.present()] for part in parts]
        origin = np.floor(np.median(np.concatenate(seconds))) if seconds else 0
        return cls(kind, tick, float(origin))

    def recipe(self) -> Recipe:
        return {
            "of": "times",
            "kind": self._kind,
            "tick": self._tick,
            "origin": self._origin,
            "step": self._step,
        }

    def units(self) -> dict[int, Unit]:
        return {0: (self._kind, self._origin, self._step)}

    def __call__(self, column: Column) -> Coded:
        times = column.parts.get(self._kind)
        if not isinstance(times, Times):
            return self._nothing(column)
        fractions = np.floor(times.nanoseconds / self._tick) * self._tick
        elapsed: Floats = (times.seconds - self._origin) * NANOSECONDS + fractions
        return Coded(elapsed[:, None] / round(self._step * NANOSECONDS, 9))

    def decode(self, coordinate: int, values: Floats) -> tuple[Kind, Floats]:
        return self._kind, self._origin * 1e6 + values / 1e3


class MicrosecondCoding(Coding):
    """Times as kernels on raw columns see them."""

    def __init__(self, kind: Kind) -> None:
        self._kind = kind

    def recipe(self) -> Recipe:
        return {"of": "microseconds", "kind": self._kind}

    def units(self) -> dict[int, Unit]:
        return {0: (self._kind, 0.0, 1e-6)}

    def decode(self, coordinate: int, values: Floats) -> tuple[Kind, Floats]:
        return self._kind, values

    def __call__(self, column: Column) -> Coded:
        times = next((part for part in column.parts.values() if isinstance(part, Times)), None)
        return self._nothing(column) if times is None else Coded(times.microseconds()[:, None])


class TextCoding(Coding):
    """Categories, as places in a list of texts. The core matches the lists of the sides."""

    def recipe(self) -> Recipe:
        return {"of": "text"}

    def __call__(self, column: Column) -> Coded:
        text = _text_in(column)
        codes, levels = text.codes, text.levels
        if len(levels) > len(codes):
            # A slice of a column keeps the levels of the whole.
            used, codes = np.unique(codes, return_inverse=True)
            levels = [levels[code] for code in used.tolist()]
        places = np.where(text.present(), codes, np.nan)
        texts = [str(level).encode(errors="surrogatepass") for level in deadline.each(levels)]
        return Coded(places[:, None], texts)


def _text_in(column: Column) -> Categories:
    text = column.parts.get("text")
    return text if isinstance(text, Categories) else Categories(np.full(column.rows, -1), [])


class MixedCoding(Coding):
    """Text among numbers or times.

    A few values are more categories. Many are measurements with the odd "n/a" among them, and get a
    coordinate of their own, since as categories they would all be different and none would count.
    """

    # As many as the cells into which the core cuts a column of numbers.
    _FEW_VALUES = 16

    def __init__(self, measure: Coding, typical: float | None) -> None:
        """`typical` stands in for text among many measurements. It is `None` if they are few."""
        self._measure, self._typical, self._few = measure, typical, typical is None
        self.width = 1 if self._few else 2

    @classmethod
    def fit(cls, measure: Coding, seen: Sequence[Column]) -> MixedCoding:
        of_few = cls(measure, None)
        values = np.concatenate([of_few._split(column)[0] for column in seen])
        values = values[~np.isnan(values)]
        are_few = len(np.unique(values)) <= cls._FEW_VALUES
        return of_few if are_few else cls(measure, float(np.median(values)))

    def recipe(self) -> Recipe:
        return {"of": "mixed", "measure": self._measure.recipe(), "typical": self._typical}

    def units(self) -> dict[int, Unit]:
        return self._measure.units()

    def __call__(self, column: Column) -> Coded:
        values, text = self._split(column)
        coded = TextCoding()(self._as_text(values, text))
        if self._typical is None:
            return coded
        measurements = np.where(text.present(), self._typical, values)
        return Coded(np.column_stack([measurements, coded.values]), coded.levels)

    def decode(self, coordinate: int, values: Floats) -> tuple[Kind, Floats]:
        return self._measure.decode(coordinate, values)

    def _split(self, column: Column) -> tuple[Floats, Categories]:
        """The measurements and the text. A file holds 7 as "7", so that is a number too."""
        values, text = self._measure(column).values[:, 0], _text_in(column)
        gaps = np.array([*(level in _SPELLED_GAPS for level in deadline.each(text.levels)), True])
        text = Categories(np.where(gaps[text.codes], -1, text.codes), text.levels)
        if not isinstance(self._measure, NumberCoding):
            return values, text
        levels = map(str, deadline.each(text.levels))
        spelled = [float(level) if NUMERAL.fullmatch(level) else np.nan for level in levels]
        numerals = self._measure.precision.round(np.array([*spelled, np.nan])[text.codes])
        is_word = np.isnan(numerals)
        words = Categories(np.where(is_word, text.codes, -1), text.levels)
        return np.where(is_word, values, numerals), words

    def _as_text(self, values: Floats, text: Categories) -> Column:
        measured = ~np.isnan(values)
        kept = values[measured] if self._few else np.zeros(measured.sum())
        distinct, places = np.unique(kept, return_inverse=True)
        codes = text.codes.copy()
        codes[measured] = len(text.levels) + places
        # No file's text starts with a null character.
        spelled = (f"\0{value + 0.0:.15g}" if self._few else "\0" for value in distinct)
        levels = [*text.levels, *spelled]
        return Column(len(codes), {"text": Categories(codes, levels)})


def can_read(recipe: Recipe, contents: Contents) -> bool:
    """Whether a coding takes a column. It would take cells of another kind for missing ones."""
    match recipe["of"]:
        case "numbers":
            widths = contents.widths | ({1} if "numbers" in contents.kinds else set())
            return contents.kinds <= {"numbers", "vectors"} and widths <= {recipe["width"]}
        case "mixed":
            return can_read(recipe["measure"], contents._replace(kinds=contents.kinds - {"text"}))
        case _:
            return contents.kinds <= {recipe.get("kind", "text")}


def rebuilt(recipe: Recipe) -> Coding:
    match recipe["of"]:
        case "numbers":
            lines = {k: Line(*line) for k, line in recipe["lines"].items()}
            return NumberCoding(Precision(recipe["precision"]), recipe["width"], lines)
        case "times":
            return TimeCoding(recipe["kind"], recipe["tick"], recipe["origin"], recipe["step"])
        case "microseconds":
            return MicrosecondCoding(recipe["kind"])
        case "mixed":
            return MixedCoding(rebuilt(recipe["measure"]), recipe["typical"])
        case _:
            return TextCoding()
