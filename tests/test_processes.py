from fractions import Fraction
from itertools import count, islice, product

import numpy as np
import oracle
import pytest
import twosample as ts
from problems import processes as problems
from scipy import stats
from simulation import false_alarms, rejections
from twosample import kernels as k

KERNELS = [
    k.Gaussian(0.3),
    k.Haar(2, (0, 1)),
    k.Fourier(2, (0, 1)),
    k.Convolution("triangular", 0.4),
    k.Linear(),
]


def process(points, exposure=1, window=(0, 1)):
    return ts.PointProcess(points, window=window, exposure=exposure)


def form(matrix, marks):
    return sum(matrix[i, j] * marks[i] * marks[j] for i, j in np.ndindex(matrix.shape) if i != j)


@pytest.mark.parametrize("exposures", [(1, 1), (2, 5)])
@pytest.mark.parametrize("n1", [0, 2, 6])
def test_enumeration_matches_exact_fractions(exposures, n1, rng):
    z, (t1, t2) = rng.integers(9, size=7) / 8, exposures
    observed = (True,) * n1 + (False,) * (7 - n1)
    labels = [observed, *(row for row in product([True, False], repeat=7) if row != observed)]
    masses = [Fraction(t1 ** sum(row) * t2 ** (7 - sum(row)), (t1 + t2) ** 7) for row in labels]
    matrices = [oracle.gram(kernel, z) for kernel in KERNELS]
    table = np.array(
        [[form(m, np.where(row, 1 / t1, -1 / t2)) for row in labels] for m in matrices]
    )
    weights = [1, 2, 1, 3, 1]
    pvalue, u_alpha, each = oracle.aggregate(
        table, [1e-12 * m.max() for m in matrices], weights, 0.1, masses
    )

    result = ts.compare(
        process(z[:n1], t1), process(z[n1:], t2), kernels=KERNELS, kernel_weights=weights, alpha=0.1
    )
    assert (result.enumerated, result.n_resamples, result.method) == (True, 128, "relabel")
    assert [row.statistic for row in result.kernels] == pytest.approx(table[:, 0], abs=1e-12)
    assert [row.pvalue for row in result.kernels] == pytest.approx(each, rel=1e-12)
    assert (result.pvalue, result.u_alpha) == pytest.approx((pvalue, u_alpha), rel=1e-12)


def test_drawn_marks_have_the_right_law(rng):
    # Under a constant kernel the statistic is a known function of the first side's size.
    a, b = process(rng.random(100), 1), process(rng.random(300), 7)
    sizes = np.arange(401)
    values = (sizes - (400 - sizes) / 7) ** 2 - sizes - (400 - sizes) / 49
    for kernel in (k.Haar(0), k.Gaussian(1e9)):
        null = ts.compare(a, b, kernels=kernel, rng=0).null_distribution
        drawn = abs(null[:, None] - values).argmin(axis=1)
        assert null == pytest.approx(values[drawn], abs=1e-6)
        below = stats.binom.pmf(sizes, 400, 1 / 8)[values < 0].sum()
        assert stats.binomtest(np.sum(values[drawn] < 0), len(null), below).pvalue > 1e-3


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
@pytest.mark.parametrize(("trials", "rate"), [(9, 50), (300, 2)])
def test_trials_are_the_units_of_an_mmd(kernel, trials, rate, rng):
    events = [rng.random(n) for n in rng.poisson(rate, trials) * (rng.random(trials) < 0.8)]
    member = np.repeat(np.eye(trials), list(map(len, events)), axis=0)
    matrix = member.T @ oracle.gram(kernel, np.concatenate(events)) @ member
    a, b = (ts.PointProcess.from_trials(side, window=(0, 1)) for side in (events[:4], events[4:]))
    result = ts.compare(a, b, kernels=kernel, rng=0)
    expected = ts.compare(ts.Gram(matrix, range(4)), ts.Gram(matrix, range(4, trials)), rng=0)
    assert result.statistic == pytest.approx(
        oracle.mmd2(matrix, range(4)), abs=1e-11 * matrix.max()
    )
    assert result.pvalue == expected.pvalue


@pytest.mark.parametrize("kernels", [None, k.Gaussian(1), k.Gaussian("median"), k.Haar(0)])
def test_empty_processes(kernels):
    six, none = process(np.linspace(0.2, 0.7, 6)), process([])
    assert ts.compare(six, none, kernels=kernels).pvalue == 2 / 64
    assert ts.compare(none, none, kernels=kernels).pvalue == 1
    assert ts.compare(six, none, kernels=kernels, hypothesis="proportionality").pvalue == 1
    empty_trials = ts.PointProcess.from_trials([[], []], window=[(0, 1), (0, 2)])
    assert ts.compare(empty_trials, empty_trials, kernels=kernels).pvalue == 1


