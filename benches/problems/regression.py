"""Pairs of regressions."""

from functools import partial

import numpy as np
import pandas as pd
from twosample import Regression


def pair(curve, design_a, design_b, sizes=(50, 50), noise=(1, 1), extra=lambda x: 0):
    """Both sides follow `curve`, and the first has `extra` added. A design maps (rng, n) to x."""

    def draw(rng):
        xa, xb = design_a(rng, sizes[0]), design_b(rng, sizes[1])
        a, b = (
            curve(x) + (level(x) if callable(level) else level) * rng.normal(size=len(x))
            for x, level in zip((xa, xb), noise, strict=True)
        )
        return Regression(xa, a + extra(xa)), Regression(xb, b)

    return draw


def uniform(low=0, high=1):
    return lambda rng, n: rng.uniform(low, high, n)


def normal(columns, mean=0, spread=1):
    return lambda rng, n: rng.normal(mean, spread, (n, columns))


def lognormal(mean):
    return lambda rng, n: rng.lognormal(mean, 1, n)


def curves(bump=0, sizes=(60, 60), other_design=False, other_noise=False):
    """A sine with an offset, noise that grows with x, and a bump in the first curve."""
    return pair(
        lambda x: 5 + 2 * np.sin(2 * np.pi * x),
        uniform(),
        (lambda rng, n: rng.beta(3, 1.5, n)) if other_design else uniform(),
        sizes,
        [lambda x, k=k: k * (0.2 + 0.4 * x) for k in (1 + other_noise, 1)],
        lambda x: bump * np.exp(-(((x - 0.5) / 0.15) ** 2)),
    )


def rare_binary(rng):
    return tuple(Regression(rng.random(n), rng.random(n) < 0.08) for n in (15, 85))


def skewed_noise(rng):
    xa, xb = rng.random(25), rng.random(100)
    return Regression(xa, xa + 2 * (rng.exponential(size=25) - 1)), Regression(
        xb, xb + rng.normal(size=100)
    )


def step(x):
    return 3.0 * (x > 1)


def squares(x):
    return (x**2).sum(axis=1) / 3


def magnitudes(x):
    return abs(x).sum(axis=1) / 2


def unlike_terms(x):
    return x[:, 0] ** 2 / 2 - abs(x[:, 1]) + np.cos(2 * x[:, 2]) + x[:, 3]


def spreads_differ(curve, columns, **options):
    return pair(curve, normal(columns), normal(columns, spread=1.5), **options)


def calendar(rows=400, days=365, period=7, high=2, whole_days=True, covariate=False, offset=0):
    """The last `high` days of each period are higher, and the second side favours them 3 to 1."""

    def is_high(day):
        return day % period >= period - high

    def design(favour):
        odds = np.where(is_high(np.arange(days)), favour, 1)

        def draw(rng, n):
            time = rng.choice(days, n, p=odds / odds.sum()) + (not whole_days) * rng.random(n)
            return np.column_stack([time, *rng.normal(size=(int(covariate), n))])

        return draw

    def curve(x):
        return is_high(x[:, 0]) + x[:, 1:].sum(axis=1)

    return pair(curve, design(1), design(3), (rows, rows), extra=lambda x: offset)


def holidays(rows=400, days=150, whole_days=True):
    """The same, but the high days follow no pattern."""

    def draw(rng):
        high = rng.random(days) < 0.3
        odds = np.where(high, 3, 1)
        return pair(
            lambda x: high[x.astype(int)],
            lambda rng, n: rng.choice(days, n) + (not whole_days) * rng.random(n),
            lambda rng, n: (
                rng.choice(days, n, p=odds / odds.sum()) + (not whole_days) * rng.random(n)
            ),
            (rows, rows),
        )(rng)

    return draw


def shops(rows=500, counts=(100,), lean=None, offset=0):
    """Columns with these `counts` of categories, each of which has its own level.

    Each side has a random mix of them, or else they `lean` to the higher and to the lower levels.
    """

    def draw(rng):
        levels = [rng.normal(size=count) for count in counts]

        def side(sign):
            table = {"x": rng.normal(size=rows)}
            y = table["x"] + rng.normal(size=rows) + offset * (sign > 0)
            for column, level in enumerate(levels):
                odds = (
                    rng.exponential(size=len(level))
                    if lean is None
                    else np.exp(sign * lean * level)
                )
                shop = rng.choice(len(level), rows, p=odds / odds.sum())
                table[f"shop {column}"] = shop.astype(str)
                y += level[shop]
            return Regression(pd.DataFrame(table), y)

        return side(1), side(-1)

    return draw


