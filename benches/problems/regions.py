"""Curves and intensities that differ in a known region, and what their findings make of it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import twosample as ts


class Problem(NamedTuple):
    sides: Callable
    """From a generator to the two sides."""
    sign: Callable
    """For each row of coordinates: 1 where the second side is higher, -1 where lower, or 0."""
    options: dict


def between(low, high, axis=0):
    return lambda x: 1.0 * ((low < x[:, axis]) & (x[:, axis] <= high))


def box(low, high):
    return lambda x: between(low, high)(x) * between(low, high, 1)(x)


def everywhere(x):
    return np.ones(len(x))


def checkered(x):
    return np.sign((x[:, 0] - 0.5) * (x[:, 1] - 0.5))


def curves(sign, gap, rows=300, columns=1, *, tilt=1, group=1, noise=1, **options):
    """The sides' inputs lean opposite ways by `tilt`. The second has `noise` times the noise."""

    def side(rng, second):
        x = rng.beta(*((tilt, 1) if second else (1, tilt)), (rows, columns))
        groups = np.arange(rows) // group
        errors = rng.normal(size=rows) + (group > 1) * 0.5 * rng.normal(size=rows)[groups]
        y = 8 * x[:, 0] + 2 * np.sin(6 * x[:, 0]) + second * gap * sign(x)
        y += errors * (noise if second else 1)
        return ts.Regression(x, y, groups=groups + second * rows if group > 1 else None)

    return Problem(lambda rng: (side(rng, False), side(rng, True)), sign, options)


def events(sign, factor, rate=500, columns=1, *, exposure=1, trials=0, scale=1, **options):
    """The second intensity is `scale * factor ** sign` times the first. Trials vary in rate."""
    window = [(0, 1)] * columns

    def points(rng, mean, factor):
        x = rng.uniform(size=(rng.poisson(mean * factor), columns))
        return x[rng.uniform(0, factor, len(x)) < factor ** sign(x)]

    def side(rng, factor, exposure, scale):
        if trials:
            means = scale * rate / trials * rng.gamma(4, 1 / 4, trials)
            return ts.PointProcess.from_trials(
                [points(rng, mean, factor) for mean in means], window=window
            )
        x = points(rng, scale * rate * exposure, factor)
        return ts.PointProcess(x, window=window, exposure=exposure)

    def sides(rng):
        return side(rng, 1.0, 1, 1), side(rng, float(factor), exposure, scale)

    return Problem(sides, sign, options)


MIDDLE = between(0.3, 0.55)

CURVES = {
    "higher everywhere": curves(everywhere, 0.4),
    "the same, far apart inputs": curves(everywhere, 0.8, tilt=3),
    "higher in a quarter": curves(MIDDLE, 1),
    "the same, 40 rows a side": curves(MIDDLE, 3, 40),
    "the same, other inputs on each side": curves(MIDDLE, 1.2, tilt=2),
    "the same, thrice the noise on one side": curves(MIDDLE, 2.2, noise=3),
    "the same, groups of 5": curves(MIDDLE, 1.3, group=5),
    "the same, 5 inputs": curves(MIDDLE, 1.5, columns=5),
    "the same, by permutation": curves(MIDDLE, 1, method="permutation"),
    "lower in a twentieth, 2,000 rows": curves(lambda x: -between(0.7, 0.75)(x), 1, 2000),
}

EVENTS = {
    "higher everywhere": events(everywhere, 1.3),
    "higher in a quarter": events(MIDDLE, 1.7),
    "the same, a tenth of the exposure": events(MIDDLE, 3, exposure=0.1),
    "the same, shapes alone": events(MIDDLE, 1.8, scale=2, hypothesis="proportionality"),
    "the same, 30 trials": events(MIDDLE, 2.2, trials=30),
    "a burst of 30": events(between(0.6, 0.6005), 120),
    "higher in a box": events(box(0.2, 0.5), 2.5, columns=2),
    "a cluster of 40 in the plane": events(box(0.6, 0.63), 90, columns=2),
    "a checkerboard": events(checkered, 1.5, columns=2),
}


def coordinates(side):
    return side.x if isinstance(side, ts.Regression) else side.points


def direction(finding):
    """1 if a finding says that the second side is higher, and -1 if lower."""
    rises = ("is higher", "up from", "b has a burst", "b has a cluster")
    return 1 if any(words in finding.text for words in rises) else -1


def judged(problem, **options):
    """Whether the test rejects; whether its first finding then overlaps the true region, in the
    right direction; whether half of its rows or more are there; whether it is a shift just if the
    difference is everywhere; and whether a later one misses the region.
    """

    def outcome(rng):
        sides = problem.sides(rng)
        result = ts.compare(
            *sides, rng=rng, workers=1, progress=False, **problem.options, **options
        )
        pooled = np.concatenate([coordinates(side) for side in sides])
        signs = problem.sign(pooled)
        right = [np.mean(signs[own.rows(pooled)] == direction(own)) for own in result.findings]
        first = right[0] if right else 0
        is_overall = problem.sign is everywhere
        scope = bool(right) and (result.findings[0].kind == "shift") == is_overall
        return np.array([result.reject, first > 0, first >= 0.5, scope, 0 in right[1:]], int)

    return outcome
