from itertools import combinations

import numpy as np
import oracle
import pytest
import twosample as ts
from problems import faults, samples
from scipy import special, stats
from simulation import false_alarms, outcomes


def member(result, name):
    (row,) = (row for row in result.kernels if row.kernel == ts.kernels.Opaque(f"{name}()"))
    return row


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
    row = member(ts.compare(z[:5], z[5:]), "WorstColumn")
    assert row.statistic == pytest.approx(worst[0])
    assert row.pvalue == np.mean(worst >= worst[0] - 1e-9)


def test_the_means_are_students_t_under_all_the_splits(rng):
    z = rng.normal(size=(12, 3))
    splits = [np.isin(range(12), first) for first in combinations(range(12), 6)]
    worst = np.array([abs(stats.ttest_ind(z[s], z[~s]).statistic).max() for s in splits])
    assert member(ts.compare(z[:6], z[6:]), "Means").pvalue == np.mean(worst >= worst[0] - 1e-9)


def test_few_splits_are_rated_by_the_harmonic_mean_of_ranks(rng):
    """With ten splits no tail is fitted, and each split's own result gives its members' ranks."""
    z = rng.normal(size=(5, 2))
    splits = [np.isin(range(5), first) for first in combinations(range(5), 2)]
    results = [ts.compare(z[s], z[~s], rng=0) for s in splits]
    pvalues = np.array([result.pvalue for result in results])
    ratings = [sum(row.weight / row.pvalue for row in result.kernels) for result in results]
    assert stats.spearmanr(pvalues, ratings).statistic < -0.9
    assert sorted(pvalues) == pytest.approx(np.arange(1, 11) / 10)


def test_every_split_together_has_exactly_the_level(rng):
    z = np.c_[rng.normal(size=9), rng.integers(3, size=9)]
    splits = [np.isin(range(9), first) for first in combinations(range(9), 4)]
    pvalues = np.array([ts.compare(z[s], z[~s], rng=0).pvalue for s in splits])
    assert all(np.mean(pvalues <= level) <= level + 1e-12 for level in pvalues)
    assert pvalues.min() == 1 / len(splits)


def test_four_rows_a_side_can_reject(rng):
    assert ts.compare(rng.normal(size=4), rng.normal(9, size=4)).pvalue == 2 / 70


@pytest.mark.parametrize("method", ["permutation", "sketch"])
def test_overwhelming_evidence_has_no_floor(method, rng):
    x, y = rng.normal([[[0]], [[3]]], size=(2, 100, 1))
    result = ts.compare(x, y, alpha=1e-8, method=method, rng=0)
    assert result.reject
    assert 1 / special.comb(200, 100) < result.pvalue < 1e-12
    assert ts.compare(x, y, n_resamples=99, method=method, rng=0).pvalue < 1e-12


def test_only_a_plain_answer_stops_early(rng):
    x = rng.normal(size=(200, 3))
    alike, apart = (ts.compare(x, x + shift, rng=0) for shift in (0, 3))
    assert (alike.n_resamples, apart.n_resamples) == (511, 511)
    assert ts.compare(x, x + 0.2, rng=0).n_resamples == 1999
    assert ts.compare(x, x + 3, n_resamples=2500, rng=0).n_resamples == 2500
    assert ts.compare(x, x, kernels=ts.kernels.Gaussian(), rng=0).n_resamples == 3999


def test_the_level_holds_through_the_stages():
    oracle.assert_level(false_alarms(samples.shifted(0, 1, sizes=(20, 25), columns=2)))


def test_a_member_that_cannot_apply_takes_no_weight(rng):
    result = ts.compare(*rng.normal(size=(2, 200)), rng=0)
    names = {row.kernel.name for row in result.kernels[16:]}
    assert names == {"Radius()", "WorstColumn()", "Means()", "Spreads()", "Extremes()"}
    assert sum(row.weight for row in result.kernels) == pytest.approx(1)


@pytest.mark.parametrize("name", faults.PLAIN)
def test_each_fault_is_found_by_its_member(name):
    for seed in range(3):
        result = ts.compare(*faults.PLAIN[name](np.random.default_rng(seed)), rng=seed)
        assert result.reject
        assert member(result, name).pvalue < 0.005


@pytest.mark.parametrize("design", ["groups", "strata", "pairs"])
@pytest.mark.parametrize("name", ["Gaps", "Categories", "Values", "Extremes"])
def test_a_few_spoiled_cells_are_found_under_a_design(name, design, rng):
    a, b = faults.PLAIN[name](rng)
    labels = np.arange(len(a)) // 5
    if design == "groups":
        a, b = ts.Sample(a, groups=labels), ts.Sample(b, groups=-1 - labels)
    if design == "strata":
        a, b = (ts.Sample(side, strata=labels % 7) for side in (a, b))
    result = ts.compare(a, b, paired=design == "pairs", rng=0)
    assert result.reject
    assert member(result, name).pvalue < 0.005


@pytest.mark.parametrize("name", ["Gaps", "Categories", "Values", "Extremes"])
def test_the_sketch_finds_as_few_cells_among_many_rows(name, rng):
    result = ts.compare(*faults.PLAIN[name](rng, rows=30_000), rng=0)
    assert (result.method, result.reject) == ("sketch", True)
    assert member(result, name).reject


@pytest.mark.parametrize("design", [{}, {"paired": True}, {"method": "sketch"}])
def test_one_shifted_column_is_named_among_hundreds(design, rng):
    x, y = rng.normal(size=(2, 100, 768))
    y[:, 5] += 2
    columns = ts.compare(x, y, rng=0, **design).columns
    assert columns[5].pvalue < 1e-4
    assert sum(column.pvalue <= 0.001 for column in columns.values()) == 1


def test_columns_are_not_named_for_a_change_in_their_dependence():
    def names_any(rng):
        columns = ts.compare(*samples.uncoupled(rng, rows=150), rng=rng, workers=1).columns
        return any(column.pvalue <= 0.05 for column in columns.values())

    oracle.assert_level(outcomes(names_any))