def correlated(columns, among, correlation):
    """Standard normal inputs, of which the first few are correlated."""

    def draw(rng, n):
        x, shared = rng.normal(size=(n, columns)), rng.normal(size=(n, 1))
        x[:, :among] = correlation**0.5 * shared + (1 - correlation) ** 0.5 * x[:, :among]
        return x

    return draw


def product(rows=500, columns=10):
    designs = normal(columns), correlated(columns, 2, 0.5)
    return pair(lambda x: x[:, 0] * x[:, 1], *designs, (rows, rows))


def lognormal_noise(sizes=(100, 100), spread=1.5):
    """The first side has it, and the second has a little normal noise."""

    def draw(rng):
        xa, xb = (rng.normal(size=n) for n in sizes)
        skewed = rng.lognormal(0, spread, len(xa)) - np.exp(spread**2 / 2)
        return Regression(xa, xa + skewed), Regression(xb, xb + rng.normal(0, 0.3, len(xb)))

    return draw


def noisy_groups(counts=(4, 30), size=20, spreads=(2, 0.5), offset=0):
    """Each group has a level of its own, with a spread that depends on its side."""

    def side(rng, k):
        group = np.repeat(np.arange(counts[k]), size)
        x, noise = rng.normal(size=(2, len(group)))
        levels = rng.normal(offset * k, spreads[k], counts[k])
        return Regression(x, x + levels[group] + noise, groups=group + k * counts[0])

    return lambda rng: (side(rng, 0), side(rng, 1))


def small_strata(count=101, units=(2, 2), size=1, offset=0, noise=(1, 1), paired=False):
    """Strata, or pairs, far apart. Each has so many `units` a side: groups of a `size`."""

    def draw(rng):
        levels = rng.normal(0, 10, count)

        def side(k):
            unit = np.repeat(np.arange(count * units[k]), size)
            x, stratum = rng.normal(size=len(unit)), unit // units[k]
            errors = rng.normal(size=len(unit)) + (size > 1) * rng.normal(size=len(unit))[unit]
            y = x + levels[stratum] + noise[k] * errors + offset * k
            if paired:
                return Regression(x, y, groups=stratum)
            return Regression(x, y, strata=stratum, groups=2 * unit + k if size > 1 else None)

        return side(0), side(1), {"paired": paired}

    return draw


def rounded(rng, n):
    return rng.random(n).round(2)


