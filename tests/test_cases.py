"""Small inputs that have broken other libraries, and published values."""

import numpy as np
import pytest
import twosample as ts
from twosample.kernels import Gaussian

LOW, HIGH = np.arange(4), np.arange(10, 14)


@pytest.mark.parametrize(
    ("x", "y", "statistic", "pvalue"),
    [
        (LOW, HIGH, 0.7004571807, 2 / 70),
        (LOW + 1.7e9, HIGH + 1.7e9, 0.7004571807, 2 / 70),
        ([0, 1], [0, 1], -0.3934693403, 1),
        ([0, 1], [5, 6, 7, 8, 9], 0.8919302649, 1 / 21),
        ([5, 6, 7, 8, 9], [0, 1], 0.8919302649, 1 / 21),
        *((np.roll([0, 0, 0, 0, 1], k), [0] * 5, 0, 1) for k in range(5)),
    ],
)
def test_known_answers(x, y, statistic, pvalue):
    result = ts.compare(x, y, kernels=Gaussian(1))
    assert result.statistic == pytest.approx(statistic, abs=1e-10)
    assert result.pvalue == pvalue


@pytest.mark.parametrize(
    ("mean", "n1", "n2", "published"),
    [
        (0, 100, 100, 0.00052755),
        (0, 100, 10, -0.03200193),
        (2, 100, 100, 0.43377622),
        (2, 10, 100, 0.62530767),
    ],
)
def test_values_published_by_frouros(mean, n1, n2, published):
    r = np.random.RandomState(31)
    result = ts.compare(r.normal(mean, 1, n1), r.normal(0, 1, n2), kernels=Gaussian(0.5))
    assert result.statistic == pytest.approx(published, abs=1e-8)


def test_pvalue_is_never_zero():
    x = np.arange(20)
    assert ts.compare(x, x + 100, kernels=Gaussian(1), n_resamples=99, rng=0).pvalue == 0.01


@pytest.mark.parametrize("unit", [100, 1e-6])
def test_default_kernels_have_no_unit(unit):
    assert ts.compare(LOW * unit, HIGH * unit).pvalue == ts.compare(LOW, HIGH).pvalue


def test_too_few_rows_are_pointed_out():
    result = ts.compare([0, 1, 2], [10, 11, 12], kernels=Gaussian(1))
    assert result.pvalue == 0.1
    assert "Too few rows" in str(result)
    assert "cannot reject" in str(result)


def test_median_ignores_zero_distances():
    assert ts.compare([0] * 8, [0, 0, 0, 1, 1], kernels=Gaussian("median")).pvalue == 165 / 1287


@pytest.mark.parametrize("rows", [4, 400])
def test_constant_data_do_not_differ(rows):
    assert ts.compare([3] * rows, [3] * rows).pvalue == 1


@pytest.mark.parametrize("dtype", ["u1", "i1", ">i4", "u8", "f2", "f4", "g", "O"])
def test_every_dtype_gives_the_same_statistic(dtype):
    x, y = np.array([[0, 1, 2, 3], [16, 32, 48, 64]], dtype)
    assert ts.compare(x, y, kernels=Gaussian(16)).statistic == pytest.approx(
        0.9227910449, abs=1e-10
    )


@pytest.mark.parametrize("rows", [34, 46_341])
def test_counts_do_not_overflow(rows, rng):
    x, y = rng.integers(2, size=rows), np.ones(rows)
    result = ts.compare(x, y, kernels=Gaussian(1), method="permutation", n_resamples=19, rng=0)
    zeros, gap = np.sum(x == 0), 2 * (1 - np.exp(-0.5))
    assert result.statistic == pytest.approx(
        gap * zeros * (zeros - 1) / (rows * (rows - 1)), abs=1e-11
    )
    assert (result.pvalue, result.enumerated) == (0.05, False)


def misaligned(x):
    copy = np.ndarray(x.shape, x.dtype, bytearray(x.nbytes + 1), offset=1)
    copy[:] = x
    return copy


@pytest.mark.parametrize(
    "layout",
    [
        np.asfortranarray,
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: x[::-1].copy()[::-1],
        lambda x: np.broadcast_to(x, x.shape),
        lambda x: x.astype(">f8"),
        misaligned,
        np.ma.masked_invalid,
        np.ndarray.tolist,
        ts.Sample,
    ],
)
def test_layout_does_not_matter(layout, rng):
    x, y = rng.normal(size=(2, 30, 3))
    assert ts.compare(x, layout(y), rng=0) == ts.compare(x, y, rng=0)


def test_a_vector_is_one_column(rng):
    x, y = rng.normal(size=5), rng.normal(size=6)
    assert ts.compare(x, y[:, None], rng=0) == ts.compare(x, y, rng=0)


def test_a_float32_copy_does_not_differ():
    x = np.array([0.1, 0.2] * 30)
    assert ts.compare(x, x.astype("f4"), rng=0).pvalue == 1
    assert ts.compare(x.astype("f4"), x, rng=0).pvalue == 1
