"""The table among the rows of a sheet or a delimited file, as people lay them out."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, chain, islice

import pyarrow as pa

from twosample._cli.errors import CommandError
from twosample._cli.files.spellings import GAPS

type Row = list[str]
type Numbered = tuple[int, Row]

PIECE_CELLS = 1 << 18
# No file's own names start with a null character. These mark columns that have none.
BY_POSITION, NAMELESS = "\0position ", "\0nameless "

_FIRST_ROWS = 60
_NUMBER = re.compile(r"\s*[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?\s*")
_TOTAL = re.compile(r"\s*(grand )?(totals?|sum):?\s*", re.IGNORECASE)


def rows_in_a_piece(width: int) -> int:
    # Each column of a piece has a fixed cost, which a wide file would pay too often.
    return max(PIECE_CELLS // max(width, 1), 1024)


def positions(width: int) -> list[str]:
    return [f"{BY_POSITION}{place}" for place in range(width)]


def pieces(rows: Iterable[Row]) -> Iterator[pa.Table]:
    numbered = enumerate(rows, 1)
    first = list(islice(numbered, _FIRST_ROWS))
    filled = [(number, row) for number, row in first if _filled(row)]
    if not filled:
        return
    start = _header_at(filled)
    number, header = filled[start]
    if _is_data(header):
        names, number, header = positions(len(header)), number - 1, []
    else:
        names = [name.strip() or f"{NAMELESS}{place}" for place, name in enumerate(header)]
        if _starts_with_units([row for _, row in filled[start + 1 :]]):
            number = filled[start + 1][0]

    # Before the first name come margins, or the index that pandas and R write.
    margin = min(_filled(header), default=0)
    body = _body(chain(first[number:], numbered), header, len(names), len(names) - margin == 1)
    for batch in batched(body, rows_in_a_piece(len(names)), strict=False):
        columns = islice(zip(*batch, strict=True), margin, None)
        yield pa.table([pa.array(own, pa.string()) for own in columns], names=names[margin:])


def _filled(row: Row) -> set[int]:
    return {place for place, cell in enumerate(row) if cell.strip()}


def _numbers(row: Row) -> set[int]:
    return {place for place, cell in enumerate(row) if _NUMBER.fullmatch(cell)}


def _header_at(rows: Sequence[Numbered]) -> int:
    """Titles and notes are narrower than the table, or stand apart from it."""
    used = set().union(*(_filled(row) for _, row in rows[len(rows) // 2 :]))
    # An index has no name, so the first column does not count.
    named = used - {min(used)} or used
    widths = [len(_filled(row) & named) for _, row in rows]
    # A header spans the table, even if most cells below it are empty.
    wide = (k for k, width in enumerate(widths) if 2 * width > len(named))
    start = next(wide, 0)
    has_numbers = any(_numbers(row) for _, row in rows[len(rows) // 2 :])
    for k in range(start + 1, len(rows) // 2):
        (above, names), (number, row) = rows[start], rows[k]
        if _numbers(row) and k > start + 3:
            break
        only_names = not _numbers(row) and not any(cell.strip() in GAPS - {""} for cell in row)
        are_groups = len({names[place] for place in _filled(names)}) < len(_filled(names))
        stands_apart = number > rows[k - 1][0] + 1 and widths[k] >= widths[start]
        is_wider = widths[k] > widths[start] or (are_groups and number == above + 1)
        if has_numbers and only_names and (is_wider or stands_apart):
            start = k
    return start


def _is_data(row: Row) -> bool:
    """Whether a first row holds only numbers, and not the 0, 1, 2 of a frame without names."""
    cells = [row[place].strip() for place in sorted(_filled(row))]
    counts_up = len(cells) > 1 and cells == list(map(str, range(len(cells))))
    return _numbers(row) == _filled(row) and not counts_up


def _starts_with_units(rows: Sequence[Row]) -> bool:
    """Whether the first row has no digit, and words in two or more columns of numbers."""
    if len(rows) < 3 or any(character.isdigit() for cell in rows[0] for character in cell):
        return False
    words = {place for place in _filled(rows[0]) if rows[0][place].strip() not in GAPS}
    below = [_filled(row) - _numbers(row) for row in rows[1:]]
    worded = {
        k for row, own in zip(rows[1:], below, strict=True) for k in own if row[k] not in GAPS
    }
    numeric = set().union(*map(_numbers, rows[1:])) - worded
    return len(words & numeric) > 1


def _body(rows: Iterable[Numbered], header: Row, width: int, lone: bool) -> Iterator[Row]:
    """The rows of data. In a `lone` column, an empty row is a missing cell."""
    last: Row | None = None
    totals = 0
    for number, row in rows:
        if not any(map(str.strip, row)):
            if not lone:
                continue
            row = [""] * width
        elif row == header and not lone:
            # Files that were joined end to end repeat their header.
            continue
        elif len(row) != width:
            row = _fitted(number, row, header, width)
        if last is not None:
            totals += bool(_TOTAL.fullmatch(last[0]))
            yield last
        last = row
    if last is not None and (totals or lone or not _TOTAL.fullmatch(last[0])):
        yield last


def _fitted(number: int, row: Row, header: Row, width: int) -> Row:
    """A row may have more or fewer delimiters at its end, as long as it has each named column."""
    named = max(_filled(header), default=width - 1) + 1
    if len(row) < named or _filled(row[width:]):
        raise CommandError(
            f"row {number:,} has {len(row)} cell(s), but the table has {named} column(s); "
            "is the file cut short, or a delimiter not in quotes?"
        )
    return (row + [""] * width)[:width]
