"""Coarse descriptions of both sides, which a result keeps for its plot in place of the rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from twosample._arrays import Floats
from twosample._tables import Encoded

# A mean of fewer rows would come close to showing them.
_FEWEST_ROWS = 3


def curves(inputs: Encoded, responses: Sequence[Floats]) -> dict[str, Any] | None:
    """Each side's mean response in bins of the input along which the sides differ most."""
    first = inputs.parts[0]
    numeric = [k for k in range(min(len(inputs.keys), 20)) if k not in first["categorical"]]
    with np.errstate(all="ignore"):
        found = {
            k: _binned([part["rows"][:, k] for part in inputs.parts], responses) for k in numeric
        }
    if not found:
        return None
    best = max(found, key=lambda k: found[k][0])
    name = f"input {best}" if first["names"] is None else str(inputs.keys[best])
    return {"kind": "curves", "input": name, "sides": found[best][1]}


def _binned(
    xs: Sequence[Floats], ys: Sequence[Floats]
) -> tuple[float, list[dict[str, list[float]]]]:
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
    return float(score), [dict(zip(("x", "mean", "error"), side, strict=True)) for side in shown]


def intensities(processes: Sequence[dict[str, Any]], *, shapes: bool) -> dict[str, Any]:
    """Each side's counts on a grid over the first two axes, and what to divide them by."""
    window = np.array(processes[0]["window"][:2])
    fewest = min(len(process["points"]) for process in processes)
    bins = int(min(max(fewest ** (1 / (1 + len(window))), 4), 60 // len(window) ** 2))

    def counts(points: Floats) -> Any:
        cells = ((points[:, :2] - window[:, 0]) / (window[:, 1] - window[:, 0]) * bins).astype(int)
        flat = np.minimum(cells, bins - 1) @ [bins, 1][-len(window) :]
        return (
            np.bincount(flat, minlength=bins ** len(window)).reshape([bins] * len(window)).tolist()
        )

    return {
        "kind": "intensities",
        "window": window.tolist(),
        "axes": [str(name) for name in processes[0]["axes"] or ["axis 0", "axis 1"]][: len(window)],
        "counts": [counts(process["points"]) for process in processes],
        "divisors": [max(len(p["points"]), 1) if shapes else p["exposure"] for p in processes],
    }
