from itertools import combinations

import numpy as np
import pytest
import twosample as ts


@pytest.mark.parametrize("rows", [30, 400])
@pytest.mark.parametrize("discrete", [False, True])
def test_units_offsets_and_column_order_change_nothing(rows, discrete, rng):
    z = rng.integers(4, size=(rows, 3)) if discrete else rng.standard_t(3, (rows, 3))
    other = (z * [1e-9, 3, 7e12] + [0, 1024, -1e13])[:, ::-1]
    plain, moved = (ts.compare(*np.split(data, [rows // 3]), rng=0) for data in (z, other))
    assert [row.pvalue for row in moved.kernels] == [row.pvalue for row in plain.kernels]
    assert moved.pvalue == plain.pvalue


def test_kernels_do_not_depend_on_the_labels_or_the_order(rng):
    z = rng.normal(size=(500, 3))
    first, second = (ts.compare(*np.split(rng.permutation(z), [n]), rng=n) for n in (100, 250))
    for one, other in zip(first.kernels[:16], second.kernels, strict=False):
        assert one.kernel.bandwidth == pytest.approx(other.kernel.bandwidth)


def test_the_column_test_matches_brute_force(rng, simd):
    z = np.c_[rng.normal(size=11), rng.integers(3, size=11)]

    def anderson_darling(column, first):
        values, sizes = np.unique(column, return_counts=True)
        below = np.cumsum(sizes)[:-1]
        gaps = (
            np.array([np.sum(column[list(first)] <= value) for value in values[:-1]])
            - below * 5 / 11
        )
        return np.sum(gaps**2 * (sizes[:-1] + sizes[1:]) / (below * (11 - below)))

    table = np.array(
        [
            [anderson_darling(column, first) for first in combinations(range(11), 5)]
            for column in z.T
        ]
    )
    table -= table.mean(axis=1, keepdims=True)
    worst = (table / np.cbrt(np.mean(abs(table) ** 3, axis=1, keepdims=True))).max(axis=0)
    row = ts.compare(z[:5], z[5:]).kernels[-1]
    assert row.statistic == pytest.approx(worst[0])
    assert row.pvalue == np.mean(worst >= worst[0] - 1e-9)
