from itertools import combinations, product

import numpy as np
import oracle
import pytest
import twosample as ts
from problems import dependent as problems
from problems import studies
from simulation import false_alarms, rejections
from twosample import Sample
from twosample.kernels import Gaussian, Haar, Linear

KERNEL = Gaussian(1)


def assert_matches(result, matrix, splits):
    null = np.array([oracle.mmd2(matrix, first) for first in splits])
    assert result.enumerated
    assert np.sort(result.null_distribution) == pytest.approx(np.sort(null), abs=1e-12)
    assert result.pvalue == np.mean(null >= null[0] - 1e-13)


@pytest.mark.parametrize("kernel", [KERNEL, Linear(), Haar(1, domain=(-4, 4))])
def test_strata_match_brute_force(kernel, rng):
    z, strata = rng.normal(size=11), np.array(list("uvuwvuuvvux"))
    z -= np.median(z)
    rows = {name: np.flatnonzero(strata == name) for name in "uvwx"}
    splits = product(*(combinations(own, np.sum(own < 6)) for own in rows.values()))
    result = ts.compare(
        Sample(z[:6], strata=strata[:6]), Sample(z[6:], strata=strata[6:]), kernels=kernel
    )
    # The published marks, less their means in each stratum.
    offset = 1 / (6 * 5 * 9)
    high, low = np.sqrt(1 / 30 - offset), -np.sqrt(1 / 20 - offset)
    shares = np.array([np.mean(rows[name] < 6) for name in strata])
    first = np.array([np.isin(range(11), sum(split, ())) for split in splits])
    marks = np.where(first, high, low) - (high - low) * (shares - 6 / 11)
    matrix = oracle.gram(kernel, z) * (1 - np.eye(11))
    null = np.einsum("bi,ij,bj->b", marks, matrix, marks) + offset * matrix.sum()
    assert np.sort(result.null_distribution) == pytest.approx(np.sort(null), abs=1e-12)
    assert result.pvalue == np.mean(null >= null[0] - 1e-12)


def test_a_binned_grid_is_centred_within_strata_as_its_kernels_are(rng):
    a, b, *_ = problems.stratified(0.5)(rng)
    binned = ts.compare(a, b, kernels=Gaussian(), rng=0).kernels
    plain = ts.compare(a, b, kernels=[row.kernel for row in binned], rng=0).kernels
    for one, other in zip(binned, plain, strict=True):
        assert one.statistic == pytest.approx(other.statistic, abs=0.05 * other.critical_value)


def test_pairs_match_brute_force(rng):
    z = rng.normal(size=14)
    splits = [np.arange(7) + swaps for swaps in product([0, 7], repeat=7)]
    assert_matches(
        ts.compare(z[:7], z[7:], paired=True, kernels=KERNEL), oracle.gram(KERNEL, z), splits
    )


def test_groups_match_brute_force_in_any_row_order(rng):
    labels = np.r_[
        rng.permutation(np.repeat(range(4), 40)), rng.permutation(np.repeat(range(4, 9), 40))
    ]
    z, mean = rng.normal(size=(360, 2)), np.eye(9)[labels] / 40
    result = ts.compare(
        Sample(z[:160], groups=labels[:160]), Sample(z[160:], groups=labels[160:]), kernels=KERNEL
    )
    assert_matches(result, mean.T @ oracle.gram(KERNEL, z) @ mean, combinations(range(9), 4))
    assert "4 and 5 groups" in str(result)


def test_unequal_groups_must_also_differ_as_rows(rng):
    """The fewer groups are the larger, so permuting them is the only other test."""
    labels = np.repeat(range(7), [1, 1, 1, 1, 3, 3, 3])
    mean = np.eye(7)[labels] / np.bincount(labels)
    raised = 0
    for z in rng.normal(size=(20, 13)) + 1.5 * (labels < 4):
        matrix = oracle.gram(KERNEL, z)
        nulls = oracle.enumerated(mean.T @ matrix @ mean, 4), oracle.enumerated(matrix, 4)
        groups, rows = (np.mean(null >= null[0] - 1e-13) for null in nulls)
        a, b = Sample(z[:4], groups=labels[:4]), Sample(z[4:], groups=labels[4:])
        result = ts.compare(a, b, kernels=KERNEL)
        guarded = np.clip(rows, groups, groups ** (1 / 3)) if groups <= 0.2 else groups
        assert result.pvalue == pytest.approx(guarded)
        raised += guarded > groups
    assert raised


