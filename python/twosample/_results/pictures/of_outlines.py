"""The pictures of regressions and point processes. The first side is dashed or hollow."""

from typing import Literal

import numpy as np

from twosample._boundary import Floats
from twosample._results.outlines import Curves, Intensities, Outline
from twosample._results.pictures import ticks
from twosample._results.pictures.shapes import SIDES, Dot, Key, Line, Picture, outline_of, steps
from twosample._results.wording import visible

_STYLES: tuple[Literal["dashed", "solid"], ...] = ("dashed", "solid")
_FLOOR = Line([(0, 0), (1, 0)], "rest", "rule")
# A surplus of so many standard errors fills its cell.
_FULL_SURPLUS = 4


def lay_out(outline: Outline, names: tuple[str, str], room: float, *, shapes: bool) -> Picture:
    """The picture, `room` characters wide. With `shapes`, intensities are densities."""
    if outline["kind"] == "curves":
        return _curves(outline, names, room)
    if len(outline["axes"]) == 1:
        return _along_a_line(outline, names, room, shapes=shapes)
    return _in_the_plane(outline, names, room)


def surplus(outline: Intensities) -> Floats:
    """The first side's surplus in each cell, in standard errors, or NaN where neither has any."""
    counts, divisors = np.array(outline["counts"], float), outline["divisors"]
    share, total = divisors[0] / sum(divisors), counts.sum(axis=0)
    variance = np.where(total, total, np.nan) * share * (1 - share)
    return np.asarray((counts[0] - share * total) / np.sqrt(variance))


def intensity_label(unit: str, *, shapes: bool) -> str:
    per = {"dates": ", per day", "durations": ", per hour"}.get(unit, "")
    return ("density" if shapes else "intensity per unit of exposure") + per


def axis_label(name: str, unit: str, longest: int) -> str:
    return visible(name, longest) + (", in hours" if unit == "durations" else "")


def _keys(names: tuple[str, str]) -> list[Key]:
    return [Key(*entry) for entry in zip(names, SIDES, _STYLES, strict=True)]


def _span(values: Floats) -> tuple[float, float]:
    """A range that holds all the values, with a margin."""
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
    margin = (high - low) * 0.04 or abs(low) * 0.04 or 1
    return low - margin, high + margin


def _curves(outline: Curves, names: tuple[str, str], room: float) -> Picture:
    sides = [np.array([side["x"], side["mean"], side["error"]]) for side in outline["sides"]]
    x, mean, error = np.concatenate(sides, axis=1)
    (left, right), (low, high) = _span(x), _span(np.append(mean - 2 * error, mean + 2 * error))
    unit = outline.get("unit", "numbers")

    def placed(xs: Floats, ys: Floats) -> list[tuple[float, float]]:
        return list(zip((xs - left) / (right - left), (ys - low) / (high - low), strict=True))

    picture = Picture(
        height=11,
        x_label=axis_label(outline["input"], unit, int(room) - 10),
        y_label="mean response",
        x_ticks=ticks.fitting(ticks.between(left, right, unit), room),
        y_ticks=ticks.between(low, high),
        cell=(0.018, 1),
        lines=[_FLOOR],
        keys=_keys(names),
    )
    for (x, mean, error), ink, style in zip(sides, SIDES, _STYLES, strict=True):
        band = placed(x, mean - 2 * error) + placed(x, mean + 2 * error)[::-1]
        picture.lines += [Line(band, ink, "area"), Line(placed(x, mean), ink, style)]
        picture.dots += [Dot(*point, 1, ink, hollow=ink == "a") for point in placed(x, mean)]
    return picture


def _along_a_line(
    outline: Intensities, names: tuple[str, str], room: float, *, shapes: bool
) -> Picture:
    unit, (left, right) = outline.get("units", ["numbers"])[0], outline["window"][0]
    counts = np.array(outline["counts"], float)
    width = (right - left) / counts.shape[1]
    width /= {"dates": ticks.DAY, "durations": ticks.HOUR}.get(unit, 1)
    rates = counts / np.array(outline["divisors"])[:, None] / width
    top = 1.05 * float(rates.max()) or 1.0
    picture = Picture(
        height=11,
        x_label=axis_label(outline["axes"][0], unit, int(room) - 10),
        y_label=intensity_label(unit, shapes=shapes),
        x_ticks=ticks.fitting(ticks.between(left, right, unit), room),
        y_ticks=ticks.between(0, top),
        lines=[_FLOOR],
        keys=_keys(names),
    )
    for side, ink, style in zip(rates, SIDES, _STYLES, strict=True):
        picture.lines.append(Line(steps((side / top).tolist()), ink, style))
    return picture


def _in_the_plane(outline: Intensities, names: tuple[str, str], room: float) -> Picture:
    units, (across, upwards) = outline.get("units", ["numbers"] * 2), outline["window"]
    cells = np.nan_to_num(surplus(outline))
    count = len(cells)
    picture = Picture(
        height=16,
        x_label=axis_label(outline["axes"][0], units[0], int(room) - 10),
        y_label=axis_label(outline["axes"][1], units[1], int(room) - 10),
        x_ticks=ticks.fitting(ticks.between(across[0], across[1], units[0]), room),
        y_ticks=ticks.between(upwards[0], upwards[1], units[1]),
        cell=(1 / count, 1 / count),
        lines=[outline_of(0, 1, 0, 1)],
        keys=[Key(f"more in {names[0]}", "a", "hollow"), Key(f"more in {names[1]}", "b", "filled")],
    )
    for i, j in np.argwhere(cells).tolist():
        size, first = min(abs(cells[i, j]) / _FULL_SURPLUS, 1), bool(cells[i, j] > 0)
        centre = (i + 0.5) / count, (j + 0.5) / count
        picture.dots.append(Dot(*centre, 0.95 * size, "a" if first else "b", hollow=first))
    return picture
