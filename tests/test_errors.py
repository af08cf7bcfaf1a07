"""Bad input gets an error that names the cause."""

import math

import numpy as np
import pytest
import twosample as ts
from twosample import kernels as k

X = np.arange(20.0).reshape(10, 2)
GRAM = X @ X.T


def spoiled(value, at=(3, 1), base=X):
    copy = base.copy()
    copy[at] = value
    return copy


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        (X, X[:, 0], r"first sample \(a\) has 2 column.* has 1"),
        (X[:1], X, r"\(a\) has 1 row"),
        (X, X[:0], r"\(b\) has 0 row"),
        (X[:, :0], X[:, :0], "no columns"),
        (X * 1j, X, "complex"),
        (X, X[None], "one or two dimensions"),
        (3, X, "must be an array"),
        ([[1], [1, 2]], X, "one length"),
        (X, spoiled(np.inf), r"\(b\) has an infinite value at row 3, column 1"),
        (spoiled(np.nan), X, r"\(a\) has a missing value .* row 3, column 1"),
        (np.ma.masked_equal(X, 7), X, "missing value .* row 3, column 1"),
        (np.zeros(300_000), np.zeros(300_000), "600000 pooled rows are past the limit"),
        (np.broadcast_to(1.0, (10**9, 9)), np.ones((2, 9)), "past the limit"),
        (ts.Gram(GRAM, [0, 1]), X, "cannot compare Gram with Sample; use"),
    ],
)
def test_bad_data(a, b, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ts.compare(a, b, kernels=k.Gaussian(1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 0}, "alpha must lie between 0 and 1"),
        ({"alpha": math.nan}, "alpha must lie between 0 and 1"),
        ({"alpha": "0.05"}, "alpha must be a number"),
        ({"alpha": 1e-12, "kernels": ts.kernels.Linear()}, "raise alpha or set n_resamples"),
        ({"n_resamples": 0}, "n_resamples must be at least 1"),
        ({"n_resamples": 9.5}, "n_resamples must be a whole number"),
        ({"n_resamples": 10**12}, "set a smaller n_resamples"),
        ({"n_resamples": math.inf}, "relabellings to enumerate"),
        ({"workers": 0}, "workers must be at least 1"),
        ({"timeout": -1}, "timeout must be a positive"),
        ({"progress": "yes"}, "progress must be"),
        ({"rng": -1}, "rng must be a seed"),
        ({"method": "bootstrap"}, 'method must be one of .*"permutation"'),
        ({"hypothesis": "same"}, 'hypothesis must be one of .*"equality"'),
        ({"kernels": []}, "kernels is empty"),
        ({"kernels": "rbf"}, "instance from twosample.kernels"),
        ({"kernels": k.Gaussian}, "instance from twosample.kernels"),
        ({"kernels": [k.Gaussian()] * 200}, "1600 kernels are past the limit"),
        ({"kernels": k.Gaussian([1, 2, 3])}, "bandwidth has 3 entries"),
        ({"kernels": k.Haar(1, [(0, 1)] * 3)}, "domain has 3 axes"),
        ({"kernels": k.Polynomial(100, 1e9)}, "not finite on these data"),
        ({"kernels": k.Convolution("uniform", 1e200)}, "outside the range of float64"),
        ({"kernels": lambda a, b: a}, "must return a matrix of shape"),
        ({"kernels": lambda a, b: a[:, :1] - b[:, 0]}, "must be symmetric"),
        ({"kernels": lambda a, b: a @ b.T * np.nan}, "not finite"),
        ({"kernel_weights": [1]}, "kernel_weights needs kernels"),
        ({"kernels": k.Linear(), "kernel_weights": [1, 2]}, "has 2 entries"),
        ({"kernels": k.Linear(), "kernel_weights": [0]}, "must be positive"),
    ],
)
def test_bad_options(options, message):
    x = np.vstack([X] * 4)
    with pytest.raises((ValueError, TypeError), match=message):
        ts.compare(x, x, **options)


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        (k.Gaussian, [0], "bandwidth must be positive"),
        (k.Gaussian, [[1, math.inf]], "bandwidth must be positive and finite"),
        (k.Laplace, ["mean"], '"median" or None'),
        (k.Matern, [1], "nu must be 0.5"),
        (k.Energy, [3], "at most 2"),
        (k.Polynomial, [1.5], "degree must be a whole number"),
        (k.Convolution, ["box", 1], "profile must be one of"),
        (k.Haar, [-1], "level must be at least 0"),
        (k.Fourier, [1, (1, 0)], "low < high"),
    ],
)
def test_bad_kernels(kind, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        kind(*arguments)


@pytest.mark.parametrize(
    ("matrix", "rows", "message"),
    [
        (X, [5, 6], "must be square"),
        (GRAM, [4, 5], "row 4 .* used twice"),
        (GRAM, [5, 10], "must pick rows"),
        (GRAM, [], "0 row"),
        (spoiled(9, base=GRAM), [5, 6], r"symmetric, but is .* at \(1, 3\)"),
        (spoiled(np.nan, base=GRAM), [5, 6], "missing value .* row 3, column 1"),
    ],
)
def test_bad_gram_matrices(matrix, rows, message):
    with pytest.raises(ValueError, match=message):
        ts.compare(ts.Gram(matrix, range(5)), ts.Gram(matrix, rows))


def test_gram_matrices_must_be_the_same():
    with pytest.raises(ValueError, match="same Gram matrix"):
        ts.compare(ts.Gram(GRAM, [0, 1]), ts.Gram(GRAM + 1, [2, 3]))


def test_gram_refuses_a_grid_and_a_huge_matrix():
    with pytest.raises(ValueError, match="is a grid"):
        ts.gram(X, kernel=k.Gaussian())
    with pytest.raises(ValueError, match="past the limit"):
        ts.gram(np.zeros(100_000), kernel=k.Linear())
