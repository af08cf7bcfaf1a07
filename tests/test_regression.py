import numpy as np
import oracle
import pandas as pd
import pytest
import twosample as ts
from problems import regression as problems
from simulation import false_alarms, rejections
from twosample import Regression
from twosample import kernels as k

LITERAL = ts.methods.Permutation(detrend=False)
KERNELS = [
    k.Gaussian(0.3),
    k.Haar(1, (0, 1)),
    k.Fourier(1, (0, 1)),
    k.Convolution("epanechnikov", 0.5),
    k.Linear(),
]


def sides(x, y, n1):
    return Regression(x[:n1], y[:n1]), Regression(x[n1:], y[n1:])


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
@pytest.mark.parametrize("rows", [10, 400])
def test_the_literal_statistic_matches_brute_force(kernel, rows, rng):
    x, y = rng.random((rows, 2)), rng.normal(1, size=rows)
    matrix = np.outer(y, y) * oracle.gram(kernel, x)
    result = ts.compare(*sides(x, y, 4), kernels=kernel, method=LITERAL, rng=0)
    assert result.statistic == pytest.approx(oracle.mmd2(matrix, range(4)), abs=1e-11)
    if result.enumerated:
        null = oracle.enumerated(matrix, 4)
        assert result.pvalue == np.mean(null >= null[0] - 1e-13)


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
def test_wild_forms_are_the_same_through_features_and_through_pairs(kernel, rng):
    data = sides(rng.random((300, 2)), rng.normal(size=300), 140)
    built_in, by_pairs = (
        ts.compare(*data, kernels=given, n_resamples=199, rng=0)
        for given in (kernel, lambda a, b: oracle.gram(kernel, a, b))
    )
    assert built_in.null_distribution == pytest.approx(by_pairs.null_distribution, abs=1e-11)
    assert (built_in.pvalue, built_in.method) == (by_pairs.pvalue, "wild")


@pytest.mark.parametrize("method", ["wild", "permutation"])
def test_units_offsets_and_workers_change_nothing(method, rng):
    x, y = rng.random((200, 2)), rng.normal(size=200)
    plain = ts.compare(*sides(x, y, 90), method=method, rng=0, workers=1)
    assert ts.compare(*sides(x, y, 90), method=method, rng=0, workers=3) == plain
    for other_x, other_y in [(x * [1e3, 1e-3] + 7, 1e4 * y + 1e7), (x[:, ::-1], y * 1e-200)]:
        assert ts.compare(*sides(other_x, other_y, 90), method=method, rng=0).pvalue == plain.pvalue


def test_detrending_ignores_the_order_of_the_rows(rng):
    x, y = rng.integers(30, size=(300, 3)), rng.normal(size=300)
    a, b = sides(x, y + np.sin(x[:, 0] * x[:, 1] / 200), 100)
    forward, backward = (ts.compare(*pair, method="permutation") for pair in ((a, b), (b, a)))
    assert [row.statistic for row in forward.kernels] == pytest.approx(
        [row.statistic for row in backward.kernels]
    )


@pytest.mark.parametrize("method", ["wild", "permutation"])
def test_constants_do_no_harm(method, rng):
    assert ts.compare(*sides(rng.random(60), np.full(60, 0.1), 25), method=method).pvalue == 1
    offset = rng.normal(size=60) + 2 * (np.arange(60) < 25)
    assert ts.compare(*sides(np.ones(60), offset, 25), method=method, rng=0).reject


def test_inputs_that_do_not_overlap_are_pointed_out():
    x = np.arange(100)
    assert "The inputs overlap too little" in str(ts.compare(*sides(x, x > 49, 50)))


@pytest.mark.parametrize(
    ("null", "level"),
    [
        ("sine, 30 + 120 rows, other design and noise", 0.05),
        ("nearly noiseless sine, shifted designs", 0.05),
        ("step where designs just overlap", 0.05),
        # The level is approximate, and docs/calibration.md measures this one above 0.05.
        ("8 rows with fivefold noise, 80 without", 0.052),
        ("magnitudes, 5 inputs of spread 1 and 1.5", 0.05),
    ],
)
def test_level_of_the_wild_bootstrap(null, level):
    oracle.assert_level(false_alarms(problems.NULLS[null], n_resamples=199), level)


@pytest.mark.parametrize("method", ["permutation", LITERAL])
def test_level_of_permutation(method):
    oracle.assert_level(false_alarms(problems.curves(), method=method, n_resamples=199))


def test_power():
    assert rejections(problems.curves(0.55), 300, n_resamples=499) >= oracle.fewest_rejections(
        300, 0.5
    )


@pytest.mark.parametrize(
    "null",
    [
        pytest.param(problems.lognormal_noise((50, 50), spread=1), id="skewed noise"),
        pytest.param(problems.noisy_groups((4, 20), size=4), id="few noisy groups"),
        pytest.param(problems.small_strata(12, (1, 1), 3, noise=(3, 1)), id="groups in strata"),
    ],
)
def test_level_in_hard_cases(null):
    oracle.assert_level(false_alarms(null, n_resamples=199))


