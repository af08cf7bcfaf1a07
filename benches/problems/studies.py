"""Every way to combine groups, strata and pairs, beside the textbook test; and series."""

from dataclasses import dataclass
from functools import cache, partial
from itertools import product

import numpy as np
from scipy import optimize, signal, stats
from twosample import Sample

LEVELS_OF_STRATA = np.array([0.0, 3.0, -2.0, 1.5])
SHARES_OF_STRATA = {
    "no strata": ([1], [1]),
    "balanced": ([3, 3, 3, 3], [3, 3, 3, 3]),
    "unbalanced": ([6, 3, 2, 1], [1, 2, 3, 6]),
}


@dataclass(frozen=True)
class Study:
    groups: str
    strata: str
    paired: bool
    categories: bool

    def __str__(self):
        pairs, cells = ["unpaired", "paired"], ["numbers", "categories"]
        return f"{self.groups}, {self.strata}, {pairs[self.paired]}, {cells[self.categories]}"

    def layout(self, rng, side):
        """Each unit's stratum, and each row's unit. Uneven groups are smaller and fewer in a."""
        uneven = self.groups == "uneven groups"
        units = 72 if self.groups == "single rows" else 36
        units += 12 * side * (uneven and not self.paired)
        shares = np.array(SHARES_OF_STRATA[self.strata][0 if self.paired else side])
        strata = np.repeat(range(len(shares)), shares * units // shares.sum())
        sizes = 1 + rng.poisson([1, 5][side], units) if uneven else 1 + 3 * (units == 36)
        return strata, np.repeat(range(units), sizes)

    def side(self, rng, side, shift, of_pairs):
        strata, unit = self.layout(rng, side)
        level = LEVELS_OF_STRATA[strata] + 0.6 * rng.normal(size=len(strata))
        level += of_pairs[: len(strata)] * self.paired
        y = level[unit] + rng.normal(size=len(unit)) + shift * side
        return (y > 0.5 if self.categories else y), unit, strata

    def draw(self, rng, shift):
        of_pairs = rng.normal(0, 1 if self.categories else 4, 100)
        return [self.side(rng, side, shift, of_pairs) for side in (0, 1)]

    def problem(self, shift=0, lost=0):
        """With `lost`, that many rows of a are dropped, and their partners if they need them."""

        def draw(rng):
            sides = []
            for side, (y, unit, strata) in enumerate(self.draw(rng, shift)):
                kept = np.ones(len(y), bool)
                if self.groups == "single rows":
                    kept[:lost] = side == 1 and not self.paired
                elif side == 0:
                    kept[np.flatnonzero(np.diff(unit) == 0)[:lost]] = False
                groups = unit[kept] + 1000 * side * (not self.paired)
                sides.append(
                    Sample(
                        np.where(y[kept], "yes", "no") if self.categories else y[kept],
                        groups=None if self.groups == "single rows" else groups,
                        strata=None if self.strata == "no strata" else strata[unit[kept]],
                    )
                )
            return *sides, {"paired": self.paired}

        return draw

    def textbook(self, rng, shift):
        """The p-value of the paired t, or of the stratified Welch t, on the units' means."""
        sides = self.draw(rng, shift)
        a, b = (np.bincount(unit, y) / np.bincount(unit) for y, unit, _ in sides)
        if self.paired:
            t = (a - b).mean() / stats.sem(a - b)
            return 2 * stats.t.sf(abs(t), len(a) - 1)
        strata = np.r_[sides[0][2], sides[1][2]]
        x, y = (
            values - (np.bincount(strata, values) / np.bincount(strata))[strata]
            for values in (np.r_[np.ones(len(a)), np.zeros(len(b))], np.r_[a, b])
        )
        slope, freedom = x @ y / (x @ x), len(y) - strata.max() - 2
        variance = np.sum((x * (y - slope * x)) ** 2) / (x @ x) ** 2 * len(y) / freedom
        return 2 * stats.t.sf(abs(slope) / variance**0.5, freedom)

    @cache  # noqa: B019 (the studies live as long as the module)
    def plain_shift(self):
        """The shift that the textbook test finds in 90% of runs."""

        def excess(shift):
            rng = np.random.default_rng(0)
            return np.quantile([self.textbook(rng, shift) for _ in range(1000)], 0.9) - 0.05

        return optimize.brentq(excess, 0.1, 3, xtol=0.005)


STUDIES = [
    Study(*choices)
    for choices in product(
        ["single rows", "even groups", "uneven groups"], SHARES_OF_STRATA, *[[False, True]] * 2
    )
]


def autoregression(rho, columns=3):
    def draw(rng, rows):
        noise = rng.normal(size=(rows + 300, columns))
        return signal.lfilter([(1 - rho**2) ** 0.5], [1, -rho], noise, axis=0)[300:]

    return draw


def garch(rng, rows, reaction=0.15, persistence=0.8):
    """Clusters of volatility, with no linear autocorrelation."""
    values, variance = rng.normal(size=rows + 300).tolist(), 1.0
    for step, shock in enumerate(values):
        values[step] = shock * variance**0.5
        variance = 0.05 + reaction * values[step] ** 2 + persistence * variance
    return np.array(values[300:])


def drifting_volatility(rng, rows):
    return np.exp(0.6 * autoregression(0.95, 2)(rng, rows)) * rng.normal(size=(rows, 2))


def faint_drift(rng, rows):
    return 0.4 * autoregression(0.95, 2)(rng, rows) + rng.normal(size=(rows, 2))


def regimes(rng, rows):
    """Five categories, of which a new one is drawn every ten rows or so."""
    return rng.choice(list("abcde"), rows + 1)[np.cumsum(rng.random(rows) < 0.1)]


def series(first, second=None, rows=(250, 250), shift=0, serial=(True, True), **options):
    def draw(rng):
        a, b = first(rng, rows[0]), (second or first)(rng, rows[1])
        if shift:
            b[:, 0] += shift
        return Sample(a, serial=serial[0]), Sample(b, serial=serial[1]), options

    return draw


SERIAL_NULLS = {
    **{f"autocorrelation {rho}": series(autoregression(rho)) for rho in (0, 0.2, 0.5, 0.8, 0.9)},
    "autocorrelation 0.9, 1,000 rows": series(autoregression(0.9), rows=(1000, 1000)),
    "autocorrelation 0.15 in 20 columns": series(autoregression(0.15, 20)),
    "autocorrelation 0.8, 150 + 450 rows": series(autoregression(0.8, 1), rows=(150, 450)),
    "autocorrelation 0.8, paired": series(autoregression(0.8), paired=True),
    "autocorrelation 0.9 against independent rows": series(
        autoregression(0.9, 1), autoregression(0, 1), serial=(True, False)
    ),
    "GARCH": series(garch),
    "GARCH that reacts less, 500 rows": series(
        partial(garch, reaction=0.08, persistence=0.9), rows=(500, 500)
    ),
    "drifting volatility": series(drifting_volatility),
    "a faint drift under noise": series(faint_drift),
    "runs of categories": series(regimes),
}
SERIAL_ALTERNATIVES = {
    "autocorrelation 0.5, shift 0.6": series(autoregression(0.5), shift=0.6),
    **{
        f"independent, {rows:,} rows, {['not ', ''][serial]}serial": series(
            autoregression(0), rows=(rows, rows), shift=4.5 / rows**0.5, serial=(serial, serial)
        )
        for rows in (50, 250)
        for serial in (False, True)
    },
}
