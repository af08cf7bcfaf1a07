"""Pairs of samples for the sketch."""

import dask.array as da
import numpy as np

from problems.samples import cauchy, correlated, shifted, then, unchanged

ROWS = (65_536, 65_536)


def in_uneven_partitions(z):
    """Sorted, so that each partition holds its own range of values."""
    return da.from_array(z[np.argsort(z[:, 0])], ((1, 40, len(z) - 41), -1))


NULLS = {
    "sorted, 1,009 + 1,500 rows": then(
        unchanged(sizes=(1009, 1500), columns=2), lambda z: z[np.argsort(z[:, 0])]
    ),
    "sorted, 131 + 3,001 rows, heavy tails": then(
        unchanged(sizes=(131, 3001), columns=1, law=cauchy), lambda z: np.sort(z, axis=0)
    ),
    "discrete, 2,003 + 517 rows": then(unchanged(sizes=(2003, 517), columns=3), np.round),
    "sorted, in uneven Dask partitions, 701 + 1,200 rows": then(
        unchanged(sizes=(701, 1200), columns=2), in_uneven_partitions
    ),
}
ALTERNATIVES = {
    "one column of 10 shifted by 0.022": shifted(0.022, 1, sizes=ROWS),
    "correlation 0.01 between 10 columns": correlated(0.01, sizes=ROWS),
}