shifted = partial(pair, design_a=uniform(), design_b=uniform(0.3, 1.3))
SETTINGS = {
    "same design and noise": {},
    "other design": {"other_design": True},
    "30 + 120 rows, other noise": {"sizes": (30, 120), "other_noise": True},
    "30 + 120 rows, other design and noise": {
        "sizes": (30, 120),
        "other_design": True,
        "other_noise": True,
    },
}
NULLS = {
    **{f"sine, {name}": curves(**setting) for name, setting in SETTINGS.items()},
    "nearly noiseless line, shifted designs": shifted(lambda x: 3 * x, noise=(1e-3, 1e-3)),
    "nearly noiseless sine, shifted designs": shifted(lambda x: np.sin(6 * x), noise=(1e-3, 1e-3)),
    "noiseless exponential, shifted designs": shifted(np.exp, noise=(0, 0)),
    "step between disjoint designs": pair(step, uniform(), uniform(1, 2), noise=(0.2, 0.2)),
    "step between disjoint designs, 20 + 200 rows": pair(
        step, uniform(), uniform(1, 2), (20, 200), (0.05, 0.05)
    ),
    "step where designs just overlap": pair(
        step, uniform(0, 1.1), uniform(0.9, 2), noise=(0.2, 0.2)
    ),
    "step where one design ends": pair(step, uniform(), uniform(0, 2), noise=(0.2, 0.2)),
    "steep rise between disjoint designs": pair(
        lambda x: np.tanh(30 * (x - 1)), uniform(), uniform(1, 2), noise=(0.1, 0.1)
    ),
    "shifted lognormal inputs": pair(lambda x: x, lognormal(0), lognormal(1), noise=(0.3, 0.3)),
    "shifted lognormal inputs, root": pair(np.sqrt, lognormal(0), lognormal(1), noise=(0.1, 0.1)),
    "rare binary y, 15 + 85 rows": rare_binary,
    "8 rows with fivefold noise, 80 without": pair(np.sin, uniform(), uniform(), (8, 80), (5, 1)),
    "5 + 5 rows, shifted designs": shifted(np.exp, sizes=(5, 5), noise=(0.1, 0.3)),
    "skewed noise on the smaller side": skewed_noise,
    **{
        f"{curve.__name__}, {columns} inputs of spread 1 and 1.5": spreads_differ(curve, columns)
        for curve in (squares, magnitudes, unlike_terms)
        for columns in (5, 10)
    },
    "product of 2 of 3 shifted inputs": pair(
        lambda x: x[:, 0] * x[:, 1], normal(3), normal(3, 0.7)
    ),
    "norm of 5 inputs of spread 1 and 1.5, little noise": spreads_differ(
        lambda x: np.linalg.norm(x, axis=1), 5, noise=(0.1, 0.1)
    ),
    "linear in 20 shifted inputs": pair(lambda x: x.sum(axis=1) / 2, normal(20), normal(20, 0.3)),
}
# What a smoother misses, or flipping signs misjudges, unless the wild bootstrap sees to it.
HARD_NULLS = {
    "weekends, 400 rows a side": calendar(),
    "lognormal noise on one side": lognormal_noise(),
    "4 noisy groups against 30": noisy_groups(),
    "100 categories in random mixes": shops(),
    "product of 2 of 10 inputs, correlated on one side": product(),
}
VARIED_NULLS = {
    "weekends, 150 rows a side": calendar(150),
    "3 days in 30, any time of day, and a covariate": calendar(300, 720, 30, 3, False, True),
    "irregular holidays": holidays(days=365),
    "irregular holidays, 200 rows a side": holidays(200, 365),
    "irregular holidays, any time of day": holidays(days=80, whole_days=False),
    "300 categories, one side favours the higher": shops(300, (300,), lean=0.4),
    "40 by 60 categories, one side favours the higher": shops(200, (40, 60), lean=0.4),
    "all products of 8 inputs, correlated on one side": pair(
        lambda x: x.sum(axis=1) ** 2 / 12, normal(8), correlated(8, 8, 0.2), (150, 150)
    ),
    "lognormal noise on 40 rows, against 200": lognormal_noise((40, 200)),
    "6 noisy groups against 20": noisy_groups((6, 20), 10, (3, 0.5)),
    "101 strata of 2 + 2 rows": small_strata(),
    "60 strata of 1 noisy + 3 rows": small_strata(60, (1, 3), noise=(3, 1)),
    "20 strata of 1 noisy + 2 groups": small_strata(20, (1, 2), 4, noise=(3, 1)),
    "40 pairs with different inputs": small_strata(40, (1, 1), paired=True),
}
ALTERNATIVES = {
    **{f"bump of 0.55, {name}": curves(0.55, **setting) for name, setting in SETTINGS.items()},
    "offset of 0.6": pair(np.sin, uniform(), uniform(), extra=lambda x: 0.6),
    "one slope of 5 differs by 0.8": pair(
        squares, normal(5), normal(5), extra=lambda x: 0.8 * x[:, 0]
    ),
    "slopes 2 and 4, 10 + 10 rows": pair(
        lambda x: 2 * x, *[lambda rng, n: rng.normal(size=n)] * 2, (10, 10), extra=lambda x: 2 * x
    ),
}
VARIED_ALTERNATIVES = {
    "offset of 0.6, rounded inputs": pair(np.sin, rounded, rounded, extra=lambda x: 0.6),
    "offset of 0.25, weekends": calendar(offset=0.25),
    "offset of 0.6, 40 categories": shops(120, (40,), offset=0.6),
    "offset of 0.6, 101 strata of 2 + 2 rows": small_strata(offset=0.6),
    "offset of 1, 20 strata of 1 + 2 groups": small_strata(20, (1, 2), 4, offset=1),
    "offset of 0.8, 40 pairs with different inputs": small_strata(
        40, (1, 1), offset=0.8, paired=True
    ),
}