def test_a_lost_row_hardly_moves_the_pvalue(rng):
    """Each group has a steep trend, so a test of the rows alone would see nothing."""
    labels = np.repeat(range(12), 6)
    x, y = rng.normal(size=(2, 72)) + 30 * (np.arange(72) % 6 == 0) + [[0], [3]]
    other = Sample(y, groups=labels + 12)
    assert ts.compare(Sample(x[:-1], groups=labels[:-1]), other, rng=0).pvalue < 0.01


@pytest.mark.parametrize(
    ("sides", "exact"),
    [
        (problems.grouped([3] * 8, [3] * 9), True),
        (problems.stratified(), True),
        (problems.paired(repeats=2), True),
        (problems.grouped([3] * 8, [3] * 8 + [2]), False),
        (problems.visits([1] * 9, [4] * 9, 0.3, paired=True), False),
        (studies.series(studies.autoregression(0), rows=(50, 50)), False),
    ],
)
def test_the_summary_says_when_the_level_is_approximate(sides, exact, rng):
    a, b, *options = sides(rng)
    assert ("approximate level" not in str(ts.compare(a, b, **dict(*options)))) == exact


def test_an_effect_is_measured_within_strata(rng):
    hard = [np.arange(2000) < count for count in (1600, 400)]
    sides = [{"x": 5 * own + rng.normal(size=2000), "kind": own.astype(str)} for own in hard]
    within = ts.compare(*(Sample(s, strata=own) for s, own in zip(sides, hard, strict=True)), rng=0)
    assert within.columns["x"].effect < 0.07
    assert within.columns["kind"].effect == pytest.approx(0, abs=1e-12)
    assert ts.compare(*sides, rng=0).columns["x"].effect > 0.55


def test_a_kernel_within_strata_means_the_same_when_passed_back(rng):
    a, b, *_ = problems.stratified(0.6)(rng)
    row = ts.compare(a, b, rng=0).kernels[7]
    assert row.scaling == "within"
    assert ts.compare(a, b, kernels=row.kernel).statistic == pytest.approx(row.statistic, rel=0.05)


@pytest.mark.parametrize(
    "series",
    [
        studies.series(studies.autoregression(0.8, 1), rows=(150, 150)),
        studies.series(studies.autoregression(0.8, 1), rows=(150, 150), paired=True),
        studies.series(studies.regimes, rows=(200, 200)),
    ],
)
def test_level_of_series(series):
    oracle.assert_level(false_alarms(series, n_resamples=99))


def test_a_shifted_series_is_found_and_measured_on_all_its_rows(rng):
    a, b, _ = studies.series(studies.autoregression(0.7), rows=(600, 800), shift=1.2)(rng)
    result = ts.compare(a, b, rng=0)
    assert result.reject
    assert "blocks" in str(result)
    assert result.columns[0].effect == ts.compare(a.data, b.data).columns[0].effect


def test_separate_series_are_strata(rng):
    sensor = np.repeat([0, 1, 2], 200)
    x, y = studies.autoregression(0.5, 2)(rng, 600).T + 50 * sensor
    a, b = (Sample(side, strata=sensor, serial=True) for side in (x, y + 1))
    assert ts.compare(a, b, rng=0).reject


@pytest.mark.parametrize("rows", [2, 3, 5, 11, 40])
@pytest.mark.parametrize("paired", [False, True])
def test_short_series_and_trends_get_an_answer(rows, paired):
    for x in (np.arange(rows), np.zeros(rows), np.arange(rows).astype(str)):
        a, b = Sample(x, serial=True), Sample(x[::-1], serial=True)
        assert not ts.compare(a, b, paired=paired, rng=0).reject


