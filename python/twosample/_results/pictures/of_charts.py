"""A finding's picture. Each side is drawn as shares of its own rows, on a scale that both have.

Rows in the finding's set have their side's colour, and the rest are grey. A tint marks where the
set lies, if that is a simple region.
"""

import math
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from twosample._boundary import Floats
from twosample._results.charts import Axis, Chart
from twosample._results.pictures import ticks
from twosample._results.pictures.shapes import (
    SIDES,
    Box,
    Dot,
    Ink,
    Key,
    Label,
    Line,
    Picture,
    Tick,
    outline_of,
    steps,
)
from twosample._results.wording import percent, visible

# A set whose tallest bar is below this part of the tallest of all gets a square-root scale.
_SMALL = 0.12
# No bar that holds a row of the set is smaller than this part of the largest.
_LEAST_BAR = 0.025
# A category outside the set is cut short if it is this many times as long as all the rest.
_DOMINANT = 2.0
# The part of the width that bars of categories take. Their labels have the rest.
_BAR_ROOM = 0.78
# In a scatter of more than a few bins, the fullest cell's dot is this many cells wide.
_LARGEST_DOT, _FEW_BINS = 1.45, 10
_MOST_CATEGORIES = 12
_LONGEST_TICK, _LONGEST_END = 16, 22


def lay_out(chart: Chart, names: tuple[str, str], room: float) -> Picture:
    """The picture, for a width of `room` characters."""
    rows = np.maximum(chart["rows"], 1)[:, None]
    shares, inside = np.array(chart["counts"]) / rows, np.array(chart["inside"]) / rows
    x, y = chart["x"], chart["y"]
    if y is not None:
        grid = (2, len(x["bins"]), len(y["bins"]))
        return _scatter(x, y, shares.reshape(grid), inside.reshape(grid), names, room)
    if x["ticks"]:
        return _histogram(x, shares, inside, names, room)
    return _categories(x, shares, inside, names, room)


def _marked(shares: Floats, inside: Floats) -> NDArray[np.bool_]:
    """The bins in which most of either side's rows are in the set, or else any are."""
    mostly = (inside > shares / 2).any(axis=0)
    return np.asarray(mostly if mostly.any() else inside.any(axis=0))


def _rectangle(shares: Floats, inside: Floats) -> list[tuple[int, int]] | None:
    """The range of bins that the set fills on each axis, if it fills a rectangle of a scatter."""
    cells = np.argwhere(_marked(shares, inside))
    if not len(cells):
        return None
    (left, bottom), (right, top) = cells.min(axis=0).tolist(), (cells.max(axis=0) + 1).tolist()
    held, picked = (values[:, left:right, bottom:top].any(axis=0) for values in (shares, inside))
    return [(left, right), (bottom, top)] if (held == picked).all() else None


