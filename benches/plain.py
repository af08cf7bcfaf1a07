"""Each feature in plain NumPy, for the survey: float32 BLAS, with no input checks.

Each does the main parts of the same job: it tests columns, tunes smoothers and fits weights.
It leaves out lesser ones, such as choosing a grid and aggregating, which favours it.
"""

import numpy as np

RESAMPLES = 999


def squared(z, other=None):
    other = z if other is None else other
    distances = z @ (-2 * other.T)
    distances += np.einsum("ij,ij->i", z, z)[:, None]
    distances += np.einsum("ij,ij->i", other, other)
    return np.maximum(distances, 0, out=distances)


def by_column(z, term, combine):
    """A kernel that no matrix product gives: `term` of each column, reduced by `combine`."""
    total = term(z[:, 0])
    for column in z.T[1:]:
        combine(total, term(np.ascontiguousarray(column)), out=total)
    return total


def gaussians(distances, count=1):
    """Kernels from the bandwidth that the mean distance gives for nothing, and wider."""
    for multiple in np.geomspace(1, 16, count, dtype=distances.dtype):
        kernel = distances * (-1 / (multiple * distances[0].mean()))
        yield np.exp(kernel, out=kernel)


def median(distances):
    return np.median(distances[np.tri(len(distances), k=-1, dtype=bool)])


def at_median(z):
    distances = squared(z)
    return np.exp(distances / (-2 * median(distances)))


def matern(z):
    t = np.sqrt(squared(z) * (5 / z.shape[1]))
    return (1 + t + t * t / 3) * np.exp(-t)


def laplace(z):
    return np.exp(by_column(z, lambda c: abs(c[:, None] - c), np.add) / -z.shape[1])


def epanechnikov(z):
    return by_column(z, lambda c: np.maximum(1 - (c[:, None] - c) ** 2, 0), np.multiply)


def waves(column):
    angles = 2 * np.pi * column[:, None] * np.float32([1, 2])
    return np.c_[np.ones_like(column), 2**0.5 * np.cos(angles), 2**0.5 * np.sin(angles)]


def fourier(z):
    """Features in two columns, and beyond that the matrix."""
    if z.shape[1] > 2:
        return permuted([by_column(z / 4, lambda c: waves(c) @ waves(c).T / 4, np.multiply)])
    return of_features(np.einsum("ij,ik->ijk", *map(waves, z.T / 4)).reshape(len(z), -1))


def haar(z):
    cells, sizes = np.unique(
        (z * 4).astype(np.int8), axis=0, return_counts=True, return_inverse=True
    )[1:]
    return of_features(np.float32(cells[:, None] == np.flatnonzero(sizes > 1)))


