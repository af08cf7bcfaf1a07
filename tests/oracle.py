"""Slow, literal versions of the definitions, which share no code with the library."""

from fractions import Fraction
from itertools import combinations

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


def enumerated(matrix, n1):
    """The statistic of every split, the observed one first."""
    return np.array([mmd2(matrix, first) for first in combinations(range(len(matrix)), n1)])


def aggregate(table, scales, weights, alpha, masses=None):
    """The aggregated test in exact fractions: the p-value, u_alpha and each kernel's p-value."""
    masses = np.array(masses or [Fraction(1, len(table[0]))] * len(table[0]))
    weights = [Fraction(weight) / sum(map(Fraction, weights)) for weight in weights]
    pvalues = [
        [masses[row >= value - 1e-13 * scale].sum() for value in row]
        for row, scale in zip(table, scales, strict=True)
    ]
    scores = (np.array(pvalues) / np.array(weights)[:, None]).min(axis=0)
    alpha = Fraction(str(alpha))
    u_alpha = max([alpha, *(u for u in set(scores) if masses[scores <= u].sum() <= alpha)])
    return masses[scores <= scores[0]].sum(), u_alpha, [row[0] for row in pvalues]


def most_rejections(runs, level=0.05):
    """The count that a test of this level exceeds once in a thousand simulations."""
    return binom.ppf(0.999, runs, level)


def fewest_rejections(runs, power):
    """The count that a test of this power falls short of once in a thousand simulations."""
    return binom.ppf(0.001, runs, power)
