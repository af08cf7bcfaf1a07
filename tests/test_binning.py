"""Grids are summed on binned distances. Their statistics must stay close to the unrounded ones."""

import numpy as np
import pytest
import twosample as ts
from twosample import kernels as k

LAWS = {
    "normal": lambda rng, n: rng.normal(size=(n, 10)),
    "one column": lambda rng, n: rng.normal(size=n),
    "heavy tails": lambda rng, n: rng.standard_cauchy((n, 3)),
    "very heavy tails": lambda rng, n: rng.lognormal(0, 4, n),
    "outliers": lambda rng, n: (
        rng.normal(size=(n, 5)) * np.where(rng.random((n, 1)) < 0.01, 1e8, 1)
    ),
    "wide": lambda rng, n: rng.normal(size=(n, 768)),
    "wide, with unequal norms": lambda rng, n: (
        rng.normal(size=(n, 768)) * rng.uniform(1, 1.3, (n, 1))
    ),
    "wide, with a few twins": lambda rng, n: rng.normal(size=(100 * n, 100))[
        rng.integers(100 * n, size=n)
    ],
    "discrete": lambda rng, n: rng.integers(3, size=(n, 4)),
    "tight, distant clusters": lambda rng, n: (
        rng.normal(size=(n, 2)) + 1e4 * rng.integers(3, size=(n, 2))
    ),
}


def check(x, y, kernel, n_resamples=499):
    grid = ts.compare(x, y, kernels=kernel, n_resamples=n_resamples, rng=0)
    exact = ts.compare(
        x, y, kernels=grid.kernels[grid.driver].kernel, n_resamples=n_resamples, rng=0
    )
    spread = exact.null_distribution.std()
    assert np.corrcoef(grid.null_distribution, exact.null_distribution)[0, 1] >= 0.999
    assert np.std(grid.null_distribution - exact.null_distribution) < 0.05 * spread
    assert grid.statistic == pytest.approx(exact.statistic, abs=0.25 * spread, rel=0.05)


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize(
    "kernel", [k.Gaussian(), k.Laplace(), k.Matern(0.5), k.InverseMultiquadric()], ids=str
)
@pytest.mark.parametrize(("n1", "n2"), [(20, 20), (150, 150), (500, 70)])
def test_null_statistics_follow_the_unrounded_ones(law, kernel, n1, n2, rng):
    check(*np.split(LAWS[law](rng, n1 + n2), [n1]), kernel)


@pytest.mark.parametrize(("rows", "n_resamples"), [(70, 20_000), (2300, 600)])
def test_every_simd_level_and_batch_size(rows, n_resamples, rng, simd):
    check(*np.split(rng.random((rows, 2)), [rows // 3]), k.Gaussian(), n_resamples)


def test_poisson_marks(rng):
    a, b = (ts.PointProcess(rng.random(n), window=(0, 1), exposure=n) for n in (60, 300))
    check(a, b, k.Convolution("gaussian", None))


def test_ties_stay_exact(rng):
    z = rng.random(700) < 0.3
    expected = ts.compare(z[:300], z[300:], kernels=k.Linear(), rng=0).pvalue
    assert ts.compare(z[:300], z[300:], kernels=k.Gaussian(), rng=0).pvalue == expected