def shuffles(rows, strata=1):
    signs = np.tile(np.repeat(np.float32([1, -1]), rows // strata // 2), (1 + RESAMPLES, strata, 1))
    np.random.default_rng(0).permuted(signs[1:], axis=2, out=signs[1:])
    return signs.reshape(1 + RESAMPLES, rows)


def tosses(rows):
    return (
        np.random.default_rng(0).integers(2, size=(1 + RESAMPLES, rows), dtype=np.int8)
        * np.float32(2)
        - 1
    )


def permuted(kernels, marks=shuffles):
    """The least p-value over the kernel matrices. The two sides have one size."""
    least, signs = 1.0, None
    for kernel in kernels:
        signs = marks(len(kernel)) if signs is None else signs
        forms = np.einsum("ij,ij->i", signs @ kernel, signs)
        least = min(least, np.mean(forms >= forms[0]))
    return least


def of_features(features):
    forms = np.square(shuffles(len(features)) @ features).sum(axis=1)
    return np.mean(forms >= forms[0])


def in_units(kernels, size):
    """Kernels between runs of `size` rows."""
    for kernel in kernels:
        count = len(kernel) // size
        yield kernel.reshape(count, size, -1).sum(axis=1).reshape(count, count, size).sum(axis=2)


def in_pairs(kernels):
    """Kernels between the differences of row i of one side and row i of the other."""
    for kernel in kernels:
        yield np.subtract(*np.split(np.subtract(*np.split(kernel, 2)), 2, axis=1))


def column_tests(z, marks=shuffles, size=1):
    """The largest statistic over the columns, each on 15 cuts of its ranks, for units of `size`."""
    below = z.argsort(axis=0).argsort(axis=0)[:, :, None] < len(z) * np.arange(1, 16) / 16
    features = below.reshape(len(z) // size, size, -1).sum(axis=1, dtype=np.float32)
    forms = np.square(marks(len(features)) @ features).reshape(1 + RESAMPLES, -1, 15).sum(axis=2)
    return ((forms - forms.mean(axis=0)) / forms.std(axis=0)).max(axis=1)


def smoother(z, values):
    """Ridge regression on four blocks of features, whose penalties get 12 of MacKay's updates."""
    distances = squared(z, z[: min(96, len(z) // 2)]).astype(float)
    blocks = [z, z * z, *gaussians(distances, 2)]
    features, block = np.hstack(blocks), np.repeat(range(4), [b.shape[1] for b in blocks])
    products, moments, penalties = features.T @ features, values @ features, np.ones(4)
    for _ in range(12):
        inverse = np.linalg.inv(products + np.diag(penalties[block]))
        fit = inverse @ moments
        freedom = np.bincount(block, 1 - penalties[block] * inverse.diagonal())
        noise = np.mean(np.square(values - features @ fit))
        penalties = np.clip(noise * freedom / np.bincount(block, fit * fit), 1e-4, 1e6)
    left, right = np.float32(features @ inverse), np.float32(features.T)
    return lambda rows: rows - rows @ left @ right


def permuted_residuals(z, response):
    residuals = smoother(z, response)(response)
    return permuted(gaussians(squared(z), 6), lambda rows: shuffles(rows) * residuals)


def wild(z, response):
    """Flips the response's residuals and smooths them again, and shuffles those of the label."""
    sides = np.repeat(np.float32([1, -1]), len(z) // 2)
    unexplained, labels = smoother(z, response), smoother(z, sides)(sides)
    residuals = unexplained(response)
    shuffled = np.random.default_rng(0).permuted(np.tile(labels, (1 + RESAMPLES, 1)), axis=1)
    marks = np.r_[unexplained(tosses(len(z)) * residuals) * labels, shuffled * residuals]
    return permuted(gaussians(squared(z), 6), lambda _: marks)


def credal(z, questions, profile):
    """Six sources. Each question fits weights, then bootstraps them or tests a few rows."""
    distances, size, pvalues = squared(z), len(z) // 6, []
    distances /= median(distances)
    kernels = list(gaussians(distances, 5 if profile else 1))
    products = sum(in_units(kernels, size)) / size**2
    for _ in range(questions):
        weights = np.repeat(np.float32([1, *-align(products, steps=50)]), size)
        if profile:
            pvalues.append(permuted(kernels, lambda rows, w=weights: tosses(rows) * w))
        else:
            pvalues.append(permuted(gaussians(squared(z[: 2 * int(size ** (2 / 3))]))))
    return pvalues


def standardised(z):
    return (z - z.mean(axis=0)) / z.std(axis=0)


def sketch(z):
    """Eight kernels at 128 landmarks, summed in 256 random blocks, which are then permuted."""
    rng = np.random.default_rng(0)
    z = rng.permutation(z)
    sums = [
        [k.sum(axis=0) for k in gaussians(squared(block, z[:128]), 8)]
        for block in np.array_split(z, 256)
    ]
    return permuted(features @ features.T for features in np.swapaxes(sums, 0, 1))


def mmd(z):
    """The statistic at the median bandwidth, and the two terms of its variance."""
    kernel, marks = at_median(standardised(z)), np.repeat(np.float32([2, -2]) / len(z), len(z) // 2)
    values = kernel @ marks
    return values @ marks, values.var(), np.einsum("ij,ij->", kernel, kernel)


def witness(z):
    """At the first side's rows."""
    z, half = standardised(z), len(z) // 2
    kernel = np.exp(squared(z[:half], z) / (-2 * median(squared(z))))
    return kernel @ np.repeat(np.float32([1, -1]) / half, half)


def poisson(intensity, bound, columns):
    rng = np.random.default_rng(0)
    points = rng.uniform(np.zeros(columns), np.ones(columns), (rng.poisson(bound), columns))
    return points[rng.uniform(0, bound, len(points)) < intensity(points)]


def u_alpha(table):
    """Each resample's best rank over the kernels, and the 5% quantile of those."""
    return np.quantile((-table).argsort(axis=1).argsort(axis=1).min(axis=0), 0.05)


def align(products, steps=200):
    """The nearest mixture of the other sources to the first, by Frank and Wolfe's steps."""
    weights = np.full(len(products) - 1, 1 / (len(products) - 1))
    for step in 2 / (2 + np.arange(steps)):
        best = (products[1:, 1:] @ weights - products[0, 1:]).argmin()
        weights *= 1 - step
        weights[best] += step
    return weights