@pytest.mark.parametrize("size", [4, 200])
def test_only_the_ratio_of_exposures_matters(size, rng):
    x, y = rng.random(size), rng.random(2 * size)
    plain, in_seconds = (ts.compare(process(x, t), process(y, 3 * t), rng=0) for t in (1, 604_800))
    assert in_seconds.pvalue == pytest.approx(plain.pvalue, rel=1e-12)


def test_proportionality_is_the_two_sample_test(rng):
    x, y = rng.random((30, 2)), rng.random((90, 2))
    a, b = (process(z, window=[(0, 1), (0, 1)]) for z in (x, y))
    assert (
        ts.compare(a, b, hypothesis="proportionality", rng=0).pvalue
        == ts.compare(x, y, rng=0).pvalue
    )
    assert ts.compare(a, b, rng=0).reject


def test_nested_haar_family_uses_the_window(rng):
    kernels, weights = k.nested_haar(3)
    result = ts.compare(
        process(rng.random(9), window=(0, 2)),
        process([], window=(0, 2)),
        kernels=kernels,
        kernel_weights=weights,
    )
    assert [row.kernel for row in result.kernels] == [k.Haar(level, (0, 2)) for level in range(4)]
    assert weights == pytest.approx([1, 1 / 4, 1 / 9, 1 / 16])


@pytest.mark.parametrize("null", problems.NULLS)
def test_level(null):
    oracle.assert_level(false_alarms(problems.NULLS[null], n_resamples=399))


def test_power_against_a_change_of_rate():
    assert rejections(problems.poisson(100, 140), 400) >= oracle.fewest_rejections(400, 0.55)


def test_sampler_count_and_shape(rng):
    window = [(0, 2), (1, 2)]
    draws = [
        ts.sample_poisson(lambda p: 3 * p[:, 0], window, exposure=2, bound=7, rng=rng).points
        for _ in range(2000)
    ]
    counts, points = np.array(list(map(len, draws))), np.concatenate(draws)
    edges = [-1, *range(6, 19), 99]
    expected = 2000 * np.diff(stats.poisson.cdf(edges, 12))
    assert stats.chisquare(np.histogram(counts, np.add(edges, 0.5))[0], expected).pvalue > 1e-3
    assert stats.kstest(points[:, 0], lambda x: x**2 / 4).pvalue > 1e-3
    assert stats.kstest(points[:, 1] - 1, "uniform").pvalue > 1e-3


def test_pieces_make_one_process_on_the_half_line():
    pieces = ts.sample_poisson_pieces(3, ((n**2, (n + 1) ** 2) for n in count()), rng=0)
    times = np.sort(np.concatenate([piece.points for piece in islice(pieces, 30)]))
    assert stats.kstest(3 * np.diff(times), "expon").pvalue > 1e-3


TRIALS = ts.PointProcess.from_trials([[0.1], [0.2]], window=(0, 1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: process([0.5, 1.5]), "1.5 at row 1, column 0, outside the window"),
        (lambda: process([np.nan]), "missing value"),
        (lambda: process([[0.5, 0.5]]), "2 column.*window has 1 dimension"),
        (lambda: process([], 0), "exposure must be positive"),
        (lambda: process([], np.inf), "exposure must be positive"),
        (lambda: process([], window=(1, 0)), "window must be finite with low < high"),
        (lambda: process([], window=3), r"window must be \(low, high\)"),
        (lambda: ts.PointProcess.from_trials([[0.1], [2]], window=(0, 1)), "trial 1 has 2"),
        (lambda: ts.PointProcess.from_trials([[0.1]], window=(0, 1)), "at least 2 trials"),
        (lambda: ts.compare(process([]), process([], window=(0, 2))), "same window"),
        (lambda: ts.compare(process([]), [1, 2]), "cannot compare PointProcess with Sample"),
        (lambda: ts.compare(process([]), TRIALS), "only one process has trials"),
        (
            lambda: ts.compare(TRIALS, TRIALS, hypothesis="proportionality"),
            'use hypothesis "equality"',
        ),
        (lambda: ts.compare(process([]), process([]), method="permutation"), 'method "relabel"'),
        (lambda: ts.sample_poisson(-1, (0, 1)), "not negative"),
        (lambda: ts.sample_poisson(np.sin, (0, 1)), "needs bound"),
        (lambda: ts.sample_poisson(np.sin, (0, 6), bound=1, rng=0), "is negative"),
        (lambda: ts.sample_poisson(np.exp, (0, 1), bound=1e-9, rng=0), "exceeds bound"),
        (lambda: ts.sample_poisson(lambda t: t[:2], (0, 1), bound=1), "one value per point"),
        (lambda: ts.sample_poisson(1e12, (0, 1)), "past the limit"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.parametrize("name", problems.BURSTS)
def test_a_burst_is_found(name, rng):
    result = ts.compare(*problems.BURSTS[name](rng), n_resamples=999, rng=0)
    assert result.reject
    assert result.findings[0].share_b > 3 * result.findings[0].share_a
