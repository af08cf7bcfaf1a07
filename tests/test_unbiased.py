"""In each model the statistic's mean is ∬ K(x, x') g(x) g(x') for the difference g of the sides.

Here g(x) = 2x - 1 on [0, 1], for which the integral has a closed form.
"""

import numpy as np
import pytest
import twosample as ts
from scipy.special import erf
from twosample import kernels as k

H = 0.25
# g correlates with itself at lag t as 1/3 - t + 2t³/3, so each mean is 2 ∫₀¹ k(t) times that.
EDGE = np.exp(-1 / (2 * H**2))
MEANS = {
    k.Gaussian(H): 2
    * (
        H * np.sqrt(np.pi / 2) * erf(1 / (H * 2**0.5)) / 3
        - H**2 * (1 - EDGE)
        + 2 / 3 * H**2 * (2 * H**2 * (1 - EDGE) - EDGE)
    ),
    k.Haar(2, (0, 1)): (1 - 1 / 16) / 3,
    k.Convolution("uniform", H): 1 / 3 - H / 2 + H**3 / 6,
}


def samples(rng):
    return np.sqrt(rng.random(12)), rng.random(20), {}


def regressions(rng):
    xa, xb = rng.random(12), rng.random(20)
    a, b = (
        ts.Regression(xa, 2 * xa + rng.normal(0, 0.3, 12)),
        ts.Regression(xb, 1 + rng.normal(0, 0.3, 20)),
    )
    return a, b, {"method": ts.methods.Permutation(detrend=False)}


def processes(rng):
    a = ts.sample_poisson(lambda t: 2 * t, (0, 1), exposure=12, bound=2, rng=rng)
    return a, ts.sample_poisson(1, (0, 1), exposure=20, rng=rng), {}


@pytest.mark.parametrize("model", [samples, regressions, processes])
def test_the_statistic_is_unbiased(model, rng):
    def statistics():
        a, b, options = model(rng)
        return [
            row.statistic
            for row in ts.compare(a, b, kernels=list(MEANS), n_resamples=1, **options).kernels
        ]

    found = np.array([statistics() for _ in range(6000)])
    errors, means = found.std(axis=0) / np.sqrt(len(found)), np.array(list(MEANS.values()))
    assert (abs(found.mean(axis=0) - means) < 3.5 * errors).all()
    assert (errors < means / 25).all()
