"""Coarse descriptions of both sides, which a result keeps for its plot in place of the rows."""

from collections.abc import Callable, Hashable, Sequence
from typing import Literal, TypedDict

import numpy as np

from twosample._boundary import CoreProcess, CoreSample, Floats

# A mean of fewer rows would come close to showing them.
_FEWEST_ROWS = 3
# The inputs that are searched for the one to draw.
_MOST_INPUTS = 20


class Curve(TypedDict):
    x: list[float]
    mean: list[float]
    error: list[float]


class _Means(TypedDict):
    kind: Literal["curves"]
    input: str
    sides: list[Curve]


class Curves(_Means, total=False):
    unit: str
    """What x measures, if that is dates or durations, which are in microseconds."""


class _Counts(TypedDict):
    kind: Literal["intensities"]
    window: list[list[float]]
    axes: list[str]
    counts: list[list[int] | list[list[int]]]
    divisors: list[float]


class Intensities(_Counts, total=False):
    units: list[str]
    """What each axis measures, if any measures dates or durations, which are in microseconds."""


type Outline = Curves | Intensities


def curves(
    keys: Sequence[Hashable],
    inputs: Sequence[CoreSample],
    responses: Sequence[Floats],
    decode: Callable[[int, Floats], tuple[str, Floats]],
) -> Curves | None:
    """Each side's mean response in bins of the input along which the sides differ most.

    `decode(coordinate, values)` says what an input measures, and undoes its encoding.
    """
    first = inputs[0]
    searched = range(min(first["rows"].shape[1], _MOST_INPUTS))
    text = {coordinate for coordinate, _ in first["levels"]}
    numeric = [k for k in searched if k not in text]
    with np.errstate(all="ignore"):
        found = {k: _binned([side["rows"][:, k] for side in inputs], responses) for k in numeric}
    if not found:
        return None
    best = max(found, key=lambda k: found[k][0])
    # A vector's further coordinates are not columns.
    column = best - sum(
        min(end, best + 1) - start - 1 for start, end in first["vectors"] if start < best
    )
    key = keys[column]
    name = f"input {key}" if isinstance(keys, range) else str(key)
    outline = Curves(kind="curves", input=name, sides=found[best][1])
    for side in outline["sides"]:
        unit, centres = decode(best, np.array(side["x"]))
        side["x"] = centres.tolist()
        if unit != "numbers":
            outline["unit"] = unit
    return outline


def _binned(xs: Sequence[Floats], ys: Sequence[Floats]) -> tuple[float, list[Curve]]:
    """How far apart the sides' means lie over the bins, and those means with their errors."""
    pooled = np.sort(np.concatenate(xs))
    count = int(np.clip(min(map(len, xs)) ** 0.5, 2, 20))
    edges = np.unique(pooled[np.arange(1, count) * len(pooled) // count])
    sides = []
    for x, y in zip(xs, ys, strict=True):
        bins = np.searchsorted(edges, x, side="right")
        sizes = np.bincount(bins, minlength=count)
        centres, means = (np.bincount(bins, values, count) / sizes for values in (x, y))
        errors = np.sqrt(np.bincount(bins, (y - means[bins]) ** 2, count) / (sizes * (sizes - 1)))
        sides.append(np.where(sizes >= _FEWEST_ROWS, [centres, means, errors], np.nan))
    score = np.nansum((sides[0][1] - sides[1][1]) ** 2 / (sides[0][2] ** 2 + sides[1][2] ** 2))
    shown = (side[:, np.isfinite(side).all(axis=0)].tolist() for side in sides)
    return float(score), [Curve(x=x, mean=mean, error=error) for x, mean, error in shown]


def intensities(
    processes: Sequence[CoreProcess],
    names: Sequence[Hashable] | None,
    units: Sequence[str],
    *,
    shapes: bool,
) -> Intensities:
    """Each side's counts on a grid over the first two axes, and what to divide them by."""
    window = np.array(processes[0]["window"][:2])
    axes = len(window)
    fewest = min(len(process["points"]) for process in processes)
    bins = int(min(max(fewest ** (1 / (1 + axes)), 4), 60 // axes**2))

    def counts(points: Floats) -> list[int] | list[list[int]]:
        cells = ((points[:, :2] - window[:, 0]) / (window[:, 1] - window[:, 0]) * bins).astype(int)
        flat = np.minimum(cells, bins - 1) @ [bins, 1][-axes:]
        return list(np.bincount(flat, minlength=bins**axes).reshape([bins] * axes).tolist())

    outline = Intensities(
        kind="intensities",
        window=window.tolist(),
        axes=[str(name) for name in names or ["axis 0", "axis 1"]][:axes],
        counts=[counts(process["points"]) for process in processes],
        divisors=[max(len(p["points"]), 1) if shapes else p["exposure"] for p in processes],
    )
    if set(units[:axes]) != {"numbers"}:
        outline["units"] = list(units[:axes])
    return outline