@pytest.mark.parametrize("paired", [False, True])
def test_a_clock_among_the_columns_is_named(paired, rng):
    a, b = ({"hour": np.arange(99) // 2 + k, "x": rng.normal(k, size=99)} for k in (0, 50))
    with pytest.raises(ValueError, match="column 'hour' only rises"):
        ts.compare(Sample(a, serial=True), Sample(b, serial=True), paired=paired)
    a, b = (Sample(side, serial=True, exclude="hour") for side in (a, b))
    assert ts.compare(a, b, paired=paired, rng=0).reject


def test_short_strata_of_a_series_take_part(rng):
    strata = np.repeat(range(31), [200, 1, *[8] * 29])
    x, y = rng.normal(size=(2, len(strata)))
    a, b = (Sample(z, strata=strata, serial=True) for z in (x + 3 * (strata > 0), y))
    assert ts.compare(a, b, rng=0).reject


def test_a_step_in_one_side_is_no_memory(rng):
    x, y = rng.normal(size=(2, 600))
    y += np.where(np.arange(600) < 300, 3, 9)
    assert ts.compare(Sample(x, serial=True), Sample(y, serial=True), rng=0).reject


@pytest.mark.parametrize("rows", [300, 15_000])
def test_a_rejection_points_to_serial_if_neighbours_are_alike(rows, rng):
    x, y = studies.autoregression(0.9, 2)(rng, rows).T + np.array([[0], [1.5]])
    in_order, shuffled = ts.compare(x, y, rng=0), ts.compare(*rng.permuted([x, y], axis=1), rng=0)
    assert "`serial` and `groups`" in str(in_order)
    assert shuffled.reject
    assert "serial" not in str(shuffled)
    assert "serial" not in str(ts.compare(x, x, rng=0))


def test_drawn_permutations_stay_within_strata():
    # Each stratum is constant, so only a permutation across strata could change the statistic.
    a, b = np.repeat(range(4), [70, 3, 1, 60]), np.repeat(range(5), [5, 100, 1, 60, 9])
    result = ts.compare(Sample(a, strata=a), Sample(b, strata=b), kernels=KERNEL)
    assert (result.pvalue, result.enumerated) == (1, False)
    assert np.ptp(result.null_distribution) == 0


@pytest.mark.parametrize("null", problems.NULLS)
def test_level(null):
    oracle.assert_level(false_alarms(problems.NULLS[null], n_resamples=99))


@pytest.mark.parametrize("name", [name for name in problems.ALTERNATIVES if "input" not in name])
def test_power(name):
    assert rejections(problems.ALTERNATIVES[name], 60, n_resamples=399) >= oracle.fewest_rejections(
        60, 0.5
    )


X, FIVE = np.arange(10.0), np.repeat(range(5), 2)


@pytest.mark.parametrize(
    ("a", "b", "paired", "message"),
    [
        (Sample(X, groups=FIVE), Sample(X, groups=FIVE), False, "on both sides.*paired=True"),
        (Sample(X, groups=FIVE), Sample(X, groups=FIVE + 1), True, "same group labels.*4 match"),
        (X, X[:9], True, "same number of rows"),
        (Sample(X, groups=FIVE[:9]), X, False, "10 rows, but 9 labels in groups"),
        (Sample(X, groups=[7] * 10), X, False, "1 group"),
        (Sample(X, groups=[None, *FIVE[1:]]), X, False, "missing label at row 0"),
        (Sample(X, strata=FIVE), X, False, "only one side has strata"),
        (
            Sample(X, strata=FIVE),
            Sample(X, strata=FIVE + 5),
            False,
            "no stratum has rows from both",
        ),
        (
            Sample(X, groups=FIVE, strata=X % 2),
            Sample(X, strata=X % 2),
            False,
            "spans several strata",
        ),
        (Sample(X, serial=True), Sample(X, groups=FIVE), False, "serial and the other has groups"),
        (*[Sample(X, strata=X % 2, serial=True)] * 2, False, "strata take turns"),
        (Sample(X, serial=True), ts.CredalSet([X]), False, "needs independent rows"),
        (X, ts.CredalSet([X]), True, "paired applies to samples and regressions"),
        (Sample(X, groups=FIVE), ts.CredalSet([X]), False, "needs independent rows"),
    ],
)
def test_bad_input(a, b, paired, message):
    with pytest.raises(ValueError, match=message):
        ts.compare(a, b, paired=paired)
