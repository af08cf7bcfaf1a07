"""Problems with more than two samples. Each draws a list of them."""

import numpy as np


def normal(rng, sizes, columns):
    return [rng.normal(size=(size, columns)) for size in sizes]


def graded(samples, rows, columns, *, shift=0.0, spread=0.0, changed=None):
    """The first `changed` columns shift or widen in even steps, by so much in all."""

    def draw(rng):
        drawn = normal(rng, [rows] * samples, columns)
        for own, step in zip(drawn, np.linspace(0, 1, samples), strict=True):
            own[:, :changed] = own[:, :changed] * (1 + step * spread) + step * shift
        return drawn

    return draw


def scattered(samples, rows, columns, deviation, tails=None):
    """Every sample has a mean of its own."""

    def draw(rng):
        shape = (samples, rows, columns)
        noise = rng.standard_t(tails, shape) if tails else rng.normal(size=shape)
        return list(noise + deviation * rng.normal(size=(samples, 1, columns)))

    return draw


def one_odd(samples, rows, columns, *, shift=0.0, spread=0.0):
    def draw(rng):
        drawn = normal(rng, [rows] * samples, columns)
        drawn[-1] = drawn[-1] * (1 + spread) + shift
        return drawn

    return draw


POWER = {
    "3 × 20 rows, 1 column, shift": graded(3, 20, 1, shift=1.2),
    "4 × 30 rows, 5 columns, shift in all": graded(4, 30, 5, shift=0.55),
    "4 × 30 rows, 20 columns, shift in one": graded(4, 30, 20, shift=1.4, changed=1),
    "5 × 10 rows, 100 columns, scattered means": scattered(5, 10, 100, 0.16),
    "20 × 10 rows, 5 columns, scattered means": scattered(20, 10, 5, 0.27),
    "5 × 30 rows, 5 columns, heavy tails": scattered(5, 30, 5, 0.35, tails=2),
    "3 × 50 rows, 1 column, spread": graded(3, 50, 1, spread=1.0),
    "4 × 30 rows, 10 columns, spread in all": graded(4, 30, 10, spread=0.3),
    "4 × 50 rows, 10 columns, spread in one": graded(4, 50, 10, spread=1.2, changed=1),
    "20 × 15 rows, 5 columns, one shifted": one_odd(20, 15, 5, shift=0.7),
    "30 × 10 rows, 1 column, one shifted": one_odd(30, 10, 1, shift=1.6),
    "20 × 15 rows, 5 columns, one wider": one_odd(20, 15, 5, spread=0.6),
}


def unequal_sizes(rng, samples):
    """From 2 rows to 300, evenly on a scale of logarithms."""
    return np.exp(rng.uniform(np.log(2), np.log(300), samples)).round().astype(int)
