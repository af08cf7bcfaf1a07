"""Prints the seconds that frouros's streaming MMD takes for a row. It needs Python 3.12."""

import time

import numpy as np
from frouros.detectors.data_drift import MMDStreaming

WINDOW, ROWS = 50, 50

rng = np.random.default_rng(0)
detector = MMDStreaming(window_size=WINDOW)
detector.fit(X=rng.normal(size=(2000, 20)))
times = []
for row in rng.normal(size=(WINDOW + ROWS, 20)):
    start = time.perf_counter()
    detector.update(value=row)
    times.append(time.perf_counter() - start)
print(np.median(times[WINDOW:]))
