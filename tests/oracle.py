"""Slow, literal versions of the definitions, which share no code with the library."""

from bisect import bisect_left
from fractions import Fraction
from itertools import accumulate, combinations

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import binom, norm
from sklearn.gaussian_process.kernels import Matern
from twosample import kernels as k

DENSITIES = {
    "gaussian": norm.pdf,
    "epanechnikov": lambda u: 0.75 * (1 - u**2) * (abs(u) <= 1),
    "triangular": lambda u: (1 - abs(u)) * (abs(u) <= 1),
    "uniform": lambda u: 0.5 * (abs(u) <= 1),
}


def rows(x):
    return np.asarray(x, float)[:, None] if np.ndim(x) == 1 else np.asarray(x, float)


def gram(kernel, x, y=None):
    x, y = rows(x), rows(x if y is None else y)
    scaled = (x[:, None] - y) / np.asarray(getattr(kernel, "bandwidth", 1.0))
    r = np.sqrt((scaled**2).sum(axis=2))
    match kernel:
        case k.Gaussian():
            return np.exp(-(r**2) / 2)
        case k.Laplace():
            return np.exp(-abs(scaled).sum(axis=2))
        case k.Matern(nu, bandwidth):
            return Matern(length_scale=np.asarray(bandwidth), nu=nu)(x, y + 0.0)
        case k.InverseMultiquadric():
            return (1 + r**2) ** -0.5
        case k.Energy(exponent):
            return -(cdist(x, y) ** exponent)
        case k.Linear():
            return x @ y.T
        case k.Polynomial(degree, offset):
            return (offset + x @ y.T) ** degree
        case k.Convolution(profile, bandwidth):
            return (DENSITIES[profile](scaled) / np.asarray(bandwidth)).prod(axis=2)
        case k.Haar(level, domain):
            low, high = np.transpose(domain)

            def cell(z):
                index = np.minimum(np.floor((z - low) / (high - low) * 2**level), 2**level - 1)
                return np.where((low <= z) & (z <= high), index, np.nan)

            return ((cell(x)[:, None] == cell(y)) * 2**level / (high - low)).prod(axis=2)
        case k.Fourier(order, domain):
            length = np.diff(domain).ravel()
            waves = sum(np.cos(2 * np.pi * n * scaled / length) for n in range(1, order + 1))
            return ((1 + 2 * waves + 0 * scaled) / length).prod(axis=2)
    return kernel(x, y)


def mmd2(matrix, first):
    """The unbiased MMD² when the rows `first` are one sample and the rest are the other."""
    first = list(first)
    second = sorted(set(range(len(matrix))) - set(first))

    def within(side):
        return matrix[np.ix_(side, side)][~np.eye(len(side), dtype=bool)].mean()

    return within(first) + within(second) - 2 * matrix[np.ix_(first, second)].mean()


def mmd2_of_counts(matrix, first, second):
    """The same, where `first` and `second` say how often each row occurs in each sample."""

    def within(counts):
        pairs = np.outer(counts, counts) - np.diag(counts)
        return np.average(matrix, weights=pairs)

    return within(first) + within(second) - 2 * np.average(matrix, weights=np.outer(first, second))


def enumerated(matrix, n1):
    """The statistic of every split, the observed one first."""
    return np.array([mmd2(matrix, first) for first in combinations(range(len(matrix)), n1)])


def enumerated_exactly(matrix, n1):
    """Like `enumerated`, in fractions, with no rounding after that of the kernel's values."""
    n2 = len(matrix) - n1
    # Floats are multiples of a power of two, and whole numbers add much faster than fractions.
    unit = Fraction(1, max(Fraction(value).denominator for value in matrix.flat))
    whole = np.array([[int(Fraction(value) / unit) for value in row] for row in matrix], object)
    np.fill_diagonal(whole, 0)

    def statistic(first):
        second = sorted(set(range(len(matrix))) - set(first))
        return unit * (
            Fraction(whole[np.ix_(first, first)].sum(), n1 * (n1 - 1))
            + Fraction(whole[np.ix_(second, second)].sum(), n2 * (n2 - 1))
            - Fraction(2 * whole[np.ix_(first, second)].sum(), n1 * n2)
        )

    return [statistic(first) for first in combinations(range(len(matrix)), n1)]


