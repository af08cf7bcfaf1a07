"""Level and power by seeded simulation. The long runs are in benches/calibration.py."""

import oracle
import pytest
import twosample as ts
from problems import samples as problems
from simulation import rejections


@pytest.mark.parametrize("kernels", [None, ts.kernels.Gaussian("median")], ids=["default", "one"])
@pytest.mark.parametrize("null", problems.NULLS)
def test_level(null, kernels):
    count = rejections(problems.NULLS[null], 2000, kernels=kernels, n_resamples=511)
    assert count <= oracle.most_rejections(2000)


@pytest.mark.parametrize(
    ("name", "power"), [("dependence", 0.9), ("sparse", 0.6), ("spread", 0.85)]
)
def test_power(name, power):
    assert rejections(problems.ALTERNATIVES[name], 200) >= oracle.fewest_rejections(200, power)
