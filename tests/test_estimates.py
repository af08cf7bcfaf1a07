import numpy as np
import oracle
import pandas as pd
import pytest
import twosample as ts
from problems.effects import covered, covered_with_flags, true_mmd2
from scipy.spatial.distance import pdist
from simulation import outcomes
from twosample.kernels import Gaussian


@pytest.mark.parametrize("sizes", [(2, 3), (150, 40)])
def test_mmd_and_witness_match_brute_force(sizes, rng):
    z, points = rng.normal(size=(sum(sizes), 2)) * [1, 50], rng.normal(size=(130, 2))
    x, y = np.split(z, sizes[:1])
    default = Gaussian(np.median(pdist(z / z.std(axis=0))) * z.std(axis=0))
    for given, meant in [(None, default), (Gaussian(2), Gaussian(2))]:
        assert ts.mmd(x, y, kernel=given).statistic == pytest.approx(
            oracle.mmd2(oracle.gram(meant, z), range(len(x)))
        )
        expected = oracle.gram(meant, points, x).mean(axis=1) - oracle.gram(meant, points, y).mean(
            axis=1
        )
        assert ts.witness(x, y, points, kernel=given) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("shift", "columns"), [(0, 1), (0.3, 1), (0.6, 1), (1, 1), (2, 1), (0.5, 5), (1.5, 5)]
)
def test_coverage(shift, columns):
    oracle.assert_level(not holds for holds in outcomes(covered(shift, columns)))


@pytest.mark.parametrize("sizes", [(25, 300), (300, 25)])
def test_coverage_when_a_small_side_lacks_a_rare_value(sizes):
    oracle.assert_level(not holds for holds in outcomes(covered_with_flags(sizes, (0.04, 0.04))))


@pytest.mark.parametrize("sizes", [(60_000, 45_001), (300, 200_000)])
def test_large_samples_are_estimated_in_parts(sizes, rng):
    x, y = (np.sort(rng.normal(mean, size=n)) for mean, n in zip((0, 0.5), sizes, strict=True))
    estimate = ts.mmd(x, y, kernel=Gaussian(1))
    assert (
        abs(estimate.statistic - true_mmd2(0.5, 1, 1))
        < 3.5 * estimate.standard_error
        < 1.2 / min(sizes) ** 0.5
    )


def test_more_reference_rows_do_not_widen_the_interval(rng):
    reference = rng.normal(size=200_000)
    for batch in rng.normal(size=(8, 100)):
        few, many = (
            np.ptp(ts.mmd(x, batch).confidence_interval) for x in (reference[:5000], reference)
        )
        assert many < 2 * few


def test_witness_finds_the_new_category(rng):
    a, b = (
        pd.DataFrame({"x": rng.normal(size=99), "kind": rng.choice(list(kinds), 99)})
        for kinds in ("pq", "pqr")
    )
    assert set(b.kind[ts.witness(a, b, b[["kind", "x"]]).argsort()[:10]]) == {"r"}


def test_bad_input():
    with pytest.raises(ValueError, match="needs one kernel"):
        ts.mmd([1, 2], [3, 4], kernel=Gaussian())
    with pytest.raises(ValueError, match="confidence_level must lie"):
        ts.mmd([1, 2], [3, 4], confidence_level=95)
    with pytest.raises(ValueError, match="points has 2"):
        ts.witness([1, 2], [3, 4], [[1, 2]])


def test_a_sample_against_itself_has_a_small_interval(rng):
    for x in rng.normal(size=(20, 30, 4)):
        assert ts.mmd(x, x).confidence_interval[1] < 0.1


def test_the_points_of_a_witness_do_not_round_the_samples(rng):
    x, y, at = 1.7e9 + rng.normal(size=30), 1.7e9 + 1 + rng.normal(size=30), np.array([1.7e9])
    assert ts.witness(x, y, at.astype("f4")) == ts.witness(x, y, at) > 0.1


def test_an_error_too_small_to_square_is_not_reported_as_zero(rng):
    with pytest.raises(ValueError, match="too small to square"):
        ts.mmd(*rng.normal(size=(2, 30)) * 1e-100, kernel=ts.kernels.Linear())
