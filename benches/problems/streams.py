"""Streams of rows, and changes to them."""

import copy

import numpy as np

from problems import tables

COLUMNS = 20


def normal(rng, rows):
    return rng.normal(size=(rows, COLUMNS))


def heavy_tails(rng, rows):
    return rng.standard_t(2, size=(rows, COLUMNS))


def diamonds(rng, rows):
    return tables.load("ggplot2/diamonds").sample(rows, replace=True, random_state=rng)


NULLS = {"normal": normal, "Student's t, 2 degrees": heavy_tails, "diamonds": diamonds}

CHANGES = {
    "30% of rows have twice the spread": lambda x, rng: x * (1 + (rng.random((len(x), 1)) < 0.3)),
    "every column shifts by 0.3": lambda x, _: x + 0.3,
    "one column shifts by 1": lambda x, rng: x + np.eye(COLUMNS)[rng.integers(COLUMNS)],
    "all correlations become 0.3": lambda x, rng: (
        0.7**0.5 * x + 0.3**0.5 * rng.normal(size=(len(x), 1))
    ),
    "all spreads fall to 0.8": lambda x, _: 0.8 * x,
}


def delay(monitor, change, rng):
    """The changed rows that a copy of the monitor takes in before its first alarm on them."""
    monitor = copy.copy(monitor)
    monitor.update(normal(rng, 100))
    changed = change(normal(rng, 2000), rng)
    for start in range(0, len(changed), 10):
        if alarms := monitor.update(changed[start : start + 10]):
            return alarms[0].row - 100 + 1
    return len(changed)