@pytest.mark.parametrize(
    "null",
    [
        pytest.param(problems.calendar(300, whole_days=False), id="a cycle"),
        pytest.param(problems.holidays(300, days=150), id="repeated inputs"),
        pytest.param(problems.shops(100, (60,), lean=0.7), id="categories"),
        pytest.param(problems.shops(100, (40, 40), lean=0.5), id="crossed categories"),
        pytest.param(
            problems.pair(
                lambda x: 3 * x[:, 0] * x[:, 1],
                problems.normal(12),
                problems.correlated(12, 2, 0.9),
                (100, 100),
            ),
            id="a product",
        ),
    ],
)
def test_what_the_smoother_misses_is_not_taken_for_a_difference(null):
    # These few runs catch the gross bias of a missed term, and do not measure the level.
    assert rejections(null, 20, n_resamples=199) <= oracle.most_rejections(20)


@pytest.mark.parametrize("count", [20, 100, 101, 1000])
@pytest.mark.parametrize("paired", [False, True])
def test_any_number_of_strata_or_pairs_have_their_own_levels(count, paired, rng):
    a, b, options = problems.small_strata(count, offset=1.5, paired=paired)(rng)
    assert ts.compare(a, b, n_resamples=199, rng=0, **options).reject
    if not paired:
        assert ts.compare(a, b, method="permutation", n_resamples=199, rng=0).reject


def test_a_jump_does_not_hide_an_offset(rng):
    x = rng.random(100)
    y = 50 * (x > 0.37) + rng.normal(size=100) + (np.arange(100) < 50)
    assert ts.compare(*sides(x, y, 50), n_resamples=199, rng=0).reject


def test_few_rows_show_another_slope():
    slopes = problems.ALTERNATIVES["slopes 2 and 4, 10 + 10 rows"]
    assert rejections(slopes, 300, n_resamples=499) >= oracle.fewest_rejections(300, 0.5)


def test_levels_depend_on_neither_names_nor_order(rng):
    a, b = problems.shops(100, (40, 30), lean=0.5)(rng)
    renamed = (
        Regression(side.x.map(lambda v: v[::-1] + "!" if isinstance(v, str) else v)[::-1], y[::-1])
        for side in (a, b)
        for y in [np.asarray(side.y)]
    )
    plain, other = (ts.compare(*pair, n_resamples=19, rng=0) for pair in ((a, b), renamed))
    assert [row.statistic for row in other.kernels] == pytest.approx(
        [row.statistic for row in plain.kernels], rel=1e-4
    )


def test_levels_that_explain_everything_leave_nothing_to_reject(rng):
    x, stratum = rng.random(120), np.arange(120) % 30
    y = rng.normal(size=30)[stratum]
    exact = (Regression(x[k], y[k], strata=stratum[k]) for k in np.split(np.arange(120), [40]))
    assert ts.compare(*exact, n_resamples=199, rng=0).pvalue == 1
    apart = pd.DataFrame({"shop": (np.arange(120) // 2).astype(str)})
    assert ts.compare(*sides(apart, x, 60), n_resamples=199, rng=0).pvalue == 1


GOOD = Regression([1, 2, 3], [1, 2, 3])


@pytest.mark.parametrize(
    ("other", "options", "message"),
    [
        (Regression([1, 2, 3], [1, 2]), {}, "x has 3 rows but y has 2"),
        (Regression(np.ones((3, 2)), [1, 2, 3]), {}, "has 1 column.* has 2"),
        (Regression([1, 2, 3], np.ones((3, 2))), {}, "must have one column"),
        (Regression([1, np.inf], [1, 2]), {}, r"x of the second .* infinite value at row 1"),
        (Regression([1, 2], [1, np.nan]), {}, r"y of the second .* missing value .* row 1"),
        (Regression([1], [1]), {}, "1 row"),
        (Regression(*np.zeros((2, 10**6))), {}, "past the limit"),
        ([1, 2, 3], {}, "cannot compare Regression with Sample"),
        (GOOD, {"method": "relabel"}, 'method "wild" or "permutation"'),
        (GOOD, {"n_resamples": np.inf}, "cannot be enumerated"),
    ],
)
def test_bad_input(other, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ts.compare(GOOD, other, **options)


def test_sides_that_many_inputs_part_by_chance_are_still_compared():
    offset = problems.pair(lambda x: 0, *[problems.normal(30)] * 2, (25, 25), extra=lambda x: 3)
    assert rejections(offset, 40, n_resamples=299) >= 28


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
def test_y_may_be_a_numbered_column(container, rng):
    a, b = rng.normal(size=(2, 30, 3))
    named = ts.compare(*(ts.Regression(container(z), 2) for z in (a, b)), rng=0)
    apart = ts.compare(*(ts.Regression(z[:, :2], z[:, 2]) for z in (a, b)), rng=0)
    assert (named.pvalue, named.statistic) == (apart.pvalue, apart.statistic)