def _runs(marked: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The start and end of each run of marked bins."""
    runs = [list(run) for on, run in groupby(range(len(marked)), lambda k: marked[k]) if on]
    return [(run[0], run[-1] + 1) for run in runs]


def _ticks(axis: Axis, runs: list[tuple[int, int]]) -> list[Tick]:
    """The axis's ticks from 0 to 1, with those at the ends of the marked runs first."""
    count = len(axis["bins"])
    given = axis["ticks"] or [(k + 0.5, name) for k, name in enumerate(axis["bins"])]
    borders = [end for run in runs for end in run if 0 < end < count]
    ordered = sorted(given, key=lambda tick: all(abs(tick[0] - end) > 0.5 for end in borders))
    return [(place / count, visible(text, _LONGEST_TICK)) for place, text in ordered]


def _open_ends(axis: Axis, runs: list[tuple[int, int]]) -> list[Tick]:
    """Labels for end bins that are marked alone, as their rows may lie far beyond the axis."""
    count = len(axis["bins"])
    ends = [k for k in (0, count - 1) if (k, k + 1) in runs]
    return [((k + 0.5) / count, visible(axis["bins"][k], _LONGEST_END)) for k in ends]


def _histogram(
    axis: Axis, shares: Floats, inside: Floats, names: tuple[str, str], room: float
) -> Picture:
    """One histogram above the other, with the outline of the first repeated over the second."""
    count, tallest = shares.shape[1], float(shares.max()) or 1.0
    stretched = 0 < inside.max() < _SMALL * tallest
    runs, panel = _runs(_marked(shares, inside)), 0.39

    def height(share: float) -> float:
        return panel * float((share / tallest) ** (0.5 if stretched else 1))

    picture = Picture(
        height=13,
        x_label=visible(axis["label"], int(room)),
        y_label="share of rows" + (", on a square-root scale" if stretched else ""),
        x_ticks=ticks.fitting(_open_ends(axis, runs) + _ticks(axis, runs), room),
    )
    # One tint runs behind both histograms, as a tint behind each would look like a bar.
    picture.boxes += [Box(start / count, end / count, 0, 1, "marked") for start, end in runs]
    levels = [0, ticks.round_below(tallest)]
    if stretched and height(levels[1] / 5) > panel / 4 < height(levels[1]) - height(levels[1] / 5):
        levels.append(levels[1] / 5)
    for side, (ink, floor) in enumerate(zip(SIDES, (0.51, 0.0), strict=True)):
        picture.labels.append(Label(0, floor + panel + 0.05, names[side], heading=True))
        picture.y_ticks += [(floor + height(level), percent(level)) for level in levels]
        picture.lines.append(Line([(0, floor), (1, floor)], "rest", "rule"))
        for k in range(count):
            left, right = (k + 0.06) / count, (k + 0.94) / count
            if shares[side, k] > inside[side, k]:
                top = floor + height(shares[side, k])
                picture.boxes.append(Box(left, right, floor, top, "rest"))
            if inside[side, k]:
                top = floor + max(height(inside[side, k]), _LEAST_BAR * panel)
                picture.boxes.append(Box(left, right, floor, top, ink))
    picture.lines.append(Line(steps([height(share) for share in shares[0]]), "a", "dashed"))
    picture.keys.append(Key(f"outline of {names[0]}", "a", "dashed"))
    return picture


def _categories(
    axis: Axis, shares: Floats, inside: Floats, names: tuple[str, str], room: float
) -> Picture:
    """A pair of bars for each category, the first side's hollow, each with its share written."""
    by_interest = np.lexsort((-shares.max(axis=0), -inside.max(axis=0)))
    shown = np.sort(by_interest[:_MOST_CATEGORIES])
    marked, row = _marked(shares, inside), 1 / max(len(shown), 1)
    longest = _full_length(shares[:, shown].max(axis=0), marked[shown])
    left_out = len(axis["bins"]) - len(shown)
    picture = Picture(
        height=2.1 * max(len(shown), 2),
        x_label="share of rows" + (f" ({left_out:,} more not shown)" if left_out else ""),
        y_label=visible(axis["label"], int(room)),
        lines=[Line([(0, 0), (0, 1)], "rest", "rule")],
        keys=[Key(names[0], "a", "hollow"), Key(names[1], "b", "filled")],
    )
    for place, k in enumerate(shown):
        middle = 1 - (place + 0.5) * row
        picture.y_ticks.append((middle, visible(axis["bins"][k], _LONGEST_TICK)))
        if marked[k]:
            picture.boxes.append(Box(0, 1, middle - row / 2, middle + row / 2, "marked"))
        for side, centre in enumerate((middle + 0.21 * row, middle - 0.21 * row)):
            pieces = _bar(shares[side, k] / longest, inside[side, k] / longest, SIDES[side])
            low, high = centre - 0.17 * row, centre + 0.17 * row
            picture.boxes += [
                Box(_BAR_ROOM * start, _BAR_ROOM * end, low, high, ink, hollow=side == 0)
                for start, end, ink in pieces
            ]
            reach = _BAR_ROOM * max((end for _, end, _ in pieces), default=0)
            picture.labels.append(Label(reach, centre, percent(shares[side, k])))
    return picture


def _full_length(lengths: Floats, marked: NDArray[np.bool_]) -> float:
    """The share that a full bar stands for. One huge category must not flatten all the others."""
    if len(lengths) > 2 and not marked[lengths.argmax()]:
        second, first = np.sort(lengths)[-2:]
        if first > 1.5 * _DOMINANT * second > 0:
            return float(_DOMINANT * second)
    return float(lengths.max(initial=0)) or 1.0


def _bar(whole: float, part: float, ink: Ink) -> list[tuple[float, float, Ink]]:
    """Where the pieces of a bar start and end. One longer than 1 is drawn broken."""
    pieces: list[tuple[float, float, Ink]] = []
    if whole > 1:
        pieces += [(0, 0.86, "rest"), (0.885, 0.905, "rest"), (0.93, 1, "rest")]
    elif whole > part:
        pieces.append((0, whole, "rest"))
    if part:
        pieces.append((0, min(max(part, _LEAST_BAR / 2), 1), ink))
    return pieces


def _scatter(
    x: Axis, y: Axis, shares: Floats, inside: Floats, names: tuple[str, str], room: float
) -> Picture:
    """One scatter beside the other, in which a dot grows with the share of rows in its cell."""
    if not x["ticks"] and (y["ticks"] or len(x["bins"]) > len(y["bins"])):
        # The names of categories are easier to read down the side.
        x, y, shares, inside = y, x, shares.transpose(0, 2, 1), inside.transpose(0, 2, 1)
    if not y["ticks"]:
        # They read from the top down.
        y, shares, inside = y | {"bins": y["bins"][::-1]}, shares[..., ::-1], inside[..., ::-1]
    _, columns, rows = shares.shape
    rectangle, largest = _rectangle(shares, inside), float(shares.max()) or 1.0
    lines = 11.0 if y["ticks"] else min(max(rows, 8), 24)
    marked_x, marked_y = ([rectangle[0]], [rectangle[1]]) if rectangle else ([], [])
    widest = _LARGEST_DOT if max(columns, rows) > _FEW_BINS else 0.95
    panel, top = 0.47, lines / (lines + 1.3)
    width, height = panel / columns, top / rows
    picture = Picture(
        height=lines + 1.3,
        x_label=visible(x["label"], int(room)),
        y_label=visible(y["label"], int(room)),
        upright_ticks=not x["ticks"],
        cell=(width, height),
    )
    picture.y_ticks = [(top * at, text) for at, text in _stacked(y, marked_y, lines)]
    if picture.upright_ticks:
        across = _stacked(x, marked_x, panel * room / 2)
    else:
        # A label at the very edge would run into the other panel's.
        within = [
            (at, text)
            for at, text in _ticks(x, marked_x)
            if len(text) / 2 <= (min(at, 1 - at) * panel + 0.025) * room
        ]
        across = ticks.fitting(within, panel * room)
    for side, (ink, left) in enumerate(zip(SIDES, (0.0, 1 - panel), strict=True)):
        heading = visible(names[side], int(0.85 * panel * room))
        picture.labels.append(Label(left, (1 + top) / 2, heading, heading=True))
        picture.x_ticks += [(left + panel * at, text) for at, text in across]
        picture.lines.append(outline_of(left, left + panel, 0, top))
        if rectangle:
            (start, end), (low, high) = rectangle
            picture.boxes.append(
                Box(left + start * width, left + end * width, low * height, high * height, "marked")
            )
        for i, j in np.argwhere(shares[side]).tolist():
            centre = left + (i + 0.5) * width, (j + 0.5) * height
            # By the cube root, a cell with a thousandth of the fullest one's rows still shows.
            whole = widest * math.cbrt(shares[side, i, j] / largest)
            part = whole * math.sqrt(inside[side, i, j] / shares[side, i, j])
            if whole > part:
                picture.dots.append(Dot(*centre, whole, "rest"))
            if part:
                picture.dots.append(Dot(*centre, part, ink))
    # Dots overlap, and none of the set's may be hidden.
    picture.dots.sort(key=lambda dot: dot.ink != "rest")
    return picture


def _stacked(axis: Axis, runs: list[tuple[int, int]], lines: float) -> list[Tick]:
    """The ticks that fit on an axis that is as long as so many lines of text are high."""
    kept: list[Tick] = []
    for place, text in _ticks(axis, runs):
        if all(abs(place - at) * lines >= (1.4 if axis["ticks"] else 0.9) for at, _ in kept):
            kept.append((place, text))
    return sorted(kept)
