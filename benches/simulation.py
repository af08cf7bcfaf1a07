"""Counting rejections over seeded runs. The tests use this too."""

from concurrent.futures import ThreadPoolExecutor
from os import cpu_count

import numpy as np
import twosample as ts


def count(event, runs):
    """How often `event(rng)` happens."""
    generators = map(np.random.default_rng, np.random.SeedSequence(0).spawn(runs))
    with ThreadPoolExecutor(cpu_count()) as pool:
        return sum(pool.map(event, generators))


def rejections(problem, runs, **options):
    """A problem returns the two sides, and may add a dict of the options that it needs."""

    def rejects(rng):
        a, b, *needed = problem(rng)
        return ts.compare(
            a, b, rng=rng, workers=1, progress=False, **dict(*needed, **options)
        ).reject

    return count(rejects, runs)