def rounding_error(matrix, n1):
    """The least and the most that may count as the rounding error of the terms of an MMD².

    Statistics that are closer than this error tie (docs/methods.md). It is a small multiple of
    float64's epsilon times the terms' magnitudes, and the rule leaves that multiple open. The
    diagonal is in no term, and may be far larger than all of them.
    """
    smaller = min(n1, len(matrix) - n1)
    largest_coefficient = 1 / (smaller * (smaller - 1))
    magnitudes = largest_coefficient * abs(matrix[~np.eye(len(matrix), dtype=bool)]).sum()
    unit = Fraction(np.finfo(float).eps * magnitudes)
    return unit, 32 * unit


def distinct_tolerances(statistics, least, most):
    """One tolerance for each way in which those from `least` to `most` can tie the statistics."""
    values = sorted(set(statistics))
    gaps = {
        value - below
        for place, value in enumerate(values)
        for below in values[bisect_left(values, value - most) : place]
    }
    return [least, *sorted(gap for gap in gaps if gap > least)]


def tails(values, masses, tolerance=0):
    """For each value, the mass of those that reach it or come within `tolerance` of it."""
    rising, in_order = zip(*sorted(zip(values, masses, strict=True)), strict=True)
    below = [0, *accumulate(in_order)]
    return [below[-1] - below[bisect_left(rising, value - tolerance)] for value in values]


def aggregate(table, tolerances, weights, alpha, masses=None):
    """The aggregated test in exact fractions: the p-value, u_alpha and each kernel's p-value."""
    masses = masses or [Fraction(1, len(table[0]))] * len(table[0])
    weights = [Fraction(weight) / sum(map(Fraction, weights)) for weight in weights]
    pvalues = [
        tails(row, masses, tolerance) for row, tolerance in zip(table, tolerances, strict=True)
    ]
    scores = (np.array(pvalues) / np.array(weights)[:, None]).min(axis=0)
    as_low = tails(-scores, masses)
    alpha = Fraction(str(alpha))
    allowed = [score for score, share in zip(scores, as_low, strict=True) if share <= alpha]
    return as_low[0], max([alpha, *allowed]), [row[0] for row in pvalues]


def assert_level(errors, level=0.05):
    """Reads outcomes until it can tell a rate of `level` from one that is 0.03 higher.

    This is Wald's sequential test. A rate of `level` or less fails at most once in a thousand
    simulations, and the higher rate passes at most once in a hundred. At a true rate of 0.05 it
    reads about 660 outcomes, where a fixed number would have to be 2,000.
    """
    too_high = level + 0.03
    odds, found = 1.0, 0
    for runs, error in enumerate(errors, 1):
        found += error
        odds *= too_high / level if error else (1 - too_high) / (1 - level)
        assert odds < 1000, f"{found} errors in {runs} runs, at a level of {level}"
        if odds <= 1 / 100:
            return
    raise AssertionError("the outcomes ran out before the rate was clear")


def most_rejections(runs, level=0.05):
    """The count that a test of this level exceeds once in a thousand simulations."""
    return binom.ppf(0.999, runs, level)


def fewest_rejections(runs, power):
    """The count that a test of this power falls short of once in a thousand simulations."""
    return binom.ppf(0.001, runs, power)


def without_names(result):
    """All that a result holds, but for the words, which name the categories."""
    sets = sorted((own.kind, own.share_a, own.share_b, own.pvalue) for own in result.findings)
    return result.to_dict() | {"summary": None, "findings": sets}
