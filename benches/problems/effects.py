"""Events about where and how much two samples differ."""

import numpy as np
import twosample as ts


def true_mmd2(shift, columns, bandwidth):
    """Between two standard normals, one shifted along one axis."""
    variance = bandwidth**2 + 2
    return (
        2 * (bandwidth**2 / variance) ** (columns / 2) * (1 - np.exp(-(shift**2) / (2 * variance)))
    )


def covered(shift, columns, rows=100):
    """The interval of `ts.mmd` holds the true value."""

    def event(rng):
        x, y = rng.normal(size=(2, rows, columns))
        y[:, 0] += shift
        low, high = ts.mmd(x, y, kernel=ts.kernels.Gaussian(1.5)).confidence_interval
        return low <= true_mmd2(shift, columns, 1.5) <= high

    return event


def covered_with_flags(sizes, chances):
    """The same for a 0/1 column, whose ones a small side may happen to lack."""
    true = 2 * (1 - np.exp(-1 / 2)) * (chances[0] - chances[1]) ** 2

    def event(rng):
        x, y = (1.0 * (rng.random(n) < chance) for n, chance in zip(sizes, chances, strict=True))
        low, high = ts.mmd(x, y, kernel=ts.kernels.Gaussian(1), workers=1).confidence_interval
        return low <= true <= high

    return event


def named(problem, among, **options):
    """The result names at least one of the columns `among`."""

    def event(rng):
        columns = ts.compare(*problem(rng), n_resamples=999, rng=rng, workers=1, **options).columns
        return any(columns[k].pvalue <= 0.05 for k in among)

    return event
