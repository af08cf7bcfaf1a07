"""Level and power by seeded simulation. The long runs are in benches/calibration.py."""

import numpy as np
import oracle
import pytest
import twosample as ts

NULLS = {
    "equal sizes": lambda rng: np.split(rng.normal(size=(40, 3)), [20]),
    "very unequal sizes": lambda rng: np.split(rng.normal(size=(104, 3)), [4]),
    "heavy tails": lambda rng: np.split(rng.standard_cauchy((50, 3)), [20]),
    "binary": lambda rng: np.split(rng.random((50, 2)) < 0.2, [20]),
    "sorted": lambda rng: (np.sort(rng.normal(size=30)), np.sort(rng.normal(size=20))),
}


def rejections(draw, runs, **options):
    rng = np.random.default_rng(0)
    return sum(ts.compare(*draw(rng), rng=rng, **options).reject for _ in range(runs))


@pytest.mark.parametrize("kernels", [None, ts.kernels.Gaussian("median")], ids=["default", "one"])
@pytest.mark.parametrize("null", NULLS)
def test_level(null, kernels):
    assert rejections(
        NULLS[null], 2000, kernels=kernels, n_resamples=499
    ) <= oracle.most_rejections(2000)


def test_power_against_dependence_between_columns():
    def draw(rng):
        x, y = rng.normal(size=(2, 100, 5))
        return x, 0.55**0.5 * y + 0.45**0.5 * rng.normal(size=(100, 1))

    assert rejections(draw, 200) >= oracle.fewest_rejections(200, 0.9)
