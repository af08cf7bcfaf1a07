"""Pairs of samples for the sketch."""

import numpy as np

from problems.samples import cauchy, correlated, shifted, then, unchanged

ROWS = (65_536, 65_536)
NULLS = {
    "sorted, 1,009 + 1,500 rows": then(
        unchanged(sizes=(1009, 1500), columns=2), lambda z: z[np.argsort(z[:, 0])]
    ),
    "sorted, 131 + 3,001 rows, heavy tails": then(
        unchanged(sizes=(131, 3001), columns=1, law=cauchy), lambda z: np.sort(z, axis=0)
    ),
    "discrete, 2,003 + 517 rows": then(unchanged(sizes=(2003, 517), columns=3), np.round),
}
ALTERNATIVES = {
    "one column of 10 shifted by 0.022": shifted(0.022, 1, sizes=ROWS),
    "correlation 0.01 between 10 columns": correlated(0.01, sizes=ROWS),
}
