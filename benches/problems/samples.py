"""Pairs of samples."""

from functools import cache

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits


def changed(change, sizes=(100, 100), columns=10, law=lambda rng, shape: rng.normal(size=shape)):
    """Two draws from one law, with `change(y, rng)` applied to the second."""

    def draw(rng):
        x, y = (law(rng, (size, columns)) for size in sizes)
        return x, change(y, rng)

    return draw


def shifted(by, count=None, **options):
    return changed(lambda y, _: y + by * (np.arange(y.shape[1]) < (count or y.shape[1])), **options)


def scaled(by, count=None, **options):
    return changed(
        lambda y, _: y * by ** (np.arange(y.shape[1]) < (count or y.shape[1])), **options
    )


def correlated(by, **options):
    return changed(
        lambda y, rng: (1 - by) ** 0.5 * y + by**0.5 * rng.normal(size=(len(y), 1)), **options
    )


def cauchy(rng, shape):
    return rng.standard_cauchy(shape)


def with_outliers(rng, shape):
    return rng.normal(size=shape) * np.where(rng.random(shape) < 0.02, 1e4, 1)


def sparse_flags(rng, shape):
    """One normal column among 0/1 columns that are seldom 1."""
    return np.c_[rng.normal(size=shape[0]), rng.random((shape[0], shape[1] - 1)) < 0.01]


def then(problem, transform):
    return lambda rng: tuple(map(transform, problem(rng)))


def bumps(rng):
    """Uniform against a uniform density with two waves in it (Schrab et al., 2023)."""
    u = rng.random(1600)
    quarter, signs = (4 * u).astype(int), np.outer(rng.choice([-1, 1], 2), [1, -1]).ravel()
    wave = signs[quarter] * np.exp(-1 / np.maximum(1 - (8 * u - 2 * quarter - 1) ** 2, 1e-12))
    return rng.random(200), u[rng.uniform(0, 2, len(u)) < 1 + 1.35 * wave][:200]


def blobs(rng):
    x, y = (rng.multivariate_normal([0, 0], [[1, r], [r, 1]], 200) for r in (0, 0.75))
    return x + 10 * rng.integers(3, size=x.shape), y + 10 * rng.integers(3, size=y.shape)


@cache
def shipped(load):
    return load(return_X_y=True)


def digits(rng):
    """All ten digits against all but 6 and 8."""
    images, labels = shipped(load_digits)
    first, rest = np.split(rng.permutation(len(images)), [100])
    return images[first], images[[row for row in rest if labels[row] not in (6, 8)][:100]]


def tumours(rng):
    """Benign tumours against a mix in which a quarter are malignant."""
    rows, benign = shipped(load_breast_cancer)
    harmless, malignant = (rng.permutation(rows[benign == label]) for label in (1, 0))
    return harmless[:60], np.vstack([harmless[60:105], malignant[:15]])


def embedding(rng):
    basis = np.random.default_rng(0).normal(size=(8, 128))
    return tuple(z @ basis + rng.normal(size=(100, 128)) for z in shifted(0.19, columns=8)(rng))


def uncoupled(rng, rows=1000):
    """Thirty columns move together in x and apart in y, but each by itself has one law."""
    y, x = correlated(0.9, sizes=(rows // 20, rows), columns=30)(rng)
    return x, y


def unchanged(**options):
    return shifted(0, **options)


NULLS = {
    "equal sizes": unchanged(sizes=(20, 20), columns=3),
    "4 rows against 200": unchanged(sizes=(4, 200), columns=3),
    "heavy tails": unchanged(sizes=(20, 30), columns=3, law=cauchy),
    "binary": then(unchanged(sizes=(60, 90), columns=2), lambda z: z > 0.8),
    "duplicated rows": then(
        unchanged(sizes=(100, 50), columns=1), lambda z: np.sin(np.round(z) * [1, 2, 3])
    ),
    "sorted": then(unchanged(sizes=(120, 80), columns=1), lambda z: np.sort(z, axis=0)),
}
ALTERNATIVES = {
    "bumps": bumps,
    "shift": shifted(0.16),
    "spread": scaled(1.15),
    "sparse": shifted(0.6, 1, columns=50),
    "units": then(shifted(0.3, 3, columns=8), lambda z: z * np.logspace(0, 4, 8)),
    "blobs": blobs,
    "dependence": correlated(0.45, columns=5),
    "digits": digits,
    "cauchy": shifted(0.4, columns=5, law=cauchy),
    "embedding": embedding,
    "tumours": tumours,
    "shift, 20 + 400 rows": shifted(0.3, sizes=(20, 400)),
    "spread of one column, 300 + 60 rows": scaled(1.9, 1, sizes=(300, 60)),
    "counts": then(shifted(0.25, 5), lambda z: np.floor(np.exp(z))),
    "binary dependence": then(correlated(0.35, columns=8), lambda z: z > 0),
    "one column among rare flags, 30 + 300 rows": shifted(
        0.7, 1, sizes=(30, 300), columns=40, law=sparse_flags
    ),
    "shift under outliers": shifted(0.2, law=with_outliers),
    "8% contaminated": changed(lambda y, rng: y + 4 * (rng.random((len(y), 1)) < 0.08), columns=3),
}
