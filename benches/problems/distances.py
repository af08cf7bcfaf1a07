"""Pairs of laws whose total variation distance is known. Each draws sides of the sizes given."""

import numpy as np
from scipy.stats import norm


def shifted(deviations, columns, correlation=0.0):
    """Normal rows, so many deviations apart in a random direction."""
    root = np.linalg.cholesky(correlation + (1 - correlation) * np.eye(columns))

    def draw(rng, sizes):
        a, b = (rng.normal(size=(size, columns)) for size in sizes)
        direction = rng.normal(size=columns)
        return a @ root.T, (b + deviations * direction / np.linalg.norm(direction)) @ root.T

    return draw, 2 * norm.cdf(deviations / 2) - 1


def widened(factor, columns):
    """One column is wider. The densities cross at two points."""
    crossing = factor * np.sqrt(2 * np.log(factor) / (factor**2 - 1))

    def draw(rng, sizes):
        a, b = (rng.normal(size=(size, columns)) for size in sizes)
        b[:, 0] *= factor
        return a, b

    return draw, 2 * (norm.cdf(crossing) - norm.cdf(crossing / factor))


def contaminated(share, columns):
    """Some rows lie far from all the others."""

    def draw(rng, sizes):
        a, b = (rng.normal(size=(size, columns)) for size in sizes)
        return a, b + 50 * (rng.random((len(b), 1)) < share)

    return draw, share


def categories(count, distance):
    """Half of the categories gain what the others lose."""
    chances = [np.full(count, 1 / count), (1 + 2 * distance * np.resize([1, -1], count)) / count]
    texts = np.array([f"c{k}" for k in range(count)])

    def draw(rng, sizes):
        return ({"kind": rng.choice(texts, n, p=p)} for n, p in zip(sizes, chances, strict=True))

    return draw, distance


KNOWN = {
    "shift, 1 column": shifted(1, 1),
    "shift, 5 columns": shifted(1, 5),
    "shift, 20 columns": shifted(1, 20),
    "shift, 20 correlated": shifted(1, 20, 0.8),
    "spread": widened(2, 3),
    "contamination": contaminated(0.1, 3),
    "2 categories": categories(2, 0.2),
    "50 categories": categories(50, 0.3),
}
